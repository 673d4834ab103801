import java.lang.reflect.Method;

final class Bytecode {
    static {
        System.loadLibrary("bytecode");
    }

    /** Puts probes in every method, and counts them by enum rewrite_result. Null on failure. */
    static native byte[] rewrite(byte[] classFile, int[] results);

    /** The size of the bytecode that the VM has for the method now. */
    static native int size(Method method);
}
