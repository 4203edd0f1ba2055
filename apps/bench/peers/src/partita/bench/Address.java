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

/** A composite key. */
final class Address implements IdentifiedDataSerializable, Binarylizable, Comparable<Address> {
  static final int CLASS_ID = 3;

  private String tenant;
  private long id;
  private int shelf;

  Address() {}

  Address(int number) {
    tenant = "tenant-" + number % 100;
    id = number;
    shelf = number % 7;
  }

  @Override
  public int compareTo(Address other) {
    return Long.compare(id, other.id);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Address address && address.id == id;
  }

  @Override
  public int hashCode() {
    return Long.hashCode(id);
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
    out.writeString(tenant);
    out.writeLong(id);
    out.writeInt(shelf);
  }

  @Override
  public void readData(ObjectDataInput in) throws IOException {
    tenant = in.readString();
    id = in.readLong();
    shelf = in.readInt();
  }

  @Override
  public void writeBinary(BinaryWriter writer) {
    BinaryRawWriter out = writer.rawWriter();
    out.writeString(tenant);
    out.writeLong(id);
    out.writeInt(shelf);
  }

  @Override
  public void readBinary(BinaryReader reader) {
    BinaryRawReader in = reader.rawReader();
    tenant = in.readString();
    id = in.readLong();
    shelf = in.readInt();
  }
}
