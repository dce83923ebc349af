import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hbase.thirdparty.com.google.gson.Gson;
import org.apache.hbase.thirdparty.com.google.gson.JsonElement;
import org.apache.hbase.thirdparty.com.google.gson.JsonObject;

/** One line of the driver's input: a JSON object, with bytes spelled as the HBase shell does. */
final class Request {
  private final JsonObject fields;

  Request(String line) {
    fields = new Gson().fromJson(line, JsonObject.class);
  }

  boolean has(String name) {
    return fields.has(name) && !fields.get(name).isJsonNull();
  }

  boolean flag(String name) {
    return has(name) && fields.get(name).getAsBoolean();
  }

  String text(String name) {
    return fields.get(name).getAsString();
  }

  long number(String name) {
    return fields.get(name).getAsLong();
  }

  byte[] bytes(String name) {
    return Bytes.toBytesBinary(text(name));
  }

  JsonObject object(String name) {
    return fields.getAsJsonObject(name);
  }

  /** Empty if the field is absent. */
  List<byte[]> list(String name) {
    List<byte[]> items = new ArrayList<>();
    if (has(name)) {
      for (JsonElement item : fields.getAsJsonArray(name)) {
        items.add(Bytes.toBytesBinary(item.getAsString()));
      }
    }
    return items;
  }

  TableName table() {
    return TableName.valueOf(text("table"));
  }
}
