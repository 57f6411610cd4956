package io.rds4j.transport.internal.fabric.verbs;

import java.io.IOException;

/** One wake-up from the event thread, after a delay. */
final class Alarm {
    private final int timer;
    private final EventThread.Watch watch;
    private boolean closed;

    Alarm(Verbs verbs, long delayNanos, Runnable wake) throws IOException {
        timer = Natives.createTimer(Math.max(1, delayNanos));
        try {
            watch = verbs.watch(timer, wake);
        } catch (IOException failure) {
            Natives.close(timer);
            throw failure;
        }
    }

    /** True for the first call after the delay. */
    boolean hasRung() {
        return watch.takeFired();
    }

    void close() {
        if (!closed) {
            closed = true;
            watch.cancel();
            Natives.close(timer);
        }
    }
}
