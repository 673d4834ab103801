package sigwalk;

/** Outside java.lang, because the VM warns when a class of the JDK's modules is given natives. */
final class NativeAgent implements SigwalkAgent {
    public native boolean expand(int method);

    public native void expandTarget(Object target);

    public native int kernelId(Thread thread);

    public native void finish();
}
