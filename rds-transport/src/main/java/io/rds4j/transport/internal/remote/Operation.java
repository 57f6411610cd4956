package io.rds4j.transport.internal.remote;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.buffer.Chunk;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.UUID;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** One read, write or atomic, from the call until its outcome. Once it has ended, its buffers are never touched. */
public final class Operation {
    /** The ways to fail. The API mirrors them. */
    public enum Failure {
        ACCESS_DENIED,
        CANCELLED,
        DROPPED
    }

    /** Hears once how it ended, in the engine's turn, so it must be quick and start nothing. */
    public interface Listener {
        /** With the word as it was before, if it was an atomic. */
        void onSuccess(long old);

        void onFailure(Failure failure, String detail);
    }

    /** How it travels on its present link. */
    enum Path {
        UNDECIDED,
        FRAMES,
        NEEDS_LEASE,
        ADAPTER
    }

    final Right right;
    final UUID key;
    final long offset;
    final long length;
    final @Nullable Atomic atomic;

    Path path = Path.UNDECIDED;
    Lessee.@Nullable Tenancy tenancy;

    /** Whether anything of it has entered a link, so that it may have had an effect and must never start again. */
    boolean begun;

    /** Whether its next step depends on an answer. */
    boolean suspended;

    boolean ended;
    long number;
    long issuedBytes;

    /** Of a masked atomic on an adapter: what the word is thought to be. */
    long guess;

    @Nullable
    Lane lane;

    private final ArrayDeque<ByteBuffer> pieces;
    private final Listener listener;

    private Operation(
            Right right, UUID key, long offset, List<ByteBuffer> pieces, @Nullable Atomic atomic, Listener listener) {
        this.right = right;
        this.key = key;
        this.offset = offset;
        this.atomic = atomic;
        this.listener = listener;
        this.pieces = new ArrayDeque<>(pieces);
        length = atomic != null
                ? Long.BYTES
                : pieces.stream().mapToLong(ByteBuffer::remaining).sum();
    }

    /** Takes over the buffer objects, and fills what remains of each. */
    public static Operation read(UUID key, long offset, List<ByteBuffer> into, Listener listener) {
        return new Operation(Right.READ, key, offset, into, null, listener);
    }

    /** Takes over the buffer objects, and sends what remains of each. */
    public static Operation write(UUID key, long offset, List<ByteBuffer> from, Listener listener) {
        return new Operation(Right.WRITE, key, offset, from, null, listener);
    }

    public static Operation atomic(UUID key, long offset, Atomic atomic, Listener listener) {
        return new Operation(Right.ATOMIC, key, offset, List.of(), atomic, listener);
    }

    /** Ends an operation that was started, unless it has ended. What is under way may still take effect. */
    public void cancel(String detail) {
        fail(begun ? Failure.DROPPED : Failure.CANCELLED, detail);
    }

    /** Ends an operation instead of starting it. */
    void refuse(String detail) {
        if (end()) {
            listener.onFailure(Failure.ACCESS_DENIED, detail);
        }
    }

    void succeed(long old) {
        if (end()) {
            listener.onSuccess(old);
            requireNonNull(lane).onEnded(this, null);
        }
    }

    void fail(Failure failure, String detail) {
        if (end()) {
            listener.onFailure(failure, detail);
            requireNonNull(lane).onEnded(this, failure);
        }
    }

    /** Copies the next bytes of a write into a chunk. */
    void gather(Chunk chunk, int position, int bytes) {
        for (int done = 0; done < bytes; ) {
            ByteBuffer piece = nextPiece();
            int step = Math.min(piece.remaining(), bytes - done);
            chunk.write(position + done, piece, piece.position(), step);
            piece.position(piece.position() + step);
            done += step;
        }
    }

    /** Copies the next bytes of a read to the application. */
    void scatter(DirectBuffer source, int start, int bytes) {
        ByteBuffer backing = source.byteBuffer();
        for (int done = 0; done < bytes && !ended; ) {
            ByteBuffer piece = nextPiece();
            int step = Math.min(piece.remaining(), bytes - done);
            if (backing == null) {
                source.getBytes(start + done, piece, step);
            } else {
                // The JDK's copy, unlike Agrona's, notices a buffer whose memory segment has been closed.
                piece.put(backing.duplicate().clear().slice(source.wrapAdjustment() + start + done, step));
            }
            done += step;
        }
    }

    private ByteBuffer nextPiece() {
        while (!pieces.element().hasRemaining()) {
            pieces.remove();
        }
        return pieces.element();
    }

    private boolean end() {
        boolean first = !ended;
        ended = true;
        pieces.clear();
        return first;
    }
}
