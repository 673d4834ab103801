package java.lang;

/** What the probes of one call cost. */
final class SigwalkCost {
    private static final int BATCH = 1000;
    private static final int MOST_BATCHES = 2000;

    /**
     * Returns the picoseconds that a call added to its callee and to its caller. Call it between
     * traces. It makes as many calls as the trace did, so that the probes are as well compiled.
     */
    static long[] measure(SigwalkTree trees) {
        long calls = 0;
        long fastest = Long.MAX_VALUE;
        for (SigwalkTree tree = trees; tree != null; tree = tree.older) {
            for (SigwalkProbe node = tree.newest; node != null; node = node.older) {
                calls += node.calls;
                if (node.calls > 0 && node.selfNanos / node.calls < fastest) {
                    fastest = node.selfNanos / node.calls;
                }
            }
        }
        long[] nanos = timeBatches(calls / BATCH < MOST_BATCHES ? 2 + calls / BATCH : MOST_BATCHES);
        // The compilers may be behind, but no probe costs more than a whole traced call did.
        double scale = 1000.0 / BATCH * (nanos[0] / BATCH > fastest ? fastest * BATCH / (double) nanos[0] : 1);
        return new long[] {(long) (nanos[0] * scale), (long) (nanos[1] * scale)};
    }

    /** The callee's and the caller's time in the fastest batch of calls to an empty method. */
    private static long[] timeBatches(long batches) {
        long[] least = {0, Long.MAX_VALUE};
        SigwalkTrace trace = new SigwalkTrace(2, 2, 1);
        SigwalkProbe caller = trace.enterRoot(0);
        SigwalkProbe callee = caller.tree.call(0);
        SigwalkProbe.exit(callee);
        SigwalkTrace.active = trace;
        try {
            for (; batches > 0; batches--) {
                callee.selfNanos = 0;
                caller.selfNanos = 0;
                callEmpty();
                if (callee.selfNanos + caller.selfNanos < least[0] + least[1]) {
                    least[0] = callee.selfNanos;
                    least[1] = caller.selfNanos;
                }
            }
        } finally {
            SigwalkTrace.active = null;
        }
        return least;
    }

    private static void callEmpty() {
        for (int i = 0; i < BATCH; i++) {
            SigwalkProbe.exit(SigwalkProbe.enter(0));
        }
    }
}
