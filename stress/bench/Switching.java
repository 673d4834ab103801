// Prints the process's CPU time for one switch between virtual threads, in nanoseconds.
public class Switching {
    private static final int THREADS = 1000;
    private static final int YIELDS = 5000;

    static void yieldOften() {
        for (int i = 0; i < YIELDS; i++) {
            Thread.yield();
        }
    }

    static void round() throws InterruptedException {
        Thread[] threads = new Thread[THREADS];
        for (int i = 0; i < THREADS; i++) {
            threads[i] = Thread.startVirtualThread(Switching::yieldOften);
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    static long cpuNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }

    public static void main(String[] args) throws InterruptedException {
        round(); // for the compilers
        long before = cpuNanos();
        round();
        round();
        System.out.println((cpuNanos() - before) / (2.0 * THREADS * YIELDS));
    }
}
