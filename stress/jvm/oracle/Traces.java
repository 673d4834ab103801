// Builds seeded random stacks from every kind of call, and has trace_oracle.c check them.
// Arguments: the number of stacks, then "virtual" to build them on virtual threads that yield.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.reflect.Method;
import java.util.Random;
import java.util.function.IntUnaryOperator;

public class Traces {
    private static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    private static final MethodHandle CONSTANT = SITE.dynamicInvoker();

    static native void compare();

    /** Gives this class new methods, while the old ones run on. */
    static native void redefine();

    private final Random random;
    private final boolean yields;
    private final MethodHandle handle;
    private final Method method;
    private final IntUnaryOperator[] operators = {this::descend, depth -> small(depth), this::locked};
    private int stacks;

    Traces(long seed, boolean yields) throws ReflectiveOperationException {
        this.random = new Random(seed);
        this.yields = yields;
        handle = MethodHandles.lookup().bind(this, "descend", MethodType.methodType(int.class, int.class));
        method = Traces.class.getDeclaredMethod("descend", int.class);
    }

    int small(int depth) {
        return smaller(depth) + 1;
    }

    int smaller(int depth) {
        return descend(depth) + 1;
    }

    synchronized int locked(int depth) {
        return descend(depth);
    }

    // Some of these arguments go on the stack, so adapters and thawing must move them.
    int wide(long a, int b, double c, long d, int e, long f, long g, int h, long i, int depth) {
        return descend(depth) + (int) (a + b + c + d + e + f + g + h + i);
    }

    // Long enough, now and then, to be replaced on the stack.
    int looping(int depth) {
        int sum = 0;
        for (int i = stacks % 512 == 100 ? 200_000 : 2; i > 0; i--) {
            sum += i == 1 ? descend(depth) : i;
        }
        return sum;
    }

    int leaf() throws Throwable {
        // Every compiled descend() on the stack now awaits deoptimisation.
        if (stacks % 4000 == 3999) {
            SITE.setTarget(MethodHandles.constant(int.class, stacks));
        }
        if (stacks % 8000 == 7500) {
            redefine();
        }
        compare();
        return 0;
    }

    int call(int depth) throws Throwable {
        switch (random.nextInt(8)) {
        case 0: return small(depth);
        case 1: return wide(1, 2, 3, 4, 5, 6, 7, 8, 9, depth);
        case 2: return (int) handle.invokeExact(depth);
        case 3: return (Integer) method.invoke(this, depth);
        case 4: return looping(depth);
        default: return operators[random.nextInt(yields ? 2 : 3)].applyAsInt(depth);
        }
    }

    int descend(int depth) {
        try {
            if (yields && random.nextInt(6) == 0) {
                Thread.yield();
            }
            int result = depth == 0 ? leaf() : call(depth - 1);
            if (random.nextInt(32) == 0) {
                compare();
            }
            return result + (int) CONSTANT.invokeExact();
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    void run(int count) {
        for (stacks = 0; stacks < count; stacks++) {
            descend(random.nextInt(12));
        }
    }

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[0]);
        if (args.length == 1) {
            new Traces(1, false).run(count);
            return;
        }
        Traces traces = new Traces(2, true);
        Thread thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class)
                .invoke(null, (Runnable) () -> traces.run(count));
        // Chunks that a collection has seen are not reused, so lists of them form.
        for (; thread.isAlive(); thread.join(50)) {
            System.gc();
        }
    }
}
