package io.rds4j.transport.internal.security;

import io.rds4j.transport.internal.fabric.SocketStream;
import io.rds4j.transport.internal.fabric.Stream;
import io.rds4j.transport.internal.security.tls.PlainTextException;
import io.rds4j.transport.internal.security.tls.TlsHandshake;
import java.io.IOException;
import java.net.InetAddress;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** Decides whether a new TCP connection may go on to our handshake: the allow list, then TLS, then the peer filter. */
public final class Admission {
    private final Gate gate;
    private final SocketStream socket;
    private final InetAddress peerIp;
    private final Runnable wake;
    private Stream stream;
    private List<X509Certificate> certificates = List.of();
    private @Nullable TlsHandshake tls;
    private @Nullable BiPredicate<InetAddress, List<X509Certificate>> unaskedFilter;
    private @Nullable Job job;
    private boolean hadWorker;

    /** Written by a job, and read once that is done. */
    private @Nullable HandshakeRejection refusal;

    /** {@code wake} has {@link #advance} called again. Any thread may run it. */
    public Admission(Gate gate, SocketStream socket, InetAddress peerIp, boolean dialler, Runnable wake) {
        this.gate = gate;
        this.socket = socket;
        this.peerIp = peerIp;
        this.wake = wake;
        stream = socket;
        Security security = gate.security();
        refusal = security.allowList().refusalOf(peerIp);
        tls = security.tls() != null ? new TlsHandshake(socket, security.tls(), dialler) : null;
        unaskedFilter = security.peerFilter();
    }

    /**
     * Goes as far as it can without waiting, and tells whether the peer is admitted.
     *
     * @throws IOException a {@link HandshakeRejection}, an SSL exception or a {@link PlainTextException} if it never will be
     */
    public boolean advance() throws IOException {
        if (job != null) {
            if (job.done) {
                hadWorker = true;
                job.checkOutcome();
            } else if (!socket.isReadable()) {
                return false;
            } else if (tls == null || !awaitsFirstWorker() || !tls.isAcceptor() || !job.queue.withdraw(job)) {
                socket.pauseReading(true); // Or what has arrived would keep the selector spinning.
                return false;
            }
            // A job that was withdrawn starts again below, unless it turns out that its peer has left.
            job = null;
            socket.pauseReading(false);
        }
        if (refusal != null) {
            throw refusal;
        }
        if (tls != null && !advanceTls(tls)) {
            return false;
        }
        BiPredicate<InetAddress, List<X509Certificate>> filter = unaskedFilter;
        if (filter != null) {
            unaskedFilter = null;
            start(gate.filters, "the peer filter", () -> ask(filter));
        }
        return job == null;
    }

    /** What the peer is spoken to over: the socket, until TLS is established. */
    public Stream stream() {
        return stream;
    }

    public List<X509Certificate> certificates() {
        return certificates;
    }

    /** What it was given. */
    public Runnable wake() {
        return wake;
    }

    /** Whether it waits for a worker, and none has spent anything on it yet. */
    public boolean awaitsFirstWorker() {
        return job != null && !job.started && !hadWorker;
    }

    public boolean hasHadWorker() {
        return hadWorker;
    }

    public void abandon() {
        if (job != null) {
            job.abandoned = true;
            job.queue.withdraw(job);
        }
    }

    private boolean advanceTls(TlsHandshake handshake) throws IOException {
        TlsHandshake.Need need = handshake.exchange();
        if (need == TlsHandshake.Need.COMPUTATION) {
            start(gate.cryptography, "getting a TLS context", handshake::compute);
        } else if (need == TlsHandshake.Need.NOTHING) {
            tls = null;
            stream = handshake.toStream(gate.tlsBuffers());
            certificates = handshake.certificates();
            checkDates(certificates.get(0));
        }
        return need == TlsHandshake.Need.NOTHING;
    }

    /** The JDK takes a certificate that is itself in the trust store whatever its dates say. */
    private static void checkDates(X509Certificate certificate) throws HandshakeRejection {
        try {
            certificate.checkValidity();
        } catch (CertificateException e) {
            throw HandshakeRejection.told("the certificate of " + certificate.getSubjectX500Principal()
                    + " has expired or is not valid yet (" + e.getMessage() + "): renew it, or check the clocks");
        }
    }

    private void ask(BiPredicate<InetAddress, List<X509Certificate>> filter) {
        if (!filter.test(peerIp, certificates)) {
            String name = certificates.isEmpty() ? "" : certificates.get(0).getSubjectX500Principal() + " at ";
            refusal = HandshakeRejection.told("the peer filter refused " + name + peerIp.getHostAddress());
        }
    }

    private void start(JobQueue queue, String name, Runnable work) {
        job = new Job(queue, name, work);
        queue.add(job, !hadWorker);
    }

    /** Work on another thread, which has the TLS handshake and the refusal to itself until it is done. */
    private final class Job implements Runnable {
        final JobQueue queue;
        private final String name;
        private final Runnable work;
        private final boolean opensHandshake = !hadWorker && tls != null && !tls.isAcceptor();
        volatile boolean started;
        volatile boolean done;
        volatile boolean abandoned;

        @Nullable
        Throwable thrown;

        Job(JobQueue queue, String name, Runnable work) {
            this.queue = queue;
            this.name = name;
            this.work = work;
        }

        @Override
        public void run() {
            try {
                if (queue == gate.filters) {
                    work();
                } else if (opensHandshake) {
                    CoreShare.OF_PROCESS.begin(this::work, () -> abandoned);
                } else {
                    CoreShare.OF_PROCESS.carryOn(this::work);
                }
            } catch (Throwable failure) { // Even a checked exception that was smuggled out must not admit the peer.
                thrown = failure;
            }
            done = true;
            wake.run();
        }

        private void work() {
            started = true;
            work.run();
        }

        /** A shortage here is no reason to tell anyone that the peer was refused. */
        void checkOutcome() {
            if (thrown instanceof OutOfMemoryError shortage) {
                throw shortage;
            } else if (thrown != null) {
                refusal = HandshakeRejection.broken(name, thrown);
            }
        }
    }
}
