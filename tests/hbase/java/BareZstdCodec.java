import io.airlift.compress.zstd.ZstdCodec;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.hadoop.io.compress.CompressionInputStream;
import org.apache.hadoop.io.compress.CompressionOutputStream;
import org.apache.hadoop.io.compress.Compressor;
import org.apache.hadoop.io.compress.Decompressor;
import org.apache.hadoop.io.compress.DefaultCodec;

/**
 * Stands in for Hadoop's ZStandardCodec, which needs a native library that Maven does not carry.
 * Like it, this reads and writes bare zstd frames and nothing else. Aircompressor's streams do the
 * work; the inherited zlib Compressor and Decompressor only give HBase something to pool.
 */
public class BareZstdCodec extends DefaultCodec {
  private final ZstdCodec frames = new ZstdCodec();

  @Override
  public CompressionInputStream createInputStream(InputStream in, Decompressor unused)
      throws IOException {
    return frames.createInputStream(in);
  }

  @Override
  public CompressionOutputStream createOutputStream(OutputStream out, Compressor unused)
      throws IOException {
    return frames.createOutputStream(out);
  }
}
