package io.rds4j.transport.internal.fabric.verbs;

import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The daemon thread that waits on a node's event and completion channels. It wakes their owners, who read them. */
final class EventThread {
    private static final System.Logger LOG = System.getLogger(EventThread.class.getName());
    private static final long STOP = 0;

    private final Map<Long, Watch> watches = new ConcurrentHashMap<>();
    private final AtomicLong lastToken = new AtomicLong(STOP);
    private final Cleanup cleanup = new Cleanup();
    private final int poller;
    private final int stopSignal;

    EventThread() throws IOException {
        try {
            int newPoller = Natives.createPoller();
            cleanup.add(() -> Natives.close(newPoller));
            int newSignal = Natives.createSignal();
            cleanup.add(() -> Natives.close(newSignal));
            Natives.watch(newPoller, newSignal, STOP);
            poller = newPoller;
            stopSignal = newSignal;
            Worker.newThread("rds4j-rdma-events", this::run).start();
        } catch (IOException | OutOfMemoryError failure) {
            cleanup.run();
            throw failure;
        }
    }

    /** Runs {@code wake} on this thread whenever {@code fd} has something new. */
    Watch watch(int fd, Runnable wake) throws IOException {
        Watch watch = new Watch(lastToken.incrementAndGet(), wake);
        watches.put(watch.token, watch);
        try {
            Natives.watch(poller, fd, watch.token);
        } catch (IOException failure) {
            watch.cancel();
            throw failure;
        }
        return watch;
    }

    /** To be called once, after the last {@link #watch}. */
    void stop() {
        Natives.raise(stopSignal);
    }

    private void run() {
        long[] tokens = new long[64];
        try {
            while (true) {
                int count = Natives.await(poller, tokens);
                for (int i = 0; i < count; i++) {
                    if (tokens[i] == STOP) {
                        cleanup.run();
                        return;
                    }
                    fire(watches.get(tokens[i]));
                }
            }
        } catch (IOException failure) {
            LOG.log(System.Logger.Level.ERROR, "RDMA links can no longer be woken", failure);
        }
    }

    private static void fire(@Nullable Watch watch) {
        if (watch != null) {
            watch.fired.set(true);
            try {
                watch.wake.run();
            } catch (RuntimeException failure) {
                LOG.log(System.Logger.Level.ERROR, "Waking an RDMA link failed", failure);
            }
        }
    }

    /** One watched channel. */
    final class Watch {
        private final AtomicBoolean fired = new AtomicBoolean();
        private final long token;
        private final Runnable wake;

        private Watch(long token, Runnable wake) {
            this.token = token;
            this.wake = wake;
        }

        /** Whether the channel has had news since the last call. If so the caller must read it until it is empty. */
        boolean takeFired() {
            return fired.get() && fired.getAndSet(false);
        }

        void cancel() {
            watches.remove(token);
        }
    }
}
