package io.rds4j.transport.internal.dialect.rds4j;

import static java.util.Objects.requireNonNull;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.core.Signal;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.core.TransportKind;
import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.Stream;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.ring.RingLink;
import io.rds4j.transport.internal.runtime.ChannelStream;
import io.rds4j.transport.internal.runtime.Poller;
import io.rds4j.transport.internal.security.Admission;
import io.rds4j.transport.internal.security.Gate;
import io.rds4j.transport.internal.security.HandshakeRejection;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Takes one TCP connection, dialled or accepted, through admission, the handshake and the choice of a fabric. */
final class LinkSetup implements Handshake.Channel {
    private static final int DISCARD_BYTES = 4096;

    private final Engine engine;
    private final Fabrics fabrics;
    private final Gate gate;
    private final @Nullable Dial dial;
    private final Consumer<LinkSetup> onEnded;
    private final Timers.Timer deadline;
    private final Signal wakeSignal;
    private @Nullable ChannelStream socket;
    private @Nullable InetAddress remoteIp;
    private @Nullable Admission admission;
    private @Nullable Talk talk;
    private @Nullable Handshake handshake;
    private @Nullable FabricChoice choice;
    private @Nullable IOException earlyFailure;
    private @Nullable Connection linked;
    private boolean ended;

    /** What there is once the peer is admitted. */
    private record Talk(Carrier carrier, HandshakeStream greetings) {}

    LinkSetup(Engine engine, Fabrics fabrics, Gate gate, @Nullable Dial dial, Consumer<LinkSetup> onEnded) {
        this.engine = engine;
        this.fabrics = fabrics;
        this.gate = gate;
        this.dial = dial;
        this.onEnded = onEnded;
        wakeSignal = engine.newSignal(this::onReady);
        deadline = engine.timers().newTimer(this::onDeadline);
        deadline.armWithin(engine.limits().handshakeNanos());
    }

    void connect(Poller poller) {
        Dial ours = requireNonNull(dial);
        HandshakeRejection refusal =
                gate.security().allowList().refusalOf(ours.address().getAddress());
        if (refusal != null) {
            failSoon(refusal);
            return;
        }
        try {
            socket = ChannelStream.dial(poller, ours.boundIp(), ours.address(), this::onReady);
            wakeSignal.raise(); // On loopback it may be connected already.
        } catch (IOException e) {
            failSoon(e);
        }
    }

    void accept(Poller poller, SocketChannel channel) throws IOException {
        try {
            socket = new ChannelStream(poller, channel, this::onReady);
        } catch (IOException e) {
            close();
            throw e;
        }
        onReady();
    }

    /** The core is in the middle of starting this dial, and cannot hear of its end yet. */
    void failSoon(IOException failure) {
        earlyFailure = failure;
        deadline.armWithin(0);
    }

    void abort(String reason) {
        fail(Dial.Outcome.failed(reason));
    }

    @Override
    public void send(HandshakeMessage greeting) {
        requireNonNull(talk).greetings().add(greeting);
    }

    @Override
    public void onAttached() {
        choice = new FabricChoice(
                fabrics, requireNonNull(handshake), this, requireNonNull(talk).carrier(), dial != null);
    }

    @Override
    public void close() {
        end();
        if (choice != null) {
            choice.abandon();
        }
        if (admission != null) {
            admission.abandon();
            try {
                if (talk != null) {
                    talk.greetings().flush();
                }
                // Closing on unread bytes sends a reset, which may overtake our last words.
                requireNonNull(socket).read(ByteBuffer.allocate(DISCARD_BYTES));
            } catch (IOException peerHasLeft) {
                // It would only have been told why we are leaving.
            }
            admission.stream().close();
        } else if (socket != null) {
            socket.close();
        }
    }

    private void onReady() {
        if (linked != null) {
            linked.onLinkReady();
        } else if (!ended) {
            try {
                if (handshake != null || begin()) {
                    converse(requireNonNull(handshake), requireNonNull(talk).greetings());
                }
            } catch (IOException e) {
                onFailure(e);
            } catch (RuntimeException bug) {
                engine.host().onInternalError(bug);
                abort(bug.toString());
            }
        }
    }

    private boolean begin() throws IOException {
        ChannelStream connected = requireNonNull(socket);
        if (admission == null) {
            if (!connected.finishConnect()) {
                return false;
            }
            remoteIp = connected.remoteAddress().getAddress();
            admission = new Admission(gate, connected, remoteIp, dial != null, this::wake);
        }
        if (!admission.advance()) {
            return false;
        }
        Handshake.Ends ends =
                new Handshake.Ends(connected.localAddress(), requireNonNull(remoteIp), admission.certificates());
        Stream stream = admission.stream();
        talk = new Talk(
                new Carrier(stream, ends.local().getAddress(), ends.remoteIp(), this::wake),
                new HandshakeStream(stream));
        handshake = new Handshake(engine, this, ends, dial, fabrics.terms());
        return true;
    }

    private void converse(Handshake ours, HandshakeStream greetings) throws IOException {
        while (!ended) {
            if (choice != null) {
                choice.advance();
            }
            if (ended || !flush(ours, greetings)) {
                return;
            }
            if (choice != null && choice.isCommitted()) {
                finish(ours, choice);
                return;
            }
            HandshakeMessage greeting = greetings.read();
            if (greeting == null) {
                return;
            } else if (choice == null || greeting instanceof HandshakeMessage.Rejected) {
                ours.onGreeting(greeting);
            } else {
                choice.onGreeting(greeting);
            }
        }
    }

    /** A peer that has rejected us and left fails our write, but its reason can still be read. */
    private static boolean flush(Handshake ours, HandshakeStream greetings) throws IOException {
        try {
            return greetings.flush();
        } catch (IOException e) {
            if (greetings.read() instanceof HandshakeMessage.Rejected rejected) {
                ours.onGreeting(rejected);
                return false;
            }
            throw e;
        }
    }

    private void finish(Handshake ours, FabricChoice committed) throws IOException {
        QueuePair queuePair = committed.takeQueuePair();
        if (queuePair != null) {
            Connection connection = ours.connection();
            linked = connection;
            choice = null;
            admission = null;
            talk = null;
            handshake = null;
            end();
            Link link = new RingLink(queuePair, connection, engine.timers(), engine.counters());
            String reason = gate.security().tls() != null ? "TLS is on, and only TCP carries it" : committed.reason();
            ours.complete(link, TransportKind.valueOf(committed.fabric().name()), reason);
        }
    }

    private void wake() {
        wakeSignal.raise();
        engine.host().wake();
    }

    private void onDeadline() {
        if (earlyFailure != null) {
            onFailure(earlyFailure);
        } else {
            engine.counters().increment(Counter.HANDSHAKES_ABANDONED);
            abort("it did not finish a handshake within "
                    + TimeUnit.NANOSECONDS.toMillis(engine.limits().handshakeNanos()) + " ms");
        }
    }

    private void onFailure(IOException failure) {
        String detail = Objects.toString(failure.getMessage(), failure.toString());
        if (failure instanceof HandshakeRejection refusal) {
            refuse(refusal);
        } else if (failure instanceof SSLException tlsFailure) {
            refuse(HandshakeRejection.of(tlsFailure));
        } else if (failure instanceof ProtocolException && handshake != null) {
            engine.counters().increment(Counter.PROTOCOL_ERRORS);
            handshake.reject(detail);
        } else if (failure instanceof ConnectException && detail.contains("refused")) {
            fail(Dial.Outcome.refused());
        } else {
            abort(detail);
        }
    }

    private void refuse(HandshakeRejection refusal) {
        String peer = dial != null
                ? dial.address().toString()
                : requireNonNull(remoteIp).getHostAddress();
        String notice = refusal.notice();
        if (notice != null && admission != null) {
            HandshakeStream.sendLast(admission.stream(), new HandshakeMessage.Rejected(notice));
        }
        fail(Dial.Outcome.rejected(refusal.record(engine, peer)));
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
        onEnded.accept(this);
    }
}
