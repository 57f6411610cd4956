package io.rds4j.transport.internal.sim;

import org.agrona.collections.Hashing;

/**
 * Fails allocations of a run's engines, where {@link AllocationHooks} have been put in. A seed picks some of the places
 * in the code, so that one which is rarely passed fails as often as one which is passed all the time.
 */
public final class Heap {
    private static final ThreadLocal<Heap> EXPOSED = new ThreadLocal<>();

    private final World world;
    private int salt;
    private int onePlaceIn;
    private int onePassIn;
    private int shortagesLeft;

    /** How many more allocations the present shortage fails, wherever they are: those of the recovery. */
    private int failuresLeft;

    Heap(World world) {
        this.world = world;
    }

    /** The hook, which comes before each allocation. */
    public static void allocate(String place) {
        Heap heap = EXPOSED.get();
        if (heap != null && heap.isShortAt(place)) {
            heap.world.note("no heap", place);
            heap.world.coverage().notePlace(place);
            throw new OutOfMemoryError("simulated at " + place);
        }
    }

    void beginShortages() {
        Dice dice = world.dice();
        salt = dice.split().nextInt();
        onePlaceIn = dice.oneOf(5, 15, 40);
        onePassIn = dice.oneOf(1, 3, 20);
        shortagesLeft = dice.between(1, 6);
    }

    void endShortages() {
        shortagesLeft = 0;
        failuresLeft = 0;
    }

    /** Runs what a node's thread would, and like that thread survives a shortage. Tells whether there was none. */
    boolean expose(Runnable work) {
        try {
            runWith(this, work);
            return true;
        } catch (OutOfMemoryError shortage) {
            if (!String.valueOf(shortage.getMessage()).startsWith("simulated")) {
                throw shortage;
            }
            return false;
        }
    }

    /** Runs the simulation's own bookkeeping from within an engine. */
    static void spare(Runnable work) {
        runWith(null, work);
    }

    private static void runWith(Heap heap, Runnable work) {
        Heap before = EXPOSED.get();
        EXPOSED.set(heap);
        try {
            work.run();
        } finally {
            EXPOSED.set(before);
        }
    }

    private boolean isShortAt(String place) {
        boolean picked = shortagesLeft > 0 && Math.floorMod(Hashing.hash(place.hashCode() ^ salt), onePlaceIn) == 0;
        if ((failuresLeft == 0 && !picked) || isInitialisingAClass()) {
            return false;
        } else if (failuresLeft > 0) {
            failuresLeft--;
            return true;
        } else if (!world.dice().oneIn(onePassIn)) {
            return false;
        }
        shortagesLeft--;
        failuresLeft = world.dice().oneOf(0, 0, 1, 3);
        return true;
    }

    /** That happens in whichever seed comes first, so a seed would not replay. */
    private static boolean isInitialisingAClass() {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getMethodName().equals("<clinit>")));
    }
}
