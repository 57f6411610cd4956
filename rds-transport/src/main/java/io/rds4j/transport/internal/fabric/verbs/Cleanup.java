package io.rds4j.transport.internal.fabric.verbs;

import java.util.ArrayDeque;

/** Undoes the steps of a set-up in reverse, however far it got. A step that fails does not stop the others. */
final class Cleanup {
    private static final System.Logger LOG = System.getLogger(Cleanup.class.getName());

    private final ArrayDeque<AutoCloseable> steps = new ArrayDeque<>();

    /** Runs a step of a teardown. They fail once the device is gone, and then nothing is left to do about it. */
    static void quietly(AutoCloseable step) {
        try {
            step.close();
        } catch (Exception failure) {
            LOG.log(System.Logger.Level.DEBUG, "A step of an RDMA teardown failed", failure);
        }
    }

    void add(AutoCloseable step) {
        steps.push(step);
    }

    void run() {
        while (!steps.isEmpty()) {
            quietly(steps.pop());
        }
    }
}
