package io.rds4j.transport.internal.remote;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.buffer.Chunk;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** One read, write or atomic, from the call until its outcome. Once its listener has heard, its buffers are never touched. */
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

    @Nullable
    Notice notice;

    /** How many of its bytes an adapter has been given in place. They are its first. */
    long inPlaceBytes;

    private final ArrayDeque<ByteBuffer> pieces;
    private final Listener listener;

    /** The chains through which an adapter has the caller's buffers, and the failure that waits for their end. */
    private volatile int loans;

    private final List<Runnable> afterLoans = new ArrayList<>(0);
    private @Nullable Runnable onAbandoned;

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

    /** Gives an operation that was started a notice, unless it has one or has ended. */
    public void offer(Notice offered) {
        if (!ended && notice == null) {
            notice = offered;
            requireNonNull(lane).onNoticeGiven(this);
        }
    }

    /** Whether an adapter may still read or write its buffers. Any thread may ask. */
    public boolean hasLentBuffers() {
        return loans > 0;
    }

    /** Of one that has ended: runs {@code action} in the engine as soon as no adapter has its buffers. */
    public void whenBuffersAreFree(Runnable action) {
        if (loans == 0) {
            action.run();
        } else {
            afterLoans.add(action);
        }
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
        if (!ended && loans > 0) {
            afterLoans.add(() -> listener.onFailure(failure, detail)); // Before it ends, since this allocates.
        }
        if (end()) {
            if (loans > 0) {
                requireNonNull(onAbandoned).run();
            } else {
                listener.onFailure(failure, detail);
            }
            requireNonNull(lane).onEnded(this, failure);
        }
    }

    /** A chain has its buffers until {@link #onReturned}. {@code ifAbandoned} runs if it fails before then. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the engine writes it.
    void onLent(Runnable ifAbandoned) {
        loans++;
        onAbandoned = ifAbandoned;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate")
    void onReturned() {
        if (--loans == 0) {
            afterLoans.forEach(Runnable::run);
            afterLoans.clear();
        }
    }

    long copiedBytes() {
        return length - inPlaceBytes;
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
        for (int done = 0; done < bytes && !ended; ) {
            ByteBuffer piece = nextPiece();
            int step = Math.min(piece.remaining(), bytes - done);
            source.getBytes(start + done, piece, step);
            done += step;
        }
    }

    /** The buffer whose position is the next byte. There must be one. */
    ByteBuffer nextPiece() {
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
