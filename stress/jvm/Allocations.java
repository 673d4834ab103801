import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

// Allocations [MEGABYTES [MODE]] allocates that much at each of several sites, and prints lines of
// "METRIC SITE;CLASS BYTES" with what a profiler must report. The modes are in main().
public class Allocations {
    private static final int HEADER = 16; // of an array

    static volatile Object sink;
    static final List<Object> held = new ArrayList<>();

    static final class Point {
        int id;
        long x, y; // 32 bytes in all
    }

    static void tiny() {
        sink = new Point();
    }

    static void small() {
        sink = new long[(1024 - HEADER) / 8];
    }

    static void medium() {
        sink = new String[(64 * 1024 - HEADER) / 4][];
    }

    static void large() {
        sink = new byte[443 * 1024 - HEADER];
    }

    static void huge() {
        sink = new int[(4096 * 1024 - HEADER) / 4];
    }

    static Object leaked() {
        return new long[(4096 - HEADER) / 8];
    }

    static Object dropped() {
        return new int[(4096 - HEADER) / 4];
    }

    static Object tooNew() {
        return new char[(4096 - HEADER) / 2];
    }

    static void expect(String metric, String frames, long bytes) {
        System.out.println(metric + " Allocations." + frames + " " + bytes);
    }

    /** One round is 512 KB, the usual period, so a fixed stride would always meet one site. */
    static void cycle(long bytes) {
        long rounds = bytes / (512 * 1024);
        for (long round = 0; round < rounds; round++) {
            for (int i = 0; i < 32; i++) {
                tiny();
            }
            for (int i = 0; i < 4; i++) {
                small();
            }
            medium();
            large();
        }
        expect("alloc", "medium;java.lang.String[][]", rounds * 64 * 1024);
        expect("alloc", "large;byte[]", rounds * 443 * 1024);
    }

    /** Each site has an equal share, and they take turns. */
    static void mix(long bytes) {
        long rounds = bytes >> 22;
        for (long round = 0; round < rounds; round++) {
            for (int i = 0; i < 64; i++) {
                for (int j = 0; j < 64; j++) {
                    for (int k = 0; k < 32; k++) {
                        tiny();
                    }
                    small();
                }
                medium();
                if (i % 7 == 1) {
                    large();
                }
            }
            huge();
        }
        expect("alloc", "tiny;Allocations$Point", rounds << 22);
        expect("alloc", "small;long[]", rounds << 22);
        expect("alloc", "medium;java.lang.String[][]", rounds << 22);
        expect("alloc", "large;byte[]", rounds * 9 * 443 * 1024);
        expect("alloc", "huge;int[]", rounds << 22);
    }

    /** Keeps one site's objects, lets go of another's, and makes a third's after the collection. */
    static void leak(long bytes) {
        List<Object> forAWhile = new ArrayList<>();
        for (long done = 0; done < bytes; done += 4096) {
            held.add(leaked());
            forAWhile.add(dropped());
            if (done % (1 << 20) == 0) {
                Thread.yield();
            }
        }
        System.gc();
        forAWhile.clear();
        System.gc();
        for (int i = 0; i < 256; i++) {
            sink = tooNew();
        }
        expect("alloc", "dropped;int[]", bytes);
        expect("live", "leaked;long[]", bytes);
        expect("live", "dropped;int[]", 0);
        expect("live", "tooNew;char[]", 0);
    }

    /** Short threads, one after another. */
    static void tasks(long bytes) throws InterruptedException {
        long tasks = bytes >> 20;
        for (long task = 0; task < tasks; task++) {
            Thread thread = new Thread(() -> {
                for (int i = 0; i < 512; i++) {
                    small();
                }
                for (int i = 0; i < 128; i++) {
                    sink = dropped();
                }
            });
            thread.start();
            thread.join();
        }
        expect("alloc", "small;long[]", tasks << 19);
        expect("alloc", "dropped;int[]", tasks << 19);
    }

    public static void main(String[] args) throws Exception {
        long bytes = (args.length > 0 ? Long.parseLong(args[0]) : 1024) << 20;
        switch (args.length > 1 ? args[1] : "mix") {
        case "mix":
            mix(bytes);
            break;
        case "cycle":
            cycle(bytes);
            break;
        case "leak":
            leak(bytes);
            break;
        case "virtual":
            ExecutorService pool = (ExecutorService) Executors.class
                .getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
            pool.submit(() -> leak(bytes)).get();
            break;
        case "tasks":
            tasks(bytes);
            break;
        default:
            throw new IllegalArgumentException(args[1]);
        }
    }
}
