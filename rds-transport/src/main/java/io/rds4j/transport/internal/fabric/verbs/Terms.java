package io.rds4j.transport.internal.fabric.verbs;

import io.rds4j.cong.internal.CongestionMap;
import io.rds4j.transport.internal.ring.QueuePair;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;

/**
 * An offer or an answer.
 *
 * <pre>| 0: version (1) | 1: nonce (16) | 17: depth (2) | 19: frame bytes (4) | 23: port (2) |, big-endian</pre>
 *
 * Each end proves on the RDMA connection that it read the other's nonce from the TCP connection. Only an answer has a
 * port.
 */
final class Terms {
    private static final byte VERSION = 1;
    private static final int NONCE_BYTES = 16;
    private static final int BYTES = 25;

    /** A congestion map travels in one frame. */
    private static final int MIN_FRAME_BYTES = CongestionMap.MAX_BYTES;

    private static final SecureRandom RANDOM = new SecureRandom();

    final int port;

    private final byte[] nonce;
    private final int depth;
    private final int frameBytes;

    private Terms(byte[] nonce, int depth, int frameBytes, int port) {
        this.nonce = nonce;
        this.depth = depth;
        this.frameBytes = frameBytes;
        this.port = port;
    }

    static Terms propose(Shape shape, int port) {
        byte[] nonce = new byte[NONCE_BYTES];
        RANDOM.nextBytes(nonce);
        return new Terms(nonce, shape.depth(), shape.frameBytes(), port);
    }

    static Terms decode(byte[] message) throws ProtocolException {
        if (message.length < BYTES || message[0] != VERSION) {
            throw new ProtocolException("the peer's RDMA terms are not of version " + VERSION);
        }
        ByteBuffer bytes = ByteBuffer.wrap(message, 1, BYTES - 1);
        byte[] nonce = new byte[NONCE_BYTES];
        bytes.get(nonce);
        Terms terms = new Terms(nonce, bytes.getChar(), bytes.getInt(), bytes.getChar());
        if (terms.depth < QueuePair.MIN_DEPTH
                || terms.depth % ReceiveBuffers.BATCH != 0
                || terms.frameBytes < MIN_FRAME_BYTES) {
            throw new ProtocolException(
                    "the peer wants an RDMA ring of " + terms.depth + " frames of " + terms.frameBytes + " bytes");
        }
        return terms;
    }

    byte[] encode() {
        return ByteBuffer.allocate(BYTES)
                .put(VERSION)
                .put(nonce)
                .putChar((char) depth)
                .putInt(frameBytes)
                .putChar((char) port)
                .array();
    }

    /** The smaller of each size, so both ends come to the same. */
    Shape limit(Shape ours) {
        return new Shape(
                Math.min(depth, ours.depth()),
                Math.min(frameBytes, ours.frameBytes()),
                ours.operationDepth(),
                ours.retriesWhenNotReady());
    }

    byte[] nonce() {
        return nonce.clone();
    }

    boolean isProvenBy(byte[] privateData) {
        return MessageDigest.isEqual(nonce, Arrays.copyOf(privateData, NONCE_BYTES));
    }
}
