// Times H2 before, during and after a trace of one root, and of every method. Each time is a ratio
// to a second, untraced JVM that takes turns with this one, which cancels the machine's own drift.
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

public class TraceCost {
    private static final double WARM_UP_NANOS = 12e9;
    private static final double TURN_NANOS = 20e6;
    private static final int TURNS = 101;

    private static Bank bank;
    private static Process control;
    private static double controlNanos;

    /** This thread's CPU time for one round. */
    private static double roundNanos(double nanos) throws Exception {
        long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime(), used;
        int rounds = 0;
        do {
            bank.round();
            rounds++;
        } while ((used = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start) < nanos);
        return (double) used / rounds;
    }

    private static double median(double[] values) {
        Arrays.sort(values);
        return values[values.length / 2];
    }

    private static double steadyRatio() throws Exception {
        roundNanos(WARM_UP_NANOS);
        double[] ratios = new double[TURNS], controls = new double[TURNS];
        for (int i = 0; i < TURNS; i++) {
            control.getOutputStream().write(0);
            control.getOutputStream().flush();
            controls[i] = new DataInputStream(control.getInputStream()).readDouble();
            ratios[i] = roundNanos(TURN_NANOS) / controls[i];
        }
        controlNanos = median(controls);
        return median(ratios);
    }

    private static final class Trace {
        final double methods;
        final double slowdown;
        final double nanosPerCall;

        Trace(String root, double before) throws Exception {
            Sigwalk sigwalk = new Sigwalk("trace", "--root", root);
            slowdown = steadyRatio() / before;
            methods = Sigwalk.sum(sigwalk.stop(), "(\\d+) methods were instrumented");
            String calls = Sigwalk.run("report", "-f", "collapsed", "--value", "calls");
            double rounds = Sigwalk.sum(calls, "H2Queries.transfer (\\d+)$") / Bank.TRANSFERS;
            nanosPerCall = (slowdown - 1) * before * controlNanos * rounds / Sigwalk.sum(calls, " (\\d+)$");
        }
    }

    /** What no probe can do without. */
    private static double twoClockReadings() {
        final int pairs = 5_000_000;
        long start = System.nanoTime(), end = start;
        for (int i = 0; i < 2 * pairs; i++) {
            end = System.nanoTime();
        }
        return (double) (end - start) / pairs;
    }

    private static void row(String what, String unit, double ours, String peer, double theirs) {
        System.out.printf("Java trace of H2, %s\t%s\t%f\t%s\t%f%n", what, unit, ours, peer, theirs);
    }

    private static void serveAsControl() throws Exception {
        roundNanos(WARM_UP_NANOS);
        while (System.in.read() >= 0) {
            new DataOutputStream(System.out).writeDouble(roundNanos(TURN_NANOS));
            System.out.flush();
        }
    }

    public static void main(String[] args) throws Exception {
        bank = new Bank();
        if (args.length > 0) {
            serveAsControl();
            return;
        }
        ProcessHandle.Info self = ProcessHandle.current().info();
        List<String> command = new ArrayList<>(List.of(self.arguments().get()));
        command.add(0, self.command().get());
        command.add("control");
        control = new ProcessBuilder(command).start();

        double before = steadyRatio();
        Trace one = new Trace("H2Queries.transfer", before);
        double after = steadyRatio();
        Trace all = new Trace("*.*", before);
        row("methods", "methods", one.methods, "everything", all.methods);
        row("slowdown", "x", one.slowdown, "everything", all.slowdown);
        row("cost of a call", "ns", one.nanosPerCall, "everything", all.nanosPerCall);
        row("cost of a call", "ns", one.nanosPerCall, "two clock readings", twoClockReadings());
        row("time afterwards", "x", after / before, "before", 1);
    }
}
