package io.rds4j.transport.internal.security;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.security.tls.TlsBuffers;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** What a node's {@link Admission}s share: the rules, and workers for what must stay out of the engine. */
public final class Gate {
    /** For each executor: enough that a few slow calls hold up nobody, too few for a crowd to take every core. */
    public static final int THREADS = 8;

    private final Security security;
    private final @Nullable TlsBuffers tlsBuffers;
    final JobQueue cryptography;
    final JobQueue filters;

    /** The two executors must not share threads, or filters that hang would stop TLS. */
    public Gate(Security security, Executor cryptography, Executor filters) {
        this.security = security;
        tlsBuffers = security.tls() != null ? new TlsBuffers() : null;
        this.cryptography = new JobQueue(cryptography);
        this.filters = new JobQueue(filters);
    }

    public Security security() {
        return security;
    }

    /** Whether a dial made now would only keep its peer waiting while it queues for a core. */
    public boolean isBusy() {
        return tlsBuffers != null && CoreShare.OF_PROCESS.hasWaiters();
    }

    TlsBuffers tlsBuffers() {
        return requireNonNull(tlsBuffers);
    }

    public void close() {
        if (tlsBuffers != null) {
            tlsBuffers.free();
        }
    }
}
