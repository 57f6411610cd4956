package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import io.rds4j.cong.internal.LinkWindow;
import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.queue.Line;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.wire.Header;
import io.rds4j.transport.internal.wire.Kind;
import java.net.ProtocolException;
import java.util.function.BiConsumer;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A connection's sending half. It takes pieces from its flows by deficit round robin, numbers them, and keeps them until
 * they are acknowledged.
 */
public final class Outbound {
    /** What a flow may send in one round. A larger piece is a debt, for which the flow sits out further rounds. */
    private static final int ROUND_BYTES = 16 * 1024;

    /** How much of a sideband may pass before a number marks the place. */
    private static final int MARKER_BYTES = 32 * 1024;

    private final Counters counters;
    private final Timers timers;
    private final Piece.Pool pieces;
    private final boolean inPieces;
    private final Line<FlowCursor> line = new Line<>();
    private final Line<Piece> unacknowledged = new Line<>();
    private final Int2ObjectHashMap<FlowCursor> cursors = new Int2ObjectHashMap<>();

    /** The flows that the receiver should forget. This only frees its memory sooner, so any may be left out. */
    private final int[] endedFlows = new int[16];

    private int endedCount;
    private LinkWindow window = new LinkWindow();
    private int lastFlowId;
    private long nextSequence = 1;
    private long acknowledged;
    private long lastAckRequest;
    private long sentBytes;
    private long acknowledgedBytes;
    private int unmarkedBytes;
    private int ownedPieces;
    private long roundTripNanos;

    /** How many of the newest unacknowledged pieces are to be sent again. */
    private int resendsLeft;

    Outbound(Engine engine, boolean inPieces) {
        counters = engine.counters();
        timers = engine.timers();
        pieces = engine.pieces();
        this.inPieces = inPieces;
    }

    /** Fills in the next piece or question, if any flow has one. */
    public boolean next(OutgoingFrame frame) {
        if (endedCount > 0) {
            frame.begin().kind(Kind.ASK).flow(endedFlows[--endedCount], 0);
            return true;
        } else if (line.isEmpty() || !isOpen()) {
            return false;
        }
        prepareNumber();
        int pieceBytes = inPieces ? window.pieceBytes() : Integer.MAX_VALUE;
        for (FlowCursor cursor; (cursor = nextInLine()) != null; ) {
            FlowCursor.Step step = cursor.nextStep(inPieces, pieceBytes);
            if (step == FlowCursor.Step.PIECE) {
                sendPiece(cursor, pieceBytes, frame);
                if (!cursor.hasMore()) {
                    removeFromLine(cursor);
                }
                return true;
            }
            removeFromLine(cursor);
            if (step == FlowCursor.Step.ASK) {
                cursor.ask(frame);
                counters.increment(Counter.ROOM_REQUESTS_SENT);
                return true;
            }
        }
        return false;
    }

    /** Fills in a sideband's next frame. Its frames have no numbers, so markers among them let the window hold them too. */
    public boolean next(Sideband sideband, OutgoingFrame frame) {
        if (!isOpen()) {
            return false;
        } else if (unmarkedBytes < MARKER_BYTES) {
            boolean filled = sideband.next(frame);
            unmarkedBytes += filled && inPieces ? frame.header().length() : 0;
            return filled;
        }
        prepareNumber();
        Piece marker = pieces.take();
        number(marker, unmarkedBytes);
        unmarkedBytes = 0;
        frame.begin().kind(Kind.MARKER).sequence(marker.sequence).flags(isOpen() ? 0 : Header.ACK_REQUIRED);
        return true;
    }

    /** Settles every piece up to {@code ack}, and tells whether that was news. */
    public boolean acknowledge(long ack) throws ProtocolException {
        if (ack == acknowledged) {
            return false;
        } else if (ack < acknowledged || ack >= nextSequence) {
            throw new ProtocolException("the peer acknowledged message " + ack + ", but only " + (acknowledged + 1)
                    + " to " + (nextSequence - 1) + " are outstanding");
        }
        // One at a time, so that the next ack goes on from wherever a throw has left this one.
        for (Piece piece; (piece = unacknowledged.peek()) != null && piece.sequence <= ack; ) {
            removeOldest();
            acknowledged = piece.sequence;
            acknowledgedBytes = piece.sentBytes;
            if (piece.sequence == ack) {
                measure(piece);
            }
            if (piece.cursor != null) {
                ownedPieces--;
                piece.cursor.onAcknowledged(piece);
            }
            pieces.recycle(piece);
        }
        acknowledged = ack;
        acknowledgedBytes = ack == nextSequence - 1 ? sentBytes : acknowledgedBytes;
        return true;
    }

    /** Returns everything above the last ack, which must be exact and final, to its flows, and reuses the numbers. */
    public void takeBack() {
        counters.add(Counter.MESSAGES_TAKEN_BACK, ownedPieces);
        for (Piece piece; (piece = unacknowledged.poll()) != null; ) {
            if (piece.cursor != null) {
                piece.cursor.takeBack();
            }
            pieces.recycle(piece);
        }
        nextSequence = acknowledged + 1;
        lastAckRequest = acknowledged;
        acknowledgedBytes = sentBytes;
    }

    /** The receiver has said up to where a flow may send. */
    public void onGrant(Header grant) {
        FlowCursor cursor = cursors.get(grant.flowId());
        if (cursor != null) {
            cursor.onGrant(grant.position(), grant.hasMark(Header.FIRM));
        }
    }

    /** Counts from {@code sequence} instead of 1. Nothing may have been numbered yet. */
    public void startAt(long sequence) {
        nextSequence = sequence;
        acknowledged = sequence - 1;
    }

    /** A number for a message that belongs to no flow, and is not kept. */
    public long takeSequence() {
        return nextSequence++;
    }

    /** For a peer that never states its exact ack: has everything above the last one sent again, under its number. */
    public void rewind() {
        resendsLeft = unacknowledged.size();
    }

    /** Fills in the next message that {@link #rewind} has left, if any. They must all leave before a new number. */
    public boolean nextResend(OutgoingFrame frame) {
        if (!hasResends()) {
            return false;
        }
        Piece piece = unacknowledged.get(unacknowledged.size() - resendsLeft--);
        requireNonNull(piece.cursor).describe(piece, frame, inPieces);
        counters.increment(Counter.MESSAGES_RESENT);
        return true;
    }

    public boolean hasResends() {
        while (resendsLeft > 0 && unacknowledged.get(unacknowledged.size() - resendsLeft).cursor == null) {
            resendsLeft--;
        }
        return resendsLeft > 0;
    }

    /** Whether {@link #next(OutgoingFrame)} might have something. */
    public boolean hasWaitingFlows() {
        return endedCount > 0 || (!line.isEmpty() && isOpen());
    }

    /** Whether the link may be given more. What it has been given cannot be overtaken. */
    public boolean isOpen() {
        return !inPieces || window.isOpen(sentBytes - acknowledgedBytes);
    }

    /** The number that the next message will get. */
    public long nextSequence() {
        return nextSequence;
    }

    public int unacknowledgedMessages() {
        return ownedPieces;
    }

    /** Lends {@code visitor} the unacknowledged pieces of datagrams, the oldest first. */
    public void visitUnacknowledged(BiConsumer<Flow, Piece> visitor) {
        for (int i = 0; i < unacknowledged.size(); i++) {
            Piece piece = unacknowledged.get(i);
            if (piece.cursor != null) {
                visitor.accept(piece.cursor.flow(), piece);
            }
        }
    }

    /** How long an ack has lately taken to come, or 0 before the first. */
    public long roundTripNanos() {
        return roundTripNanos;
    }

    /** The flow of the piece just after the ack, unless that has been given up. */
    public @Nullable Flow flowAfterAck() {
        Piece oldest = unacknowledged.peek();
        return oldest != null && oldest.sequence == acknowledged + 1 && oldest.cursor != null
                ? oldest.cursor.flow()
                : null;
    }

    /** Whether a piece with this number has left, and has been neither acknowledged nor taken back. */
    boolean isOutstanding(long sequence) {
        return sequence > acknowledged && sequence < nextSequence;
    }

    /** Whether an ack is outstanding that nothing has asked for yet. If so, the caller must ask. */
    boolean claimAckRequest() {
        if (ownedPieces == 0 || lastAckRequest == nextSequence - 1) {
            return false;
        }
        lastAckRequest = nextSequence - 1;
        return true;
    }

    /** The next link may take another path. */
    void onLinkLost() {
        window = new LinkWindow();
        unmarkedBytes = 0;
    }

    void attach(FlowCursor cursor) {
        do {
            cursor.id = ++lastFlowId;
        } while (cursors.containsKey(cursor.id));
        cursors.put(cursor.id, cursor);
    }

    void detach(FlowCursor cursor) {
        cursors.remove(cursor.id);
        removeFromLine(cursor);
        endAtReceiver(cursor.id);
    }

    void endAtReceiver(int flowId) {
        if (inPieces && endedCount < endedFlows.length) {
            endedFlows[endedCount++] = flowId;
        }
    }

    void addToLine(FlowCursor cursor) {

        if (!cursor.inLine) {
            line.add(cursor);
            cursor.inLine = true;
            cursor.debtBytes = 0;
        }
    }

    /** Its number stays used. */
    void disown(Piece piece) {
        piece.cursor = null;
        piece.message = null;
        ownedPieces--;
    }

    /** Or they would pile up for a peer that never acknowledges. */
    void dropDisowned() {
        while (!inPieces && !unacknowledged.isEmpty() && unacknowledged.get(0).cursor == null) {
            pieces.recycle(removeOldest());
        }
    }

    private @Nullable FlowCursor nextInLine() {
        FlowCursor first = line.peek();
        while (first != null && first.debtBytes >= ROUND_BYTES) {
            if (line.size() == 1) {
                first.debtBytes = 0;
            } else {
                first.debtBytes -= ROUND_BYTES;
                line.add(requireNonNull(line.poll()));
                first = line.peek();
            }
        }
        return first;
    }

    private void removeFromLine(FlowCursor cursor) {
        if (cursor.inLine) {
            cursor.inLine = false;
            line.remove(cursor);
        }
    }

    private Piece removeOldest() {
        resendsLeft = Math.min(resendsLeft, unacknowledged.size() - 1);
        return requireNonNull(unacknowledged.poll());
    }

    private void sendPiece(FlowCursor cursor, int maxBytes, OutgoingFrame frame) {
        Piece piece = pieces.take();
        cursor.cut(piece, maxBytes);
        cursor.debtBytes += piece.length + Header.BYTES;
        ownedPieces++;
        number(piece, piece.length);
        Header header = cursor.describe(piece, frame, inPieces);
        Message message = requireNonNull(piece.message);
        if ((piece.isLast() && cursor.flow().wantsAckFor(message)) || !isOpen()) {
            header.flags(Header.ACK_REQUIRED);
            lastAckRequest = piece.sequence;
            counters.increment(Counter.ACKS_REQUESTED);
        }
        counters.increment(Counter.MESSAGES_SENT);
        counters.add(Counter.DATAGRAMS_SENT, piece.datagrams());
        counters.add(Counter.BYTES_SENT, piece.payloadBytes());
    }

    /** Allocates first, so that a full heap cannot leave a piece taken from its flow and without a number. */
    private void prepareNumber() {
        pieces.prepare();
        unacknowledged.makeRoom();
    }

    private void number(Piece piece, int bytes) {
        sentBytes += bytes;
        piece.sequence = nextSequence++;
        piece.sentNanos = timers.nowNanos();
        piece.sentBytes = sentBytes;
        piece.aheadBytes = sentBytes - acknowledgedBytes;
        unacknowledged.add(piece);
    }

    private void measure(Piece piece) {
        long tripNanos = timers.nowNanos() - piece.sentNanos;
        window.onAcknowledged(piece.aheadBytes, tripNanos);
        roundTripNanos += roundTripNanos == 0 ? tripNanos : (tripNanos - roundTripNanos) / 8;
    }
}
