package io.rds4j.transport.internal.sim;

/** One kind of thing that happens in a run, with the checks that go with it. {@link Simulation} lists them. */
interface Actor {
    /** Does one thing, or nothing, as the dice decide. */
    void act();

    /** Stops making trouble. It may run the world until the trouble that it has made is over. */
    default void calmDown() {}

    /** Checks its own promises, once the world has settled. It may run the world some more. */
    default void verify() {}
}
