import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

// Contention [ROUNDS [platform|virtual]] makes a thread wait for each kind of lock, and prints lines
// of "lock SITE;...;CLASS NANOSECONDS" with the waits that it timed itself. A profiler must report
// those, and nothing for a free lock, a latch or an idle pool.
public class Contention {
    private static final String LOCKS = "java.util.concurrent.locks.";
    private static final long HOLD_MS = 20;

    static final class Account {}

    static ExecutorService pool;
    static volatile Thread waiter;

    static long monitor(Account account) {
        long start = System.nanoTime();
        synchronized (account) {
            return System.nanoTime() - start;
        }
    }

    static long acquire(Lock lock) {
        long start = System.nanoTime();
        lock.lock();
        long waited = System.nanoTime() - start;
        lock.unlock();
        return waited;
    }

    static long free(Account account, Lock lock) {
        return monitor(account) + acquire(lock);
    }

    /** Starts `wait` on the pool, and returns a while after it has blocked. */
    static Future<Long> block(Callable<Long> wait) throws InterruptedException {
        waiter = null;
        Future<Long> waited = pool.submit(() -> {
            waiter = Thread.currentThread();
            return wait.call();
        });
        while (waiter == null || waiter.getState() == Thread.State.RUNNABLE) {
            Thread.sleep(1);
        }
        Thread.sleep(HOLD_MS);
        return waited;
    }

    static long contend(Account account) throws Exception {
        Future<Long> waited;
        synchronized (account) {
            waited = block(() -> monitor(account));
        }
        return waited.get();
    }

    static long contend(Lock held, Lock wanted) throws Exception {
        held.lock();
        Future<Long> waited = block(() -> acquire(wanted));
        held.unlock();
        return waited.get();
    }

    static void awaitLatch() throws Exception {
        CountDownLatch latch = new CountDownLatch(1);
        Future<Long> waited = block(() -> {
            latch.await();
            return 0L;
        });
        latch.countDown();
        waited.get();
    }

    static void run(int rounds) throws Exception {
        Account account = new Account();
        Lock lock = new ReentrantLock();
        ReentrantReadWriteLock shared = new ReentrantReadWriteLock(true);
        StampedLock stamped = new StampedLock();
        long[] waits = new long[4];
        for (int round = 0; round < rounds; round++) {
            waits[0] += contend(account);
            waits[1] += contend(lock, lock);
            waits[2] += contend(shared.writeLock(), shared.readLock());
            waits[3] += contend(stamped.asReadLock(), stamped.asWriteLock());
        }
        awaitLatch();
        for (int i = 0; i < 200_000; i++) {
            free(account, lock);
        }
        String site = "lock Contention.acquire;...;" + LOCKS;
        System.out.println("lock Contention.monitor;Contention$Account " + waits[0]);
        System.out.println(site + "ReentrantLock$NonfairSync " + waits[1]);
        System.out.println(site + "ReentrantReadWriteLock$FairSync " + waits[2]);
        System.out.println(site + "StampedLock " + waits[3]);
    }

    public static void main(String[] args) throws Exception {
        pool = args.length > 1 && args[1].equals("virtual")
            ? (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor")
                  .invoke(null)
            : Executors.newSingleThreadExecutor();
        run(args.length > 0 ? Integer.parseInt(args[0]) : 10);
        pool.shutdown();
    }
}
