package io.rds4j.transport.internal.dialect.linux;

import io.rds4j.cong.internal.CongestionMap;
import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.core.OutgoingFrame;
import io.rds4j.transport.internal.core.PeerProfile;
import io.rds4j.transport.internal.core.Sideband;
import io.rds4j.transport.internal.core.TransportKind;
import io.rds4j.transport.internal.queue.Peer;
import io.rds4j.transport.internal.remote.Memory;
import io.rds4j.transport.internal.ring.RingLink;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.ProtocolException;
import java.util.List;
import java.util.UUID;
import org.agrona.DirectBuffer;
import org.agrona.collections.IntArrayQueue;
import org.jspecify.annotations.Nullable;

/**
 * A connection by the Linux kernel's rules. The peer never states an exact ack, so a numbered message is never taken
 * back: it is resent under its number until it is acknowledged, or reported as "may have arrived".
 */
final class LinuxConnection extends Connection {
    static final int MAX_PENDING_PONGS = 1024;

    private final LinuxSupervisor path;
    private final MemoryExtensions extensions;
    private final Arrivals arrivals;
    private final Barriers barriers;
    private final IntArrayQueue pongsOwed = new IntArrayQueue();

    /** On RDMA every header has an ack. On TCP none has, and only a barrier tells what has arrived. */
    private boolean acksInHeaders;

    /** A kernel may reset a link that it has just accepted, so nothing is numbered before its first frame. */
    private boolean confirmed;

    /** A bad key ends the link, so operations wait until a resend has got through, or many could starve them all. */
    private boolean caughtUp;

    /** It outlasts a link, since the next one's first pong may queue behind much of the peer's own data. */
    private boolean answersPings;

    private boolean mapDue;
    private boolean probeDue;
    private boolean barrierDue;

    /** Whether data has left on this link since the last request for an ack. */
    private boolean uncovered;

    private long acknowledged;

    /** Made by its path, which must not be called yet. */
    LinuxConnection(Engine engine, LinuxSupervisor path, Memory memory, Ends ends, long expected) {
        super(
                engine,
                new Peer(UUID.nameUUIDFromBytes(ends.remote().getAddress()), List.of()),
                PeerProfile.PLAIN,
                ends.local(),
                ends.remote());
        this.path = path;
        extensions = new MemoryExtensions(memory, this, ends);
        arrivals = new Arrivals(engine, this, inbound, extensions, expected);
        barriers = new Barriers(this::isOwnPortCongested);
        // Above all that an earlier process at this address has used, or our resends would pass for its duplicates.
        acknowledged = System.currentTimeMillis() << 20;
        outbound.startAt(acknowledged + 1);
    }

    Arrivals arrivals() {
        return arrivals;
    }

    void onLinkUp(Link link, TransportKind transport) {
        acksInHeaders = link instanceof RingLink;
        // The kernel's own probe, or our answer, may have been lost with a link, and its senders wait for one for ever.
        probeDue = !acksInHeaders;
        outbound.rewind();
        extensions.onLinkUp(link);
        useLink(link, peer(), transport, "the node's transport is " + transport);
    }

    boolean isConfirmed() {
        return confirmed;
    }

    boolean awaitsPeer() {
        return hasBacklog() || !confirmed;
    }

    boolean awaitsPong() {
        return barrierDue || !barriers.isEmpty();
    }

    long lastHeardNanos() {
        return heardNanos();
    }

    /** Asks for a sign of life, and with it an ack. */
    void sendBarrier() {
        barrierDue = true;
        requestTransmit();
    }

    /** Gives a sign of life that draws no reply. */
    void repeatMap() {
        mapDue = true;
        requestTransmit();
    }

    /** The peer has opened another link. This one ends as soon as that loses nothing. */
    void makeWay() {
        if (link() instanceof TcpLink tcp) {
            tcp.endWhenDrained();
            onLinkReady();
        } else {
            dropLink(TcpLink.REPLACED);
        }
    }

    /** Its path has let go of it. */
    void onPathEnded(String reason) {
        end(reason);
    }

    @Override
    protected void forget(String reason) {
        path.forget(reason);
        end(reason);
    }

    /** As {@link Arrivals#admit}, for any frame. */
    boolean admit(Header header) throws ProtocolException {
        return isAckOnly(header) || arrivals.admit(header);
    }

    void onPeerMap(byte[] bitmap) {
        onCongestionMap(bitmap);
    }

    void onPingOrPong(int sourcePort, int destinationPort) throws ProtocolException {
        if (sourcePort == RdsPorts.PING) {
            answersPings = true;
            acknowledge(barriers.onPong(destinationPort));
            path.onPong();
            return;
        }
        counters.increment(Counter.PINGS_RECEIVED);
        if (pongsOwed.size() < MAX_PENDING_PONGS) {
            pongsOwed.addInt(sourcePort);
        } else {
            counters.increment(Counter.PINGS_UNANSWERED);
        }
    }

    void onAckDue(boolean required) {
        link().acknowledgeWithin(required || engine.isExiting() ? 0 : Limits.ACK_DELAY_NANOS);
    }

    /** Sends what we owe first. On TCP it then reads to the end, as a kernel forgets what TCP has acknowledged. */
    @Override
    public void resetLink(String reason) {
        if (!isUp()) {
            return;
        }
        try {
            link().acknowledgeWithin(0);
            link().transmit();
        } catch (IOException brokenAlready) {
            // It was about to end anyway.
        }
        if (link() instanceof TcpLink tcp) {
            tcp.finish();
            path.onFinishing();
            onLinkReady();
        } else {
            dropLink(reason);
        }
    }

    @Override
    public void shutDown() {
        path.shutDown();
    }

    @Override
    public long ack() {
        return arrivals.ack();
    }

    @Override
    public boolean hasOutgoing() {
        if (extensions.isHolding()) {
            return isMapDue() || extensions.canRelease();
        }
        return isMapDue()
                || (confirmed
                        && (outbound.hasResends()
                                || probeDue
                                || isBarrierDue()
                                || !pongsOwed.isEmpty()
                                || outbound.hasWaitingFlows()));
    }

    /** Linux has no control frames: even the map is a message, and must not come between fragments. */
    @Override
    public boolean nextControl(OutgoingFrame control) {
        return false;
    }

    /** Resends come before any new number, which would make the peer take them for duplicates. */
    @Override
    public boolean nextMessage(OutgoingFrame message) throws IOException {
        if (isMapDue()) {
            sendCongestionMap(message, CongestionMap.MAX_BYTES);
            mapDue = false;
            return true;
        } else if (extensions.isHolding()) {
            return extensions.release(message);
        }
        return confirmed
                && (nextResend(message)
                        || nextPing(message)
                        || nextPong(message)
                        || nextData(message)
                        || nextPing(message))
                && !extensions.isHolding();
    }

    @Override
    public void onFrame(Header header, DirectBuffer payload, int offset, int length) throws IOException {
        hear();
        long acknowledgedBefore = acknowledged;
        if (acksInHeaders) {
            acknowledge(header.ack());
        }
        if (!isAckOnly(header)) {
            arrivals.add(header, payload, offset, length);
        }
        if (!confirmed) {
            confirmed = true;
            path.onConfirmed();
        }
        if (!caughtUp && (acknowledged > acknowledgedBefore || outbound.unacknowledgedMessages() == 0)) {
            caughtUp = true;
            resumeFlows();
        }
    }

    @Override
    public void onPartialFrame() {
        hear();
    }

    @Override
    protected boolean canRefuse() {
        return false;
    }

    /** Over TCP, a kernel that answers no pings may send for ever and acknowledge nothing. */
    @Override
    protected boolean isKnownToAcknowledge() {
        return acksInHeaders || answersPings;
    }

    @Override
    protected void onLinkLost(String reason) {
        confirmed = false;
        caughtUp = false;
        barrierDue = false;
        uncovered = false;
        barriers.clear();
        arrivals.onLinkLost();
        extensions.onLinkLost(reason);
        engine.host().log(Level.INFO, "Link to " + this + " is down: " + reason);
        path.onLinkLost(reason);
    }

    @Override
    protected @Nullable Sideband sideband() {
        return caughtUp ? extensions.session() : null;
    }

    @Override
    protected void onBacklogBegun() {
        path.onAwaitingPeer();
    }

    @Override
    protected void requestAck() {
        if (uncovered) {
            sendBarrier();
        }
    }

    /** Linux has no way to say so. */
    @Override
    protected void onPortClosed(int port) {}

    /** The kernel's ack goes back when it sees a duplicate, and to 0 on a new link. */
    private void acknowledge(long ack) throws ProtocolException {
        if (ack > acknowledged) {
            outbound.acknowledge(ack);
            acknowledged = ack;
            extensions.onAcknowledged(ack);
            path.onProgress();
        }
    }

    private boolean nextResend(OutgoingFrame message) {
        if (!outbound.nextResend(message)) {
            return false;
        }
        translate(message.header(), Header.RETRANSMITTED, !outbound.hasResends());
        extensions.onLeaving(message, true);
        return true;
    }

    private boolean nextData(OutgoingFrame message) {
        if (!outbound.next(message)) {
            return false;
        }
        // A kernel has no ack timer, so the last message of a burst has to ask.
        boolean last = acksInHeaders && !outbound.hasWaitingFlows();
        translate(message.header(), 0, last || message.header().hasFlag(Header.ACK_REQUIRED));
        extensions.onLeaving(message, false);
        return true;
    }

    /** Turns a header of our own dialect into one of Linux's. */
    private void translate(Header header, int flags, boolean wantsAck) {
        boolean asks = wantsAck && acksInHeaders;
        header.clearPadding().flags(asks ? flags | Header.ACK_REQUIRED : flags);
        if (header.sourcePort() == Endpoint.PING_PORT) {
            addressPing(header, RdsPorts.PROBE, RdsPorts.PING);
        }
        uncovered = !asks;
        barrierDue |= wantsAck && !asks;
    }

    private boolean nextPing(OutgoingFrame message) {
        if (probeDue) {
            probeDue = false;
            addressPing(message.begin().sequence(outbound.takeSequence()), RdsPorts.PROBE, RdsPorts.PING);
        } else if (isBarrierDue()) {
            barrierDue = false;
            uncovered = false;
            long sequence = outbound.takeSequence();
            addressPing(message.begin().sequence(sequence), barriers.add(sequence), RdsPorts.PING);
        } else {
            return false;
        }
        return true;
    }

    private boolean nextPong(OutgoingFrame message) {
        if (pongsOwed.isEmpty()) {
            return false;
        }
        addressPing(message.begin().sequence(outbound.takeSequence()), RdsPorts.PING, pongsOwed.pollInt());
        return true;
    }

    private void addressPing(Header header, int sourcePort, int destinationPort) {
        header.ports(sourcePort, destinationPort);
        if (!acksInHeaders && (sourcePort == RdsPorts.PROBE || destinationPort == RdsPorts.PROBE)) {
            header.extensions().addPaths(1);
        }
    }

    private boolean isMapDue() {
        return mapDue || hasUnsentCongestionMap();
    }

    /** Unless someone is waiting, one barrier at a time will do, at the end of a burst. */
    private boolean isBarrierDue() {
        boolean hasRoom = !barriers.isFull() || !answersPings; // Keep asking, in case pings are switched back on.
        return (barrierDue && hasRoom) || (uncovered && barriers.isEmpty() && !outbound.hasWaitingFlows());
    }

    private boolean isAckOnly(Header header) {
        return acksInHeaders && header.length() == 0 && header.sourcePort() == 0 && header.destinationPort() == 0;
    }

    private boolean isOwnPortCongested(int port) {
        Endpoint endpoint = engine.endpointAt(localIp(), port);
        return endpoint != null && endpoint.intake().isCongested();
    }
}
