package io.rds4j.jgroups;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.rds4j.Datagram;
import io.rds4j.DatagramHandler;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Undelivered;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import org.jgroups.Address;
import org.jgroups.Event;
import org.jgroups.PhysicalAddress;
import org.jgroups.View;
import org.jgroups.annotations.MBean;
import org.jgroups.annotations.ManagedAttribute;
import org.jgroups.annotations.ManagedOperation;
import org.jgroups.annotations.Property;
import org.jgroups.conf.AttributeType;
import org.jgroups.protocols.BasicTCP;
import org.jgroups.stack.IpAddress;
import org.jgroups.util.ByteBufferInputStream;
import org.jgroups.util.SocketFactory;
import org.jgroups.util.SuppressLog;
import org.jspecify.annotations.Nullable;

/**
 * A JGroups transport over rds4j. In every member's stack, replace {@code <TCP/>} with {@code <io.rds4j.jgroups.RDS/>}
 * and leave out {@code FD_SOCK2}, or use the ready stack: {@code new JChannel("rds.xml")}.
 *
 * <p>It takes the attributes of {@code TCP}, and ignores those that tune a TCP connection. TLS is the node's, so
 * {@code tls.*} is refused. It suspects a member as soon
 * as rds4j finds that member's socket gone.
 *
 * <p>It never waits for a member. What a member has no room for is dropped, so {@code UNICAST3} and {@code NAKACK2} must
 * stay in the stack. They are needed anyway, since JGroups' own queues drop messages too.
 */
@MBean(description = "Transport over rds4j")
public final class RDS extends BasicTCP {
    /** Well above what MFC and UFC let through, so that only a stalled member runs out of room. */
    private static final int SEND_BUFFER_BYTES = 16 * 1024 * 1024;

    private static final long WARNING_PERIOD_MILLIS = 60_000;

    @Property(description = "Ignored. It is accepted so that a TCP element needs only its name changed")
    @SuppressWarnings("UnusedVariable")
    private int buffered_input_stream_size, buffered_output_stream_size, max_send_queue;
    @Property(description = "Ignored. It is accepted so that a TCP element needs only its name changed")
    @SuppressWarnings("UnusedVariable")
    private boolean non_blocking_sends, use_lock_to_send, log_accept_error;

    @ManagedAttribute(description = "Bundles dropped because their member had no room", type = AttributeType.SCALAR)
    private final LongAdder num_drops_on_full_member = new LongAdder();

    /** Keyed by format, and so bounded. */
    private final SuppressLog<String> warnings = new SuppressLog<>(log);

    private @Nullable RdsNode ownNode;
    private volatile @Nullable RdsSocket socket;
    private volatile @Nullable MemberWatches watches;

    /** A transport on the {@linkplain RdsNode#shared shared node}. */
    public RDS() {
        enable_suspect_events = true;
    }

    /** Uses a node with its own settings from the next connect on. Closing that node is left to the caller. */
    public RDS setNode(RdsNode node) {
        ownNode = requireNonNull(node, "node");
        return this;
    }

    /** Programs give TCP its TLS this way, and must not believe that they still have it. */
    @Override
    public void setSocketFactory(SocketFactory factory) {
        super.setSocketFactory(factory);
        log.warn("RDS does not send through a socket factory, so it ignores any TLS there: set -Drds4j.tls.* instead");
    }

    @Override
    public void start() throws Exception {
        RdsSocket bound = bindInRange();
        try {
            bound.setSendBufferSize(send_buf_size > 0 ? send_buf_size : SEND_BUFFER_BYTES);
            if (recv_buf_size > 0) {
                bound.setReceiveBufferSize(recv_buf_size);
            }
            bound.onUndelivered(this::logUndelivered);
            socket = bound;
            super.start();
        } catch (Exception e) {
            closeSocket(bound);
            throw e;
        }
    }

    @Override
    public void stop() {
        handleDisconnect();
        super.stop();
        closeSocket(socket);
    }

    @Override
    public void resetStats() {
        super.resetStats();
        num_drops_on_full_member.reset();
    }

    @Override
    public @Nullable Object down(Event event) {
        Object result = super.down(event);
        MemberWatches current = watches;
        if (current != null && event.getType() == Event.VIEW_CHANGE) {
            current.setMembers(event.<View>getArg().getMembers());
        } else if (current != null && event.getType() == Event.UNSUSPECT) {
            current.onAnswer(event.getArg());
        }
        return result;
    }

    @Override
    public void send(Address to, byte[] data, int offset, int length) {
        RdsSocket bound = socket;
        try {
            if (bound != null
                    && !bound.trySend(
                            ByteBuffer.wrap(data, offset, length), ((PhysicalAddress) to).getSocketAddress())) {
                num_drops_on_full_member.increment();
            }
        } catch (IOException e) {
            if (socket != null) { // The bundler would log it at trace level, although each resend fails alike.
                warn("%s: cannot send to %s (if the message is too large, add FRAG2): %s", to, e.getMessage());
            }
        }
    }

    /** Does nothing: the node retires the connections that no one uses. */
    @Override
    public void retainAll(Collection<Address> members) {}

    /** Lists all connections of the node, also those of its other sockets. */
    @Override
    @ManagedOperation(description = "Lists the connections of the rds4j node")
    public String printConnections() {
        return node().stats().connections().stream()
                .map(connection -> connection.peerNode() + " at " + connection.remoteAddress() + ": "
                        + connection.transport() + (connection.isUp() ? ", up, " : ", down, ")
                        + connection.pendingBytes() + " bytes pending")
                .collect(joining("\n"));
    }

    /** Breaks all links of the node, which resume without loss. For tests. */
    @Override
    @ManagedOperation(description = "Breaks the links of the rds4j node, which resume without loss. For tests")
    public RDS clearConnections(boolean graceful) {
        node().resetLinks();
        return this;
    }

    @Override
    protected void sendUnicasts(List<PhysicalAddress> to, byte[] data, int offset, int length) throws Exception {
        RdsSocket bound = socket;
        if (bound == null) {
            return;
        }
        List<SocketAddress> addresses = new ArrayList<>(to.size());
        for (PhysicalAddress member : to) {
            addresses.add(member.getSocketAddress());
        }
        try {
            num_drops_on_full_member.add(bound.trySendToAll(ByteBuffer.wrap(data, offset, length), addresses)
                    .size());
        } catch (IOException e) {
            super.sendUnicasts(to, data, offset, length); // One address that cannot be used must not cost the others.
        }
    }

    @Override
    protected @Nullable PhysicalAddress getPhysicalAddress() {
        RdsSocket bound = socket;
        if (bound == null || !(bound.getLocalSocketAddress() instanceof InetSocketAddress local)) {
            return null;
        }
        InetAddress host = requireNonNullElse(external_addr, local.getAddress());
        int port = external_addr != null && external_port > 0 ? external_port : local.getPort();
        return host.isAnyLocalAddress() ? new IpAddress(port) : new IpAddress(host, port);
    }

    /** Receiving starts only now, since what waited for this port must meet a stack that knows its cluster. */
    @Override
    protected void handleConnect() {
        RdsSocket bound = socket;
        if (connected || bound == null) {
            return;
        }
        connected = true;
        if (enable_suspect_events) {
            watches = new MemberWatches(this, bound, this::suspect);
        }
        // Not from JGroups' factory: a virtual thread cannot do the node's I/O while it waits, which costs a hand-over.
        new Thread(() -> receiveUntilClosed(bound), "rds-receiver," + cluster_name + "," + local_addr).start();
    }

    @Override
    protected void handleDisconnect() {
        connected = false;
        MemberWatches current = watches;
        watches = null;
        if (current != null) {
            current.close();
        }
    }

    private RdsNode node() {
        return ownNode != null ? ownNode : RdsNode.shared();
    }

    private RdsSocket bindInRange() throws IOException {
        int lastPort = bind_port == 0 ? 0 : (int) Math.min((long) bind_port + port_range, 0xFFFF);
        for (int port = bind_port; ; port++) {
            try {
                return node().bind(new InetSocketAddress(bind_addr, port));
            } catch (BindException e) {
                if (port >= lastPort) {
                    throw new BindException("No port from " + bind_port + " to " + port + " can be bound on "
                            + bind_addr + ": change bind_addr, bind_port or port_range. The last failure: "
                            + e.getMessage());
                }
            }
        }
    }

    /** Lingers in the background, or every leave would wait for discovery requests to hosts that are gone. */
    private void closeSocket(@Nullable RdsSocket bound) {
        socket = null;
        if (bound != null) {
            var unused = bound.closeAsync();
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private void receiveUntilClosed(RdsSocket bound) {
        DatagramHandler passUp = this::passUp;
        while (!bound.isClosed()) {
            try {
                bound.receive(passUp);
            } catch (IOException | RuntimeException | OutOfMemoryError e) {
                if (!bound.isClosed()) {
                    warn("%s: receiving on %s failed: %s", local_physical_addr, e);
                }
            }
        }
        if (socket == bound) {
            log.error("%s: the rds4j node was closed, so this member is cut off: close the channel first", local_addr);
        }
    }

    /** JGroups copies what it keeps, so it can parse the bytes where they are. */
    private void passUp(Datagram datagram) {
        ByteBuffer bundle = datagram.payload();
        IpAddress sender = new IpAddress(datagram.source());
        if (max_length > 0 && bundle.remaining() > max_length) {
            warn("%s: dropped a bundle from %s, since its %d bytes exceed max_length", sender, bundle.remaining());
            return;
        }
        try {
            receive(sender, new ByteBufferInputStream(bundle), bundle.remaining());
        } catch (Exception e) {
            warn("%s: dropped a datagram from %s that is not of JGroups: %s", sender, e);
        }
    }

    private void suspect(List<Address> suspects) {
        num_suspect_events.increment();
        up_prot.up(new Event(Event.SUSPECT, suspects));
    }

    /** Most are routine: discovery tries ports that no one has bound, and members leave. */
    private void logUndelivered(Undelivered report) {
        if (report.reason() == Undelivered.Reason.REJECTED || report.reason() == Undelivered.Reason.TOO_LARGE) {
            warn("%s: gave up on messages to %s: %s", report.destination(), report.detail());
        } else {
            log.trace("%s: gave up on messages to %s: %s", local_addr, report.destination(), report.detail());
        }
    }

    private void warn(String format, Object peer, @Nullable Object detail) {
        warnings.warn(format, WARNING_PERIOD_MILLIS, format, local_addr, peer, detail);
    }
}
