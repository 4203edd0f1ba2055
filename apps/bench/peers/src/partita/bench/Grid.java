package partita.bench;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;

/** One member of a peer's cluster, and its view of one map. Calls on keys are thread-safe. */
interface Grid {
  String LOOPBACK = "127.0.0.1";

  /** Returns how many members have joined, this one included. */
  int members();

  /** Destroys the map, if there is one, and makes an empty one with one synchronous backup. */
  void freshMap();

  /** Tells whether every partition is on its final primary and backup. */
  boolean stable();

  void putAll(Map<String, City> cities);

  Collection<City> getAll(Set<String> keys);

  City get(String key);

  /** Adds one to a city's population in an entry processor, and returns the new population. */
  long grow(String key);

  /** Starts {@link #grow}, and returns a function that waits for its result. */
  LongSupplier growAsync(String key);

  /** Adds one to every population in an entry processor that returns nothing. */
  void growAll();

  /** Repeats the job that the words describe, and returns the milliseconds that one takes. */
  default double timeJob(int millis, String[] job) {
    throw new UnsupportedOperationException("this peer runs no jobs");
  }

  /** Runs the streaming job, and returns the windows that it makes in that time. */
  default List<JetWindows.Note> watchWindows(int millis, long perSecond, boolean paced) {
    throw new UnsupportedOperationException("this peer runs no jobs");
  }

  /** Takes one round of a workload that has a map of its own. */
  default double runFeature(int millis, String name, int entries) {
    throw new UnsupportedOperationException("this peer has no such workload");
  }

  /** Returns the bytes that this member uses for entries outside the Java heap. */
  long offHeapBytes();
}
