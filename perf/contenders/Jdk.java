// java.util.concurrent.Phaser, on Java's own threads. It calls the same harness as the others
// through JNI, and the "bare" kind measures that loop alone so that it can be subtracted.
// One JVM runs many teams in turn, each on new threads and new phasers, so that it stays warm.

import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;

public final class Jdk {
    private static native void open();
    private static native int readThreads(); // of the next run, or 0 at the end
    private static native int teams();
    private static native void awaitStart();
    private static native long enter(int thread, boolean checked);
    private static native boolean next(long worker);
    private static native void work(long worker);

    private interface Step {
        void run(Phaser phaser, long worker) throws Exception;
    }

    private static Step step(boolean bare, String feature) {
        if (bare)
            return feature.equals("split") ? (p, w) -> work(w) : (p, w) -> {};
        switch (feature) {
        case "churn":
            return (p, w) -> {
                p.register();
                p.arriveAndDeregister();
                p.arriveAndAwaitAdvance();
            };
        case "split":
            return (p, w) -> {
                int phase = p.arrive();
                work(w);
                p.awaitAdvance(phase);
            };
        case "timed":
            return (p, w) -> p.awaitAdvanceInterruptibly(p.arrive(), 1, TimeUnit.HOURS);
        case "cancellable":
            return (p, w) -> p.awaitAdvanceInterruptibly(p.arrive());
        default:
            return (p, w) -> p.arriveAndAwaitAdvance();
        }
    }

    private static final class Counting extends Phaser {
        long advances;

        @Override
        protected boolean onAdvance(int phase, int parties) {
            advances++;
            return false;
        }
    }

    // The phasers that the workers are spread over: one a team, or the leaves of a binary tree.
    private static Phaser[] leaves(String feature, int teams, int depth) {
        Phaser[] level = new Phaser[teams];
        for (int i = 0; i < teams; i++)
            level[i] = feature.equals("callback") ? new Counting() : new Phaser();
        while (feature.equals("tiers") && --depth > 0) {
            Phaser[] parents = level;
            level = new Phaser[2 * parents.length];
            for (int i = 0; i < level.length; i++)
                level[i] = new Phaser(parents[i / 2]);
        }
        return level;
    }

    // A method of its own, so that it is compiled without waiting for on-stack replacement.
    private static boolean phase(Step step, Phaser phaser, long worker) throws Exception {
        if (!next(worker))
            return false;
        step.run(phaser, worker);
        return true;
    }

    private static void loop(Step step, Phaser phaser, long worker) {
        try {
            while (phase(step, phaser, worker))
                continue;
        } catch (Exception error) {
            System.err.println(error);
            Runtime.getRuntime().halt(1);
        }
    }

    private static void run(Step step, Phaser[] leaves, int count, boolean checked)
            throws InterruptedException {
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            int id = i;
            Phaser phaser = leaves[id * leaves.length / count];
            phaser.register();
            threads[id] = new Thread(() -> loop(step, phaser, enter(id, checked)));
        }
        awaitStart();
        for (Thread thread : threads)
            thread.start();
        for (Thread thread : threads)
            thread.join();
    }

    public static void main(String[] arguments) throws InterruptedException {
        System.load(arguments[0]);
        open();
        String[] job = System.getenv("BENCH_JOB").split(" ");
        boolean bare = job[0].equals("bare");
        Step step = step(bare, job[1]);
        for (int count; (count = readThreads()) > 0;)
            run(step, leaves(job[1], teams(), Integer.parseInt(job[5])), count, !bare);
    }
}
