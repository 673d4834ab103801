// Burns CPU in a thread until its input ends.
public class Server {
    static volatile long sink = 1;

    static long step(long x) {
        return x * 6364136223846793005L + 1442695040888963407L;
    }

    static void serve() {
        long x = sink;
        for (int i = 0; i < 1000; i++) {
            x = step(x);
        }
        sink = x;
    }

    static void work() {
        try {
            for (;;) {
                for (int i = 0; i < 2000; i++) {
                    serve();
                }
                Thread.sleep(2);
            }
        } catch (InterruptedException end) {
            System.out.println("Server ok");
        }
    }

    public static void main(String[] args) throws Exception {
        Thread worker = new Thread(Server::work, "worker with a rather long name");
        worker.start();
        System.out.println("ready");
        System.in.read();
        worker.interrupt();
    }
}
