// Blocks a thread in each of five ways, once interpreted and compiled code is on its stack.
// A wall-clock profiler must give their whole stacks without waking them.
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;

public class Sleepers {
    private static final Object HELD = new Object();

    static Object inSleep() throws InterruptedException {
        Thread.sleep(Long.MAX_VALUE);
        return null;
    }

    static synchronized Object inWait() throws InterruptedException {
        Sleepers.class.wait();
        return null;
    }

    static Object inPark() {
        while (true) {
            LockSupport.park();
        }
    }

    static Object inMonitor() {
        synchronized (HELD) {
            return null;
        }
    }

    static Object inRead() throws IOException {
        Pipe pipe = Pipe.open();
        pipe.source().read(ByteBuffer.allocate(1));
        return pipe;
    }

    static Object descend(int depth, Callable<Object> leaf) throws Exception {
        return depth == 1 ? leaf.call() : descend(depth - 1, leaf);
    }

    static void block(Callable<Object> way) {
        Thread thread = new Thread(() -> {
            try {
                descend(5, way);
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 10_000; i++) {
            descend(5, i % 3 == 0 ? Object::new : i % 3 == 1 ? () -> 1 : () -> "");
        }
        synchronized (HELD) {
            block(Sleepers::inSleep);
            block(Sleepers::inWait);
            block(Sleepers::inPark);
            block(Sleepers::inMonitor);
            block(Sleepers::inRead);
            for (long deadline = Workload.deadline(args); Workload.before(deadline); ) {
                Thread.sleep(50);
            }
        }
        System.out.println("Sleepers ok");
    }
}
