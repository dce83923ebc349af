import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.filter.ColumnCountGetFilter;
import org.apache.hadoop.hbase.util.Bytes;

/** Reads and writes cells. Answers are spelled as `hbload scan --format cells` spells them. */
final class Cells {
  /** HBase answers only the front of a long batch, and the client sends all the rest again. */
  private static final int GETS_AT_ONCE = 1000;

  static void scan(Table table, Request request) throws IOException {
    Scan scan = new Scan().setRaw(request.flag("raw")).setReversed(request.flag("reverse"));
    scan.readVersions((int) request.number("versions")).setCacheBlocks(false);
    if (request.has("start")) {
      scan.withStartRow(request.bytes("start"));
    }
    if (request.has("stop")) {
      scan.withStopRow(request.bytes("stop"));
    }
    if (request.has("prefix")) {
      scan.setRowPrefixFilter(request.bytes("prefix"));
    }
    if (request.has("limit")) {
      scan.setLimit((int) request.number("limit"));
    }
    scan.setTimeRange(request.number("time_from"), request.number("time_to"));
    for (byte[] column : request.list("columns")) {
      byte[][] parts = CellUtil.parseColumn(column);
      if (parts.length == 1) {
        scan.addFamily(parts[0]);
      } else {
        scan.addColumn(parts[0], parts[1]);
      }
    }
    try (ResultScanner scanner = table.getScanner(scan)) {
      for (Result row; (row = scanner.next()) != null; ) {
        answer(row);
      }
    }
  }

  static void get(Table table, Request request) throws IOException {
    List<Get> gets = new ArrayList<>();
    for (byte[] row : request.list("rows")) {
      Get get = new Get(row).readVersions((int) request.number("versions"));
      get.setTimeRange(request.number("time_from"), request.number("time_to"));
      if (request.has("column_count")) {
        get.setFilter(new ColumnCountGetFilter((int) request.number("column_count")));
      }
      for (byte[] column : request.list("columns")) {
        byte[][] parts = CellUtil.parseColumn(column);
        if (parts.length == 1) {
          get.addFamily(parts[0]);
        } else {
          get.addColumn(parts[0], parts[1]);
        }
      }
      gets.add(get);
    }
    for (int at = 0; at < gets.size(); at += GETS_AT_ONCE) {
      for (Result row : table.get(gets.subList(at, Math.min(at + GETS_AT_ONCE, gets.size())))) {
        answer(row);
      }
    }
  }

  /** Takes parallel lists of rows, columns and values. */
  static void put(Table table, Request request) throws IOException {
    List<byte[]> columns = request.list("columns");
    List<byte[]> values = request.list("values");
    List<Put> puts = new ArrayList<>();
    for (byte[] row : request.list("rows")) {
      byte[][] parts = CellUtil.parseColumn(columns.get(puts.size()));
      puts.add(new Put(row, timestamp(request))
          .addColumn(parts[0], parts[1], values.get(puts.size())));
    }
    table.put(puts);
  }

  static void delete(Table table, Request request) throws IOException {
    Delete delete = new Delete(request.bytes("row"), timestamp(request));
    if (request.has("column")) {
      byte[][] parts = CellUtil.parseColumn(request.bytes("column"));
      delete.addColumns(parts[0], parts[1]);
    }
    table.delete(delete);
  }

  static void increment(Table table, Request request) throws IOException {
    byte[][] parts = CellUtil.parseColumn(request.bytes("column"));
    Driver.answer(
        table.incrementColumnValue(request.bytes("row"), parts[0], parts[1], request.number("by")));
  }

  private static long timestamp(Request request) {
    return request.has("timestamp") ? request.number("timestamp") : HConstants.LATEST_TIMESTAMP;
  }

  private static void answer(Result row) {
    if (row.isEmpty()) {
      return;
    }
    for (Cell cell : row.rawCells()) {
      Driver.answer(
          Bytes.toStringBinary(CellUtil.cloneRow(cell)),
          Bytes.toStringBinary(CellUtil.cloneFamily(cell))
              + ":"
              + Bytes.toStringBinary(CellUtil.cloneQualifier(cell)),
          cell.getTimestamp(),
          cell.getType(),
          Bytes.toStringBinary(CellUtil.cloneValue(cell)));
    }
  }
}
