// Compiles the JDK's own java.util, from its src.zip, until the time is up and at least once.
// This is a large real program, with deep stacks and thousands of methods in every tier.
// The sources must already be unpacked: see javac-sources.sh, whose folder is args[1].
import java.io.File;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javax.tools.ToolProvider;

public class Javac {
    public static void main(String[] args) throws Exception {
        long deadline = Workload.deadline(args);
        String sources = args[1];
        File out = Files.createTempDirectory(new File(".").toPath(), "classes").toFile();
        List<String> options = new ArrayList<>(Arrays.asList(
                "-nowarn", "-Xlint:none", "-proc:none", "-XDignore.symbol.file", "-d", out.getPath()));
        if (!System.getProperty("java.version").startsWith("1.")) {
            options.addAll(Arrays.asList("--patch-module", "java.base=" + sources));
        }
        for (File file : new File(sources, "java/util").listFiles((folder, name) -> name.endsWith(".java"))) {
            options.add(file.getPath());
        }
        do {
            int status = ToolProvider.getSystemJavaCompiler().run(null, null, null, options.toArray(new String[0]));
            Workload.check(status == 0, "java.util does not compile");
        } while (Workload.before(deadline));
        System.out.println("Javac ok");
    }
}
