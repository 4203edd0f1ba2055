package partita.bench;

import com.hazelcast.client.HazelcastClient;
import com.hazelcast.client.config.ClientConfig;
import com.hazelcast.config.Config;
import com.hazelcast.config.EvictionPolicy;
import com.hazelcast.config.InMemoryFormat;
import com.hazelcast.config.JoinConfig;
import com.hazelcast.config.MapConfig;
import com.hazelcast.config.MaxSizePolicy;
import com.hazelcast.config.MetadataPolicy;
import com.hazelcast.config.NetworkConfig;
import com.hazelcast.config.SerializationConfig;
import com.hazelcast.core.Hazelcast;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.map.MapStoreAdapter;
import com.hazelcast.nio.serialization.IdentifiedDataSerializable;
import java.util.List;
import java.util.Set;

/** A Hazelcast member. */
final class HazelcastGrid implements Grid {
  static final int FACTORY_ID = 1;

  /** Those that look into values where they lie, and so do better with objects than with bytes. */
  private static final Set<String> LOOKING =
      Set.of(
          "execute",
          "renew",
          "compute",
          "execute-on-keys",
          "execute-on-entries",
          "filter",
          "count",
          "aggregate");

  private final HazelcastInstance hazelcast;
  private final String address;
  private HazelcastInstance caller;
  private int mapsMade;

  HazelcastGrid(int index, List<Integer> ports) {
    address = LOOPBACK + ":" + ports.get(index);
    Config config = new Config().setClusterName("peers-" + ports.get(0));
    keepOnLoopback(config, index, ports);
    config
        .setProperty("hazelcast.logging.type", "none")
        .setProperty("hazelcast.shutdownhook.enabled", "false")
        .setProperty("hazelcast.health.monitoring.level", "OFF")
        .setProperty("hazelcast.slow.operation.detector.enabled", "false")
        // Fewer threads and hand-offs are faster than the defaults on two cores.
        .setProperty("hazelcast.io.thread.count", "1")
        .setProperty("hazelcast.operation.response.thread.count", "0")
        .setProperty("hazelcast.wait.seconds.before.join", "0")
        // Members that start together may form two clusters, which by default merge after 5 min.
        .setProperty("hazelcast.merge.first.run.delay.seconds", "10")
        .setProperty("hazelcast.merge.next.run.delay.seconds", "10");
    config.getMetricsConfig().setEnabled(false);
    config.getJetConfig().setEnabled(true);
    configure(config.getSerializationConfig());
    configure(config.getMapConfig("default"), InMemoryFormat.OBJECT, 1);
    hazelcast = Hazelcast.newHazelcastInstance(config);
  }

  private static void configure(SerializationConfig config) {
    config
        .setAllowUnsafe(true)
        .setUseNativeByteOrder(true)
        .addDataSerializableFactory(FACTORY_ID, HazelcastGrid::make);
  }

  private static MapConfig configure(MapConfig config, InMemoryFormat format, int backups) {
    return config
        .setBackupCount(backups)
        .setInMemoryFormat(format)
        .setMetadataPolicy(MetadataPolicy.OFF)
        .setStatisticsEnabled(false);
  }

  private static IdentifiedDataSerializable make(int classId) {
    return switch (classId) {
      case City.CLASS_ID -> new City();
      case Address.CLASS_ID -> new Address();
      case Order.CLASS_ID -> new Order();
      case HazelcastRaise.Offloaded.CLASS_ID -> new HazelcastRaise.Offloaded();
      default -> new HazelcastRaise();
    };
  }

  private static void keepOnLoopback(Config config, int index, List<Integer> ports) {
    config
        .setProperty("hazelcast.phone.home.enabled", "false")
        .setProperty("hazelcast.socket.bind.any", "false");
    NetworkConfig network = config.getNetworkConfig();
    network.setPort(ports.get(index)).setPortAutoIncrement(false);
    network.getInterfaces().setEnabled(true).addInterface(LOOPBACK);
    JoinConfig join = network.getJoin();
    join.getAutoDetectionConfig().setEnabled(false);
    join.getMulticastConfig().setEnabled(false);
    join.getTcpIpConfig()
        .setEnabled(true)
        .setMembers(ports.stream().map(port -> LOOPBACK + ":" + port).toList());
  }

  @Override
  public int members() {
    return hazelcast.getCluster().getMembers().size();
  }

  @Override
  public Maps open(Traffic data) {
    // Other members finish destroying in the background, so no name is used again.
    String name = "maps-" + mapsMade++ + "-";
    boolean packs = data.has("packed", "1") && !LOOKING.contains(data.get("operation"));
    InMemoryFormat format = packs ? InMemoryFormat.BINARY : InMemoryFormat.OBJECT;
    MapConfig config = configure(new MapConfig(name + "*"), format, data.number("backups"));
    if (data.has("map", "journal") && !data.has("beside", "listener")) {
      config.getEventJournalConfig().setEnabled(true).setCapacity(271 * 1000);
    } else if (data.has("map", "store")) {
      config.getMapStoreConfig().setEnabled(true).setClassName(MapStoreAdapter.class.getName());
    } else if (data.has("map", "cache")) {
      config
          .getEvictionConfig()
          .setEvictionPolicy(EvictionPolicy.LRU)
          .setMaxSizePolicy(MaxSizePolicy.PER_NODE)
          .setSize(data.entries / members());
    }
    hazelcast.getConfig().addMapConfig(config);
    caller = data.has("from", "client") ? startClient() : hazelcast;
    return new HazelcastMaps(hazelcast, caller, this::startClient, name, data);
  }

  private HazelcastInstance startClient() {
    ClientConfig config =
        new ClientConfig()
            .setClusterName(hazelcast.getConfig().getClusterName())
            .setProperty("hazelcast.logging.type", "none")
            .setProperty("hazelcast.client.response.thread.count", "0");
    config.getNetworkConfig().addAddress(address).getAutoDetectionConfig().setEnabled(false);
    config.getMetricsConfig().setEnabled(false);
    configure(config.getSerializationConfig());
    return HazelcastClient.newHazelcastClient(config);
  }

  @Override
  public double timeJob(int millis, String[] job) {
    return new JetJobs(caller).time(millis, job);
  }

  @Override
  public List<JetWindows.Note> watchWindows(int millis, long perSecond, boolean paced) {
    return JetWindows.watch(hazelcast, millis, perSecond, paced);
  }

  @Override
  public void leave() {
    hazelcast.shutdown();
  }

  @Override
  public long offHeapBytes() {
    return 0;
  }
}
