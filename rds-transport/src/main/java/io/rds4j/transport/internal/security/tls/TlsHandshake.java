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
    private static final int HANDSHAKE_RECORD = 22;

    private final Stream socket;
    private final Supplier<SSLContext> contexts;
    private final boolean dialler;
    private ByteBuffer in = ByteBuffer.allocate(FIRST_READ_BYTES);
    private ByteBuffer out = ByteBuffer.allocate(0);
    private @Nullable SSLEngine engine;
    private long startMillis;
    private boolean heard;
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
        SSLEngine ours = engine != null ? engine : newEngine();
        engine = ours;
        in.flip();
        try {
            advance(ours);
        } catch (SSLException e) {
            fail(ours, e);
        } catch (RuntimeException fromKeyOrTrustManager) {
            fail(ours, new SSLException(fromKeyOrTrustManager));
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
        if (!heard && in.get(0) != HANDSHAKE_RECORD && in.get(0) != ALERT_RECORD) {
            throw new PlainTextException(Arrays.copyOf(in.array(), in.position()));
        }
        heard = true;
        return true;
    }

    /** It is not told the peer's name, so it never offers to resume a session. */
    private SSLEngine newEngine() {
        startMillis = System.currentTimeMillis();
        SSLEngine fresh =
                requireNonNull(contexts.get(), "the supplier returned null").createSSLEngine();
        fresh.setUseClientMode(dialler);
        fresh.setEnabledProtocols(new String[] {"TLSv1.3"});
        fresh.setNeedClientAuth(true);
        return fresh;
    }

    private void advance(SSLEngine ours) throws SSLException {
        ByteBuffer noData = ByteBuffer.allocate(ours.getSession().getApplicationBufferSize());
        if (ours.getHandshakeStatus() == SSLEngineResult.HandshakeStatus.NOT_HANDSHAKING) {
            ours.beginHandshake();
        }
        while (true) {
            switch (ours.getHandshakeStatus()) {
                case NEED_TASK -> requireNonNull(ours.getDelegatedTask()).run();
                case NEED_WRAP -> checkOpen(seal(ours));
                case NEED_UNWRAP, NEED_UNWRAP_AGAIN -> {
                    if (checkOpen(ours.unwrap(in, noData)) == SSLEngineResult.Status.BUFFER_UNDERFLOW) {
                        return;
                    }
                }
                case FINISHED, NOT_HANDSHAKING -> {
                    complete(ours.getSession());
                    return;
                }
            }
        }
    }

    private void complete(SSLSession session) throws SSLException {
        // A resumed session skips the trust manager, so a peer that is no longer trusted could come back with one.
        if (session.getCreationTime() < startMillis) {
            throw new SSLHandshakeException("the peer resumed an old TLS session instead of proving itself again");
        }
        certificates = Arrays.stream(session.getPeerCertificates())
                .map(X509Certificate.class::cast)
                .toList();
        session.invalidate(); // Or the context's cache would keep it for a day.
    }

    private SSLEngineResult seal(SSLEngine ours) throws SSLException {
        ByteBuffer record = ByteBuffer.allocate(ours.getSession().getPacketBufferSize());
        SSLEngineResult result = ours.wrap(ByteBuffer.allocate(0), record);
        out = ByteBuffer.allocate(out.remaining() + record.position())
                .put(out)
                .put(record.flip())
                .flip();
        return result;
    }

    private void fail(SSLEngine ours, SSLException cause) {
        failure = cause;
        ours.closeOutbound();
        try {
            while (seal(ours).bytesProduced() > 0) {
                // The alert comes last, behind whatever was still queued.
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
