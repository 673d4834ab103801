// SamplingCost H2 | SamplingCost javac FILE...: the CPU time that sampling adds to a warm JVM.
// At real rates noise hides it, so sigwalk and JFR take turns at their highest rates, between
// turns with neither, and the cost of one sample is scaled. Ours adds its writer's fixed cost, and
// is set against turns that have the same forcing timer.
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;

public class SamplingCost {
    private static final int ROUNDS = 9;
    private static final double WARM_UP_NANOS = 20e9;
    private static final double TURN_NANOS = 1e9;

    private static Callable<?> work;

    private static long cpuNanos(Predicate<String> threadName) throws Exception {
        long sum = 0;
        try (Stream<Path> tasks = Files.list(Path.of("/proc/self/task"))) {
            for (Path task : (Iterable<Path>) tasks::iterator) {
                try {
                    if (threadName.test(Files.readString(task.resolve("comm")))) {
                        sum += Long.parseLong(Files.readString(task.resolve("schedstat")).split(" ")[0]);
                    }
                } catch (java.io.IOException threadEnded) {
                    continue;
                }
            }
        }
        return sum;
    }

    /** CPU time for one piece of work. The compilers' share, which still falls, is left out. */
    private static double turn(double nanos) throws Exception {
        Predicate<String> counts = name -> !name.contains("CompilerThre");
        long start = cpuNanos(counts), used;
        int pieces = 0;
        do {
            work.call();
            pieces++;
        } while ((used = cpuNanos(counts) - start) < nanos);
        return (double) used / pieces;
    }

    /** Returns the time for a piece of work, and the CPU time between samples. */
    private static double[] sigwalkTurn() throws Exception {
        Sigwalk sigwalk = new Sigwalk("record", "-e", "task-clock", "-i", "100us");
        double piece = turn(TURN_NANOS);
        sigwalk.stop();
        String stats = Sigwalk.run("stats", "--json");
        return new double[] {piece,
            Sigwalk.sum(stats, "\"cpu_ns\": *(\\d+)") / Sigwalk.sum(stats, "\"samples\": *(\\d+)")};
    }

    private static double bareTimerTurn() throws Exception {
        String program = System.getenv("SIGWALK_BUILD") + "/tests/bin/bare_timer";
        Process timer = new ProcessBuilder(program, "100000", "--parent").start();
        Workload.check(timer.getInputStream().read() == '\n', "the bare timer did not start");
        double piece = turn(TURN_NANOS);
        timer.getOutputStream().close();
        timer.waitFor();
        return piece;
    }

    private static double[] jfrTurn() throws Exception {
        try (Recording recording = new Recording()) {
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(1));
            recording.start();
            double piece = turn(TURN_NANOS);
            recording.stop();
            recording.dump(Path.of("peer.jfr"));
            return new double[] {piece, TURN_NANOS / RecordingFile.readAllEvents(Path.of("peer.jfr")).size()};
        }
    }

    private static double writerShare() throws Exception {
        Predicate<String> writer = name -> name.startsWith("sigwalk");
        Sigwalk sigwalk = new Sigwalk("record");
        turn(TURN_NANOS);
        long start = System.nanoTime(), before = cpuNanos(writer);
        turn(2 * TURN_NANOS);
        double share = (double) (cpuNanos(writer) - before) / (System.nanoTime() - start);
        sigwalk.stop();
        return share;
    }

    private static double nanosPerSample(double[] turn, double bareBefore, double bareAfter) {
        return (1 - (bareBefore + bareAfter) / 2 / turn[0]) * turn[1];
    }

    private static Object compile(String[] arguments) {
        Workload.check(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments) == 0, "javac failed");
        return null;
    }

    public static void main(String[] args) throws Exception {
        String[] javacArguments = Arrays.copyOfRange(args, 1, args.length);
        work = args[0].equals("H2") ? new Bank()::round : () -> compile(javacArguments);
        jfrTurn();
        turn(WARM_UP_NANOS);
        double writer = writerShare();
        for (int round = 0; round < ROUNDS; round++) {
            double before = bareTimerTurn();
            double[] ours = sigwalkTurn();
            double behind = bareTimerTurn();
            double between = turn(TURN_NANOS);
            double[] theirs = jfrTurn();
            double after = turn(TURN_NANOS);
            for (int ms : new int[] {10, 4}) {
                System.out.printf("Slowdown of %s at %d ms\t%%\t%f\tJFR\t%f%n", args[0], ms,
                        100 * (nanosPerSample(ours, before, behind) / (ms * 1e6) + writer),
                        100 * nanosPerSample(theirs, between, after) / (ms * 1e6));
            }
        }
    }
}
