package io.rds4j.transport.internal.remote;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.core.OutgoingFrame;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.remote.Operation.Path;
import io.rds4j.transport.internal.ring.Adapter;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** The requesting side of one link: takes a piece from each lane in turn, and matches the replies. */
final class Requester {
    private final Connection connection;
    private final Staging staging;
    private final int maxPieceBytes;
    private final Memory memory;
    private final @Nullable Adapter adapter;
    private final Lessee lessee;
    private final @Nullable Transfers transfers;
    private final Set<Lane> lanes = new LinkedHashSet<>();
    private final Set<Lane> line = new LinkedHashSet<>();
    private final ArrayDeque<Piece> unanswered = new ArrayDeque<>();
    private long sent;
    private boolean atomicsInFrames;
    private boolean closed;

    private record Piece(Operation operation, Request request) {}

    Requester(Memory memory, Connection connection, Staging staging, int maxPieceBytes, @Nullable Adapter adapter) {
        this.memory = memory;
        this.adapter = adapter;
        this.connection = connection;
        this.staging = staging;
        this.maxPieceBytes = maxPieceBytes;
        lessee = new Lessee(connection, staging);
        transfers = adapter == null ? null : new Transfers(memory, connection, adapter, this);
    }

    boolean isClosed() {
        return closed;
    }

    void attach(Lane lane) {
        lanes.add(lane);
    }

    void detach(Lane lane) {
        lanes.remove(lane);
        line.remove(lane);
    }

    void choosePath(Operation operation) {
        if (transfers != null && memory.usesCookies()) {
            operation.tenancy = lessee.assume(operation);
            operation.path = Path.ADAPTER;
        } else if (transfers == null || operation.length == 0 || (operation.right == Right.ATOMIC && atomicsInFrames)) {
            operation.path = Path.FRAMES;
        } else {
            operation.tenancy = lessee.find(operation);
            operation.path = operation.tenancy == null ? Path.NEEDS_LEASE : Path.ADAPTER;
        }
    }

    /** Puts the lane in line, if it can go on. */
    void schedule(Lane lane) {
        Operation operation = closed ? null : lane.ready(this);
        if (operation != null && operation.path == Path.ADAPTER) {
            requireNonNull(transfers).addToLine(lane);
        } else if (operation != null) {
            line.add(lane);
            connection.requestTransmit();
        }
    }

    /** Queues the notice of an operation whose last request the adapter has, if the flow has room for it. */
    void sendNotice(Flow flow, Operation operation) {
        Notice notice = requireNonNull(operation.notice);
        if (flow.appendIfOn(connection, notice)) {
            if (operation.right != Right.WRITE) {
                requireNonNull(adapter).fenceNextFrame();
            }
            if (memory.usesCookies()) {
                memory.usedKeys().add(flow.endpoint(), flow.address(), operation.key);
            }
            notice.onQueued();
        }
    }

    /** The operation of a queued notice has ended. */
    void settleNotice(Flow flow, Operation operation, boolean succeeded) {
        Message message = requireNonNull(operation.notice).message();
        if (message != null && succeeded) {
            message.takeTicket();
        } else if (message != null) {
            flow.retract(message);
            if (memory.usesCookies()) {
                memory.usedKeys().withdraw(flow.endpoint(), flow.address(), operation.key);
            }
        }
    }

    boolean hasOutgoing() {
        return lessee.hasOutgoing() || (!line.isEmpty() && unanswered.size() < Frames.WINDOW);
    }

    boolean next(OutgoingFrame frame) {
        if (lessee.next(frame)) {
            return true;
        }
        while (!line.isEmpty() && unanswered.size() < Frames.WINDOW) {
            Lane lane = line.iterator().next();
            Operation operation = lane.ready(this);
            if (operation != null && operation.path != Path.ADAPTER) {
                return issue(lane, operation, frame);
            }
            line.remove(lane);
        }
        return false;
    }

    void onReply(long number, Status status, DirectBuffer payload, int offset, int length) throws ProtocolException {
        long oldest = sent - unanswered.size() + 1;
        Frames.require(number >= oldest && number <= sent, "a reply to no memory request");
        for (long skipped = oldest; skipped < number; skipped++) {
            Frames.require(unanswered.remove().request().needsNoReply(), "memory replies out of order");
        }
        Piece piece = unanswered.remove();
        Operation operation = piece.operation();
        Request request = piece.request();
        Frames.require(length == (status == Status.DONE ? replyBytes(request) : 0), "a reply of the wrong length");
        requireNonNull(operation.lane).onProgress();
        if (request.asksLease()) {
            onLeaseAnswered(operation, number, status, payload, offset);
        } else if (status != Status.DONE) {
            operation.fail(Operation.Failure.ACCESS_DENIED, status.detail);
        } else if (operation.right == Right.ATOMIC) {
            operation.succeed(payload.getLong(offset, BIG_ENDIAN));
        } else {
            operation.scatter(payload, offset, length);
            if (request.isLast()) {
                operation.succeed(0);
            }
        }
    }

    void onRecall(long number) {
        lessee.onRecall(number);
    }

    void close(String reason) {
        closed = true;
        if (transfers != null) {
            transfers.close();
        }
        List.copyOf(lanes).forEach(lane -> lane.onLinkLost(reason));
    }

    private boolean issue(Lane lane, Operation operation, OutgoingFrame frame) {
        Request request = nextRequest(operation);
        Chunk chunk = staging.acquire(request.encodedBytes());
        if (chunk == null) {
            return false;
        }
        operation.begun = true; // First: if the copy throws, the link ends and takes the operation with it.
        try {
            request.encode(chunk);
            operation.gather(chunk, Request.BYTES, request.carriesData() ? request.pieceBytes() : 0);
            Frames.send(chunk, request.encodedBytes(), frame);
        } finally {
            chunk.release();
        }
        sent++;
        unanswered.add(new Piece(operation, request));
        operation.number = request.operation();
        operation.issuedBytes += request.pieceBytes();
        operation.suspended = request.asksLease();
        if (request.isLast()) {
            lane.onIssued();
        }
        line.remove(lane);
        schedule(lane);
        return true;
    }

    private Request nextRequest(Operation operation) {
        boolean asksLease = operation.path == Path.NEEDS_LEASE;
        return new Request(
                operation.begun ? operation.number : sent + 1,
                operation.right,
                operation.key,
                operation.offset,
                operation.length,
                operation.issuedBytes,
                asksLease ? 0 : (int) Math.min(maxPieceBytes, operation.length - operation.issuedBytes),
                operation.atomic,
                asksLease);
    }

    private void onLeaseAnswered(Operation operation, long number, Status status, DirectBuffer payload, int offset)
            throws ProtocolException {
        operation.suspended = false;
        switch (status) {
            case DONE -> {
                operation.tenancy = lessee.add(number, Lease.decode(payload, offset), operation);
                operation.path = Path.ADAPTER;
            }
            case USE_FRAMES, USE_FRAMES_FOR_ATOMICS -> {
                atomicsInFrames |= status == Status.USE_FRAMES_FOR_ATOMICS;
                operation.path = Path.FRAMES;
            }
            default -> operation.fail(Operation.Failure.ACCESS_DENIED, status.detail);
        }
        schedule(requireNonNull(operation.lane));
    }

    private static int replyBytes(Request request) {
        if (request.asksLease()) {
            return Lease.BYTES;
        }
        return request.right() == Right.WRITE ? 0 : request.pieceBytes();
    }
}
