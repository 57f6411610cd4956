package io.rds4j.transport.internal.queue;

import java.io.IOException;
import java.io.NotSerializableException;
import java.io.ObjectOutputStream;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where a flow leads: to whoever has an address or a host name, or to one socket of one node. The second kind is what
 * {@code Datagram.sender()} returns. Immutable.
 */
public final class Target extends SocketAddress {
    private static final long serialVersionUID = 1;

    private final InetSocketAddress address;
    private final transient @Nullable Sender sender;

    /**
     * One socket of one node.
     *
     * @param port its own, which behind an alias is not that of its address
     * @param socketId what tells it from later sockets on that port, or 0 if its node speaks wire version 1
     */
    public record Sender(Peer peer, int port, int socketId) {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Sender that
                    && port == that.port
                    && socketId == that.socketId
                    && peer.isSameNodeAs(that.peer);
        }

        @Override
        public int hashCode() {
            return (peer.node().hashCode() * 31 + port) * 31 + socketId;
        }
    }

    /** Whoever has {@code address}, which may be unresolved. */
    public Target(InetSocketAddress address) {
        this(address, null);
    }

    /** With a {@code sender} that socket alone, which was heard from at {@code address}. */
    public Target(InetSocketAddress address, @Nullable Sender sender) {
        this.address = address;
        this.sender = sender;
    }

    /** Like {@link InetAddress#equals}, but the same link-local address on two interfaces is two hosts. */
    public static boolean isSameHost(@Nullable InetAddress one, @Nullable InetAddress other) {
        return Objects.equals(one, other) && zoneOf(one) == zoneOf(other);
    }

    /** Whether {@code actual} is the host that {@code wanted} names. Without a zone it names any. */
    public static boolean namesHost(InetAddress wanted, InetAddress actual) {
        return wanted.equals(actual) && (zoneOf(wanted) == 0 || zoneOf(wanted) == zoneOf(actual));
    }

    public static boolean names(InetSocketAddress wanted, InetSocketAddress actual) {
        return wanted.getPort() == actual.getPort() && namesHost(wanted.getAddress(), actual.getAddress());
    }

    public InetSocketAddress address() {
        return address;
    }

    public @Nullable Sender sender() {
        return sender;
    }

    /** Whether it is an IP address and a port, under which senders can be shown. */
    public boolean isPlain() {
        return sender == null && !address.isUnresolved();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        if (!(other instanceof Target that)) {
            return false;
        } else if (sender != null || that.sender != null) {
            return Objects.equals(sender, that.sender);
        }
        return address.equals(that.address) && zoneOf(address.getAddress()) == zoneOf(that.address.getAddress());
    }

    @Override
    public int hashCode() {
        return sender != null ? sender.hashCode() : address.hashCode();
    }

    @Override
    public String toString() {
        return sender == null ? address.toString() : address + " (node " + sender.peer.node() + ")";
    }

    private static int zoneOf(@Nullable InetAddress ip) {
        return ip instanceof Inet6Address six && six.isLinkLocalAddress() ? six.getScopeId() : 0;
    }

    private void writeObject(ObjectOutputStream out) throws IOException {
        throw new NotSerializableException("A sender's address means nothing to another process: pass on source()");
    }
}
