package io.rds4j.transport.internal.remote;

/** What an atomic operation does to a word. */
public sealed interface Atomic {
    /** The word that replaces {@code old}. */
    long apply(long old);

    /** Whether every adapter can do it in one request. */
    boolean isPlain();

    /** Adds, and lets no carry out of the bits in {@code boundaries}. */
    record Add(long addend, long boundaries) implements Atomic {
        @Override
        public long apply(long old) {
            return ((old & ~boundaries) + (addend & ~boundaries)) ^ ((old ^ addend) & boundaries);
        }

        @Override
        public boolean isPlain() {
            return boundaries == 0;
        }
    }

    /** Replaces the bits in {@code swapMask}, if those in {@code compareMask} are as expected. */
    record Swap(long expected, long compareMask, long replacement, long swapMask) implements Atomic {
        @Override
        public long apply(long old) {
            return ((old ^ expected) & compareMask) == 0 ? (old & ~swapMask) | (replacement & swapMask) : old;
        }

        @Override
        public boolean isPlain() {
            return compareMask == -1 && swapMask == -1;
        }
    }
}
