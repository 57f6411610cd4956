package io.rds4j.transport.internal.fabric.verbs;

import static java.util.Objects.requireNonNull;

import com.ibm.disni.util.MemoryAllocation;
import com.ibm.disni.verbs.IbvContext;
import com.ibm.disni.verbs.RdmaCm;
import com.ibm.disni.verbs.RdmaCmEvent;
import com.ibm.disni.verbs.RdmaCmEvent.EventType;
import com.ibm.disni.verbs.RdmaCmId;
import com.ibm.disni.verbs.RdmaConnParam;
import com.ibm.disni.verbs.RdmaEventChannel;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.agrona.BufferUtil;
import org.jspecify.annotations.Nullable;

/** An identifier of the connection manager, with an event channel of its own. */
final class CmId {
    private static final int RESOLVE_TIMEOUT_MILLIS = 5000;
    private static final int RETRY_FOR_EVER = 7;
    private static final int BACKLOG = 64;
    private static final EventType[] EVENT_TYPES = EventType.values();

    final Verbs verbs;
    final RdmaCmId id;

    private final RdmaEventChannel channel;
    private EventThread.@Nullable Watch watch;
    private boolean mayHaveEvents;

    /** An event, already acknowledged. The transport pads its private data with zeros. */
    static final class Event {
        final EventType type;
        final int status = Natives.lastEventStatus();
        final byte[] privateData = Natives.lastEventPrivateData();
        private final @Nullable RdmaCmId id;

        private Event(RdmaCmEvent event) {
            type = EVENT_TYPES[event.getEvent()];
            id = event.getConnIdPriv();
        }

        IOException asFailure() {
            return new IOException(
                    switch (type) {
                        case RDMA_CM_EVENT_DISCONNECTED -> "the peer closed the RDMA connection";
                        case RDMA_CM_EVENT_DEVICE_REMOVAL -> "the RDMA device was removed";
                        case RDMA_CM_EVENT_ADDR_CHANGE -> "the address has moved to another RDMA port";
                        case RDMA_CM_EVENT_ADDR_ERROR, RDMA_CM_EVENT_ROUTE_ERROR, RDMA_CM_EVENT_UNREACHABLE ->
                            "the peer cannot be reached over RDMA (" + type + ", status " + status + ")";
                        default -> "the RDMA connection failed (" + type + ", status " + status + ")";
                    });
        }
    }

    private CmId(Verbs verbs, RdmaEventChannel channel, RdmaCmId id) {
        this.verbs = verbs;
        this.channel = channel;
        this.id = id;
    }

    /** Has DiSNI find its library, compare the sizes of its structures, and reach into a direct buffer. */
    static void load() throws IOException {
        RdmaCm.open();
        MemoryAllocation.getInstance().allocate(1).free();
    }

    /** A new id on {@code local}. Unless that is the wildcard, it has a device. */
    static CmId bind(Verbs verbs, InetSocketAddress local) throws IOException {
        InetAddress address = local.getAddress();
        requireIpv4(address);
        RdmaEventChannel channel = RdmaEventChannel.createEventChannel();
        CmId bound;
        try {
            bound = new CmId(verbs, channel, channel.createId(RdmaCm.RDMA_PS_TCP));
        } catch (IOException failure) {
            Cleanup.quietly(channel::destroyEventChannel);
            throw failure;
        }
        try {
            bound.id.bindAddr(local);
            if (!address.isAnyLocalAddress()) {
                bound.context();
            }
            return bound;
        } catch (IOException failure) {
            bound.close();
            String problem = local.getPort() == 0
                    ? "no RDMA device has the address " + address.getHostAddress()
                    : "no RDMA device can listen on " + address.getHostAddress() + ":" + local.getPort();
            throw new IOException(problem + " (" + failure.getMessage() + ")", failure);
        }
    }

    static void requireIpv4(InetAddress address) throws IOException {
        if (!(address instanceof Inet4Address)) {
            throw new IOException("RDMA needs IPv4 addresses, and " + address.getHostAddress() + " is not one");
        }
    }

    /** Moves the id of a connection request off this listener's channel, so that it can outlive the listener. */
    CmId adopt(Event request) throws IOException {
        RdmaCmId child = requireNonNull(request.id);
        Cleanup undo = new Cleanup();
        undo.add(child::destroyId);
        try {
            RdmaEventChannel own = RdmaEventChannel.createEventChannel();
            undo.add(own::destroyEventChannel);
            Natives.migrate(Natives.handle(child), Natives.handle(own));
            return new CmId(verbs, own, child);
        } catch (IOException failure) {
            undo.run();
            throw failure;
        }
    }

    void wakeOnEvents(Runnable wake) throws IOException {
        watch = verbs.watch(Natives.eventChannelFd(Natives.handle(channel)), wake);
    }

    /** Costs no system call unless the event thread has seen something. */
    @Nullable
    Event nextEvent() throws IOException {
        mayHaveEvents |= requireNonNull(watch).takeFired();
        RdmaCmEvent event = mayHaveEvents ? channel.getCmEvent(0) : null;
        mayHaveEvents = event != null;
        return event == null ? null : new Event(event);
    }

    IbvContext context() throws IOException {
        IbvContext context = id.getVerbs();
        if (context == null) {
            throw new IOException("see `rdma link`");
        }
        return context;
    }

    Capabilities capabilities() throws IOException {
        return Natives.queryDevice(Natives.handle(context()));
    }

    InetSocketAddress localAddress() throws IOException {
        return (InetSocketAddress) id.getSource();
    }

    InetSocketAddress remoteAddress() throws IOException {
        return (InetSocketAddress) id.getDestination();
    }

    void listen() throws IOException {
        applyOptions();
        id.listen(BACKLOG);
    }

    void resolveAddress(InetSocketAddress destination) throws IOException {
        id.resolveAddr(null, destination, RESOLVE_TIMEOUT_MILLIS);
    }

    void resolveRoute() throws IOException {
        applyOptions();
        id.resolveRoute(RESOLVE_TIMEOUT_MILLIS);
    }

    void connect(boolean peerRetries, byte[] privateData) throws IOException {
        ByteBuffer copy = ByteBuffer.allocateDirect(privateData.length).put(privateData);
        try {
            RdmaConnParam parameters = new RdmaConnParam();
            parameters.setRetry_count((byte) PathOptions.RETRIES);
            parameters.setRnr_retry_count((byte) (peerRetries ? RETRY_FOR_EVER : 0));
            parameters.setPrivate_data(BufferUtil.address(copy));
            parameters.setPrivate_data_len((byte) Math.min(privateData.length, 255));
            id.connect(parameters);
        } finally {
            BufferUtil.free(copy);
        }
    }

    void accept(boolean peerRetries, byte[] privateData) throws IOException {
        applyOptions();
        Natives.accept(Natives.handle(id), peerRetries ? RETRY_FOR_EVER : 0, privateData);
    }

    void reject(byte[] privateData) {
        Cleanup.quietly(() -> Natives.reject(Natives.handle(id), privateData));
    }

    void stopWaking() {
        if (watch != null) {
            watch.cancel();
        }
    }

    void close() {
        if (id.isOpen()) {
            stopWaking();
            Cleanup.quietly(id::destroyId);
            Cleanup.quietly(channel::destroyEventChannel);
        }
    }

    /** Comes before the route is resolved, which the type of service has a say in. */
    private void applyOptions() throws IOException {
        PathOptions options = verbs.options;
        if (options.typeOfService() != 0) {
            Natives.setTypeOfService(Natives.handle(id), options.typeOfService());
        }
        // Linux has had this option since 5.1. Without it, the node's own silence timeout still ends a dead link.
        Cleanup.quietly(() -> Natives.setAckTimeout(Natives.handle(id), options.ackTimeoutCode()));
    }
}
