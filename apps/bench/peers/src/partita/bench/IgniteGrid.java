package partita.bench;

import java.nio.file.Path;
import java.util.List;
import org.apache.ignite.Ignite;
import org.apache.ignite.Ignition;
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

  private final List<Integer> ports;
  private final Path workDirectory;
  private final Ignite ignite;
  private int mapsMade;
  private int clientsMade;

  IgniteGrid(int index, List<Integer> ports, Path workDirectory) {
    System.setProperty("IGNITE_NO_SHUTDOWN_HOOK", "true");
    this.ports = ports;
    this.workDirectory = workDirectory;
    // The same id gives the same partition table in every run.
    ignite = Ignition.start(configure(index).setConsistentId("member-" + index));
  }

  private IgniteConfiguration configure(int index) {
    DataRegionConfiguration region =
        new DataRegionConfiguration().setName(REGION).setMaxSize(4L << 30);
    IgniteConfiguration config =
        new IgniteConfiguration()
            .setIgniteHome(workDirectory.toString())
            .setWorkDirectory(workDirectory.toString())
            .setGridLogger(new NullLogger())
            .setMetricsLogFrequency(0)
            .setStripedPoolSize(2) // The default, 8, crowds two cores.
            .setDataStorageConfiguration(
                new DataStorageConfiguration().setDefaultDataRegionConfiguration(region));
    keepOnLoopback(config, index, ports);
    return config;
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
  public Maps open(Traffic data) {
    Ignite caller = data.has("from", "client") ? startClient() : ignite;
    return new IgniteMaps(caller, this::startClient, "maps-" + mapsMade++ + "-", data);
  }

  private Ignite startClient() {
    return Ignition.start(
        configure(0).setIgniteInstanceName("client-" + clientsMade++).setClientMode(true));
  }

  @Override
  public long offHeapBytes() {
    return ignite.dataRegionMetrics(REGION).getTotalUsedSize();
  }
}
