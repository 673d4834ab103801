package java.lang;

/**
 * The probes that rewritten methods call, and the node of a calling-context tree that each call
 * holds. A null node means that the call is not being traced.
 *
 * <p>These classes are in java.lang because every class loader and module can see it. They may
 * call no method that can carry a probe: policy.c lists the few that they use.
 */
public final class SigwalkProbe {
    final SigwalkTree tree;
    final int method;
    final int depth;
    /** Calls made while this node is current are not recorded. */
    final boolean closed;
    SigwalkProbe parent;
    /** A constructor that is in its call to super() or this(). */
    boolean delegating;
    long calls;
    long selfNanos;

    /** The place among the tree's nodes, which are listed newest first. */
    int index;
    SigwalkProbe older;

    /** Open addressing by method; at most half full. */
    private SigwalkProbe[] children;
    private int childCount;

    SigwalkProbe(SigwalkTree tree, SigwalkProbe parent, int method, boolean closed) {
        this.tree = tree;
        this.parent = parent;
        this.method = method;
        this.closed = closed;
        depth = parent == null ? 0 : parent.depth + 1;
    }

    SigwalkProbe child(int callee) {
        return children == null ? null : children[slot(children, callee)];
    }

    private static int slot(SigwalkProbe[] table, int callee) {
        int slot = callee & (table.length - 1);
        while (table[slot] != null && table[slot].method != callee) {
            slot = (slot + 1) & (table.length - 1);
        }
        return slot;
    }

    void adopt(SigwalkProbe child) {
        if (children == null) {
            children = new SigwalkProbe[2];
        } else if (2 * childCount == children.length) {
            SigwalkProbe[] grown = new SigwalkProbe[2 * children.length];
            for (SigwalkProbe old : children) {
                if (old != null) {
                    grown[slot(grown, old.method)] = old;
                }
            }
            children = grown;
        }
        children[slot(children, child.method)] = child;
        childCount++;
    }

    public static SigwalkProbe enter(int method) {
        SigwalkTree tree = SigwalkTrace.recordingTree();
        return tree == null ? null : tree.call(method);
    }

    public static SigwalkProbe enterRoot(int method) {
        SigwalkTrace trace = SigwalkTrace.active;
        return trace == null ? null : trace.enterRoot(method);
    }

    public static void exit(SigwalkProbe node) {
        if (node != null) {
            node.tree.returnTo(node.parent);
        }
    }

    /** No handler can cover a call to super(), so its exception ends the constructor here. */
    public static void thrown(SigwalkProbe node) {
        if (node != null) {
            SigwalkProbe caller = node.parent;
            for (; caller.delegating; caller = caller.parent) {
                caller.delegating = false;
            }
            node.tree.returnTo(caller);
        }
    }

    public static void delegate(SigwalkProbe node) {
        if (node != null) {
            node.delegating = true;
        }
    }

    /** After a catch or super(). Makes up for exit probes that a full stack kept from running. */
    public static void resume(SigwalkProbe node) {
        if (node != null) {
            node.delegating = false;
            if (node.tree.current != node) {
                node.tree.switchTo(node);
            }
        }
    }

    /** Before a call through a Method, a Constructor, a Class or a MethodHandle. */
    public static void reach(Object target) {
        SigwalkTree tree = SigwalkTrace.recordingTree();
        if (tree != null && target != null) {
            tree.trace.reach(target);
        }
    }

    /** Stops this thread's clock and counts until resume() is given the result. */
    static SigwalkProbe pause() {
        SigwalkTree tree = SigwalkTrace.recordingTree();
        return tree == null ? null : tree.pause();
    }
}
