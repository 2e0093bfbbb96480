// Runs seeded random calls on random trees of the JDK's Phaser, and records what each did, for
// agreement.c to replay. It knows nothing of libphaser. One thread makes all calls, so it leaves
// out those that would block.
//
// Usage: java --add-opens java.base/java.util.concurrent=ALL-UNNAMED Trace.java SEEDS FILE
//
// A line holds: the call, the phaser's index and an argument; the result or the exception; the
// number of onAdvance calls, and the last one's arguments; then for each phaser of the tree its
// phase and its registered, arrived and unarrived parties. Each tree opens with a line of its own:
// "tree", the seed, the first phase, and the onAdvance call that terminates (0: no callback).
import java.io.IOException;
import java.io.PrintWriter;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;

public final class Trace {
    private static final int MAX_PARTIES = 65535;
    private static final int MOST_PHASERS = 8;
    private static final int STEPS = 200;
    private static final int STEPS_AFTER_THE_END = 20;

    private final PrintWriter out;
    private final Random random;
    private final List<Phaser> tree = new ArrayList<>();
    private int advances;
    private int lastPhase;
    private int lastParties;

    private Trace(PrintWriter out, int seed) throws ReflectiveOperationException {
        this.out = out;
        random = new Random(new Random(seed).nextLong()); // close seeds start alike
        int firstPhase = random.nextInt(3) == 0 ? Integer.MAX_VALUE - random.nextInt(4) : 0;
        int lastAdvance = random.nextBoolean() ? 0 : 1 + random.nextInt(20);
        Phaser root = lastAdvance == 0 ? new Phaser() : new Phaser() {
            @Override
            protected boolean onAdvance(int phase, int parties) {
                lastPhase = phase;
                lastParties = parties;
                return ++advances == lastAdvance;
            }
        };
        Field state = Phaser.class.getDeclaredField("state");
        state.setAccessible(true);
        state.setLong(root, state.getLong(root) | (long) firstPhase << 32);
        tree.add(root);
        out.println("tree " + seed + " " + firstPhase + " " + lastAdvance);
    }

    private void record(String call, Phaser p, int argument, Callable<Integer> action) {
        StringBuilder line = new StringBuilder(call + " " + tree.indexOf(p) + " " + argument + " ");
        try {
            line.append(action.call());
        } catch (Exception exception) {
            line.append(exception.getClass().getSimpleName());
        }
        line.append(" " + advances + " " + lastPhase + " " + lastParties);
        for (Phaser each : tree) {
            line.append(" " + each.getPhase() + " " + each.getRegisteredParties() + " "
                    + each.getArrivedParties() + " " + each.getUnarrivedParties());
        }
        out.println(line);
    }

    /** The phaser on which a registration on p ends up. */
    private static Phaser firstWithParties(Phaser p) {
        while (p.getRegisteredParties() == 0 && p.getParent() != null) {
            p = p.getParent();
        }
        return p;
    }

    private static boolean registrationBlocks(Phaser p) {
        Phaser level = firstWithParties(p);
        return !p.isTerminated() && level.getRegisteredParties() > 0
                && level.getUnarrivedParties() == 0;
    }

    private static boolean barrierBlocks(Phaser p) {
        while (p.getUnarrivedParties() == 1 && p.getParent() != null) {
            p = p.getParent();
        }
        return !p.isTerminated() && p.getUnarrivedParties() > 1;
    }

    private int ownUnarrived(Phaser p) {
        long children = tree.stream()
                .filter(each -> each.getParent() == p && each.getUnarrivedParties() > 0).count();
        return p.getUnarrivedParties() - (int) children;
    }

    /** Mostly a few, and sometimes at or just past a limit. */
    private int someParties(int room) {
        int[] edges = {-1, 0, room - 1, room, room + 1, MAX_PARTIES + 1, Integer.MAX_VALUE};
        return random.nextInt(8) == 0 ? edges[random.nextInt(edges.length)] : 1 + random.nextInt(2);
    }

    private void addChild(Phaser parent) {
        int parties = random.nextBoolean() ? 0 : someParties(MAX_PARTIES);
        boolean full = firstWithParties(parent).getRegisteredParties() == MAX_PARTIES;
        if (tree.size() == MOST_PHASERS
                || parties > 0 && (registrationBlocks(parent) || full && parent.isTerminated())) {
            return;
        }
        record("create", parent, parties, () -> tree.add(new Phaser(parent, parties)) ? 0 : 1);
    }

    private void register(Phaser p) {
        int parties = someParties(MAX_PARTIES - p.getRegisteredParties());
        if (parties <= 0 || !registrationBlocks(p)) {
            record("register", p, parties,
                    () -> parties == 1 ? p.register() : p.bulkRegister(parties));
        }
    }

    private void arrive(Phaser p) {
        int own = ownUnarrived(p);
        int kind = random.nextInt(4);
        if (own <= 0 && p.getUnarrivedParties() > 0) {
            return; // Java would count it for a child
        }
        if (own > 2 && !p.isTerminated()) {
            record("bulk_arrive", p, own - 1, () -> {
                for (int left = own - 1; left > 1; left--) {
                    p.arrive();
                }
                return p.arrive();
            });
        } else if (kind == 0) {
            record("deregister", p, 0, p::arriveAndDeregister);
        } else if (kind <= 2 && !barrierBlocks(p)) {
            record("barrier", p, 0, p::arriveAndAwaitAdvance);
        } else {
            record("arrive", p, 0, p::arrive);
        }
    }

    private void await(Phaser p) {
        int near = (p.getPhase() + random.nextInt(5) - 2) & Integer.MAX_VALUE;
        int phase = random.nextInt(10) == 0 ? -1 - random.nextInt(100) : near;
        if (random.nextBoolean() && (phase != p.getPhase() || phase < 0)) {
            record("await", p, phase, () -> p.awaitAdvance(phase));
        } else if (random.nextBoolean()) {
            record("poll", p, phase, () -> p.awaitAdvanceInterruptibly(phase, 0, TimeUnit.SECONDS));
        } else {
            Thread.currentThread().interrupt();
            record("interrupted", p, phase, () -> p.awaitAdvanceInterruptibly(phase));
            Thread.interrupted();
        }
    }

    private void step() {
        Phaser p = tree.get(random.nextInt(tree.size()));
        int choice = random.nextInt(400);
        if (choice < 25) {
            addChild(p);
        } else if (choice < 65) {
            register(p);
        } else if (choice < 105) {
            await(p);
        } else if (choice == 105) {
            record("terminate", p, 0, () -> {
                p.forceTermination();
                return 0;
            });
        } else {
            // Prefer a phaser that the phase is waiting for, so that phases go by.
            Phaser due = p;
            for (int tries = 0; tries < 4 && ownUnarrived(due) <= 0; tries++) {
                due = tree.get(random.nextInt(tree.size()));
            }
            arrive(due);
        }
    }

    public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
        try (PrintWriter out = new PrintWriter(arguments[1])) {
            for (int seed = 0; seed < Integer.parseInt(arguments[0]); seed++) {
                Trace trace = new Trace(out, seed);
                for (int step = 0, late = 0; step < STEPS && late < STEPS_AFTER_THE_END; step++) {
                    trace.step();
                    late += trace.tree.get(0).isTerminated() ? 1 : 0;
                }
            }
        }
    }
}
