package partita.bench;

import com.hazelcast.nio.ObjectDataInput;
import com.hazelcast.nio.ObjectDataOutput;
import com.hazelcast.nio.serialization.IdentifiedDataSerializable;
import java.io.IOException;
import org.apache.ignite.binary.BinaryRawReader;
import org.apache.ignite.binary.BinaryRawWriter;
import org.apache.ignite.binary.BinaryReader;
import org.apache.ignite.binary.BinaryWriter;
import org.apache.ignite.binary.Binarylizable;

/** The map's value, with each peer's fastest serializer. */
final class City implements IdentifiedDataSerializable, Binarylizable {
  String name;
  String province;
  long population;

  City() {}

  City(String name, String province) {
    this.name = name;
    this.province = province;
  }

  @Override
  public int getFactoryId() {
    return HazelcastGrid.FACTORY_ID;
  }

  @Override
  public int getClassId() {
    return HazelcastGrid.CITY_ID;
  }

  @Override
  public void writeData(ObjectDataOutput out) throws IOException {
    out.writeString(name);
    out.writeString(province);
    out.writeLong(population);
  }

  @Override
  public void readData(ObjectDataInput in) throws IOException {
    name = in.readString();
    province = in.readString();
    population = in.readLong();
  }

  @Override
  public void writeBinary(BinaryWriter writer) {
    BinaryRawWriter out = writer.rawWriter();
    out.writeString(name);
    out.writeString(province);
    out.writeLong(population);
  }

  @Override
  public void readBinary(BinaryReader reader) {
    BinaryRawReader in = reader.rawReader();
    name = in.readString();
    province = in.readString();
    population = in.readLong();
  }
}
