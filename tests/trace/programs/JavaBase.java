// `rewrite JAR` puts probes in all of java.base (rt.jar on JDK 8) and spoils one class on purpose.
// `verify JAR`, in a JVM that runs on that jar, links each class and names those that fail.
import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

public class JavaBase {
    static Path folder() throws Exception {
        Path jar = Paths.get(System.getProperty("java.home"), "lib", "rt.jar");
        return Files.exists(jar)
                ? FileSystems.newFileSystem(jar, (ClassLoader) null).getPath("/")
                : FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules/java.base");
    }

    static void copy(Path folder, ZipOutputStream jar, int[] results) throws Exception {
        for (Path file : (Iterable<Path>) Files.walk(folder)::iterator) {
            String name = folder.relativize(file).toString();
            if (!name.endsWith(".class") || name.equals("module-info.class")) {
                continue;
            }
            byte[] bytes = Files.readAllBytes(file);
            if (results != null) {
                bytes = Bytecode.rewrite(bytes, results);
            }
            if (name.equals("java/util/Timer.class")) {
                bytes = new String(bytes, StandardCharsets.ISO_8859_1)
                        .replace("StackMapTable", "SpoiledTables").getBytes(StandardCharsets.ISO_8859_1);
            }
            jar.putNextEntry(new ZipEntry(name));
            jar.write(bytes);
        }
    }

    static void rewrite(String path, String probes) throws Exception {
        int[] results = new int[5];
        try (ZipOutputStream jar = new ZipOutputStream(new BufferedOutputStream(new FileOutputStream(path)))) {
            jar.setLevel(0);
            copy(folder(), jar, results);
            copy(Paths.get(probes), jar, null);
        }
        System.out.printf("{\"done\": %d, \"intrinsic\": %d, \"large\": %d, \"odd\": %d, \"malformed\": %d}%n",
                results[0], results[1], results[2], results[3], results[4]);
    }

    static void verify(String path) throws Exception {
        int verified = 0;
        try (ZipFile jar = new ZipFile(path)) {
            for (ZipEntry entry : Collections.list(jar.entries())) {
                String name = entry.getName().replaceAll("\\.class$", "").replace('/', '.');
                try {
                    Class.forName(name, false, null).getDeclaredConstructors();
                    verified++;
                } catch (VerifyError | ClassFormatError failure) {
                    System.out.println("failed " + name);
                    System.err.println(failure);
                }
            }
            System.out.println("unverified " + (jar.size() - verified));
        }
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("rewrite")) {
            rewrite(args[1], args[2]);
        } else {
            verify(args[1]);
        }
    }
}
