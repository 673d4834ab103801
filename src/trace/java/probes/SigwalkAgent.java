package java.lang;

/** What the probes ask of the native agent. */
public interface SigwalkAgent {
    /** Plants probes in what the method can call. True if its callees are to be left out. */
    boolean expand(int method);

    /** Plants probes in the methods behind a reflection object or a method handle. */
    void expandTarget(Object target);

    /** The kernel's id of the calling thread, or 0 if it is virtual. */
    int kernelId(Thread thread);

    void finish();
}
