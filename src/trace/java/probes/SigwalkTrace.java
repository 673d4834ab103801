package java.lang;

/** One trace: its limits, and each thread's tree. A ThreadLocal would run code that has probes. */
final class SigwalkTrace {
    private static final int BUCKETS = 4096;
    private static final int REACHED = 1024;

    static SigwalkTrace active;
    static SigwalkAgent agent;

    /** Immutable, so that a bucket can be read with no lock. */
    private static final class Entry {
        final Thread thread;
        final SigwalkTree tree;
        final Entry next;

        Entry(Thread thread, SigwalkTree tree, Entry next) {
            this.thread = thread;
            this.tree = tree;
            this.next = next;
        }
    }

    private final Entry[] buckets = new Entry[BUCKETS];
    private final Object[] reached = new Object[REACHED];
    volatile SigwalkTree newest;
    private SigwalkTree spare;

    final int maxDepth;
    private long nodesLeft;
    private final boolean limitsCalls;
    private long callsToStart;
    private long callsToEnd;

    SigwalkTrace(int maxDepth, int maxNodes, long calls) {
        this.maxDepth = maxDepth;
        nodesLeft = maxNodes;
        limitsCalls = calls != 0;
        callsToStart = calls;
        callsToEnd = calls;
    }

    /** The trees take at most about a sixteenth of the heap. */
    static void start(SigwalkAgent natives, int maxDepth, int maxNodes, long calls) {
        agent = natives;
        long affordable = Runtime.getRuntime().maxMemory() / 16 / 100;
        active = new SigwalkTrace(maxDepth, affordable < maxNodes ? (int) affordable : maxNodes, calls);
    }

    /** Returns the list of trees. */
    static SigwalkTree stop() {
        SigwalkTree trees = active.newest;
        active = null;
        for (SigwalkTree tree = trees; tree != null; tree = tree.older) {
            tree.current.selfNanos += tree.pendingNanos();
        }
        return trees;
    }

    /** A subclass may override getId(); the identity hash is slow for a thread being joined. */
    private static int bucket(Thread thread) {
        long hash = thread.getClass() == Thread.class ? thread.getId() : System.identityHashCode(thread);
        return (int) hash & (BUCKETS - 1);
    }

    private SigwalkTree find(Thread thread) {
        for (Entry entry = buckets[bucket(thread)]; entry != null; entry = entry.next) {
            if (entry.thread == thread) {
                return entry.tree;
            }
        }
        return null;
    }

    /** The calling thread's tree, if it is in the root and calls are being recorded. */
    static SigwalkTree recordingTree() {
        SigwalkTrace trace = active;
        SigwalkTree tree = trace == null ? null : trace.find(Thread.currentThread());
        return tree == null || tree.current.closed ? null : tree;
    }

    SigwalkProbe enterRoot(int method) {
        SigwalkTree tree = find(Thread.currentThread());
        if (tree != null && tree.current != tree.top) {
            return tree.current.closed ? null : tree.call(method);
        }
        if (limitsCalls && !takeCall()) {
            return null;
        }
        try {
            return (tree == null ? register(Thread.currentThread()) : tree).call(method);
        } catch (OutOfMemoryError full) {
            return null;
        }
    }

    void leaveRoot(SigwalkTree tree) {
        if (tree.tid == 0) {
            release(Thread.currentThread(), tree);
        }
        if (limitsCalls && endCall() && active == this) {
            agent.finish();
        }
    }

    /** Past the limit of nodes, threads count their calls in trees that they share too. */
    private synchronized SigwalkTree register(Thread thread) {
        int tid = nodesLeft > 0 ? agent.kernelId(thread) : 0;
        SigwalkTree tree = spare;
        if (tid == 0 && tree != null) {
            spare = tree.nextSpare;
        } else {
            tree = new SigwalkTree(this, thread, tid);
            tree.older = newest;
            newest = tree;
        }
        buckets[bucket(thread)] = new Entry(thread, tree, buckets[bucket(thread)]);
        return tree;
    }

    private synchronized void release(Thread thread, SigwalkTree tree) {
        Entry kept = null;
        for (Entry entry = buckets[bucket(thread)]; entry != null; entry = entry.next) {
            kept = entry.thread == thread ? kept : new Entry(entry.thread, entry.tree, kept);
        }
        buckets[bucket(thread)] = kept;
        tree.nextSpare = spare;
        spare = tree;
    }

    synchronized boolean takeNode() {
        return nodesLeft-- > 0;
    }

    synchronized void stopGrowing() {
        nodesLeft = 0;
    }

    private synchronized boolean takeCall() {
        return callsToStart-- > 0;
    }

    private synchronized boolean endCall() {
        return --callsToEnd == 0;
    }

    void reach(Object target) {
        int slot = System.identityHashCode(target) & (REACHED - 1);
        if (reached[slot] != target) {
            SigwalkProbe node = SigwalkProbe.pause();
            try {
                agent.expandTarget(target);
                reached[slot] = target;
            } finally {
                SigwalkProbe.resume(node);
            }
        }
    }
}
