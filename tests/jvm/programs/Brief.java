// Burns a fixed amount of CPU in a new thread, then shows what an agent might have changed.
import java.lang.management.ManagementFactory;

public class Brief {
    static volatile long sink = 1;

    static long leaf(long x) {
        x ^= x << 13;
        x ^= x >>> 7;
        return x ^ (x << 17);
    }

    static long loop(long x) {
        for (int i = 0; i < 100000; i++) {
            x = leaf(x);
        }
        return x;
    }

    static void burn() {
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < 500000000) {
            sink = loop(sink);
        }
    }

    public static void main(String[] args) throws Exception {
        Thread.currentThread().setName("main, renamed at some length");
        Thread thread = new Thread(Brief::burn, "burner with a long name \uD83D\uDD25");
        thread.start();
        thread.join();
        System.out.println(ManagementFactory.getRuntimeMXBean().getInputArguments());
        System.out.println("thread " + thread.getId());
        if (args.length > 0) {
            Runtime.getRuntime().halt(Integer.parseInt(args[0]));
        }
    }
}
