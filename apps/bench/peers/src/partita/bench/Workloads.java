package partita.bench;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** The workloads, written once for every peer. Each returns its answer as a line of JSON. */
final class Workloads {
  private static final int PATIENCE_SECONDS = 120;

  private final Grid grid;
  private final AtomicLong unheard = new AtomicLong();
  private Traffic data;
  private Maps maps;
  private Operation<?> operation;
  /** What the counts add up to. */
  private long total;

  Workloads(Grid grid) {
    this.grid = grid;
  }

  void awaitMembers(int count) throws InterruptedException {
    await("the other members", () -> grid.members() == count);
  }

  /** Replaces the maps with loaded ones, unless the peer lacks the operation. */
  String load(Traffic traffic) throws InterruptedException {
    reset(traffic);
    if (operation == null
        || operation.submit() == null && data.has("way", "futures")
        || data.has("beside", "actor-listener")
        || (data.has("beside", "job") || !data.has("map", "plain"))
            && !(grid instanceof HazelcastGrid)) {
      return "{\"lacks\": true}";
    }
    fill();
    if (data.has("beside", "listener")) {
      maps.listen(unheard::decrementAndGet);
    }
    return "{}";
  }

  /** Loads as {@link #load} does, and measures the bytes per entry beyond the empty map. */
  String memory(Traffic traffic) throws InterruptedException {
    reset(traffic);
    long empty = retainedBytes();
    fill();
    return value((double) (retainedBytes() - empty) / data.entries);
  }

  String calls(int millis) throws InterruptedException, ExecutionException {
    long start = System.nanoTime();
    long deadline = deadline(millis);
    FutureTask<Long> beside = spawn(() -> workBeside(millis));
    Histogram latencies = data.has("way", "threads") ? callFromThreads(deadline) : null;
    long calls = latencies != null ? latencies.count() : callInRing(deadline, Runnable::run);
    if (data.has("beside", "listener")) {
      unheard.addAndGet(calls);
      await("the events", () -> unheard.get() == 0);
    }
    double rate = calls / secondsSince(start);
    total += beside.get();
    return latencies != null ? withLatencies(rate, latencies) : value(rate);
  }

  /** Calls with futures, and measures the longest wait in milliseconds. */
  String stall(int millis) {
    double[] longest = {0};
    long[] failures = {0};
    callInRing(
        deadline(millis),
        call -> {
          long start = System.nanoTime();
          try {
            call.run();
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
  String join(boolean underLoad) throws InterruptedException, ExecutionException {
    awaitMembers(grid.members() + 1);
    long start = System.nanoTime();
    FutureTask<Double> millis =
        spawn(
            () -> {
              await("stable partitions", maps::stable);
              return secondsSince(start) * 1e3;
            });
    Histogram latencies = new Histogram();
    while (underLoad && !millis.isDone()) {
      latencies.addAll(callFromThreads(deadline(20)));
    }
    return underLoad ? withLatencies(millis.get(), latencies) : value(millis.get());
  }

  String leave() {
    long start = System.nanoTime();
    grid.leave();
    return value(secondsSince(start) * 1e3);
  }

  String resetLost() throws InterruptedException {
    await("lost partitions", maps::hasLost);
    long start = System.nanoTime();
    maps.resetLost();
    return value(secondsSince(start) * 1e3);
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

  /** Fails unless the entries hold what the calls have made of them. */
  String check() {
    long found = maps.total();
    require(
        found == total || data.has("map", "cache") || data.get("operation").startsWith("put-or-"),
        "the counts add up to " + found + ", and not " + total);
    return "{}";
  }

  private void reset(Traffic traffic) throws InterruptedException {
    if (maps != null) {
      maps.destroy();
    }
    data = traffic;
    maps = grid.open(data);
    operation = maps.operation(data.get("operation"));
    total = data.firstTotal();
    await("stable partitions", maps::stable);
  }

  private void fill() throws InterruptedException {
    int most = Math.max(1, Math.min(Traffic.BATCH, 10_000_000 / data.number("bytes")));
    for (int first = 0; first < data.maps; first++) {
      for (int n = first; n < data.entries; ) {
        Map<Object, Object> batch = new HashMap<>();
        for (; n < data.entries && batch.size() < most; n += data.maps) {
          batch.put(data.key(n), data.value(n));
        }
        maps.load(first, batch);
      }
    }
    await("stable partitions", maps::stable);
  }

  /** Returns what that adds to the total. */
  private long workBeside(int millis) {
    long added = 0;
    if (data.has("beside", "job")) {
      grid.timeJob(millis, new String[] {"group-by", "500000"});
    }
    for (long end = deadline(millis); data.has("beside", "scan") && System.nanoTime() < end; ) {
      maps.operation("execute-on-entries").run(0);
      added += data.entries;
    }
    return added;
  }

  /** Waits on a ring of futures, which costs the peers less than callbacks and a semaphore. */
  private long callInRing(long deadline, Consumer<Runnable> await) {
    Runnable[] ring = new Runnable[data.number("callers")];
    Arrays.setAll(ring, slot -> operation.start(data.pick()));
    long calls = ring.length;
    while (System.nanoTime() - deadline < 0) {
      for (int slot = 0; slot < ring.length; slot++) {
        await.accept(ring[slot]);
        ring[slot] = operation.start(data.pick());
      }
      calls += ring.length;
    }
    Arrays.stream(ring).forEach(await);
    total += calls * data.growth();
    return calls;
  }

  private Histogram callFromThreads(long deadline) throws InterruptedException, ExecutionException {
    List<FutureTask<Histogram>> callers = new ArrayList<>();
    while (callers.size() < data.number("callers")) {
      callers.add(spawn(() -> callUntil(deadline)));
    }
    Histogram latencies = new Histogram();
    for (FutureTask<Histogram> caller : callers) {
      latencies.addAll(caller.get());
    }
    total += latencies.count() * data.growth();
    return latencies;
  }

  /** Reads the clock once per call: the end of one call is the start of the next. */
  private Histogram callUntil(long deadline) {
    Histogram latencies = new Histogram();
    long before = System.nanoTime();
    do {
      operation.run(data.pick());
      long after = System.nanoTime();
      latencies.add(after - before);
      before = after;
    } while (before - deadline < 0);
    return latencies;
  }

  private static <T> FutureTask<T> spawn(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    new Thread(task).start();
    return task;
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

  private static long deadline(int millis) {
    return System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
  }

  static double secondsSince(long start) {
    return (System.nanoTime() - start) / 1e9;
  }

  private static void await(String what, BooleanSupplier condition) throws InterruptedException {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      require(secondsSince(start) < PATIENCE_SECONDS, "timed out waiting for " + what);
      Thread.sleep(2);
    }
  }

  static void require(boolean condition, String complaint) {
    if (!condition) {
      throw new IllegalStateException(complaint);
    }
  }

  private static String value(double value) {
    return String.format(Locale.ROOT, "{\"value\": %f}", value);
  }

  private static String withLatencies(double value, Histogram latencies) {
    return String.format(
        Locale.ROOT,
        "{\"value\": %f, \"p50\": %.3f, \"p99\": %.3f, \"p9999\": %.3f}",
        value,
        latencies.micros(0.5),
        latencies.micros(0.99),
        latencies.micros(0.9999));
  }
}
