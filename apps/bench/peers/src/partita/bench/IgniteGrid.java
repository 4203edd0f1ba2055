package partita.bench;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import javax.cache.Cache;
import javax.cache.processor.EntryProcessorResult;
import javax.cache.processor.MutableEntry;
import org.apache.ignite.Ignite;
import org.apache.ignite.IgniteCache;
import org.apache.ignite.Ignition;
import org.apache.ignite.binary.BinaryRawReader;
import org.apache.ignite.binary.BinaryRawWriter;
import org.apache.ignite.binary.BinaryReader;
import org.apache.ignite.binary.BinaryWriter;
import org.apache.ignite.binary.Binarylizable;
import org.apache.ignite.cache.CacheAtomicityMode;
import org.apache.ignite.cache.CacheEntryProcessor;
import org.apache.ignite.cache.CacheWriteSynchronizationMode;
import org.apache.ignite.cache.affinity.Affinity;
import org.apache.ignite.cache.query.ScanQuery;
import org.apache.ignite.configuration.CacheConfiguration;
import org.apache.ignite.configuration.DataRegionConfiguration;
import org.apache.ignite.configuration.DataStorageConfiguration;
import org.apache.ignite.configuration.IgniteConfiguration;
import org.apache.ignite.logger.NullLogger;
import org.apache.ignite.spi.communication.tcp.TcpCommunicationSpi;
import org.apache.ignite.spi.discovery.tcp.TcpDiscoverySpi;
import org.apache.ignite.spi.discovery.tcp.ipfinder.vm.TcpDiscoveryVmIpFinder;

/** An Apache Ignite member. */
final class IgniteGrid implements Grid {
  private static final String REGION = "cities";

  /** Ignite takes the first free port from here. Its default lies among the ephemeral ports. */
  private static final int FIRST_COMMUNICATION_PORT = 27100;

  private static final Grow GROW = new Grow(1, true);
  private static final Grow GROW_SILENTLY = new Grow(1, false);

  private final Ignite ignite;
  private IgniteCache<String, City> cache;
  private int mapsMade;

  IgniteGrid(int index, List<Integer> ports, Path workDirectory) {
    System.setProperty("IGNITE_NO_SHUTDOWN_HOOK", "true");
    DataRegionConfiguration region =
        new DataRegionConfiguration().setName(REGION).setMaxSize(1L << 30);
    IgniteConfiguration config =
        new IgniteConfiguration()
            .setConsistentId("member-" + index) // The same partition table in every run.
            .setIgniteHome(workDirectory.toString())
            .setWorkDirectory(workDirectory.toString())
            .setGridLogger(new NullLogger())
            .setMetricsLogFrequency(0)
            .setStripedPoolSize(2) // The default, 8, crowds two cores.
            .setDataStorageConfiguration(
                new DataStorageConfiguration().setDefaultDataRegionConfiguration(region));
    keepOnLoopback(config, index, ports);
    ignite = Ignition.start(config);
  }

  private static void keepOnLoopback(IgniteConfiguration config, int index, List<Integer> ports) {
    System.setProperty("IGNITE_UPDATE_NOTIFIER", "false");
    List<String> addresses = ports.stream().map(port -> LOOPBACK + ":" + port).toList();
    config
        .setLocalHost(LOOPBACK)
        .setConnectorConfiguration(null)
        .setClientConnectorConfiguration(null)
        .setCommunicationSpi(
            new TcpCommunicationSpi().setLocalPort(FIRST_COMMUNICATION_PORT).setSelectorsCount(1))
        .setDiscoverySpi(
            new TcpDiscoverySpi()
                .setLocalPort(ports.get(index))
                .setLocalPortRange(0)
                .setIpFinder(new TcpDiscoveryVmIpFinder().setAddresses(addresses)));
  }

  @Override
  public int members() {
    return ignite.cluster().forServers().nodes().size();
  }

  @Override
  public void freshMap() {
    if (cache != null) {
      cache.destroy();
    }
    cache =
        ignite.createCache(
            new CacheConfiguration<String, City>("cities-" + mapsMade++)
                .setAtomicityMode(CacheAtomicityMode.ATOMIC)
                .setBackups(1)
                .setWriteSynchronizationMode(CacheWriteSynchronizationMode.FULL_SYNC)
                .setReadFromBackup(false)
                .setCopyOnRead(false)
                .setEagerTtl(false)
                .setEventsDisabled(true)
                .setMaxConcurrentAsyncOperations(0));
  }

  /** A cache made after every member has joined starts on its final partition table. */
  @Override
  public boolean stable() {
    Affinity<String> affinity = ignite.affinity(cache.getName());
    int copies = Math.min(2, members());
    return IntStream.range(0, affinity.partitions())
        .allMatch(p -> affinity.mapPartitionToPrimaryAndBackups(p).size() == copies);
  }

  @Override
  public void putAll(Map<String, City> cities) {
    cache.putAll(new TreeMap<>(cities));
  }

  @Override
  public Collection<City> getAll(Set<String> keys) {
    return cache.getAll(keys).values();
  }

  @Override
  public City get(String key) {
    return cache.get(key);
  }

  @Override
  public long grow(String key) {
    return cache.invoke(key, GROW);
  }

  @Override
  public LongSupplier growAsync(String key) {
    return cache.invokeAsync(key, GROW)::get;
  }

  /** Ignite has no whole-map processor, so each member runs one batch per primary partition. */
  @Override
  public void growAll() {
    String name = cache.getName();
    ignite.compute().broadcast(() -> growPrimaries(Ignition.localIgnite(), name));
  }

  private static void growPrimaries(Ignite member, String name) {
    IgniteCache<String, Object> binary = member.cache(name).withKeepBinary();
    IgniteCache<String, City> cities = member.cache(name);
    Arrays.stream(member.affinity(name).primaryPartitions(member.cluster().localNode()))
        .parallel()
        .mapToObj(partition -> localKeys(binary, partition))
        .map(keys -> cities.invokeAll(keys, GROW_SILENTLY))
        .forEach(failures -> failures.values().forEach(EntryProcessorResult::get));
  }

  private static Set<String> localKeys(IgniteCache<String, Object> binary, int partition) {
    ScanQuery<String, Object> scan = new ScanQuery<String, Object>(partition).setLocal(true);
    return new LinkedHashSet<>(binary.query(scan, Cache.Entry::getKey).getAll());
  }

  @Override
  public long offHeapBytes() {
    return ignite.dataRegionMetrics(REGION).getTotalUsedSize();
  }

  /** Runs on the primary, which sends the new value to the backup. */
  private static final class Grow
      implements CacheEntryProcessor<String, City, Long>, Binarylizable {
    private static final long serialVersionUID = 1;

    private long by;
    private boolean answers;

    Grow(long by, boolean answers) {
      this.by = by;
      this.answers = answers;
    }

    @Override
    public Long process(MutableEntry<String, City> entry, Object... arguments) {
      City city = entry.getValue();
      city.population += by;
      entry.setValue(city);
      return answers ? city.population : null;
    }

    @Override
    public void writeBinary(BinaryWriter writer) {
      BinaryRawWriter out = writer.rawWriter();
      out.writeLong(by);
      out.writeBoolean(answers);
    }

    @Override
    public void readBinary(BinaryReader reader) {
      BinaryRawReader in = reader.rawReader();
      by = in.readLong();
      answers = in.readBoolean();
    }
  }
}
