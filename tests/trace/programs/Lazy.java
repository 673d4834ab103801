// Prints which of its methods have changed size: before the root runs, after one call, and after
// a second. Then runs a root whose time is known.
import java.lang.reflect.Method;

public class Lazy {
    static final String[] NAMES = {"root", "runs", "mayRun", "beyond", "unrelated"};
    static final int[] SIZES = {13, 1, 4, 1, 1};

    static void root(boolean rare) {
        runs(rare);
        if (rare) {
            mayRun(rare);
        }
    }

    static void runs(boolean unused) {}

    static void mayRun(boolean unused) {
        beyond();
    }

    static void beyond() {}

    static void unrelated(boolean unused) {}

    static void unrelated(int[] a, String b) {}

    static void report() {
        StringBuilder changed = new StringBuilder("changed:");
        for (int i = 0; i < NAMES.length; i++) {
            for (Method method : Lazy.class.getDeclaredMethods()) {
                if (method.getName().equals(NAMES[i]) && Bytecode.size(method) != SIZES[i]) {
                    changed.append(' ').append(NAMES[i]);
                }
            }
        }
        System.out.println(changed);
    }

    static void sleep() throws InterruptedException {
        Thread.sleep(100);
    }

    static void timed() throws InterruptedException {
        sleep();
    }

    public static void main(String[] args) throws InterruptedException {
        report();
        root(false);
        report();
        root(false);
        report();
        root(false);
        unrelated(null, null);
        long start = System.nanoTime();
        timed();
        System.out.println("{\"elapsed\": " + (System.nanoTime() - start) + "}");
    }
}
