package java.lang;

/** One thread's calling-context tree. Only that thread changes it. */
final class SigwalkTree {
    final SigwalkTrace trace;
    /** The kernel's id of the thread; 0 for virtual threads, which take turns at a tree. */
    final int tid;
    final Thread thread;
    SigwalkTree older;
    SigwalkTree nextSpare;

    /** Current outside the root's calls. */
    final SigwalkProbe top = new SigwalkProbe(this, null, 0, true);
    /** Current during the tracer's own work, whose time belongs to no method. */
    private final SigwalkProbe paused = new SigwalkProbe(this, null, 0, true);
    /** Stands for the calls that there is no room for. */
    final SigwalkProbe overflow = new SigwalkProbe(this, null, 0, true);
    volatile SigwalkProbe newest = top;

    SigwalkProbe current = top;
    private long since;

    SigwalkTree(SigwalkTrace trace, Thread thread, int tid) {
        this.trace = trace;
        this.thread = thread;
        this.tid = tid;
    }

    void switchTo(SigwalkProbe node) {
        long now = System.nanoTime();
        current.selfNanos += now - since;
        since = now;
        current = node;
    }

    SigwalkProbe call(int method) {
        SigwalkProbe node = current.child(method);
        if (node == null) {
            node = grow(method);
        }
        switchTo(node);
        node.calls++;
        return node;
    }

    void returnTo(SigwalkProbe caller) {
        boolean endsRoot = caller == top && current != top;
        switchTo(caller);
        if (endsRoot) {
            trace.leaveRoot(this);
        }
    }

    SigwalkProbe pause() {
        SigwalkProbe node = current;
        switchTo(paused);
        return node;
    }

    /** The time that the current call has run since its last probe. */
    long pendingNanos() {
        return System.nanoTime() - since;
    }

    private SigwalkProbe grow(int method) {
        SigwalkProbe caller = current;
        overflow.parent = caller;
        if (caller.depth >= trace.maxDepth || !trace.takeNode()) {
            return overflow;
        }
        pause();
        try {
            boolean opaque = SigwalkTrace.agent.expand(method);
            SigwalkProbe node = new SigwalkProbe(this, caller, method, opaque);
            caller.adopt(node);
            node.index = newest.index + 1;
            node.older = newest;
            newest = node;
            return node;
        } catch (OutOfMemoryError full) {
            trace.stopGrowing();
            return overflow;
        } finally {
            current = caller; // first, because the stack may have no room for another call
            since = System.nanoTime();
        }
    }
}
