import java.io.BufferedReader;
import java.io.InputStreamReader;

// Runs both programs that know their figures: once, or with "serve", for each line of its input.
public class Figures {
    static void run() throws Exception {
        Allocations.held.clear();
        Contention.main(new String[0]);
        Allocations.main(new String[] {"128", "leak"});
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            run();
            return;
        }
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        while (input.readLine() != null) {
            run();
            System.out.println("done");
        }
    }
}
