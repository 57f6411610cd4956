package io.rds4j.transport.internal.security;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.runtime.Threads;
import io.rds4j.transport.internal.security.tls.TlsBuffers;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What a node's {@link Admission}s share: the rules, and threads for the work that must stay out of the turn. */
public final class Gate {
    /** Enough that a few slow filter calls hold up nobody else; few enough that a crowd cannot take every core. */
    private static final int MAX_THREADS = 8;

    private static final long THREAD_KEEP_ALIVE_SECONDS = 5;

    private final Security security;
    private final @Nullable TlsBuffers tlsBuffers;

    /** The queue holds one job at most per pending handshake. */
    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            MAX_THREADS,
            MAX_THREADS,
            THREAD_KEEP_ALIVE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            task -> Threads.newDaemon("rds4j-handshakes", task));

    public Gate(Security security) {
        this.security = security;
        tlsBuffers = security.tls() != null ? new TlsBuffers() : null;
        threads.allowCoreThreadTimeOut(true);
    }

    public Security security() {
        return security;
    }

    TlsBuffers tlsBuffers() {
        return requireNonNull(tlsBuffers);
    }

    void start(Runnable job) {
        threads.execute(job);
    }

    /** A job that has begun is left to finish: an interrupt could close the application's channels. */
    void cancel(Runnable job) {
        threads.remove(job);
    }

    public void close() {
        threads.shutdown();
        if (tlsBuffers != null) {
            tlsBuffers.free();
        }
    }
}
