package partita.bench;

import java.util.Map;

/** The maps of one workload, which share its entries. */
interface Maps {
  /** Returns null if the peer lacks it. */
  Operation<?> operation(String name);

  void load(int map, Map<Object, Object> entries);

  /** Tells whether every partition is on its final primary and backups. */
  boolean stable();

  /** Returns the sum of the counts. */
  long total();

  /** Has {@code heard} run for each update. */
  default void listen(Runnable heard) {
    throw new UnsupportedOperationException("this peer is not timed with a listener");
  }

  default boolean hasLost() {
    throw new UnsupportedOperationException("this peer has no lost partitions");
  }

  default void resetLost() {
    throw new UnsupportedOperationException("this peer has no lost partitions");
  }

  void destroy();
}
