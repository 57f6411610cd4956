package io.rds4j.transport.internal.dialect.rds4j;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.core.TransportKind;
import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.Fabric;
import io.rds4j.transport.internal.fabric.FabricId;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The last part of a handshake. The dialler offers its fabrics, the best first, until one works at both ends, and
 * commits to that or to TCP. Why the others did not work travels with the commit, so both ends can say.
 */
final class FabricChoice {
    /** More than there will ever be fabrics. Without a bound, a peer could keep the engine answering. */
    private static final int MAX_OFFERS = 8;

    /** The best first. */
    private static final List<FabricId> BETTER_THAN_TCP = List.of(FabricId.SHARED_MEMORY, FabricId.RDMA);

    private final Fabrics fabrics;
    private final Handshake handshake;
    private final Handshake.Channel channel;
    private final Carrier carrier;
    private final boolean dialler;
    private final ArrayDeque<FabricId> untried = new ArrayDeque<>(2);
    private final List<String> obstacles = new ArrayList<>();
    private FabricId fabric = FabricId.TCP;
    private Fabric.@Nullable Setup setup;
    private boolean sent;
    private boolean answered;
    private int offers;
    private @Nullable QueuePair queuePair;
    private @Nullable String reason;

    FabricChoice(Fabrics fabrics, Handshake handshake, Handshake.Channel channel, Carrier carrier, boolean dialler) {
        this.fabrics = fabrics;
        this.handshake = handshake;
        this.channel = channel;
        this.carrier = carrier;
        this.dialler = dialler;
        for (FabricId id : BETTER_THAN_TCP) {
            if (fabrics.allows(id)) {
                untried.add(id);
            }
        }
    }

    /** Does what this end can do without hearing from the other. */
    void advance() {
        if (!dialler) {
            try {
                sendWhenReady();
            } catch (IOException e) {
                decline(e);
            }
        }
        while (dialler && !isCommitted()) {
            if (setup == null && untried.isEmpty()) {
                settleForTcp();
                return;
            }
            try {
                if (setup == null) {
                    offer(untried.remove());
                    continue;
                }
                sendWhenReady();
                queuePair = answered ? setup.poll() : null;
                if (queuePair != null) {
                    setup = null;
                    commit();
                }
                return;
            } catch (IOException e) {
                ruleOut(e.getMessage());
            }
        }
    }

    void onGreeting(HandshakeMessage greeting) throws ProtocolException {
        boolean awaitsAnswer = dialler && sent && !answered;
        if (awaitsAnswer && greeting instanceof HandshakeMessage.Answer answer) {
            onAnswer(answer);
        } else if (awaitsAnswer && greeting instanceof HandshakeMessage.Declined declined) {
            ruleOut("at the acceptor, " + declined.reason());
        } else if (!dialler && greeting instanceof HandshakeMessage.Offer offer && ++offers <= MAX_OFFERS) {
            onOffer(offer);
        } else if (!dialler && greeting instanceof HandshakeMessage.Commit commit) {
            onCommit(commit);
        } else {
            throw Handshake.unexpected(greeting);
        }
    }

    boolean isCommitted() {
        return reason != null;
    }

    /** After the commit: the queue pair, or null if the carrier will be woken for it. {@link #abandon} closes it. */
    @Nullable
    QueuePair pollQueuePair() throws IOException {
        if (fabric == FabricId.TCP) {
            queuePair = fabrics.newTcpQueuePair(carrier, handshake.depth(), handshake.frameBytes());
        } else if (setup != null && (queuePair = setup.poll()) != null) {
            setup = null;
        }
        return queuePair;
    }

    /** Whether the link is on TCP though the dialler would have taken something better. */
    boolean isFallback() {
        boolean wantedBetter = false;
        for (FabricId id : BETTER_THAN_TCP) {
            wantedBetter |= dialler ? fabrics.allows(id) : handshake.peerAllows(id.code());
        }
        return wantedBetter && fabric == FabricId.TCP;
    }

    FabricId fabric() {
        return fabric;
    }

    String reason() {
        return requireNonNull(reason);
    }

    void abandon() {
        sent = false;
        if (setup != null) {
            setup.close();
            setup = null;
        }
        if (queuePair != null) {
            queuePair.close();
            queuePair = null;
        }
    }

    private void offer(FabricId id) throws IOException {
        fabric = id;
        if (!handshake.peerAllows(fabric.code())) {
            throw new IOException("the acceptor's settings exclude it");
        }
        Fabric candidate = fabrics.get(id);
        checkBetterThanTcp(candidate);
        setup = candidate.offer(carrier);
        answered = false;
    }

    private void sendWhenReady() throws IOException {
        byte[] details = setup == null || sent ? null : setup.message();
        if (details != null) {
            sent = true;
            channel.send(
                    dialler
                            ? new HandshakeMessage.Offer(fabric.code(), details)
                            : new HandshakeMessage.Answer(details));
        }
    }

    private void checkBetterThanTcp(Fabric candidate) throws IOException {
        if (fabrics.allows(FabricId.TCP) && handshake.peerAllows(FabricId.TCP.code())) {
            candidate.checkBetterThanTcp(carrier.remoteAddress());
        }
    }

    private void onAnswer(HandshakeMessage.Answer answer) {
        answered = true;
        try {
            requireNonNull(setup).onAnswer(answer.details());
        } catch (IOException e) {
            ruleOut(e.getMessage());
        }
    }

    private void ruleOut(@Nullable String obstacle) {
        obstacles.add("not " + fabric + ": " + obstacle);
        abandon();
    }

    private void settleForTcp() {
        fabric = FabricId.TCP;
        if (!fabrics.allows(FabricId.TCP)) {
            obstacles.add("not TCP: the dialler's transport is " + fabrics.transport());
        } else if (!handshake.peerAllows(fabric.code())) {
            obstacles.add("not TCP: the acceptor's settings exclude it");
        } else {
            commit();
            return;
        }
        handshake.reject("no transport works at both ends (" + String.join("; ", obstacles) + "). Use AUTO at both");
    }

    private void commit() {
        if (!obstacles.isEmpty()) {
            reason = String.join("; ", obstacles);
        } else if (fabrics.transport() == TransportKind.AUTO) {
            reason = "the best that both ends have";
        } else {
            reason = "the dialler's transport is " + fabrics.transport();
        }
        channel.send(new HandshakeMessage.Commit(fabric.code(), reason));
    }

    private void onOffer(HandshakeMessage.Offer offer) {
        abandon();
        try {
            fabric = takeUntried(offer.fabric());
            Fabric offered = fabrics.get(fabric);
            checkBetterThanTcp(offered);
            setup = offered.answer(carrier, offer.details());
        } catch (IOException e) {
            decline(e);
        }
    }

    private void decline(IOException obstacle) {
        abandon();
        channel.send(new HandshakeMessage.Declined(Objects.toString(obstacle.getMessage(), obstacle.toString())));
    }

    private FabricId takeUntried(int code) throws IOException {
        for (FabricId id : BETTER_THAN_TCP) {
            if (id.code() == code && untried.remove(id)) {
                return id;
            }
        }
        throw new IOException("that fabric is not on offer");
    }

    private void onCommit(HandshakeMessage.Commit commit) throws ProtocolException {
        if (commit.fabric() == FabricId.TCP.code() && fabrics.allows(FabricId.TCP)) {
            abandon();
            fabric = FabricId.TCP;
        } else if (!sent || commit.fabric() != fabric.code()) {
            throw new ProtocolException("the peer committed to fabric " + commit.fabric() + ", which was not agreed");
        }
        reason = commit.reason();
    }
}
