package io.rds4j.transport.internal.fabric.verbs;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.Fabric;
import io.rds4j.transport.internal.ring.QueuePair;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The end of a set-up that listens. Its owner polls it only after the dialler has connected, so the event thread drives
 * it until then.
 */
final class AcceptorSetup implements Fabric.Setup {
    private static final int MAX_REFUSAL_BYTES = 148;

    private final Carrier carrier;
    private final Terms offer;
    private final Shape shape;
    private @Nullable Terms answer;
    private @Nullable CmListener listener;
    private @Nullable Connecting connecting;
    private @Nullable IOException failure;

    private AcceptorSetup(Carrier carrier, Terms offer, Shape shape) {
        this.carrier = carrier;
        this.offer = offer;
        this.shape = shape;
    }

    static AcceptorSetup listen(Verbs verbs, Carrier carrier, Terms offer, Shape largest) throws IOException {
        AcceptorSetup setup = new AcceptorSetup(carrier, offer, offer.limit(largest));
        synchronized (setup) {
            CmListener listener = verbs.listen(new InetSocketAddress(carrier.localAddress(), 0), setup::takeRequests);
            setup.answer = Terms.propose(setup.shape, listener.port());
            setup.listener = listener;
        }
        return setup;
    }

    @Override
    public synchronized byte[] message() {
        return requireNonNull(answer).encode();
    }

    @Override
    public void onAnswer(byte[] message) {
        throw new IllegalStateException("only the dialler gets an answer");
    }

    @Override
    public synchronized @Nullable QueuePair poll() throws IOException {
        if (failure != null) {
            throw failure;
        }
        if (connecting == null) {
            throw new ProtocolException("the peer committed to RDMA without connecting");
        }
        VerbsQueuePair queuePair = connecting.poll();
        if (queuePair != null) {
            queuePair.endWith(carrier);
        } else {
            VerbsQueuePair.checkSilent(carrier.stream()); // Nobody else reads it now, and it would wake us for ever.
        }
        return queuePair;
    }

    @Override
    public synchronized void close() {
        stopListening();
        if (connecting != null) {
            connecting.close();
        }
    }

    private synchronized void takeRequests() {
        try {
            while (listener != null) {
                CmListener.Request request = listener.poll();
                if (request == null) {
                    return;
                }
                consider(request);
            }
        } catch (IOException failed) {
            failure = failed;
            stopListening();
        }
        carrier.wake().run();
    }

    /** A stranger is turned away, and does not spoil the set-up for the dialler. */
    private void consider(CmListener.Request request) throws IOException {
        if (!requireNonNull(answer).isProvenBy(request.privateData())) {
            refuse(request, "the nonce is not that of the TCP handshake");
            return;
        }
        try {
            connecting = request.accept(shape, offer.nonce(), carrier.wake());
        } catch (IOException failed) {
            refuse(request, String.valueOf(failed.getMessage()));
            throw failed;
        }
        stopListening();
    }

    private void stopListening() {
        if (listener != null) {
            listener.close();
            listener = null;
        }
    }

    private static void refuse(CmListener.Request request, String reason) {
        request.reject(Arrays.copyOf(reason.getBytes(US_ASCII), MAX_REFUSAL_BYTES));
    }
}
