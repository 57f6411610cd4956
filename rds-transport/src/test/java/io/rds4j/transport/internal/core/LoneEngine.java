package io.rds4j.transport.internal.core;

import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.dialect.rds4j.Handshake;
import io.rds4j.transport.internal.fabric.Stream;
import io.rds4j.transport.internal.fabric.tcp.TcpBuffers;
import io.rds4j.transport.internal.fabric.tcp.TcpQueuePair;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.ring.RingLink;
import io.rds4j.transport.internal.wire.HandshakeCodec;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/** One engine with no node around it, for tests that play its peer. Any internal error is a failure. */
public final class LoneEngine implements Host, Endpoint.Observer {
    static final InetAddress IP = InetAddress.getLoopbackAddress();
    static final InetSocketAddress ADDRESS = new InetSocketAddress(IP, 1);
    static final HandshakeMessage.Terms PEER_TERMS = new HandshakeMessage.Terms(new UUID(0, 1), 32, 8192, 100, 1);

    private static final TcpBuffers BUFFERS = new TcpBuffers();

    public final Engine engine;
    public final ArrayDeque<Dial> dials = new ArrayDeque<>();

    public LoneEngine(Limits limits, Counters counters) {
        engine = new Engine(
                new NodeProfile("lone", 0, HandshakeMessage.NEWEST_VERSION),
                limits,
                this,
                counters,
                new SplittableRandom(1));
    }

    /** Little memory, and timeouts that real time never reaches. */
    public static Limits limits(boolean packing) {
        long hourNanos = TimeUnit.HOURS.toNanos(1);
        return new Limits(3 * hourNanos, hourNanos, hourNanos, 1 << 20, 1 << 16, 4, packing);
    }

    /** Has {@code engine} accept a connection whose link runs on {@code stream}. */
    public static Connection accept(Engine engine, Stream stream) {
        return accept(engine, stream, 1);
    }

    static Connection accept(Engine engine, Stream stream, int wireVersion) {
        HandshakeMessage.Profile profile =
                wireVersion == 1 ? null : new HandshakeMessage.Profile("peer", new HandshakeMessage.Home(0, IP));
        Handshake handshake = newHandshake(engine, new Channel(), null);
        try {
            handshake.onGreeting(new HandshakeMessage.Hello(1, wireVersion, PEER_TERMS, profile));
            handshake.onGreeting(new HandshakeMessage.Attach(1, new UUID(0, 2), true, true, 3, 0));
        } catch (ProtocolException e) {
            throw new AssertionError(e);
        }
        complete(engine, handshake, stream);
        return handshake.connection();
    }

    static Handshake newHandshake(Engine engine, Channel channel, Dial dial) {
        return new Handshake(
                engine, channel, new Handshake.Ends(ADDRESS, IP, List.of()), dial, engine.terms(32, 8192, 1));
    }

    static void complete(Engine engine, Handshake handshake, Stream stream) {
        QueuePair queuePair = new TcpQueuePair(stream, BUFFERS, handshake.depth(), handshake.frameBytes());
        Link link = new RingLink(queuePair, handshake.connection(), engine.timers(), engine.counters());
        handshake.complete(link, TransportKind.TCP, "scripted");
    }

    /** Lets time pass, and gives the engine a turn. */
    public void runAfter(long nanos) {
        engine.timers().advanceTo(engine.timers().nowNanos() + nanos);
        engine.flush();
        engine.poll();
        engine.runTimers();
        engine.flush();
    }

    /** Ends the engine, and checks that all of its memory has come back. */
    void close() {
        engine.endpoints().forEach(endpoint -> endpoint.close(0, () -> {}));
        runAfter(0);
        engine.shutDown(() -> {});
        engine.connections().forEach(connection -> connection.dropLink("the test is over"));
        engine.pool().trim();
        long bytes = engine.sendBudget().usedBytes()
                + engine.receiveBudget().usedBytes()
                + engine.pool().allocatedBytes();
        if (bytes != 0 || !engine.connections().isEmpty()) {
            throw new AssertionError("the engine kept " + bytes + " bytes and " + engine.connections());
        }
    }

    @Override
    public void dial(Dial dial) {
        dials.add(dial);
    }

    @Override
    public void wake() {}

    @Override
    public void log(Level level, String message) {}

    @Override
    public void onInternalError(Throwable error) {
        throw new AssertionError("the engine had an internal error", error);
    }

    @Override
    public void onUndelivered(Message message, Failure failure) {}

    @Override
    public void onUnreachable(Failure failure) {}

    /** Notes how far a handshake has come. */
    static final class Channel implements Handshake.Channel {
        boolean attached;
        boolean closed;

        @Override
        public void send(HandshakeMessage greeting) {
            HandshakeCodec.encode(greeting); // A reply may quote the peer, and must still fit.
        }

        @Override
        public void onAttached() {
            attached = true;
        }

        @Override
        public void close() {
            closed = true;
        }
    }
}
