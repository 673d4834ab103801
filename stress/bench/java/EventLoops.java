import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

// EventLoops alloc|monitor|park OPERATIONS prints the process's CPU nanoseconds for one operation,
// after a warm-up: allocating 16 KB in small objects, or taking a lock that is contended.
public class EventLoops {
    private static final int DEPTH = 30;
    private static final int THREADS = 4;
    private static final Object MONITOR = new Object();
    private static final Lock LOCK = new ReentrantLock(true);

    static Object sink;

    static void allocate() {
        for (int i = 0; i < 128; i++) {
            sink = new long[14];
        }
    }

    static void enterMonitor() {
        synchronized (MONITOR) {
            Thread.yield();
        }
        Thread.yield();
    }

    static void takeLock() {
        LOCK.lock();
        Thread.yield();
        LOCK.unlock();
    }

    static void descend(int depth, Runnable operation) {
        if (depth == 0) {
            operation.run();
        } else {
            descend(depth - 1, operation);
        }
    }

    static void run(Runnable operation, int threadCount, int operations) throws Exception {
        Thread[] threads = new Thread[threadCount];
        for (int i = 0; i < threadCount; i++) {
            threads[i] = new Thread(() -> {
                for (int done = 0; done < operations / threadCount; done++) {
                    descend(DEPTH, operation);
                }
            });
            threads[i].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    public static void main(String[] args) throws Exception {
        boolean allocates = args[0].equals("alloc");
        Runnable operation = allocates ? EventLoops::allocate
            : args[0].equals("monitor") ? EventLoops::enterMonitor
                                        : EventLoops::takeLock;
        int operations = Integer.parseInt(args[1]);
        int threads = allocates ? 1 : THREADS;
        OperatingSystemMXBean system =
            ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        run(operation, threads, operations / 4);
        long start = system.getProcessCpuTime();
        run(operation, threads, operations);
        System.out.println((system.getProcessCpuTime() - start) / operations);
    }
}
