package io.rds4j.transport.internal.dialect.rds4j;

import static java.util.Objects.requireNonNull;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Host;
import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.SocketStream;
import io.rds4j.transport.internal.fabric.Stream;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.ring.RingLink;
import io.rds4j.transport.internal.security.Admission;
import io.rds4j.transport.internal.security.HandshakeRejection;
import io.rds4j.transport.internal.security.tls.PlainTextException;
import io.rds4j.transport.internal.wire.HandshakeCodec;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * Takes one TCP connection, dialled or accepted, through admission, the handshake and the choice of a fabric. Whatever
 * is thrown on the way costs this set-up and no more: its socket is closed, and its dial is ended.
 */
final class LinkSetup implements Handshake.Channel, Runnable {
    private static final int DISCARD_BYTES = 4096;
    private static final Dial.Outcome BROKEN =
            Dial.Outcome.failed("this node ran short of memory during the handshake, or logged an error");

    /** How long a caller that is refused before it has spoken gets to show that it is only a probe. */
    private static final long FIRST_WORDS_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    /** Before a dial looks again whether the process has a core for its TLS handshake. */
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final LinkSetups setups;
    private final Engine engine;
    private final @Nullable Dial dial;
    private final Timers.Timer timer;
    private final Signal wakeSignal;
    private final long startNanos;
    private @Nullable SocketStream socket;
    private @Nullable InetAddress remoteIp;
    private @Nullable Admission admission;
    private @Nullable Talk talk;
    private @Nullable Handshake handshake;
    private @Nullable FabricChoice choice;
    private @Nullable Connection linked;

    /** How long it took to get a first worker. That is not held against the peer, or the work might be wasted. */
    private long excusedNanos;

    private boolean computed;
    private boolean greeted;
    private boolean ended;
    private boolean broken;

    /** What there is once the peer is admitted. */
    private record Talk(Carrier carrier, HandshakeStream greetings) {}

    /** Has the set-up run soon, from any thread. */
    private record Wake(Signal signal, Host host) implements Runnable {
        @Override
        public void run() {
            signal.raise();
            host.wake();
        }
    }

    /** As the dialler. Nothing happens until it is run. */
    LinkSetup(LinkSetups setups, Dial dial) {
        this(setups, dial, null);
    }

    /** As the acceptor. */
    LinkSetup(LinkSetups setups, SocketStream accepted) {
        this(setups, null, accepted);
        accepted.handOverTo(this);
    }

    private LinkSetup(LinkSetups setups, @Nullable Dial dial, @Nullable SocketStream socket) {
        this.setups = setups;
        this.dial = dial;
        this.socket = socket;
        engine = setups.engine;
        startNanos = engine.timers().nowNanos();
        wakeSignal = engine.newSignal(this);
        timer = engine.timers().newTimer(this);
    }

    /** Goes as far as it can. The socket, the workers, the fabric and the timer all come in here. */
    @Override
    public void run() {
        if (linked != null) {
            linked.onLinkReady();
            return;
        }
        try {
            if (broken) {
                fail(BROKEN);
            } else if (!ended) {
                advance();
            }
        } catch (Throwable thrown) {
            onThrown(thrown);
        }
    }

    long ageNanos() {
        return engine.timers().nowNanos() - startNanos;
    }

    boolean isRedial() {
        return dial != null && dial.isRedial();
    }

    boolean isConnected() {
        return remoteIp != null;
    }

    boolean isAnswered() {
        return socket != null && socket.hasReceived();
    }

    /** Gives up on a peer that is too slow. */
    void abandon(String reason) {
        engine.counters().increment(Counter.HANDSHAKES_ABANDONED);
        abort(reason);
    }

    void abort(String reason) {
        try {
            fail(Dial.Outcome.failed(reason));
        } catch (Throwable thrown) {
            onThrown(thrown);
        }
    }

    @Override
    public void send(HandshakeMessage greeting) {
        requireNonNull(talk).greetings().add(greeting);
    }

    @Override
    public void onAttached() {
        choice = new FabricChoice(
                setups.fabrics,
                requireNonNull(handshake),
                this,
                requireNonNull(talk).carrier(),
                dial != null);
    }

    /** It must not throw, or the handshake would stay its connection's attempt for ever. */
    @Override
    public void close() {
        if (ended) {
            return;
        }
        end();
        try {
            try {
                closeInGoodOrder();
            } finally {
                if (socket != null) {
                    socket.close();
                }
            }
        } catch (IOException | OutOfMemoryError notTold) {
            // The peer would only have heard why we are leaving.
        } catch (Throwable bug) {
            engine.host().onInternalError(bug);
        }
    }

    private void closeInGoodOrder() throws IOException {
        if (choice != null) {
            choice.abandon();
        }
        if (admission != null) {
            admission.abandon();
            if (talk != null) {
                talk.greetings().flush();
            }
            // Closing on unread bytes sends a reset, which may overtake our last words.
            requireNonNull(socket).read(ByteBuffer.allocate(DISCARD_BYTES));
            admission.stream().close();
        }
    }

    private void advance() {
        try {
            if (handshake != null || begin()) {
                converse(requireNonNull(handshake), requireNonNull(talk).greetings());
            }
        } catch (IOException e) {
            onFailure(e);
        }
        if (!ended) {
            watchTime();
        }
    }

    private boolean begin() throws IOException {
        if (socket == null && setups.gate.isBusy()) {
            excusedNanos = ageNanos();
            timer.armWithin(1 + engine.random().nextLong(LONGEST_PAUSE_NANOS));
            return false;
        }
        SocketStream connected = socket != null ? socket : connect(requireNonNull(dial));
        if (admission == null) {
            if (!connected.finishConnect()) {
                return false;
            }
            remoteIp = connected.remoteAddress().getAddress();
            admission =
                    new Admission(setups.gate, connected, remoteIp, dial != null, new Wake(wakeSignal, engine.host()));
        }
        boolean admitted = admission.advance();
        if (!computed && admission.hasHadWorker()) {
            computed = true;
            excusedNanos = ageNanos();
        }
        if (!admitted) {
            return false;
        }
        Handshake.Ends ends =
                new Handshake.Ends(connected.localAddress(), requireNonNull(remoteIp), admission.certificates());
        Stream stream = admission.stream();
        talk = new Talk(
                new Carrier(stream, ends.local().getAddress(), ends.remoteIp(), admission.wake()),
                new HandshakeStream(stream));
        handshake = new Handshake(engine, this, ends, dial, setups.fabrics.terms());
        return true;
    }

    private SocketStream connect(Dial ours) throws IOException {
        HandshakeRejection refusal =
                setups.gate.security().allowList().refusalOf(ours.address().getAddress());
        if (refusal != null) {
            throw refusal;
        }
        socket = setups.connector.connect(ours);
        socket.handOverTo(this);
        return socket;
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
            }
            greeted = true;
            if (choice == null || greeting instanceof HandshakeMessage.Rejected) {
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
        QueuePair queuePair = committed.pollQueuePair();
        if (queuePair == null) {
            return;
        }
        Connection connection = ours.connection();
        Link link = new RingLink(queuePair, connection, engine.timers(), engine.counters());
        if (committed.isFallback()) {
            engine.counters().increment(Counter.TRANSPORT_FALLBACKS);
        }
        String reason =
                setups.gate.security().tls() != null ? "TLS is on, and only TCP carries it" : committed.reason();
        end();
        choice = null;
        admission = null;
        talk = null;
        handshake = null;
        try {
            ours.complete(link, Fabrics.kindOf(committed.fabric()), reason);
            linked = connection;
        } catch (Throwable thrown) {
            if (connection.isUp()) {
                connection.dropLink(BROKEN.detail());
            } else {
                link.close();
            }
            throw thrown;
        }
    }

    private void watchTime() {
        long limitNanos = engine.limits().handshakeNanos();
        if (dial != null && !isAnswered()) {
            limitNanos = Math.min(limitNanos, dial.patienceNanos());
        }
        // Cryptography that begins any later would likely be spent on a peer that gives up before it is done.
        long latestStartNanos = limitNanos - limitNanos / 4;
        boolean queued = admission != null && admission.awaitsFirstWorker();
        if (ageNanos() - excusedNanos >= limitNanos) {
            abandon("it did not finish a handshake within " + TimeUnit.NANOSECONDS.toMillis(limitNanos) + " ms");
        } else if (queued && ageNanos() - excusedNanos >= latestStartNanos) {
            abandon("this node had too many other handshakes to compute");
        } else {
            timer.armBy(startNanos + excusedNanos + (queued ? latestStartNanos : limitNanos));
        }
    }

    private void onFailure(IOException failure) {
        String detail = Objects.toString(failure.getMessage(), failure.toString());
        if (failure instanceof HandshakeRejection refusal) {
            if (dial != null || isAnswered() || hasMoreThanProbed()) {
                refuse(refusal);
            }
        } else if (failure instanceof PlainTextException plain && !isHttpProbe(plain.received())) {
            refuse(HandshakeRejection.of(plain));
        } else if (failure instanceof SSLException tlsFailure) {
            refuse(HandshakeRejection.of(tlsFailure));
        } else if (failure instanceof ProtocolException
                && handshake != null
                && !isHttpProbe(requireNonNull(talk).greetings().received())) {
            engine.counters().increment(Counter.PROTOCOL_ERRORS);
            handshake.reject(detail);
        } else if (failure instanceof ConnectException) {
            fail(Dial.Outcome.refused());
        } else if (dial != null || greeted) {
            abort(detail);
        } else if (talk == null && isAnswered() && !(failure instanceof PlainTextException)) {
            abandon(detail); // It left in the middle of TLS.
        } else {
            endProbe();
        }
    }

    /** Of a caller that is refused before it has spoken. If not, it has either been ended or may yet speak. */
    private boolean hasMoreThanProbed() {
        ByteBuffer firstWords = ByteBuffer.allocate(HandshakeCodec.PREFIX_BYTES);
        try {
            if (requireNonNull(socket).read(firstWords) == 0) {
                timer.armBy(startNanos + FIRST_WORDS_NANOS);
                return ageNanos() >= FIRST_WORDS_NANOS || setups.isCrowded();
            } else if (!isHttpProbe(firstWords.flip())) {
                return true;
            }
        } catch (IOException leftWithoutAWord) {
            // As a health check does.
        }
        endProbe();
        return false;
    }

    /** Whether a caller's first bytes are a word in capitals, as an HTTP method is. Our own magic has a digit. */
    private boolean isHttpProbe(ByteBuffer firstBytes) {
        int letters = 0;
        while (letters < firstBytes.limit() && firstBytes.get(letters) >= 'A' && firstBytes.get(letters) <= 'Z') {
            letters++;
        }
        return dial == null
                && !greeted
                && letters > 0
                && (letters == firstBytes.limit() || firstBytes.get(letters) == ' ');
    }

    private void endProbe() {
        engine.counters().increment(Counter.PORT_PROBES);
        abort("it is only a probe");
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

    private void onThrown(Throwable thrown) {
        if (!broken) {
            broken = true;
            engine.counters().increment(Counter.HANDSHAKES_ABANDONED);
        }
        try {
            fail(BROKEN);
        } catch (OutOfMemoryError stillShort) {
            retryLater();
        }
        // An InternalError is how the JVM reports that a peer has truncated a mapped file.
        if (!(thrown instanceof VirtualMachineError)) {
            engine.host().onInternalError(thrown);
        }
    }

    private void retryLater() {
        try {
            timer.armWithin(Limits.MEMORY_RETRY_NANOS);
        } catch (OutOfMemoryError noRoomForTheTimer) {
            wakeSignal.raise();
        }
    }

    /** Each step is harmless if it has been done already, so all can be tried again. */
    private void fail(Dial.Outcome outcome) {
        if (handshake != null) {
            handshake.fail(outcome);
        }
        close();
        if (dial != null) {
            dial.end(outcome);
        }
    }

    private void end() {
        ended = true;
        timer.cancel();
        setups.onEnded(this);
    }
}
