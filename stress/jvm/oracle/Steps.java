// Makes a known series of calls while step_oracle.c walks the stack at every instruction.
// The walks must show that very series: a frame that is missing or made up for one instruction
// adds a return and a call to it. Run it with the methods of Steps$Tour kept from being inlined.
// Arguments: the calls before each stepped tour, the number of stepped tours, and "brief" or
// "thorough", which adds class loading, on-stack replacement, and collections that arm barriers.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;
import java.util.zip.CRC32;

public class Steps {
    private static final String EXPECTED = "(all(plain(leaf))(wide(leaf))(locked(leaf))"
            + "(byClass(sides)(sides)(sides))(byInterface(weight)(weight)(weight))"
            + "(intrinsics)(allocate)(catcher(middle(thrower))(leaf))"
            + "(byHandle(leaf))(trapped(leaf))(invalidated(invalidate)))";

    static native void start();

    /** Returns the calls seen since start(), as "(outer(inner)(inner))". */
    static native String stop();

    interface Weighted {
        int weight();
    }

    abstract static class Tour implements Weighted {
        private static final RuntimeException FAILURE = new RuntimeException();
        private static final Tour[] SHAPES = {new TourA(), new TourB(), new TourC()};
        private static final byte[] BYTES = new byte[300];
        private static final CRC32 CRC = new CRC32();
        static MethodHandle handle;
        static Early early = new Early();
        static boolean stepping, thorough;
        static Object kept;
        static double real = 1.5;
        static long sum;

        abstract int sides();

        static long leaf(long x) { return x + 1; }

        static long plain(long x) { return leaf(x) + 1; }

        static long wide(long a, int b, double c, long d, int e, long f, long g, int h, long i, long j) {
            long local = a * b + d, other = e * f + g;
            return leaf(local + other) + h + i + j + (long) c;
        }

        static synchronized long locked(long x) { return leaf(x) + 1; }

        static void byClass() {
            for (Tour shape : SHAPES) {
                sum += shape.sides();
            }
        }

        static void byInterface(Weighted[] items) {
            for (Weighted item : items) {
                sum += item.weight();
            }
        }

        static void intrinsics() {
            System.arraycopy(BYTES, 1, BYTES, 150, (int) (sum & 63) + 64);
            Arrays.fill(BYTES, 0, 20, (byte) 1);
            CRC.update(BYTES, 0, 40);
            real = Math.pow(Math.sin(real) + 2, 0.7) + Math.log(real);
            sum += System.nanoTime() & 1;
        }

        static void allocate() { kept = new long[2][3]; }

        static void thrower() { throw FAILURE; }

        static void middle() { thrower(); }

        static void catcher() {
            try {
                middle();
            } catch (RuntimeException expected) {
                sum += leaf(1);
            }
        }

        static void byHandle() throws Throwable { sum += (long) handle.invokeExact(sum); }

        // Compiled code has a trap in place of the branch that it never saw taken.
        static void trapped() {
            if (stepping) {
                sum++;
            }
            sum += leaf(sum);
        }

        static void invalidate() {
            if (stepping && thorough) {
                kept = Late.make();
            }
        }

        // Compiled code takes Early to have no subclass, until its callee loads one.
        static void invalidated() {
            sum += early.value();
            invalidate();
        }

        static void all() throws Throwable {
            sum += plain(sum) + wide(1, 2, 3, 4, 5, 6, 7, 8, 9, sum) + locked(sum);
            byClass();
            byInterface(SHAPES);
            intrinsics();
            allocate();
            catcher();
            byHandle();
            trapped();
            invalidated();
        }
    }

    static class TourA extends Tour {
        @Override int sides() { return 3; }
        @Override public int weight() { return 30; }
    }

    static class TourB extends Tour {
        @Override int sides() { return 4; }
        @Override public int weight() { return 40; }
    }

    static class TourC extends Tour {
        @Override int sides() { return 5; }
        @Override public int weight() { return 50; }
    }

    static class Early {
        int value() { return 1; }
    }

    static class Late extends Early {
        static Object make() { return new Late(); }

        @Override int value() { return 2; }
    }

    // It is called too seldom to be compiled, except on the stack.
    static void spin(int rounds) {
        for (int i = 0; i < rounds; i++) {
            Tour.sum += i;
        }
    }

    static String stepped() throws Throwable {
        Tour.stepping = true;
        start();
        Tour.all();
        spin(Tour.thorough ? 1100 : 1);
        Tour.stepping = false;
        return stop();
    }

    static void collectEvery(int milliseconds) {
        Thread collector = new Thread(() -> {
            while (true) {
                long start = System.nanoTime();
                System.gc();
                // ZGC has the stepped thread scan its own stack, which must not become all it does.
                long rest = milliseconds * 1_000_000L + 2 * (System.nanoTime() - start);
                java.util.concurrent.locks.LockSupport.parkNanos(rest);
            }
        });
        collector.setDaemon(true);
        collector.start();
    }

    public static void main(String[] args) throws Throwable {
        Tour.handle = MethodHandles.lookup()
                .findStatic(Tour.class, "leaf", MethodType.methodType(long.class, long.class));
        spin(70_000);
        Tour.thorough = args[2].equals("thorough");
        if (Tour.thorough) {
            collectEvery(20);
        }
        for (int tour = Integer.parseInt(args[1]); tour > 0; tour--) {
            for (int i = Integer.parseInt(args[0]); i > 0; i--) {
                Tour.all();
            }
            String seen = stepped();
            if (!seen.equals(EXPECTED)) {
                throw new AssertionError("saw " + seen + "\nnot " + EXPECTED);
            }
        }
    }
}
