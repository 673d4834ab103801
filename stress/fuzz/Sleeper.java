// Prints a line, and sleeps until its input ends.
public class Sleeper {
    public static void main(String[] args) throws java.io.IOException {
        System.out.println();
        System.in.read();
    }
}
