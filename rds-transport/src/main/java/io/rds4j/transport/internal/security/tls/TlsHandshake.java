package io.rds4j.transport.internal.security.tls;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.fabric.Stream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * One end of a mutual TLS 1.3 handshake, cut in two so that it never holds up a node. {@link #exchange} only moves
 * bytes. {@link #compute} does all the rest, application code included, and belongs on another thread. They take turns.
 */
public final class TlsHandshake {
    private static final int FIRST_READ_BYTES = 2048;
    private static final int MAX_READ_BYTES = 128 * 1024;
    private static final int ALERT_RECORD = 21;

    private final Stream socket;
    private final Supplier<SSLContext> contexts;
    private final boolean dialler;
    private ByteBuffer in = ByteBuffer.allocate(FIRST_READ_BYTES);
    private ByteBuffer out = ByteBuffer.allocate(0);
    private @Nullable SSLEngine engine;
    private boolean heard;
    private boolean resumed;
    private boolean computationDue;
    private List<X509Certificate> certificates = List.of();
    private @Nullable SSLException failure;

    /** What the handshake needs next. */
    public enum Need {
        /** Another exchange, once the socket is ready. */
        SOCKET,
        COMPUTATION,
        /** It is complete. */
        NOTHING
    }

    /** Asks {@code contexts} once, and as the acceptor only when the peer has spoken. */
    public TlsHandshake(Stream socket, Supplier<SSLContext> contexts, boolean dialler) {
        this.socket = socket;
        this.contexts = contexts;
        this.dialler = dialler;
    }

    public boolean isAcceptor() {
        return !dialler;
    }

    /**
     * Writes what was computed, and reads what has arrived.
     *
     * @throws SSLException if either end refuses the other; our alert has been sent
     * @throws PlainTextException if the peer has no TLS
     */
    public Need exchange() throws IOException {
        flush();
        if (failure != null) {
            throw failure;
        } else if (!certificates.isEmpty() && !out.hasRemaining()) {
            return Need.NOTHING;
        }
        computationDue |= (dialler && engine == null) || receive();
        return computationDue && certificates.isEmpty() ? Need.COMPUTATION : Need.SOCKET;
    }

    /** Goes as far as the bytes at hand allow. It may take long, and throws whatever the supplier throws. */
    public void compute() {
        computationDue = false;
        boolean first = engine == null;
        SSLEngine ours = engine != null ? engine : newEngine();
        engine = ours;
        int unsentBytes = out.remaining();
        in.flip();
        try {
            if (first) {
                ours.beginHandshake();
            }
            advance(ours);
        } catch (SSLException e) {
            sealRest(ours);
            failure = heard && out.remaining() == unsentBytes ? new PeerAlertException(e) : e;
        } catch (RuntimeException fromKeyOrTrustManager) {
            ours.closeOutbound();
            sealRest(ours);
            failure = new SSLException(fromKeyOrTrustManager);
        }
        in.compact();
    }

    /** What the peer has proved, its own certificate first. */
    public List<X509Certificate> certificates() {
        return certificates;
    }

    /** Once complete: the stream that takes over the socket. */
    public Stream toStream(TlsBuffers shared) {
        return new TlsStream(socket, requireNonNull(engine), shared, in.flip());
    }

    private void flush() {
        try {
            if (out.hasRemaining()) {
                socket.write(new ByteBuffer[] {out}, 1);
            }
        } catch (IOException peerHasLeft) {
            out.position(out.limit()); // The next read fails too, but first it may tell why.
        }
    }

    private boolean receive() throws IOException {
        if (!in.hasRemaining()) {
            if (in.capacity() >= MAX_READ_BYTES) {
                throw new SSLHandshakeException("the peer sent too much ahead of the handshake");
            }
            in = ByteBuffer.allocate(4 * in.capacity()).put(in.flip());
        }
        if (socket.read(in) == 0) {
            return false;
        }
        if (!heard && in.get(0) != ServerHello.HANDSHAKE_RECORD && in.get(0) != ALERT_RECORD) {
            throw new PlainTextException(Arrays.copyOf(in.array(), in.position()));
        }
        heard = true;
        return true;
    }

    /** It is not told the peer's name, so it never offers to resume a session. */
    private SSLEngine newEngine() {
        SSLEngine fresh =
                requireNonNull(contexts.get(), "the supplier returned null").createSSLEngine();
        fresh.setUseClientMode(dialler);
        fresh.setEnabledProtocols(new String[] {"TLSv1.3"});
        fresh.setNeedClientAuth(true);
        return fresh;
    }

    private void advance(SSLEngine ours) throws SSLException {
        while (true) {
            switch (ours.getHandshakeStatus()) {
                case NEED_TASK -> runTasks(ours);
                case NEED_WRAP -> checkOpen(seal(ours));
                case NEED_UNWRAP, NEED_UNWRAP_AGAIN -> {
                    if (!open(ours)) {
                        return;
                    }
                }
                case FINISHED, NOT_HANDSHAKING -> {
                    complete(ours.getSession());
                    return;
                }
            }
            // A resumed session skips the trust manager, so a peer that is no longer trusted could come back with one.
            if (resumed) {
                ours.closeOutbound();
                throw new SSLHandshakeException("the peer resumed an old TLS session instead of proving itself again");
            }
        }
    }

    static void runTasks(SSLEngine engine) {
        for (Runnable task; (task = engine.getDelegatedTask()) != null; ) {
            task.run();
        }
    }

    private void complete(SSLSession session) throws SSLException {
        certificates = Arrays.stream(session.getPeerCertificates())
                .map(X509Certificate.class::cast)
                .toList();
        session.invalidate(); // Or the context's cache would keep it for a day.
    }

    /** Tells whether it is worth going on before more has arrived. */
    private boolean open(SSLEngine ours) throws SSLException {
        SSLEngineResult result =
                ours.unwrap(in, ByteBuffer.allocate(ours.getSession().getApplicationBufferSize()));
        if (result.bytesProduced() > 0) {
            throw new SSLHandshakeException("the peer sent data in the middle of the handshake");
        }
        return checkOpen(result) == SSLEngineResult.Status.OK
                && (result.bytesConsumed() > 0
                        || result.getHandshakeStatus() != SSLEngineResult.HandshakeStatus.NEED_UNWRAP);
    }

    private SSLEngineResult seal(SSLEngine ours) throws SSLException {
        ByteBuffer records = ByteBuffer.allocate(ours.getSession().getPacketBufferSize());
        SSLEngineResult result = ours.wrap(ByteBuffer.allocate(0), records);
        resumed |= !dialler && ServerHello.resumesSession(records.duplicate().flip());
        out = ByteBuffer.allocate(out.remaining() + records.position())
                .put(out)
                .put(records.flip())
                .flip();
        return result;
    }

    /** The alert comes last, behind whatever was still queued. */
    private void sealRest(SSLEngine ours) {
        try {
            while (seal(ours).bytesProduced() > 0) {
                // Each pass seals a record or more.
            }
        } catch (SSLException noAlert) {
            // The peer will only see the connection close.
        }
    }

    private static SSLEngineResult.Status checkOpen(SSLEngineResult result) throws SSLException {
        if (result.getStatus() == SSLEngineResult.Status.CLOSED
                || result.getStatus() == SSLEngineResult.Status.BUFFER_OVERFLOW) {
            throw new SSLHandshakeException("the handshake broke off: " + result.getStatus());
        }
        return result.getStatus();
    }
}
