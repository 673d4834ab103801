import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Takes 8 MiB outside the heap for each byte of its input. */
public class OffHeap {
    static final List<ByteBuffer> buffers = new ArrayList<>();

    static void grow() {
        for (int i = 0; i < 8; i++) buffers.add(ByteBuffer.allocateDirect(1 << 20));
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println("ready");
        while (System.in.read() >= 0) grow();
    }
}
