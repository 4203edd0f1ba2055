package partita.bench;

import com.hazelcast.nio.ObjectDataInput;
import com.hazelcast.nio.ObjectDataOutput;
import java.io.IOException;
import org.apache.ignite.binary.BinaryRawReader;
import org.apache.ignite.binary.BinaryRawWriter;
import org.apache.ignite.binary.BinaryReader;
import org.apache.ignite.binary.BinaryWriter;

/** The usual value. Its count is its population. */
final class City extends Counted {
  static final int CLASS_ID = 1;

  private String name;
  private String province;

  City() {}

  City(String name, String province, long population) {
    this.name = name;
    this.province = province;
    count = population;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof City city
        && count == city.count
        && name.equals(city.name)
        && province.equals(city.province);
  }

  @Override
  public int hashCode() {
    return Long.hashCode(count);
  }

  @Override
  public int getClassId() {
    return CLASS_ID;
  }

  @Override
  public void writeData(ObjectDataOutput out) throws IOException {
    out.writeString(name);
    out.writeString(province);
    out.writeLong(count);
  }

  @Override
  public void readData(ObjectDataInput in) throws IOException {
    name = in.readString();
    province = in.readString();
    count = in.readLong();
  }

  @Override
  public void writeBinary(BinaryWriter writer) {
    BinaryRawWriter out = writer.rawWriter();
    out.writeString(name);
    out.writeString(province);
    out.writeLong(count);
  }

  @Override
  public void readBinary(BinaryReader reader) {
    BinaryRawReader in = reader.rawReader();
    name = in.readString();
    province = in.readString();
    count = in.readLong();
  }
}
