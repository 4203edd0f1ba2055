package partita.bench;

import java.util.List;

/** One member of a peer's cluster. */
interface Grid {
  String LOOPBACK = "127.0.0.1";

  /** Returns how many members have joined, this one included. */
  int members();

  /** Makes empty maps with synchronous backups. */
  Maps open(Traffic data);

  /** Repeats the job that the words describe, and returns the milliseconds that one takes. */
  default double timeJob(int millis, String[] job) {
    throw new UnsupportedOperationException("this peer runs no jobs");
  }

  /** Runs the streaming job, and returns the windows that it makes in that time. */
  default List<JetWindows.Note> watchWindows(int millis, long perSecond, boolean paced) {
    throw new UnsupportedOperationException("this peer runs no jobs");
  }

  /** Hands this member's partitions over, and stops it. */
  default void leave() {
    throw new UnsupportedOperationException("this peer hands nothing over");
  }

  /** Returns the bytes that this member uses for entries outside the Java heap. */
  long offHeapBytes();
}
