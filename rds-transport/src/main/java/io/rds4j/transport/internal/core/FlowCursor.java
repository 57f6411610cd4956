package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import io.rds4j.cong.internal.Allowance;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.queue.SendQueue;
import io.rds4j.transport.internal.wire.Header;
import io.rds4j.transport.internal.wire.Kind;
import org.jspecify.annotations.Nullable;

/**
 * How far a flow's backlog has left over its present connection. It cuts large datagrams into pieces, and asks the
 * receiving socket for room. For a peer of wire version 1 it does neither, and obeys the congestion map instead.
 */
final class FlowCursor {
    /** What a flow does with its turn. */
    enum Step {
        NONE,
        ASK,
        PIECE
    }

    private final Flow flow;
    private final SendQueue backlog;

    private final Allowance allowance = new Allowance();
    private @Nullable Outbound outbound;

    /** The message that is leaving or is next to, where its next piece begins, and whether its room is paid for. */
    private @Nullable Message current;

    private int offset;
    private boolean paid;
    private boolean appendedSinceTake;

    /** Its unacknowledged pieces. */
    private @Nullable Piece oldest;

    private @Nullable Piece newest;
    private long unacknowledgedBytes;

    /** The last message whose last piece has left, and was not taken back. */
    private long lastLeftOrdinal;

    /** The last piece that was given up on this connection, and may yet arrive over it. */
    private long abandonedSequence;

    /** Whether it has asked for room and was told to wait. */
    private boolean heldBack;

    /** Whether the receiver has set memory aside for its last grant. */
    private boolean firm;

    // Its connection's marks.
    int id;
    boolean inLine;
    int debtBytes;

    FlowCursor(Flow flow, SendQueue backlog) {
        this.flow = flow;
        this.backlog = backlog;
    }

    Flow flow() {
        return flow;
    }

    boolean hasUnacknowledged() {
        return oldest != null;
    }

    long unacknowledgedBytes() {
        return unacknowledgedBytes;
    }

    /** The room that the receiver is sure to honour. */
    int firmRoomBytes() {
        return firm ? allowance.roomBytes() : 0;
    }

    long lastLeftOrdinal() {
        return lastLeftOrdinal;
    }

    /** Whether the receiver may have all of it. */
    boolean hasLeft(Message message) {
        return message.ordinal() <= lastLeftOrdinal;
    }

    boolean hasAbandonedUnderWay() {
        return outbound != null && outbound.isOutstanding(abandonedSequence);
    }

    boolean isHeldBack() {
        return heldBack && isAsking();
    }

    boolean isAsking() {
        return allowance.isWaiting();
    }

    boolean hasMore() {
        return current != null || backlog.leftMore() || appendedSinceTake;
    }

    /** The backlog signals only once between two takes, and the present message may have been taken long ago. */
    void onSignalled() {
        appendedSinceTake = true;
    }

    /** Goes over to another connection or port, or to none. Nothing is unacknowledged. */
    void moveTo(@Nullable Outbound next) {
        if (outbound != null) {
            outbound.detach(this);
            abandonedSequence = next == outbound ? abandonedSequence : 0;
            outbound = null;
        }
        restart();
        if (next != null) {
            next.attach(this);
            outbound = next;
        }
    }

    /** Decides what to do with a turn. The caller must then do it. */
    Step nextStep(boolean inPieces, int pieceBytes) {
        boolean paused = flow.isPortPaused();
        if (flow.isMoving() || (paused && !inPieces)) {
            return Step.NONE;
        } else if (offset > 0) {
            // Only the last piece makes the socket any fuller.
            return paused && requireNonNull(current).length() - offset <= pieceBytes ? Step.NONE : Step.PIECE;
        } else if (allowance.isWaiting()) {
            return Step.NONE;
        } else if (current == null && (current = take()) == null) {
            return inPieces && oldest == null && flow.claimQuestion() ? Step.ASK : Step.NONE;
        }
        flow.markBusy();
        if (inPieces && !paid && firmRoomBytes() == 0 && flow.claimFirmQuestion()) {
            return Step.ASK;
        }
        paid = paid || !inPieces || allowance.trySpend(current.length(), unacknowledgedBytes, paused);
        return paid ? Step.PIECE : Step.ASK;
    }

    /** Asks for the room of the next message, or of the one that has found no memory yet. */
    void ask(OutgoingFrame frame) {
        int lengthBytes = current != null ? current.length() : backlog.starvedBytes();
        allowance.onAsked(lengthBytes);
        heldBack = false;
        address(frame.begin().kind(Kind.ASK), true)
                .mark(flow.wantsFirmRoom() ? Header.FIRM : 0)
                .extent(Allowance.costOf(lengthBytes))
                .backlogBytes(backlog.pendingBytes() - unacknowledgedBytes);
    }

    /** Makes {@code piece} the next part of the present message. */
    void cut(Piece piece, int maxBytes) {
        Message message = requireNonNull(current);
        piece.cursor = this;
        piece.message = message;
        piece.offset = offset;
        piece.length = Math.min(maxBytes, message.length() - offset);
        if (newest == null) {
            oldest = piece;
        } else {
            newest.next = piece;
        }
        newest = piece;
        unacknowledgedBytes += chargeOf(piece);
        offset += piece.length;
        if (offset == message.length()) {
            lastLeftOrdinal = message.ordinal();
            letGoOfCurrent();
        }
    }

    Header describe(Piece piece, OutgoingFrame frame, boolean inPieces) {
        Message message = requireNonNull(piece.message);
        Header header = address(frame.begin(message, piece.offset, piece.length), inPieces)
                .sequence(piece.sequence)
                .kind(message.isPacked() ? Kind.PACKED : Kind.PLAIN);
        if (piece.offset > 0) {
            return header.mark(Header.CONTINUES).extent(piece.offset);
        }
        return header.mark(message.followsGap() ? Header.FOLLOWS_GAP : 0).extent(inPieces ? message.length() : 0);
    }

    /** Pays at once, or the room could be taken back again and again before the flow has its turn. */
    void onGrant(int limitPosition, boolean isFirm) {
        firm = isFirm;
        boolean asked = allowance.isWaiting();
        allowance.onGrant(limitPosition);
        heldBack = allowance.isWaiting();
        if (asked && !heldBack) {
            if (current != null && offset == 0 && !paid) {
                paid = allowance.trySpend(current.length(), unacknowledgedBytes, true);
            }
            flow.onGranted();
        } else {
            flow.onRoomChanged();
        }
    }

    /** The receiver no longer knows what it granted, or was asked. */
    void forgetRoom() {
        allowance.reset();
        paid = false;
    }

    /** The receiver has nothing of the present message. */
    void restart() {
        offset = 0;
        forgetRoom();
    }

    /** Its oldest piece has arrived. */
    void onAcknowledged(Piece piece) {
        unlink(piece, null);
        flow.onAcknowledged(piece.isLast() ? piece.message : null);
    }

    /** The peer certainly has none of the unacknowledged pieces. */
    void takeBack() {
        Piece first = requireNonNull(oldest);
        Message message = requireNonNull(first.message);
        backlog.rewindTo(message);
        current = take();
        offset = first.offset;
        paid = false;
        lastLeftOrdinal = message.ordinal() - 1;
        while (oldest != null) {
            disown(oldest, null);
        }
    }

    /** Nobody will say what became of the unacknowledged pieces, and none of them is the last of its datagram. */
    void abandon() {
        while (oldest != null) {
            disown(oldest, null);
        }
        restart();
    }

    /** Sends no more of a message that is being given up. */
    void forget(Message message) {
        Piece before = null;
        for (Piece piece = oldest, next; piece != null; piece = next) {
            next = piece.next;
            if (piece.message == message) {
                abandonedSequence = Math.max(abandonedSequence, piece.sequence);
                disown(piece, before);
            } else if (requireNonNull(piece.message).ordinal() > message.ordinal()) {
                break;
            } else {
                before = piece;
            }
        }
        if (outbound != null) {
            outbound.dropDisowned();
        }
        if (message == current) {
            if (outbound != null && (offset > 0 || allowance.isWaiting())) {
                outbound.endAtReceiver(id);
                allowance.reset();
            }
            letGoOfCurrent();
        }
    }

    private Header address(Header header, boolean inPieces) {
        Endpoint endpoint = flow.endpoint();
        int sourcePort = endpoint.address().getPort();
        header.ports(sourcePort, sourcePort == Endpoint.PING_PORT ? Endpoint.PING_PORT : flow.remotePort());
        return inPieces
                ? header.flow(id, allowance.position())
                        .sourceSocketId(endpoint.socketId())
                        .destinationSocketId(flow.destination.socketId())
                : header;
    }

    private @Nullable Message take() {
        appendedSinceTake = false;
        return backlog.take();
    }

    private void letGoOfCurrent() {
        current = null;
        offset = 0;
        paid = false;
    }

    private void disown(Piece piece, @Nullable Piece before) {
        unlink(piece, before);
        requireNonNull(outbound).disown(piece);
    }

    private void unlink(Piece piece, @Nullable Piece before) {
        if (before == null) {
            oldest = piece.next;
        } else {
            before.next = piece.next;
        }
        newest = newest == piece ? before : newest;
        piece.next = null;
        unacknowledgedBytes -= chargeOf(piece);
    }

    private static int chargeOf(Piece piece) {
        return piece.length + SendQueue.OVERHEAD_BYTES;
    }
}
