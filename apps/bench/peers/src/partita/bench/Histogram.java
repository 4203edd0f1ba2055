package partita.bench;

/** Counts latencies in buckets less than 1% wide, without allocating. Not thread-safe. */
final class Histogram {
  private static final int PRECISION_BITS = 8;

  /** Indexed by how far a value was shifted right, and then by the bits that were left. */
  private final long[] buckets = new long[Long.SIZE << PRECISION_BITS];

  private long count;

  void add(long nanos) {
    int shift = Math.max(0, Long.SIZE - PRECISION_BITS - Long.numberOfLeadingZeros(nanos));
    buckets[shift << PRECISION_BITS | (int) (nanos >> shift)]++;
    count++;
  }

  void addAll(Histogram other) {
    for (int i = 0; i < buckets.length; i++) {
      buckets[i] += other.buckets[i];
    }
    count += other.count;
  }

  long count() {
    return count;
  }

  /** Returns the latency at a quantile, rounded down to its bucket. */
  double micros(double quantile) {
    long rank = (long) Math.ceil(quantile * count);
    int i = 0;
    for (long seen = buckets[0]; seen < rank; seen += buckets[i]) {
      i++;
    }
    long leadingBits = i % (1 << PRECISION_BITS);
    return (leadingBits << (i >> PRECISION_BITS)) / 1e3;
  }
}
