package io.rds4j.transport.internal.sim;

import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.core.TransportKind;
import io.rds4j.transport.internal.dialect.rds4j.Handshake;
import io.rds4j.transport.internal.fabric.FabricId;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.ring.RingLink;
import io.rds4j.transport.internal.wire.HandshakeCodec;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;

/** Carries one handshake over a simulated stream, step for step as the node's {@code LinkSetup} does on TCP. */
final class SimSetup implements Handshake.Channel {
    private final World world;
    private final SimNode node;
    private final Engine engine;
    private final Dial dial;
    private final Timers.Timer deadline;
    private final ByteBuffer in = ByteBuffer.allocate(256).limit(HandshakeCodec.PREFIX_BYTES);
    private SimStream stream;
    private Handshake handshake;
    private boolean attached;
    private boolean ended;

    /** Without a {@code dial}, as the acceptor. */
    SimSetup(World world, SimNode node, Dial dial) {
        this.world = world;
        this.node = node;
        this.dial = dial;
        engine = node.engine();
        deadline = engine.timers().newTimer(() -> {
            world.note("handshake timed out", node);
            abort("it did not finish a handshake in time");
        });
    }

    void startDeadline() {
        deadline.armWithin(engine.limits().handshakeNanos());
    }

    boolean isConnecting() {
        return !ended;
    }

    void onRefused() {
        node.execute(() -> fail(Dial.Outcome.refused()));
    }

    void onConnected(SimStream connected, InetSocketAddress local, InetAddress remoteIp) {
        stream = connected;
        node.execute(() -> {
            if (!ended) {
                startDeadline();
                node.register(stream);
                stream.handOverTo(this::converse);
                Handshake.Ends ends = new Handshake.Ends(local, remoteIp, List.of());
                handshake = new Handshake(engine, this, ends, dial, node.terms());
            }
        });
    }

    void abort(String reason) {
        fail(Dial.Outcome.failed(reason));
    }

    @Override
    public void send(HandshakeMessage greeting) {
        world.note(greeting.getClass().getSimpleName(), world.isTracing() ? stream + " " + greeting : null);
        try {
            stream.write(new ByteBuffer[] {HandshakeCodec.encode(greeting)}, 1);
        } catch (IOException broken) {
            // A broken stream is readable, so the next read reports it.
        }
    }

    @Override
    public void onAttached() {
        attached = true;
    }

    @Override
    public void close() {
        end();
        if (stream != null) {
            stream.close();
        }
    }

    private void converse() {
        try {
            for (HandshakeMessage greeting; !ended && (greeting = read()) != null; ) {
                if (attached && greeting instanceof HandshakeMessage.Commit) {
                    finish();
                } else {
                    handshake.onGreeting(greeting);
                }
                if (attached && !ended && dial != null) {
                    send(new HandshakeMessage.Commit(FabricId.TCP.code(), ""));
                    finish();
                }
            }
        } catch (ProtocolException e) {
            throw new AssertionError(node + " took an honest peer's handshake for a bad one", e);
        } catch (IOException e) {
            abort(e.getMessage());
        }
    }

    /** Never reads past one message, since frames may follow. */
    private HandshakeMessage read() throws IOException {
        stream.read(in);
        if (!in.hasRemaining() && in.limit() < HandshakeCodec.messageBytes(in)) {
            stream.read(in.limit(HandshakeCodec.messageBytes(in)));
        }
        if (in.hasRemaining()) {
            return null;
        }
        HandshakeMessage greeting = HandshakeCodec.decode(in);
        in.clear().limit(HandshakeCodec.PREFIX_BYTES);
        return greeting;
    }

    private void finish() {
        end();
        Connection connection = handshake.connection();
        stream.handOverTo(connection::onLinkReady);
        QueuePair queuePair = new SimQueuePair(world, stream, handshake);
        handshake.complete(
                new RingLink(queuePair, connection, engine.timers(), engine.counters()),
                TransportKind.TCP,
                "simulated");
    }

    private void fail(Dial.Outcome outcome) {
        if (handshake != null) {
            handshake.fail(outcome);
        } else if (!ended) {
            close();
            if (dial != null) {
                dial.end(outcome);
            }
        }
    }

    private void end() {
        ended = true;
        deadline.cancel();
        node.forget(this);
    }
}
