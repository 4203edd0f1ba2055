package partita.bench;

import com.hazelcast.nio.serialization.IdentifiedDataSerializable;
import org.apache.ignite.binary.Binarylizable;

/** A value with each peer's fastest serializer. Its count starts as the entry's number. */
abstract class Counted implements IdentifiedDataSerializable, Binarylizable {
  long count;

  /** The value may also be a {@link Long}, which is its own count. */
  static long countOf(Object value) {
    return value instanceof Counted counted ? counted.count : (Long) value;
  }

  static Object raise(Object value, long by) {
    if (value instanceof Counted counted) {
      counted.count += by;
      return counted;
    }
    return (Long) value + by;
  }

  @Override
  public final int getFactoryId() {
    return HazelcastGrid.FACTORY_ID;
  }
}
