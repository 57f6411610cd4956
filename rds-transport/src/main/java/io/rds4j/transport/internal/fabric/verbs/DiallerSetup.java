package io.rds4j.transport.internal.fabric.verbs;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.Fabric;
import io.rds4j.transport.internal.ring.QueuePair;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/** The end of a set-up that connects. Its owner's polls drive it. */
final class DiallerSetup implements Fabric.Setup {
    private final Verbs verbs;
    private final Carrier carrier;
    private final Shape shape;
    private final Terms offer;
    private final long timeoutNanos;
    private @Nullable Connecting connecting;
    private @Nullable Alarm deadline;

    DiallerSetup(Verbs verbs, Carrier carrier, Shape shape, long timeoutNanos) {
        this.timeoutNanos = timeoutNanos;
        this.verbs = verbs;
        this.carrier = carrier;
        this.shape = shape;
        offer = Terms.propose(shape, 0);
    }

    @Override
    public byte[] message() {
        return offer.encode();
    }

    @Override
    public void onAnswer(byte[] message) throws IOException {
        Terms answer = Terms.decode(message);
        InetSocketAddress listener = new InetSocketAddress(carrier.remoteAddress(), answer.port);
        deadline = new Alarm(verbs, timeoutNanos, carrier.wake());
        connecting =
                verbs.connect(carrier.localAddress(), listener, answer.limit(shape), answer.nonce(), carrier.wake());
    }

    @Override
    public @Nullable QueuePair poll() throws IOException {
        Connecting attempt = requireNonNull(connecting);
        VerbsQueuePair queuePair;
        try {
            queuePair = attempt.poll();
        } catch (RejectedException refusal) {
            throw refusal.isFromListener() ? explain(refusal) : refusal;
        }
        Alarm alarm = requireNonNull(deadline);
        if (queuePair == null && alarm.hasRung()) {
            throw new IOException("the peer did not answer over RDMA within " + timeoutNanos / 1_000_000 + " ms");
        } else if (queuePair == null) {
            return null;
        }
        alarm.close();
        if (!offer.isProvenBy(attempt.reply())) {
            queuePair.close();
            throw new ProtocolException("the RDMA connection leads to someone other than the TCP connection does");
        }
        queuePair.endWith(carrier);
        return queuePair;
    }

    @Override
    public void close() {
        if (deadline != null) {
            deadline.close();
        }
        if (connecting != null) {
            connecting.close();
        }
    }

    private static IOException explain(RejectedException refusal) {
        String reason = new String(refusal.privateData(), US_ASCII).replaceAll("[^ -~]", "");
        return new IOException(refusal.getMessage() + ": " + reason, refusal);
    }
}
