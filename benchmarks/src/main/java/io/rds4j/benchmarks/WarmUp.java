package io.rds4j.benchmarks;

/** What a row's JVMs do before they are measured: so many seconds of traffic, and what follows from then. */
record WarmUp(Kind kind, double seconds) {
    static final WarmUp STEADY = new WarmUp(Kind.UNTIL_STEADY, 2);

    enum Kind {
        /** It goes on until the JIT compilers are quiet. */
        UNTIL_STEADY,
        /** Exactly that long, and then all rounds in the same JVMs. */
        ONCE,
        /** Exactly that long, in new JVMs for every round. */
        EVERY_ROUND
    }

    static WarmUp once(double seconds) {
        return new WarmUp(Kind.ONCE, seconds);
    }

    static WarmUp everyRound(double seconds) {
        return new WarmUp(Kind.EVERY_ROUND, seconds);
    }
}
