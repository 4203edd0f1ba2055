package partita.bench;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The workloads, written once for every peer. Each returns its answer as a line of JSON. */
final class Workloads {
  private static final int BLOCKING_THREADS = 2;
  private static final int IN_FLIGHT = 256;
  private static final int BATCH = 1000;
  private static final int PATIENCE_SECONDS = 120;

  private final Grid grid;
  private String[] keys = {};
  private long acknowledged;

  Workloads(Grid grid) {
    this.grid = grid;
  }

  void awaitMembers(int count) throws InterruptedException {
    await("the other members", () -> grid.members() == count);
  }

  /** Replaces the map with one of {@code count} cities whose populations are zero. */
  String load(int count) throws InterruptedException {
    reset(count);
    fill();
    return "{}";
  }

  /** Loads as {@link #load} does, and measures the bytes per entry beyond the empty map. */
  String memory(int count) throws InterruptedException {
    require(grid.members() == 1, "memory is measured on a single member");
    reset(count);
    long empty = retainedBytes();
    fill();
    return value((double) (retainedBytes() - empty) / count);
  }

  String sync(int millis) throws InterruptedException, ExecutionException {
    long start = start();
    Histogram latencies = callFromThreads(deadline(start, millis), grid::grow);
    acknowledged += latencies.count();
    return rateAndLatencies(start, latencies);
  }

  String get(int millis) throws InterruptedException, ExecutionException {
    long start = start();
    Consumer<String> call = key -> require(key.equals(grid.get(key).name), "got the wrong city");
    return rateAndLatencies(start, callFromThreads(deadline(start, millis), call));
  }

  /** Waits on a ring of futures, which costs the peers less than callbacks and a semaphore. */
  String async(int millis) {
    long start = start();
    long calls = callInRing(deadline(start, millis), LongSupplier::getAsLong);
    return value(calls / secondsSince(start));
  }

  /** Calls as {@link #async} does, and measures the longest wait in milliseconds. */
  String stall(int millis) {
    double[] longest = {0};
    long[] failures = {0};
    callInRing(
        deadline(start(), millis),
        call -> {
          long start = System.nanoTime();
          try {
            call.getAsLong();
          } catch (CompletionException e) {
            failures[0]++; // Its wait counts all the same.
          }
          longest[0] = Math.max(longest[0], secondsSince(start));
        });
    if (failures[0] > 0) {
      System.err.println(failures[0] + " of the peer's calls failed");
    }
    return value(longest[0] * 1e3);
  }

  /** Measures the milliseconds from when another member is in until it has its share. */
  String join() throws InterruptedException {
    awaitMembers(grid.members() + 1);
    long start = start();
    await("stable partitions", grid::stable);
    return value(secondsSince(start) * 1e3);
  }

  private long callInRing(long deadline, Consumer<LongSupplier> await) {
    long calls = keepInFlight(deadline, () -> grid.growAsync(randomKey()), await);
    acknowledged += calls;
    return calls;
  }

  static long keepInFlight(
      long deadline, Supplier<LongSupplier> submit, Consumer<LongSupplier> await) {
    LongSupplier[] ring = new LongSupplier[IN_FLIGHT];
    Arrays.setAll(ring, slot -> submit.get());
    long calls = IN_FLIGHT;
    while (System.nanoTime() - deadline < 0) {
      for (int slot = 0; slot < IN_FLIGHT; slot++) {
        await.accept(ring[slot]);
        ring[slot] = submit.get();
      }
      calls += IN_FLIGHT;
    }
    Arrays.stream(ring).forEach(await);
    return calls;
  }

  String feature(int millis, String name, int entries) {
    return value(grid.runFeature(millis, name, entries));
  }

  String job(int millis, String[] job) {
    return value(grid.timeJob(millis, job));
  }

  String window(int millis, long perSecond) {
    List<JetWindows.Note> notes = grid.watchWindows(millis, perSecond, false);
    JetWindows.Note first = notes.get(0);
    JetWindows.Note last = notes.get(notes.size() - 1);
    return value((double) perSecond * (last.end() - first.end()) / (last.made() - first.made()));
  }

  String windowLatency(int millis, long perSecond) {
    Histogram delays = new Histogram();
    for (JetWindows.Note each : grid.watchWindows(millis, perSecond, true)) {
      delays.add(1000 * Math.max(0, each.made() - each.end()));
    }
    return withLatencies(delays.micros(1) / 1e3, delays);
  }

  String scan(int millis) {
    long start = start();
    long deadline = deadline(start, millis);
    int scans = 0;
    do {
      grid.growAll();
      acknowledged += keys.length;
      scans++;
    } while (System.nanoTime() - deadline < 0);
    return value(secondsSince(start) * 1e3 / scans);
  }

  /** Fails unless the populations add up to the increments acknowledged since the load. */
  String check() {
    requireLoaded();
    long sum = 0;
    for (int from = 0; from < keys.length; from += BATCH) {
      sum += grid.getAll(batch(from)).stream().mapToLong(city -> city.population).sum();
    }
    require(sum == acknowledged, "populations sum to " + sum + ", not " + acknowledged);
    return "{}";
  }

  private void reset(int count) throws InterruptedException {
    keys = IntStream.range(0, count).mapToObj(i -> "city-" + i).toArray(String[]::new);
    acknowledged = 0;
    grid.freshMap();
    await("stable partitions", grid::stable);
  }

  private void fill() throws InterruptedException {
    for (int from = 0; from < keys.length; from += BATCH) {
      grid.putAll(
          batch(from).stream()
              .collect(Collectors.toMap(key -> key, key -> new City(key, "Ontario"))));
    }
    await("stable partitions", grid::stable);
  }

  private Set<String> batch(int from) {
    return Set.of(Arrays.copyOfRange(keys, from, Math.min(from + BATCH, keys.length)));
  }

  private String randomKey() {
    return keys[ThreadLocalRandom.current().nextInt(keys.length)];
  }

  private Histogram callFromThreads(long deadline, Consumer<String> call)
      throws InterruptedException, ExecutionException {
    List<FutureTask<Histogram>> callers = new ArrayList<>();
    for (int i = 0; i < BLOCKING_THREADS; i++) {
      FutureTask<Histogram> caller = new FutureTask<>(() -> callUntil(deadline, call));
      new Thread(caller, "caller-" + i).start();
      callers.add(caller);
    }
    Histogram latencies = new Histogram();
    for (FutureTask<Histogram> caller : callers) {
      latencies.addAll(caller.get());
    }
    return latencies;
  }

  /** Reads the clock once per call: the end of one call is the start of the next. */
  private Histogram callUntil(long deadline, Consumer<String> call) {
    Histogram latencies = new Histogram();
    long before = System.nanoTime();
    do {
      call.accept(randomKey());
      long after = System.nanoTime();
      latencies.add(after - before);
      before = after;
    } while (before - deadline < 0);
    return latencies;
  }

  /** Takes the heap as the collection left it, which excludes what other threads did since. */
  private long retainedBytes() {
    System.gc();
    System.gc();
    return grid.offHeapBytes()
        + ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP)
            .mapToLong(pool -> pool.getCollectionUsage().getUsed())
            .sum();
  }

  private long start() {
    requireLoaded();
    return System.nanoTime();
  }

  private void requireLoaded() {
    require(keys.length > 0, "load a map first");
  }

  private static long deadline(long start, int millis) {
    return start + TimeUnit.MILLISECONDS.toNanos(millis);
  }

  static double secondsSince(long start) {
    return (System.nanoTime() - start) / 1e9;
  }

  private static void await(String what, BooleanSupplier condition) throws InterruptedException {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      require(secondsSince(start) < PATIENCE_SECONDS, "timed out waiting for " + what);
      Thread.sleep(10);
    }
  }

  static void require(boolean condition, String complaint) {
    if (!condition) {
      throw new IllegalStateException(complaint);
    }
  }

  private static String value(double value) {
    return String.format(Locale.ROOT, "{\"value\": %.3f}", value);
  }

  private static String rateAndLatencies(long start, Histogram latencies) {
    return withLatencies(latencies.count() / secondsSince(start), latencies);
  }

  private static String withLatencies(double value, Histogram latencies) {
    return String.format(
        Locale.ROOT,
        "{\"value\": %.3f, \"p50\": %.3f, \"p99\": %.3f, \"p9999\": %.3f}",
        value,
        latencies.micros(0.5),
        latencies.micros(0.99),
        latencies.micros(0.9999));
  }
}
