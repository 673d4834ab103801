import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

// Contention [MILLISECONDS [platform|virtual]] makes a thread wait that long for each kind of lock,
// and prints lines of "lock SITE;...;CLASS NANOSECONDS" with the waits that it timed itself. A
// profiler must report those, and nothing for a free lock, a latch or an idle pool.
public class Contention {
    private static final String LOCKS = "java.util.concurrent.locks.";
    private static final int ROUNDS = 3;

    static final class Account {}

    static ExecutorService pool;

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

    /** Starts `wait` on the pool, and returns once it has blocked. */
    static Future<Long> block(Callable<Long> wait) throws InterruptedException {
        AtomicReference<Thread> waiter = new AtomicReference<>();
        Future<Long> waited = pool.submit(() -> {
            waiter.set(Thread.currentThread());
            return wait.call();
        });
        while (waiter.get() == null || waiter.get().getState() == Thread.State.RUNNABLE) {
            Thread.sleep(1);
        }
        return waited;
    }

    static Future<Long> block(Lock held, Lock wanted) throws InterruptedException {
        held.lock();
        return block(() -> acquire(wanted));
    }

    static void run(long milliseconds) throws Exception {
        Account account = new Account();
        Lock plain = new ReentrantLock();
        ReadWriteLock shared = new ReentrantReadWriteLock(true);
        ReadWriteLock stamped = new StampedLock().asReadWriteLock();
        long[] waits = new long[4];
        for (int round = 0; round < ROUNDS; round++) {
            List<Future<Long>> waiters = new ArrayList<>();
            CountDownLatch latch = new CountDownLatch(1);
            synchronized (account) {
                waiters.add(block(() -> monitor(account)));
                waiters.add(block(plain, plain));
                waiters.add(block(shared.writeLock(), shared.readLock()));
                waiters.add(block(stamped.readLock(), stamped.writeLock()));
                block(() -> latch.await(1, TimeUnit.HOURS) ? 0L : 1L);
                Thread.sleep(milliseconds / ROUNDS);
            }
            plain.unlock();
            shared.writeLock().unlock();
            stamped.readLock().unlock();
            latch.countDown();
            for (int i = 0; i < waits.length; i++) {
                waits[i] += waiters.get(i).get();
            }
        }
        for (int i = 0; i < 200_000; i++) {
            free(account, plain);
        }
        String site = "lock Contention.acquire;...;" + LOCKS;
        System.out.println("lock Contention.monitor;Contention$Account " + waits[0]);
        System.out.println(site + "ReentrantLock$NonfairSync " + waits[1]);
        System.out.println(site + "ReentrantReadWriteLock$FairSync " + waits[2]);
        System.out.println(site + "StampedLock " + waits[3]);
    }

    public static void main(String[] args) throws Exception {
        boolean virtual = args.length > 1 && args[1].equals("virtual");
        // On JDK 21 a virtual thread keeps its carrier while it waits for a monitor.
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "2");
        String factory = virtual ? "newVirtualThreadPerTaskExecutor" : "newCachedThreadPool";
        pool = (ExecutorService) Executors.class.getMethod(factory).invoke(null);
        run(args.length > 0 ? Long.parseLong(args[0]) : 1500);
        pool.shutdown();
    }
}
