package partita.bench;

import com.hazelcast.nio.ObjectDataInput;
import com.hazelcast.nio.ObjectDataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.ignite.binary.BinaryRawReader;
import org.apache.ignite.binary.BinaryRawWriter;
import org.apache.ignite.binary.BinaryReader;
import org.apache.ignite.binary.BinaryWriter;

/** A value of nested containers. */
final class Order extends Counted {
  static final int CLASS_ID = 4;

  private record Line(String article, long[] prices) { }

  private final List<Line> lines;
  private final Map<String, String> tags;

  Order() {
    lines = new ArrayList<>();
    tags = new TreeMap<>();
  }

  /** Shares the model's containers. */
  Order(Order model, long count) {
    lines = model.lines;
    tags = model.tags;
    this.count = count;
  }

  static Order model() {
    Order made = new Order();
    for (long i = 0; i < 10; i++) {
      made.lines.add(new Line("article-" + i, new long[] {i, 2 * i, 3 * i}));
      made.tags.put("tag-" + i / 2, "value");
    }
    return made;
  }

  @Override
  public int getClassId() {
    return CLASS_ID;
  }

  @Override
  public void writeData(ObjectDataOutput out) throws IOException {
    out.writeInt(lines.size());
    for (Line line : lines) {
      out.writeString(line.article);
      out.writeLongArray(line.prices);
    }
    out.writeInt(tags.size());
    for (Map.Entry<String, String> tag : tags.entrySet()) {
      out.writeString(tag.getKey());
      out.writeString(tag.getValue());
    }
    out.writeLong(count);
  }

  @Override
  public void readData(ObjectDataInput in) throws IOException {
    for (int left = in.readInt(); left > 0; left--) {
      lines.add(new Line(in.readString(), in.readLongArray()));
    }
    for (int left = in.readInt(); left > 0; left--) {
      tags.put(in.readString(), in.readString());
    }
    count = in.readLong();
  }

  @Override
  public void writeBinary(BinaryWriter writer) {
    BinaryRawWriter out = writer.rawWriter();
    out.writeInt(lines.size());
    for (Line line : lines) {
      out.writeString(line.article);
      out.writeLongArray(line.prices);
    }
    out.writeInt(tags.size());
    for (Map.Entry<String, String> tag : tags.entrySet()) {
      out.writeString(tag.getKey());
      out.writeString(tag.getValue());
    }
    out.writeLong(count);
  }

  @Override
  public void readBinary(BinaryReader reader) {
    BinaryRawReader in = reader.rawReader();
    for (int left = in.readInt(); left > 0; left--) {
      lines.add(new Line(in.readString(), in.readLongArray()));
    }
    for (int left = in.readInt(); left > 0; left--) {
      tags.put(in.readString(), in.readString());
    }
    count = in.readLong();
  }
}
