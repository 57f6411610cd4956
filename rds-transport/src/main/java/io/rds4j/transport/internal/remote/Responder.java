package io.rds4j.transport.internal.remote;

import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.OutgoingFrame;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.ring.Adapter;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.Set;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The owner's side of one link. A write goes straight from its frame into the region, and a read is copied only when
 * its reply can leave, so a request never waits for memory and never holds up the link.
 */
final class Responder {
    private final Memory memory;
    private final boolean atomicsOnAdapter;
    private final Connection connection;
    private final Counters counters;
    private final Staging staging;
    private final Lessor lessor;

    /** Recalls share the queue, so that none overtakes its lease. */
    private final ArrayDeque<Answer> answers = new ArrayDeque<>();

    /** Grants for one use whose use has begun on this link, and cannot go on over another. */
    private final Set<Grant> partlyUsed = new LinkedHashSet<>();

    private long received;
    private long lastQueued;
    private long lastAnswered;

    private sealed interface Answer {}

    private record Bare(int type, Status status, long number) implements Answer {}

    private record Bytes(long number, Grant grant, Request request) implements Answer {}

    private record Word(long number, long old) implements Answer {}

    /** A request for a lease. It holds up the replies after it while its range is being pinned, and nothing else. */
    private record Asked(long number, Grant grant, Request request) implements Answer {}

    private record Leased(long number, Lease lease) implements Answer {}

    Responder(Memory memory, Connection connection, Staging staging, @Nullable Adapter adapter) {
        this.memory = memory;
        this.connection = connection;
        this.staging = staging;
        counters = memory.engine().counters();
        atomicsOnAdapter = memory.hasAtomicsOn(adapter);
        Signal opened = memory.engine().newSignal(connection::requestTransmit);
        lessor = new Lessor(memory, adapter, number -> queue(new Bare(Frames.RECALL, Status.DONE, number)), () -> {
            opened.raise();
            memory.engine().host().wake();
        });
    }

    boolean hasOutgoing() {
        return !answers.isEmpty() && !(answers.peek() instanceof Asked asked && lessor.isOpening(asked.number()));
    }

    void onRequest(Request request, DirectBuffer payload, int dataOffset) throws ProtocolException {
        Frames.require(++received - lastAnswered <= Frames.WINDOW, "more memory requests than its window allows");
        Grant grant = memory.find(request.key());
        Status status = grant == null ? Status.NO_GRANT : grant.judge(request, this);
        if (grant == null || status != Status.DONE) {
            counters.increment(Counter.MEMORY_REQUESTS_REFUSED);
            reply(status);
        } else if (request.asksLease()) {
            prepareLease(grant, request);
        } else if (request.right() == Right.ATOMIC && atomicsOnAdapter) {
            throw new ProtocolException("the peer sent an atomic in a frame, though it needs a lease");
        } else {
            counters.increment(Counter.MEMORY_REQUESTS_SERVED);
            grant.admit(request, this);
            if (grant.once) {
                partlyUsed.removeIf(Grant::isOver);
                partlyUsed.add(grant);
            }
            serve(grant, request, payload, dataOffset);
        }
    }

    void onRelease(long number) {
        lessor.end(number);
    }

    boolean next(OutgoingFrame frame) {
        Chunk chunk = hasOutgoing() ? staging.acquire(bytesOf(answers.element())) : null;
        if (chunk == null) {
            return false;
        }
        Answer answer = answers.remove();
        if (answer instanceof Bytes read && read.grant().isRevoked()) {
            answer = new Bare(Frames.REPLY, Status.NO_GRANT, read.number());
        } else if (answer instanceof Asked asked) {
            answer = lend(asked);
        }
        encode(answer, chunk);
        Frames.send(chunk, bytesOf(answer), frame);
        chunk.release();
        return true;
    }

    void close() {
        answers.clear();
        lessor.close();
        partlyUsed.stream().filter(grant -> !grant.isOver()).forEach(Grant::revoke);
    }

    private void serve(Grant grant, Request request, DirectBuffer payload, int dataOffset) {
        if (request.right() == Right.READ) {
            reply(new Bytes(received, grant, request));
            return;
        }
        SafeBuffer region = grant.region.buffer;
        Atomic atomic = request.atomic();
        if (atomic != null) {
            reply(new Word(received, apply(atomic, region, grant.indexOf(request))));
        } else {
            region.putBytes(grant.indexOf(request), payload, dataOffset, request.pieceBytes());
            if (request.isLast() || received - lastQueued >= Frames.WINDOW / 4) {
                reply(Status.DONE);
            }
        }
        grant.onServed(request);
    }

    private void prepareLease(Grant grant, Request request) {
        if (request.right() == Right.ATOMIC && !atomicsOnAdapter) {
            reply(Status.USE_FRAMES_FOR_ATOMICS);
        } else {
            lessor.prepare(received, grant, request.right());
            reply(new Asked(received, grant, request));
        }
    }

    /** Judges the request again, since the grant may have been revoked or used while it waited. */
    private Answer lend(Asked asked) {
        Request request = asked.request();
        Status status = asked.grant().judge(request, this);
        if (status != Status.DONE) {
            counters.increment(Counter.MEMORY_REQUESTS_REFUSED);
            lessor.end(asked.number());
            return new Bare(Frames.REPLY, status, asked.number());
        }
        Lease lease = lessor.lend(asked.number());
        if (lease == null) {
            status = request.right() == Right.ATOMIC ? Status.NO_LEASE : Status.USE_FRAMES;
            return new Bare(Frames.REPLY, status, asked.number());
        }
        asked.grant().admit(request, this);
        asked.grant().onServed(request);
        return new Leased(asked.number(), lease);
    }

    private void reply(Status status) {
        reply(new Bare(Frames.REPLY, status, received));
    }

    private void reply(Answer answer) {
        lastQueued = received;
        queue(answer);
    }

    private void queue(Answer answer) {
        answers.add(answer);
        connection.requestTransmit();
    }

    private void encode(Answer answer, Chunk chunk) {
        if (answer instanceof Bytes read) {
            Request request = read.request();
            Grant grant = read.grant();
            putPrefix(chunk, Frames.REPLY, Status.DONE, read.number());
            chunk.write(Frames.PREFIX_BYTES, grant.region.bytes, grant.indexOf(request), request.pieceBytes());
            grant.onServed(request);
        } else if (answer instanceof Word word) {
            putPrefix(chunk, Frames.REPLY, Status.DONE, word.number());
            Frames.putLong(chunk, Frames.PREFIX_BYTES, word.old());
        } else if (answer instanceof Leased leased) {
            putPrefix(chunk, Frames.REPLY, Status.DONE, leased.number());
            leased.lease().encode(chunk, Frames.PREFIX_BYTES);
        } else if (answer instanceof Bare bare) {
            putPrefix(chunk, bare.type(), bare.status(), bare.number());
        }
    }

    private void putPrefix(Chunk chunk, int type, Status status, long number) {
        Frames.putPrefix(chunk, type, status.code, number);
        if (type == Frames.REPLY) {
            lastAnswered = number;
        }
    }

    private static int bytesOf(Answer answer) {
        if (answer instanceof Bytes read) {
            return Frames.PREFIX_BYTES + read.request().pieceBytes();
        }
        return Frames.PREFIX_BYTES + (answer instanceof Bare ? 0 : answer instanceof Word ? Long.BYTES : Lease.BYTES);
    }

    /** By compare-and-set, so that it is atomic with the owner's own threads too. */
    private static long apply(Atomic atomic, SafeBuffer region, int index) {
        long old;
        do {
            old = region.getLongVolatile(index);
        } while (!region.compareAndSetLong(index, old, atomic.apply(old)));
        return old;
    }
}
