package io.rds4j.transport.internal.dialect.linux;

import static java.util.Objects.requireNonNullElse;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.TransportKind;
import io.rds4j.transport.internal.dialect.Dialect;
import io.rds4j.transport.internal.dialect.Settings;
import io.rds4j.transport.internal.fabric.SystemRandom;
import io.rds4j.transport.internal.remote.Memory;
import io.rds4j.transport.internal.runtime.Poller;
import io.rds4j.transport.internal.security.AllowList;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Linux's way to find a peer: a node stands in for the RDS stack of an IP address, on one well-known port, and has one
 * connection for each pair of addresses. It keeps an address until it closes, as connections outlive sockets.
 */
public final class LinuxDialect implements Dialect {
    /** The most that a kernel sends in one message. */
    public static final int MAX_DATAGRAM_BYTES = 1024 * 1024;

    private static final int MAX_REMEMBERED_PEERS = 65_536;

    private final Engine engine;
    private final TransportKind transport;
    private final AllowList allowList;
    private final Network network;
    private final Memory memory;
    private final RdsPorts ports = new RdsPorts();
    private final List<InetAddress> addresses = new ArrayList<>();
    private final Map<Ends, LinuxSupervisor> paths = new LinkedHashMap<>();

    /** What ended connections expected next, the oldest first. A kernel resends however long it has been away. */
    private final Map<Ends, Long> remembered = new LinkedHashMap<>();

    public LinuxDialect(Engine engine, Poller poller, Settings settings) {
        this.engine = engine;
        transport = settings.transport();
        allowList = settings.security().allowList();
        network = transport == TransportKind.LINUX_TCP
                ? new TcpNetwork(engine, poller, this)
                : new RdmaNetwork(engine, this, settings.rdmaTypeOfService());
        memory = Memory.withCookies(engine, SystemRandom.INSTANCE);
    }

    /** It is of use only over RDMA. */
    @Override
    public Memory memory() {
        return memory;
    }

    @Override
    public Binding bind(InetSocketAddress wanted) throws IOException {
        InetSocketAddress address = ports.choose(wanted);
        claim(address.getAddress());
        return ports.take(address);
    }

    @Override
    public void checkDestination(InetSocketAddress address) throws SocketException {
        network.checkFamily(address.getAddress());
        if (address.getPort() == RdsPorts.PROBE) {
            throw new SocketException(
                    "Cannot send to " + address + ": Linux reserves RDS port 1 for probes. Name the peer's port");
        }
    }

    @Override
    public String remedyForTooLarge() {
        return "split it. Linux allows 1 MiB, and maxDatagramBytes and bufferBytes may allow less";
    }

    @Override
    public void dial(Dial dial) {
        InetAddress remote = dial.address().getAddress();
        String refusal = allowList.check(engine, remote);
        if (refusal != null) {
            endSoon(dial, Dial.Outcome.rejected(refusal));
            return;
        }
        try {
            InetAddress boundIp = dial.boundIp();
            if (boundIp != null) {
                claim(boundIp); // A ping has bound no socket there, and the peer may have to call back.
            }
            pathBetween(new Ends(boundIp != null ? boundIp : sourceFor(remote), remote))
                    .onDial(dial);
        } catch (IOException failure) {
            endSoon(dial, Dial.Outcome.failed(Objects.toString(failure.getMessage(), failure.toString())));
        }
    }

    @Override
    public void abortSetups(String reason) {
        List.copyOf(paths.values()).forEach(path -> path.abortSetups(reason));
    }

    @Override
    public void close() {
        memory.cookies().close();
        network.close();
    }

    TransportKind transport() {
        return transport;
    }

    Network network() {
        return network;
    }

    /** The path for a peer that has called, or null if it is not allowed or there is no room for it. */
    @Nullable
    LinuxSupervisor pathForCaller(Ends ends) {
        try {
            return allowList.check(engine, ends.remote()) == null ? pathBetween(ends) : null;
        } catch (IOException noRoom) {
            onCallerRefused(ends, noRoom);
            return null;
        }
    }

    void onCallerRefused(Ends ends, IOException why) {
        engine.counters().increment(Counter.HANDSHAKES_REJECTED);
        engine.host().log(Level.INFO, "Refused " + ends.remote().getHostAddress() + ": " + why.getMessage());
    }

    void forget(LinuxSupervisor path) {
        paths.remove(path.ends());
        long expected = path.connection().arrivals().expected();
        if (expected != 0) {
            remembered.put(path.ends(), expected);
        }
        if (remembered.size() > MAX_REMEMBERED_PEERS) {
            remembered.remove(remembered.keySet().iterator().next());
        }
    }

    private void endSoon(Dial dial, Dial.Outcome outcome) {
        engine.timers().newTimer(() -> dial.end(outcome)).armWithin(0);
    }

    private LinuxSupervisor pathBetween(Ends ends) throws IOException {
        LinuxSupervisor path = paths.get(ends);
        if (path == null) {
            String obstacle = engine.obstacleToNewConnection();
            if (obstacle != null) {
                throw new IOException(obstacle);
            }
            path = new LinuxSupervisor(engine, this, ends, requireNonNullElse(remembered.remove(ends), 0L));
            paths.put(ends, path);
            engine.add(path.connection());
        }
        return path;
    }

    private void claim(InetAddress address) throws IOException {
        if (addresses.contains(address) || (hasWildcard() && address.isAnyLocalAddress())) {
            return;
        }
        if (hasWildcard()) {
            network.checkLocal(address);
        } else if (address.isAnyLocalAddress() && !addresses.isEmpty()) {
            throw new BindException("Cannot bind the wildcard address, as this node already serves " + addresses
                    + " alone: name an address, or bind the wildcard before any other socket or ping");
        } else {
            network.listen(address);
            addresses.add(address);
        }
    }

    /** The address to send from when a socket or a ping has none. The peer must be able to call it. */
    private InetAddress sourceFor(InetAddress remote) throws IOException {
        network.checkFamily(remote);
        InetAddress routed = routedSourceFor(remote);
        if (hasWildcard() || addresses.contains(routed)) {
            return routed;
        }
        for (InetAddress own : addresses) {
            if (own.getClass() == remote.getClass() && own.isLoopbackAddress() == routed.isLoopbackAddress()) {
                return own;
            }
        }
        claim(routed);
        return routed;
    }

    private boolean hasWildcard() {
        return !addresses.isEmpty() && addresses.get(0).isAnyLocalAddress();
    }

    /** Connecting a UDP socket asks the routing table, and sends nothing. */
    private static InetAddress routedSourceFor(InetAddress remote) throws IOException {
        try (DatagramChannel channel = DatagramChannel.open()) {
            channel.configureBlocking(false);
            channel.connect(new InetSocketAddress(remote, TcpNetwork.PORT));
            return ((InetSocketAddress) channel.getLocalAddress()).getAddress();
        } catch (UnsupportedAddressTypeException e) {
            throw new SocketException("this JVM has no IPv6: unset java.net.preferIPv4Stack, or use IPv4");
        }
    }
}
