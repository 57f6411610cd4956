package io.rds4j.transport.internal.node;

import static java.util.Objects.requireNonNull;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Handshake;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.core.Signal;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.ring.RingLink;
import io.rds4j.transport.internal.wire.Greeting;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes one TCP connection, dialled or accepted, through the handshake and the choice of a fabric to a link. */
final class LinkSetup implements Handshake.Channel {
    private final Engine engine;
    private final Fabrics fabrics;
    private final @Nullable Dial dial;
    private final Consumer<LinkSetup> onEnded;
    private final Timers.Timer deadline;
    private final Signal wakeSignal;
    private @Nullable ChannelStream socket;
    private @Nullable Talk talk;
    private @Nullable Handshake handshake;
    private @Nullable FabricChoice choice;
    private @Nullable IOException earlyFailure;
    private @Nullable Connection linked;
    private boolean ended;

    /** What there is once TCP is connected. */
    private record Talk(Carrier carrier, GreetingStream greetings) {}

    LinkSetup(Engine engine, Fabrics fabrics, @Nullable Dial dial, Consumer<LinkSetup> onEnded) {
        this.engine = engine;
        this.fabrics = fabrics;
        this.dial = dial;
        this.onEnded = onEnded;
        wakeSignal = engine.newSignal(this::onReady);
        deadline = engine.timers().newTimer(this::onDeadline);
        deadline.armWithin(engine.limits().handshakeNanos());
    }

    void connect(Poller poller) {
        Dial ours = requireNonNull(dial);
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
    public void send(Greeting greeting) {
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
        if (talk != null) {
            try {
                talk.greetings().flush();
            } catch (IOException peerHasLeft) {
                // It would only have been told why we are leaving.
            }
            talk.carrier().stream().close();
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
        if (!connected.finishConnect()) {
            return false;
        }
        InetSocketAddress local = connected.localAddress();
        InetAddress remoteIp = connected.remoteAddress().getAddress();
        talk = new Talk(
                new Carrier(connected, local.getAddress(), remoteIp, this::wake), new GreetingStream(connected));
        handshake = new Handshake(engine, this, new Handshake.Ends(local, remoteIp, List.of()), dial, fabrics.terms());
        return true;
    }

    private void converse(Handshake ours, GreetingStream greetings) throws IOException {
        while (!ended) {
            if (choice != null) {
                choice.advance();
            }
            if (ended || !greetings.flush()) {
                return;
            }
            if (choice != null && choice.isCommitted()) {
                finish(ours, choice);
                return;
            }
            Greeting greeting = greetings.read();
            if (greeting == null) {
                return;
            } else if (choice == null || greeting instanceof Greeting.Rejected) {
                ours.onGreeting(greeting);
            } else {
                choice.onGreeting(greeting);
            }
        }
    }

    private void finish(Handshake ours, FabricChoice committed) throws IOException {
        QueuePair queuePair = committed.takeQueuePair();
        if (queuePair != null) {
            Connection connection = ours.connection();
            linked = connection;
            choice = null;
            talk = null;
            handshake = null;
            end();
            Link link = new RingLink(queuePair, connection, engine.timers(), engine.counters());
            ours.complete(link, committed.fabric().name(), committed.reason());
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
        if (failure instanceof ProtocolException && handshake != null) {
            engine.counters().increment(Counter.PROTOCOL_ERRORS);
            handshake.reject(detail);
        } else if (failure instanceof ConnectException && detail.contains("refused")) {
            fail(Dial.Outcome.refused());
        } else {
            abort(detail);
        }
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
