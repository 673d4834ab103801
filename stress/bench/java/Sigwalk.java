// Runs the command, attached to this JVM.
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

final class Sigwalk {
    private final Process process;

    /** Returns once the agent runs. */
    Sigwalk(String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(arguments));
        command.add("--pid=" + ProcessHandle.current().pid());
        process = start(command);
        process.getInputStream().read();
    }

    private static Process start(List<String> arguments) throws Exception {
        List<String> command = new ArrayList<>(arguments);
        command.add(0, System.getenv("SIGWALK_BUILD") + "/bin/sigwalk");
        return new ProcessBuilder(command).redirectErrorStream(true).start();
    }

    private static String finish(Process process) throws Exception {
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        Workload.check(process.waitFor() == 0, output);
        return output;
    }

    String stop() throws Exception {
        process.toHandle().destroy();
        return finish(process);
    }

    static String run(String... arguments) throws Exception {
        return finish(start(List.of(arguments)));
    }

    /** The sum of the numbers that the pattern's group matches. */
    static double sum(String text, String pattern) {
        double sum = 0;
        for (Matcher found = Pattern.compile(pattern, Pattern.MULTILINE).matcher(text); found.find();) {
            sum += Double.parseDouble(found.group(1));
        }
        return sum;
    }
}
