package partita.bench;

import static java.util.concurrent.TimeUnit.HOURS;

import com.hazelcast.aggregation.Aggregator;
import com.hazelcast.aggregation.Aggregators;
import com.hazelcast.cluster.Cluster;
import com.hazelcast.cluster.MembershipAdapter;
import com.hazelcast.config.IndexType;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.function.BiFunctionEx;
import com.hazelcast.internal.journal.EventJournalReader;
import com.hazelcast.map.EventJournalMapEvent;
import com.hazelcast.map.IMap;
import com.hazelcast.map.listener.EntryUpdatedListener;
import com.hazelcast.partition.Partition;
import com.hazelcast.partition.PartitionService;
import com.hazelcast.query.Predicate;
import com.hazelcast.query.Predicates;
import com.hazelcast.ringbuffer.ReadResultSet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Hazelcast's calls. */
final class HazelcastMaps implements Maps {
  private static final HazelcastRaise RAISE = new HazelcastRaise(1, true, false);
  private static final HazelcastRaise RENEW = new HazelcastRaise(1, true, true);
  private static final HazelcastRaise RAISE_QUIETLY = new HazelcastRaise(1, false, false);

  private final HazelcastInstance member;
  private final HazelcastInstance caller;
  private final Supplier<HazelcastInstance> newClient;
  private final JetControl jobs;
  private final Traffic data;
  private final List<IMap<Object, Object>> maps;

  /** Takes over {@code caller} if that is a client. */
  HazelcastMaps(
      HazelcastInstance member,
      HazelcastInstance caller,
      Supplier<HazelcastInstance> newClient,
      String name,
      Traffic data) {
    this.member = member;
    this.caller = caller;
    this.newClient = newClient;
    this.data = data;
    jobs = new JetControl(caller, name + 0, data.entries);
    maps =
        IntStream.range(0, data.maps)
            .mapToObj(i -> caller.<Object, Object>getMap(name + i))
            .toList();
    if (data.has("operation", "range")) {
      in(0).addIndex(IndexType.SORTED, "count");
    } else if (data.has("operation", "look-up")) {
      in(0).addIndex(IndexType.HASH, "count");
    }
  }

  @Override
  public Operation<?> operation(String name) {
    return switch (name) {
      case "execute", "edit-in-place" -> processor(RAISE);
      case "renew" -> processor(RENEW);
      case "offloaded" -> processor(new HazelcastRaise.Offloaded());
      case "compute" -> Operation.of(n -> in(n).compute(data.key(n), new Raised()), null);
      case "get" ->
          Operation.ofValue(n -> in(n).get(data.key(n)), n -> later(in(n).getAsync(data.key(n))));
      case "contains" -> Operation.giving(true, n -> in(n).containsKey(data.key(n)), null);
      case "put" ->
          Operation.ofVoid(
              n -> in(n).set(data.key(n), data.value(n)),
              n -> later(in(n).setAsync(data.key(n), data.value(n))));
      case "insert" ->
          Operation.ofVoid(
              n -> in(n).set(data.newKey(), data.value(0)),
              n -> later(in(n).setAsync(data.newKey(), data.value(0))));
      case "put-with-life" ->
          Operation.ofVoid(
              n -> in(n).set(data.key(n), data.value(n), 1, HOURS),
              n -> later(in(n).setAsync(data.key(n), data.value(n), 1, HOURS)));
      case "get-and-put" ->
          Operation.ofValue(
              n -> in(n).put(data.key(n), data.value(n)),
              n -> later(in(n).putAsync(data.key(n), data.value(n))));
      case "put-if-absent", "get-and-put-if-absent" ->
          Operation.ofValue(n -> in(n).putIfAbsent(data.key(n), data.value(n)), null);
      case "put-if-absent-with-life" ->
          Operation.ofValue(n -> in(n).putIfAbsent(data.key(n), data.value(n), 1, HOURS), null);
      case "replace", "get-and-replace" ->
          Operation.ofValue(n -> in(n).replace(data.key(n), data.value(n)), null);
      case "compare-and-replace" ->
          Operation.giving(
              true, n -> in(n).replace(data.key(n), data.value(n), data.value(n)), null);
      case "expire-after" -> Operation.giving(true, n -> in(n).setTtl(data.key(n), 1, HOURS), null);
      case "put-or-remove" ->
          Operation.either(
              operation("get-and-put"),
              Operation.of(
                  n -> in(n).remove(data.key(n)), n -> later(in(n).removeAsync(data.key(n)))));
      case "put-or-delete" ->
          Operation.either(putIfAbsent(), Operation.ofVoid(n -> in(n).delete(data.key(n)), null));
      case "put-or-compare-and-remove" ->
          Operation.either(
              putIfAbsent(), Operation.of(n -> in(n).remove(data.key(n), data.value(n)), null));
      case "holders-of" ->
          Operation.of(
              n -> caller.getPartitionService().getPartition(data.key(n)).getOwner(), null);
      case "put-or-evict" ->
          Operation.either(operation("put"), Operation.of(n -> in(n).evict(data.key(n)), null));
      default -> bulkOperation(name);
    };
  }

  private Operation<?> bulkOperation(String name) {
    IMap<Object, Object> map = in(0);
    return switch (name) {
      case "execute-on-keys" ->
          new Operation<Map<Object, Long>>(
              n -> map.executeOnKeys(keys(n), RAISE),
              n -> later(map.submitToKeys(keys(n), RAISE)),
              data::isWhole);
      case "get-all" ->
          new Operation<Map<Object, Object>>(n -> map.getAll(keys(n)), null, data::isWhole);
      case "put-all" ->
          Operation.ofVoid(n -> map.setAll(batch(n)), n -> later(map.setAllAsync(batch(n))));
      case "put-or-clear" ->
          Operation.either(operation("put-all"), Operation.ofVoid(n -> map.clear(), null));
      case "put-or-evict-all" ->
          Operation.either(operation("put-all"), Operation.ofVoid(n -> map.evictAll(), null));
      case "open-and-destroy" -> Operation.ofVoid(n -> openAndDestroy(), null);
      case "journal" -> Operation.giving(data.entries, n -> countEvents(), null);
      case "look-up" -> Operation.giving(1, n -> count(Predicates.equal("count", (long) n)), null);
      case "execute-on-entries" -> Operation.of(n -> map.executeOnEntries(RAISE_QUIETLY), null);
      case "size", "size-of" -> Operation.giving(data.entries, n -> map.size(), null);
      case "filter" -> Operation.giving((data.entries + 99) / 100, n -> count(new IsRound()), null);
      case "count" ->
          Operation.giving(
              (data.entries + 99L) / 100,
              n -> map.aggregate(Aggregators.count(), new IsRound()),
              null);
      case "pages" -> Operation.giving(data.entries, n -> count(map.iterator(1024)), null);
      case "range" -> Operation.giving(data.width, n -> count(range(n)), null);
      case "aggregate" -> Operation.giving(data.firstTotal(), n -> total(), null);
      case "come-and-go" -> Operation.ofValue(this::comeAndGo, null);
      case "listen-and-stop" -> Operation.giving(true, n -> listenAndStop(), null);
      case "watch-members" -> Operation.giving(true, n -> watchMembers(), null);
      default -> jobs.operation(name);
    };
  }

  @Override
  public void load(int map, Map<Object, Object> entries) {
    in(map).setAll(entries);
  }

  @Override
  public boolean stable() {
    PartitionService service = member.getPartitionService();
    Map<Object, Integer> primaries = new HashMap<>();
    for (Partition partition : service.getPartitions()) {
      primaries.merge(partition.getOwner(), 1, Integer::sum);
    }
    return !primaries.containsKey(null)
        && primaries.size() == member.getCluster().getMembers().size()
        && Collections.max(primaries.values()) - Collections.min(primaries.values()) <= 1
        && service.isClusterSafe();
  }

  @Override
  public long total() {
    return maps.stream().mapToLong(map -> map.aggregate(new Sum())).sum();
  }

  /** In the OBJECT format a processor edits the value where it lies, so no old one is sent. */
  @Override
  public void listen(Runnable heard) {
    EntryUpdatedListener<Object, Object> listener =
        event -> {
          if (Counted.countOf(event.getValue()) > 0) {
            heard.run();
          }
        };
    in(0).addEntryListener(listener, true);
  }

  @Override
  public void destroy() {
    jobs.stop();
    maps.forEach(IMap::destroy);
    if (caller != member) {
      caller.shutdown();
    }
  }

  private IMap<Object, Object> in(int number) {
    return maps.get(data.maps == 1 ? 0 : number % data.maps);
  }

  private static <T> Supplier<T> later(CompletionStage<T> answer) {
    return answer.toCompletableFuture()::join;
  }

  private Operation<Long> processor(HazelcastRaise processor) {
    return Operation.of(
        n -> in(n).executeOnKey(data.key(n), processor),
        n -> later(in(n).submitToKey(data.key(n), processor)));
  }

  private Operation<Object> putIfAbsent() {
    return Operation.of(n -> in(n).putIfAbsent(data.key(n), data.value(n)), null);
  }

  private void openAndDestroy() {
    IMap<Object, Object> brief = caller.getMap(in(0).getName() + data.newKey());
    brief.set(data.key(0), data.value(0));
    brief.destroy();
  }

  private Object comeAndGo(int number) {
    HazelcastInstance client = newClient.get();
    Object value = client.getMap(in(0).getName()).get(data.key(number));
    client.shutdown();
    return value;
  }

  private boolean listenAndStop() {
    EntryUpdatedListener<Object, Object> deaf = event -> { };
    return in(0).removeEntryListener(in(0).addEntryListener(deaf, true));
  }

  private boolean watchMembers() {
    Cluster cluster = caller.getCluster();
    return cluster.removeMembershipListener(cluster.addMembershipListener(new MembershipAdapter()));
  }

  /** Reads all partitions at once, through the interface that Jet reads a journal with. */
  @SuppressWarnings("unchecked") // The handle has it.
  private int countEvents() {
    var journal = (EventJournalReader<EventJournalMapEvent<Object, Object>>) in(0);
    List<Supplier<ReadResultSet<EventJournalMapEvent<Object, Object>>>> reads = new ArrayList<>();
    for (Partition each : member.getPartitionService().getPartitions()) {
      reads.add(later(journal.readFromEventJournal(0, 0, 1000, each.getPartitionId(), null, null)));
    }
    int found = 0;
    for (var read : reads) {
      for (EventJournalMapEvent<Object, Object> event : read.get()) {
        found += event.getKey() != null && Counted.countOf(event.getNewValue()) >= 0 ? 1 : 0;
      }
    }
    return found;
  }

  private Set<Object> keys(int first) {
    return data.keys(first, () -> new HashSet<>(2 * Traffic.BATCH));
  }

  private Map<Object, Object> batch(int first) {
    return data.batch(first, () -> new HashMap<>(2 * Traffic.BATCH));
  }

  private Predicate<Object, Object> range(int number) {
    long first = number % (data.entries - data.width + 1);
    return Predicates.between("count", first, first + data.width - 1);
  }

  /** The values are read only as they are iterated. */
  private int count(Predicate<Object, Object> wanted) {
    int found = 0;
    for (Object value : in(0).values(wanted)) {
      found += Counted.countOf(value) >= 0 ? 1 : 0;
    }
    return found;
  }

  private static int count(Iterator<Map.Entry<Object, Object>> entries) {
    int found = 0;
    while (entries.hasNext()) {
      found += Counted.countOf(entries.next().getValue()) >= 0 ? 1 : 0;
    }
    return found;
  }

  private record Raised() implements BiFunctionEx<Object, Object, Object> {
    @Override
    public Object applyEx(Object key, Object value) {
      return Counted.raise(value, 1);
    }
  }

  private record IsRound() implements Predicate<Object, Object> {
    @Override
    public boolean apply(Map.Entry<Object, Object> entry) {
      return Counted.countOf(entry.getValue()) % 100 == 0;
    }
  }

  /** Faster than the stock aggregator, which finds the field by reflection. */
  private static final class Sum implements Aggregator<Map.Entry<Object, Object>, Long> {
    private static final long serialVersionUID = 1;

    private long sum;

    @Override
    public void accumulate(Map.Entry<Object, Object> entry) {
      sum += Counted.countOf(entry.getValue());
    }

    @Override
    @SuppressWarnings("rawtypes") // The interface has it so.
    public void combine(Aggregator other) {
      sum += ((Sum) other).sum;
    }

    @Override
    public Long aggregate() {
      return sum;
    }
  }
}
