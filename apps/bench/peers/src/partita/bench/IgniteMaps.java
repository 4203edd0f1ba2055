package partita.bench;

import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import javax.cache.Cache;
import javax.cache.expiry.Duration;
import javax.cache.expiry.ModifiedExpiryPolicy;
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
import org.apache.ignite.cache.PartitionLossPolicy;
import org.apache.ignite.cache.affinity.Affinity;
import org.apache.ignite.cache.query.ScanQuery;
import org.apache.ignite.configuration.CacheConfiguration;

/** Ignite's calls. Its bulk writes want their keys sorted. */
final class IgniteMaps implements Maps {
  private static final Raise RAISE = new Raise(1, true);
  private static final Raise RAISE_QUIETLY = new Raise(1, false);

  private final Ignite caller;
  private final Supplier<Ignite> newClient;
  private final Traffic data;
  private final List<IgniteCache<Object, Object>> caches;

  /** Takes over {@code caller} if that is a client. */
  @SuppressWarnings("rawtypes") // createCaches has it so.
  IgniteMaps(Ignite caller, Supplier<Ignite> newClient, String name, Traffic data) {
    this.caller = caller;
    this.newClient = newClient;
    this.data = data;
    caller.createCaches(
        IntStream.range(0, data.maps)
            .<CacheConfiguration>mapToObj(i -> configure(name + i, data.maps > 1 ? name : null))
            .toList());
    caches = IntStream.range(0, data.maps).mapToObj(i -> open(name + i)).toList();
  }

  /** The caches of a group share their partitions, which many caches need. */
  private CacheConfiguration<Object, Object> configure(String name, String group) {
    return new CacheConfiguration<>(name)
        .setGroupName(group)
        .setAtomicityMode(CacheAtomicityMode.ATOMIC)
        .setBackups(data.number("backups"))
        .setWriteSynchronizationMode(CacheWriteSynchronizationMode.FULL_SYNC)
        .setPartitionLossPolicy(PartitionLossPolicy.READ_WRITE_SAFE)
        .setReadFromBackup(false)
        .setCopyOnRead(false)
        .setEagerTtl(data.has("operation", "put-with-life"))
        .setEventsDisabled(true)
        .setMaxConcurrentAsyncOperations(0);
  }

  private IgniteCache<Object, Object> open(String name) {
    IgniteCache<Object, Object> cache = caller.cache(name);
    return data.has("operation", "put-with-life")
        ? cache.withExpiryPolicy(new ModifiedExpiryPolicy(Duration.ONE_HOUR))
        : cache;
  }

  @Override
  public Operation<?> operation(String name) {
    return switch (name) {
      case "execute" ->
          Operation.of(
              n -> in(n).invoke(data.key(n), RAISE),
              n -> in(n).invokeAsync(data.key(n), RAISE)::get);
      case "get" ->
          Operation.ofValue(n -> in(n).get(data.key(n)), n -> in(n).getAsync(data.key(n))::get);
      case "contains" ->
          Operation.giving(
              true,
              n -> in(n).containsKey(data.key(n)),
              n -> in(n).containsKeyAsync(data.key(n))::get);
      case "put", "put-with-life" ->
          Operation.ofVoid(
              n -> in(n).put(data.key(n), data.value(n)),
              n -> in(n).putAsync(data.key(n), data.value(n))::get);
      case "insert" -> Operation.ofVoid(n -> in(n).put(data.newKey(), data.value(0)), null);
      case "get-and-put" ->
          Operation.ofValue(
              n -> in(n).getAndPut(data.key(n), data.value(n)),
              n -> in(n).getAndPutAsync(data.key(n), data.value(n))::get);
      case "put-if-absent" ->
          Operation.giving(
              false,
              n -> in(n).putIfAbsent(data.key(n), data.value(n)),
              n -> in(n).putIfAbsentAsync(data.key(n), data.value(n))::get);
      case "get-and-put-if-absent" ->
          Operation.ofValue(
              n -> in(n).getAndPutIfAbsent(data.key(n), data.value(n)),
              n -> in(n).getAndPutIfAbsentAsync(data.key(n), data.value(n))::get);
      case "get-and-replace" ->
          Operation.ofValue(
              n -> in(n).getAndReplace(data.key(n), data.value(n)),
              n -> in(n).getAndReplaceAsync(data.key(n), data.value(n))::get);
      case "replace" ->
          Operation.giving(
              true,
              n -> in(n).replace(data.key(n), data.value(n)),
              n -> in(n).replaceAsync(data.key(n), data.value(n))::get);
      case "compare-and-replace" ->
          Operation.giving(
              true,
              n -> in(n).replace(data.key(n), data.value(n), data.value(n)),
              n -> in(n).replaceAsync(data.key(n), data.value(n), data.value(n))::get);
      case "put-or-evict" ->
          Operation.either(
              operation("put"),
              Operation.ofVoid(
                  n -> in(n).clear(data.key(n)), n -> in(n).clearAsync(data.key(n))::get));
      case "put-or-remove" ->
          Operation.either(
              operation("get-and-put"),
              Operation.of(
                  n -> in(n).getAndRemove(data.key(n)),
                  n -> in(n).getAndRemoveAsync(data.key(n))::get));
      case "put-or-delete" ->
          Operation.either(
              operation("put-if-absent"),
              Operation.of(
                  n -> in(n).remove(data.key(n)), n -> in(n).removeAsync(data.key(n))::get));
      case "put-or-compare-and-remove" ->
          Operation.either(
              operation("put-if-absent"),
              Operation.of(
                  n -> in(n).remove(data.key(n), data.value(n)),
                  n -> in(n).removeAsync(data.key(n), data.value(n))::get));
      case "holders-of" -> {
        Affinity<Object> affinity = caller.affinity(in(0).getName());
        yield Operation.of(n -> affinity.mapKeyToPrimaryAndBackups(data.key(n)), null);
      }
      default -> bulkOperation(name);
    };
  }

  private Operation<?> bulkOperation(String name) {
    IgniteCache<Object, Object> cache = in(0);
    return switch (name) {
      case "execute-on-keys" ->
          new Operation<Map<Object, EntryProcessorResult<Long>>>(
              n -> cache.invokeAll(data.sortedKeys(n), RAISE),
              n -> cache.invokeAllAsync(data.sortedKeys(n), RAISE)::get,
              data::isWhole);
      case "get-all" ->
          new Operation<Map<Object, Object>>(
              n -> cache.getAll(data.keys(n, LinkedHashSet::new)),
              n -> cache.getAllAsync(data.keys(n, LinkedHashSet::new))::get,
              data::isWhole);
      case "put-all" ->
          Operation.ofVoid(
              n -> cache.putAll(data.sortedBatch(n)),
              n -> cache.putAllAsync(data.sortedBatch(n))::get);
      case "put-or-remove-all" ->
          Operation.either(
              operation("put-all"),
              Operation.ofVoid(
                  n -> cache.removeAll(data.sortedKeys(n)),
                  n -> cache.removeAllAsync(data.sortedKeys(n))::get));
      case "put-or-clear" ->
          Operation.either(
              operation("put-all"),
              Operation.ofVoid(n -> cache.clear(), n -> cache.clearAsync()::get));
      case "execute-on-entries" -> Operation.ofVoid(n -> raiseAll(caller, cache.getName()), null);
      case "open-and-destroy" -> Operation.ofVoid(n -> openAndDestroy(), null);
      case "come-and-go" -> Operation.ofValue(this::comeAndGo, null);
      case "size", "size-of" ->
          Operation.giving(data.entries, n -> cache.size(), n -> cache.sizeAsync()::get);
      case "pages" -> Operation.giving(data.firstTotal(), n -> total(), null);
      case "filter" ->
          Operation.giving(
              (data.entries + 99) / 100,
              n -> cache.query(new ScanQuery<>(IgniteMaps::isRound)).getAll().size(),
              null);
      default -> null;
    };
  }

  @Override
  public void load(int map, Map<Object, Object> entries) {
    in(map).putAll(new TreeMap<>(entries));
  }

  /** A cache made after every member has joined starts on its final partition table. */
  @Override
  public boolean stable() {
    Affinity<Object> affinity = caller.affinity(in(0).getName());
    int copies = Math.min(1 + data.number("backups"), caller.cluster().forServers().nodes().size());
    return IntStream.range(0, affinity.partitions())
        .allMatch(p -> affinity.mapPartitionToPrimaryAndBackups(p).size() == copies);
  }

  @Override
  public long total() {
    long sum = 0;
    for (IgniteCache<Object, Object> cache : caches) {
      for (Cache.Entry<Object, Object> entry : cache) {
        sum += Counted.countOf(entry.getValue());
      }
    }
    return sum;
  }

  @Override
  public boolean hasLost() {
    return !in(0).lostPartitions().isEmpty();
  }

  @Override
  public void resetLost() {
    caller.resetLostPartitions(List.of(in(0).getName()));
  }

  @Override
  public void destroy() {
    caller.destroyCaches(caches.stream().map(IgniteCache::getName).toList());
    if (caller.configuration().isClientMode()) {
      caller.close();
    }
  }

  private IgniteCache<Object, Object> in(int number) {
    return caches.get(data.maps == 1 ? 0 : number % data.maps);
  }

  private Object comeAndGo(int number) {
    try (Ignite client = newClient.get()) {
      return client.cache(in(0).getName()).get(data.key(number));
    }
  }

  private void openAndDestroy() {
    String name = in(0).getName() + data.newKey();
    IgniteCache<Object, Object> brief = caller.createCache(configure(name, null));
    brief.put(data.key(0), data.value(0));
    brief.destroy();
  }

  private static boolean isRound(Object key, Object value) {
    return Counted.countOf(value) % 100 == 0;
  }

  /** Ignite has no whole-map processor, so each member runs one batch per primary partition. */
  private static void raiseAll(Ignite caller, String name) {
    caller.compute().broadcast(() -> raisePrimaries(Ignition.localIgnite(), name));
  }

  private static void raisePrimaries(Ignite member, String name) {
    IgniteCache<Object, Object> binary = member.cache(name).withKeepBinary();
    IgniteCache<Object, Object> values = member.cache(name);
    Arrays.stream(member.affinity(name).primaryPartitions(member.cluster().localNode()))
        .parallel()
        .mapToObj(partition -> localKeys(binary, partition))
        .map(keys -> values.invokeAll(keys, RAISE_QUIETLY))
        .forEach(failures -> failures.values().forEach(EntryProcessorResult::get));
  }

  private static Set<Object> localKeys(IgniteCache<Object, Object> binary, int partition) {
    ScanQuery<Object, Object> scan = new ScanQuery<>(partition).setLocal(true);
    return new LinkedHashSet<>(binary.query(scan, Cache.Entry::getKey).getAll());
  }

  /** Runs on the primary, which sends the new value to the backup. */
  private static final class Raise
      implements CacheEntryProcessor<Object, Object, Long>, Binarylizable {
    private static final long serialVersionUID = 1;

    private long by;
    private boolean answers;

    Raise(long by, boolean answers) {
      this.by = by;
      this.answers = answers;
    }

    @Override
    public Long process(MutableEntry<Object, Object> entry, Object... arguments) {
      Object value = Counted.raise(entry.getValue(), by);
      entry.setValue(value);
      return answers ? Counted.countOf(value) : null;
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
