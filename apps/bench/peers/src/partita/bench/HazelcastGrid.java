package partita.bench;

import com.hazelcast.config.Config;
import com.hazelcast.config.InMemoryFormat;
import com.hazelcast.config.JoinConfig;
import com.hazelcast.config.MetadataPolicy;
import com.hazelcast.config.NetworkConfig;
import com.hazelcast.core.Hazelcast;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.map.EntryProcessor;
import com.hazelcast.map.ExtendedMapEntry;
import com.hazelcast.map.IMap;
import com.hazelcast.nio.ObjectDataInput;
import com.hazelcast.nio.ObjectDataOutput;
import com.hazelcast.nio.serialization.IdentifiedDataSerializable;
import com.hazelcast.partition.Partition;
import com.hazelcast.partition.PartitionService;
import java.io.IOException;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** A Hazelcast member. */
final class HazelcastGrid implements Grid {
  static final int FACTORY_ID = 1;
  static final int CITY_ID = 1;
  private static final int GROW_ID = 2;

  static final EntryProcessor<String, City, Long> GROW = new Grow(1, true, false);
  static final EntryProcessor<String, City, Long> RENEW = new Grow(1, true, true);
  private static final Grow GROW_SILENTLY = new Grow(1, false, false);

  private final HazelcastInstance hazelcast;
  private IMap<String, City> map;
  private int mapsMade;
  private HazelcastFeatures features;

  HazelcastGrid(int index, List<Integer> ports) {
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
    config
        .getSerializationConfig()
        .setAllowUnsafe(true)
        .setUseNativeByteOrder(true)
        .addDataSerializableFactory(FACTORY_ID, id -> id == CITY_ID ? new City() : new Grow());
    config
        .getMapConfig("default")
        .setBackupCount(1)
        .setInMemoryFormat(InMemoryFormat.OBJECT)
        .setMetadataPolicy(MetadataPolicy.OFF)
        .setStatisticsEnabled(false);
    hazelcast = Hazelcast.newHazelcastInstance(config);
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
  public void freshMap() {
    if (map != null) {
      map.destroy();
    }
    // Other members finish destroying in the background, so the name is not used again.
    map = hazelcast.getMap("cities-" + mapsMade++);
  }

  @Override
  public boolean stable() {
    PartitionService service = hazelcast.getPartitionService();
    Map<Object, Integer> primaries = new HashMap<>();
    for (Partition partition : service.getPartitions()) {
      primaries.merge(partition.getOwner(), 1, Integer::sum);
    }
    return !primaries.containsKey(null)
        && primaries.size() == members()
        && Collections.max(primaries.values()) - Collections.min(primaries.values()) <= 1
        && service.isClusterSafe();
  }

  @Override
  public void putAll(Map<String, City> cities) {
    map.setAll(cities);
  }

  @Override
  public Collection<City> getAll(Set<String> keys) {
    return map.getAll(keys).values();
  }

  @Override
  public City get(String key) {
    return map.get(key);
  }

  @Override
  public long grow(String key) {
    return map.executeOnKey(key, GROW);
  }

  @Override
  public LongSupplier growAsync(String key) {
    return map.submitToKey(key, GROW).toCompletableFuture()::join;
  }

  @Override
  public void growAll() {
    map.executeOnEntries(GROW_SILENTLY);
  }

  @Override
  public double timeJob(int millis, String[] job) {
    return new JetJobs(hazelcast).time(millis, job);
  }

  @Override
  public List<JetWindows.Note> watchWindows(int millis, long perSecond, boolean paced) {
    return JetWindows.watch(hazelcast, millis, perSecond, paced);
  }

  @Override
  public double runFeature(int millis, String name, int entries) {
    if (features == null) {
      features = new HazelcastFeatures(hazelcast.getMap(name), entries);
    }
    return features.run(millis);
  }

  @Override
  public long offHeapBytes() {
    return 0;
  }

  /** Runs on the primary and again on the backup. */
  private static final class Grow
      implements EntryProcessor<String, City, Long>, IdentifiedDataSerializable {
    private static final long serialVersionUID = 1;

    private long by;
    private boolean answers;
    private boolean renews;

    Grow() {}

    Grow(long by, boolean answers, boolean renews) {
      this.by = by;
      this.answers = answers;
      this.renews = renews;
    }

    @Override
    public Long process(Map.Entry<String, City> entry) {
      City city = entry.getValue();
      city.population += by;
      if (renews) {
        ((ExtendedMapEntry<String, City>) entry).setValue(city, 1, TimeUnit.HOURS);
      } else {
        entry.setValue(city);
      }
      return answers ? city.population : null;
    }

    @Override
    public int getFactoryId() {
      return FACTORY_ID;
    }

    @Override
    public int getClassId() {
      return GROW_ID;
    }

    @Override
    public void writeData(ObjectDataOutput out) throws IOException {
      out.writeLong(by);
      out.writeBoolean(answers);
      out.writeBoolean(renews);
    }

    @Override
    public void readData(ObjectDataInput in) throws IOException {
      by = in.readLong();
      answers = in.readBoolean();
      renews = in.readBoolean();
    }
  }
}
