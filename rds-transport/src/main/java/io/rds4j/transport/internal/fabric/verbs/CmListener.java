package io.rds4j.transport.internal.fabric.verbs;

import com.ibm.disni.verbs.RdmaCmEvent.EventType;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** A listening port of the connection manager. What it accepts outlives it. */
public final class CmListener {
    private final CmId id;
    private final int port;

    CmListener(CmId id, Runnable wake) throws IOException {
        this.id = id;
        try {
            id.wakeOnEvents(wake);
            id.listen();
            port = id.localAddress().getPort();
        } catch (IOException failure) {
            id.close();
            throw failure;
        }
    }

    public int port() {
        return port;
    }

    /** The next request, if any. After a wake-up, poll until there is none. Throws if the address has left its device. */
    public @Nullable Request poll() throws IOException {
        for (CmId.Event event = id.nextEvent(); event != null; event = id.nextEvent()) {
            if (event.type == EventType.RDMA_CM_EVENT_CONNECT_REQUEST) {
                return new Request(id.adopt(event), event.privateData);
            }
            if (event.type == EventType.RDMA_CM_EVENT_DEVICE_REMOVAL
                    || event.type == EventType.RDMA_CM_EVENT_ADDR_CHANGE) {
                throw event.asFailure();
            }
        }
        return null;
    }

    public void close() {
        id.close();
    }

    /** A peer's request, which must be either accepted or rejected. */
    public static final class Request {
        private final CmId id;
        private final byte[] privateData;

        private Request(CmId id, byte[] privateData) {
            this.id = id;
            this.privateData = privateData;
        }

        /** Unchecked, and padded with zeros. */
        public byte[] privateData() {
            return privateData.clone();
        }

        public InetSocketAddress localAddress() throws IOException {
            return id.localAddress();
        }

        public InetSocketAddress remoteAddress() throws IOException {
            return id.remoteAddress();
        }

        /** Posts the receives and replies with at most 196 bytes. If it throws, the request is still to be rejected. */
        public Connecting accept(Shape shape, byte[] reply, Runnable wake) throws IOException {
            return Connecting.accept(id, shape, reply, wake);
        }

        /** Refuses, with at most 148 bytes. */
        public void reject(byte[] reply) {
            id.reject(reply);
            id.close();
        }
    }
}
