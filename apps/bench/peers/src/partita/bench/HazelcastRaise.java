package partita.bench;

import com.hazelcast.core.Offloadable;
import com.hazelcast.map.EntryProcessor;
import com.hazelcast.map.ExtendedMapEntry;
import com.hazelcast.nio.ObjectDataInput;
import com.hazelcast.nio.ObjectDataOutput;
import com.hazelcast.nio.serialization.IdentifiedDataSerializable;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Runs on the primary and again on the backup. */
class HazelcastRaise implements EntryProcessor<Object, Object, Long>, IdentifiedDataSerializable {
  static final int CLASS_ID = 2;
  private static final long serialVersionUID = 1;

  private long by;
  private boolean answers;
  private boolean renews;

  HazelcastRaise() {}

  HazelcastRaise(long by, boolean answers, boolean renews) {
    this.by = by;
    this.answers = answers;
    this.renews = renews;
  }

  @Override
  public Long process(Map.Entry<Object, Object> entry) {
    Object value = Counted.raise(entry.getValue(), by);
    if (renews) {
      ((ExtendedMapEntry<Object, Object>) entry).setValue(value, 1, TimeUnit.HOURS);
    } else {
      entry.setValue(value);
    }
    return answers ? Counted.countOf(value) : null;
  }

  @Override
  public int getFactoryId() {
    return HazelcastGrid.FACTORY_ID;
  }

  @Override
  public int getClassId() {
    return CLASS_ID;
  }

  @Override
  public void writeData(ObjectDataOutput out) throws IOException {
    out.writeLong(by);
    out.writeBoolean(answers);
    out.writeBoolean(renews);
  }

  @Override
  public void readData(ObjectDataInput in) throws IOException {
    by = in.readLong();
    answers = in.readBoolean();
    renews = in.readBoolean();
  }

  /** Runs on another thread than its partition's. */
  static final class Offloaded extends HazelcastRaise implements Offloadable {
    static final int CLASS_ID = 5;
    private static final long serialVersionUID = 1;

    Offloaded() {
      super(1, true, false);
    }

    @Override
    public String getExecutorName() {
      return OFFLOADABLE_EXECUTOR;
    }

    @Override
    public int getClassId() {
      return CLASS_ID;
    }
  }
}
