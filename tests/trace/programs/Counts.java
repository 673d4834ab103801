// Each public method is a root whose calls are known. main runs the one named 300 times, in a pool
// of threads, and calls the same methods outside the root too.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

public class Counts {
    interface Shape {
        int area();

        default int twice() {
            return 2 * area();
        }
    }

    static class Square implements Shape {
        public int area() {
            return leaf(2);
        }
    }

    static class Tile extends Square {}

    static class Late implements Shape {
        static final int AREA = leaf(3);

        public int area() {
            return AREA;
        }
    }

    static class Base {
        Base(int x) {
            fail(x == 1);
        }
    }

    static class Derived extends Base {
        Derived(int x) {
            super(fail(x == 0) ? new Square().hashCode() : x);
            fail(x == 2);
        }
    }

    static final Shape[] SHAPES = {new Square(), new Tile()};

    static int leaf(int x) {
        return x + 1;
    }

    static int fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    static boolean fail(boolean really) {
        if (really) {
            throw new IllegalStateException();
        }
        return false;
    }

    static synchronized void unwind(int depth) {
        try {
            fail(depth == 0);
            unwind(depth - 1);
        } finally {
            leaf(depth);
        }
    }

    static int reflected(int x) {
        return leaf(x);
    }

    static int handled(long a, double b, String c) {
        return (int) (a + b + c.length());
    }

    static int filter(int x) {
        return -x;
    }

    public static void virtual() throws Exception {
        for (Shape shape : SHAPES) {
            shape.area();
        }
        ((Shape) Class.forName("Counts$Late").getDeclaredConstructor().newInstance()).twice();
    }

    public static void recursion() {
        fib(4);
    }

    public static void hot() {
        for (int i = 0; i < 10000; i++) {
            switch (i % 4) {
                case 0: leaf(i); break;
                case 1: filter(i); break;
                case 2: SHAPES[0].area(); break;
                default:
            }
        }
    }

    public static void exceptions() {
        try {
            unwind(1);
        } catch (IllegalStateException expected) {
            filter(0);
        }
        for (int x = 0; x < 4; x++) {
            try {
                new Derived(x);
            } catch (IllegalStateException expected) {
                leaf(x);
            }
        }
        fail(true);
    }

    public static void indirect() throws Throwable {
        IntUnaryOperator lambda = x -> leaf(x);
        IntStream.range(0, 3).map(lambda).forEach(Counts::filter);
        Counts.class.getDeclaredMethod("reflected", int.class).invoke(null, 1);
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle handle = MethodHandles.filterReturnValue(
                lookup.findStatic(Counts.class, "handled",
                        MethodType.methodType(int.class, long.class, double.class, String.class)),
                lookup.findStatic(Counts.class, "fib", MethodType.methodType(int.class, int.class)));
        if ((int) handle.invokeExact(-3L, 2.0, "ab") != 1) {
            throw new AssertionError();
        }
    }

    public static void library() {
        Map<Object, Object> map = new HashMap<>();
        for (int i = 0; i < 5; i++) {
            map.put(new Tile(), Math.max(i, 2));
        }
    }

    static void nap() throws InterruptedException {
        Thread.sleep(1);
        leaf(0);
    }

    public static void parking() throws InterruptedException {
        nap();
        nap();
    }

    static int dive(int depth) {
        return dive(depth + 1) + 1;
    }

    public static void overflow() {
        try {
            dive(0);
        } catch (StackOverflowError expected) {
            leaf(0);
        }
    }

    static Object call(Method root) throws IllegalAccessException {
        fib(3);
        try {
            root.invoke(null);
        } catch (java.lang.reflect.InvocationTargetException failure) {
            if (!(failure.getCause() instanceof IllegalStateException)) {
                failure.printStackTrace(System.out);
            }
        }
        return SHAPES[1].twice();
    }

    public static void main(String[] args) throws Exception {
        Method root = Counts.class.getMethod(args[0]);
        ExecutorService pool = args.length > 1
                ? (ExecutorService) Executors.class.getMethod(args[1]).invoke(null)
                : Executors.newFixedThreadPool(3);
        for (int i = 0; i < 300; i++) {
            pool.submit(() -> call(root));
        }
        pool.shutdown();
        pool.awaitTermination(1, java.util.concurrent.TimeUnit.HOURS);
        System.out.println("Counts ok");
    }
}
