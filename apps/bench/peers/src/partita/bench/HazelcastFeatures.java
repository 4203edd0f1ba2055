package partita.bench;

import com.hazelcast.aggregation.Aggregator;
import com.hazelcast.config.IndexType;
import com.hazelcast.map.EntryProcessor;
import com.hazelcast.map.IMap;
import com.hazelcast.map.listener.EntryUpdatedListener;
import com.hazelcast.query.Predicates;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** The rounds of one workload on a map of its own, which it loads. Each checks its answers. */
final class HazelcastFeatures {
  private static final int BATCH = 1000;
  private static final int RANGE = 10_000;

  private final IMap<String, City> map;
  private final String name;
  private final String[] keys;
  private final AtomicLong unheard = new AtomicLong();
  private long total;

  HazelcastFeatures(IMap<String, City> map, int entries) {
    this.map = map;
    name = map.getName();
    keys = new String[entries];
    if (name.equals("range")) {
      map.addIndex(IndexType.SORTED, "population");
    }
    String province = name.equals("large-edit") ? "x".repeat(100_000) : "Ontario";
    Map<String, City> batch = new HashMap<>();
    for (int i = 0; i < entries; i++) {
      keys[i] = "city-" + i;
      City city = new City(keys[i], province);
      city.population = i;
      total += i;
      batch.put(keys[i], city);
      if (batch.size() == BATCH || i + 1 == entries) {
        map.setAll(batch);
        batch.clear();
      }
    }
    if (name.equals("listener")) {
      // In the OBJECT format a processor edits the value where it lies, so no old one is sent.
      map.addEntryListener(
          (EntryUpdatedListener<String, City>) e -> unheard.addAndGet(-sign(e.getValue())), true);
    }
  }

  private static int sign(City city) {
    return Long.signum(city.population);
  }

  /** Returns calls or entries in a second, or the milliseconds that a query takes. */
  double run(int millis) {
    switch (name) {
      case "range":
        return 1e3 / repeat(millis, this::queryRange);
      case "aggregate":
        return 1e3 / repeat(millis, this::aggregate);
      case "put-all":
        return BATCH * repeat(millis, this::putBatch);
      case "get-all":
        return BATCH * repeat(millis, this::getBatch);
      default:
        return write(millis, name.equals("expiry") ? HazelcastGrid.RENEW : HazelcastGrid.GROW);
    }
  }

  private static double repeat(int millis, Runnable step) {
    long start = System.nanoTime();
    int times = 0;
    do {
      step.run();
      times++;
    } while (Workloads.secondsSince(start) * 1e3 < millis);
    return times / Workloads.secondsSince(start);
  }

  private double write(int millis, EntryProcessor<String, City, Long> processor) {
    long start = System.nanoTime();
    long calls =
        Workloads.keepInFlight(
            start + TimeUnit.MILLISECONDS.toNanos(millis),
            () -> map.submitToKey(keys[random(keys.length)], processor).toCompletableFuture()::join,
            call -> call.getAsLong());
    total += calls;
    unheard.addAndGet(name.equals("listener") ? calls : 0);
    while (unheard.get() != 0) {
      Workloads.require(Workloads.secondsSince(start) < 60, "the listener has missed events");
      LockSupport.parkNanos(1_000_000);
    }
    double rate = calls / Workloads.secondsSince(start);
    aggregate();
    return rate;
  }

  private void queryRange() {
    int count = Math.min(RANGE, keys.length);
    long first = random(keys.length - count + 1);
    int found = 0;
    // Its values are read only as they are iterated.
    for (City city : map.values(Predicates.between("population", first, first + count - 1))) {
      found += city.population >= first ? 1 : 0;
    }
    Workloads.require(found == count, "the range has other cities");
  }

  private void aggregate() {
    Workloads.require(map.aggregate(new Sum()) == total, "the populations have another sum");
  }

  private Set<String> nextBatch() {
    Set<String> batch = new HashSet<>(2 * BATCH);
    for (int i = 0, first = random(keys.length); i < BATCH; i++) {
      batch.add(keys[(first + i) % keys.length]);
    }
    return batch;
  }

  private void putBatch() {
    Map<String, City> cities = new HashMap<>(2 * BATCH);
    for (int i = 0, first = random(keys.length); i < BATCH; i++) {
      String key = keys[(first + i) % keys.length];
      cities.put(key, new City(key, "Ontario"));
    }
    map.setAll(cities);
  }

  private void getBatch() {
    Set<String> batch = nextBatch();
    Workloads.require(map.getAll(batch).size() == batch.size(), "cities are missing");
  }

  private static int random(int bound) {
    return ThreadLocalRandom.current().nextInt(bound);
  }

  /** Faster than the stock aggregator, which finds the field by reflection. */
  private static final class Sum implements Aggregator<Map.Entry<String, City>, Long> {
    private static final long serialVersionUID = 1;

    private long sum;

    @Override
    public void accumulate(Map.Entry<String, City> entry) {
      sum += entry.getValue().population;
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
