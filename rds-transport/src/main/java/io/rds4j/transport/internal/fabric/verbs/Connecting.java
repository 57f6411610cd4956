package io.rds4j.transport.internal.fabric.verbs;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** A connection on its way to being established, from either side. */
public final class Connecting {
    private final CmId id;
    private final Shape shape;
    private final byte[] privateData;
    private final Runnable wake;
    private @Nullable Queues queues;
    private byte[] reply = {};
    private boolean finished;

    private Connecting(CmId id, Shape shape, byte[] privateData, Runnable wake) {
        this.id = id;
        this.shape = shape;
        this.privateData = privateData.clone();
        this.wake = wake;
    }

    static Connecting dial(CmId id, InetSocketAddress destination, Shape shape, byte[] privateData, Runnable wake)
            throws IOException {
        try {
            id.wakeOnEvents(wake);
            id.resolveAddress(destination);
        } catch (IOException failure) {
            id.close();
            throw failure;
        }
        return new Connecting(id, shape, privateData, wake);
    }

    static Connecting accept(CmId id, Shape shape, byte[] privateData, Runnable wake) throws IOException {
        Connecting connecting = new Connecting(id, shape, privateData, wake);
        id.wakeOnEvents(wake);
        connecting.queues = new Queues(id, shape, wake);
        try {
            id.accept(connecting.queues.peerRetries, privateData);
        } catch (IOException failure) {
            connecting.queues.close();
            throw failure;
        }
        return connecting;
    }

    /**
     * Takes the next steps. Returns the queue pair once, with all its receives posted, and null until then. An
     * exception, which is a {@link RejectedException} for a refusal, leaves everything closed.
     */
    public @Nullable VerbsQueuePair poll() throws IOException {
        try {
            while (!finished) {
                CmId.Event event = id.nextEvent();
                if (event == null) {
                    break;
                }
                switch (event.type) {
                    case RDMA_CM_EVENT_ADDR_RESOLVED -> id.resolveRoute();
                    case RDMA_CM_EVENT_ROUTE_RESOLVED -> {
                        queues = new Queues(id, shape, wake);
                        id.connect(queues.peerRetries, privateData);
                    }
                    case RDMA_CM_EVENT_ESTABLISHED -> {
                        VerbsQueuePair queuePair = new VerbsQueuePair(id, requireNonNull(queues));
                        reply = event.privateData;
                        finished = true;
                        return queuePair;
                    }
                    case RDMA_CM_EVENT_REJECTED -> throw new RejectedException(event.status, event.privateData);
                    default -> throw event.asFailure();
                }
            }
            return null;
        } catch (IOException failure) {
            close();
            throw failure;
        }
    }

    /** What the acceptor replied, once the dialler has its queue pair: unchecked, and padded with zeros. */
    public byte[] reply() {
        return reply.clone();
    }

    /** Abandons the attempt. It does nothing once the queue pair has been handed out. */
    public void close() {
        if (!finished) {
            finished = true;
            if (queues != null) {
                queues.close();
            }
            id.close();
        }
    }
}
