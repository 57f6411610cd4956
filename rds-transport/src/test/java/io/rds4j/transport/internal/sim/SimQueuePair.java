package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.MICROS;
import static io.rds4j.transport.internal.sim.Clock.MILLIS;

import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.tcp.TcpBuffers;
import io.rds4j.transport.internal.fabric.tcp.TcpQueuePair;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.ring.WorkRequest;
import io.rds4j.transport.internal.wire.Header;
import io.rds4j.transport.internal.wire.Kind;
import java.io.IOException;
import java.util.ArrayDeque;
import org.agrona.DirectBuffer;

/**
 * The shipping TCP framing on a simulated stream. Its completions may lag as an adapter's do, so that an ack can
 * overtake them and the send ring can fill.
 */
final class SimQueuePair implements QueuePair {
    /** The nodes of one thread share these, as all links of one node do. Making them would take longer than a run. */
    private static final ThreadLocal<TcpBuffers> BUFFERS = ThreadLocal.withInitial(TcpBuffers::new);

    private final World world;
    private final SimNode node;
    private final QueuePair framing;
    private final long lagNanos;
    private final Runnable wake;
    private final ArrayDeque<Long> completedIds = new ArrayDeque<>();
    private final Completions laggard = new Laggard();

    private boolean carriedData;

    SimQueuePair(World world, Carrier carrier, int depth, int frameBytes) {
        SimStream stream = (SimStream) carrier.stream();
        stream.allocate();
        stream.runShortAtCall(0);
        this.world = world;
        node = stream.node();
        framing = new TcpQueuePair(stream, BUFFERS.get(), depth, frameBytes);
        lagNanos = !world.isOrdinary() && world.dice().oneIn(3) ? world.dice().spread(MICROS, 5 * MILLIS) : 0;
        wake = carrier.wake();
    }

    @Override
    public int depth() {
        return framing.depth();
    }

    @Override
    public int frameBytes() {
        return framing.frameBytes();
    }

    @Override
    public void postSends(WorkRequest first, int count) throws IOException {
        WorkRequest request = first;
        for (int i = 0; i < count; i++, request = request.next()) {
            world.trace(world.isTracing() ? node + " posts " + describe(request.header()) : null);
            noteIfRare(request.header());
        }
        framing.postSends(first, count);
    }

    @Override
    public void postReceives(int count) throws IOException {
        framing.postReceives(count);
    }

    @Override
    public void pollSends(Completions completions) throws IOException {
        framing.pollSends(lagNanos == 0 ? completions : laggard);
        while (!completedIds.isEmpty()) {
            completions.onSent(completedIds.remove());
        }
    }

    @Override
    public boolean pollReceives(Completions completions) throws IOException {
        return framing.pollReceives(completions);
    }

    @Override
    public boolean arm() throws IOException {
        return framing.arm() && completedIds.isEmpty();
    }

    @Override
    public boolean pollsCheaply() {
        return lagNanos > 0;
    }

    @Override
    public void close() {
        framing.close();
    }

    private void noteIfRare(Header header) {
        if (header.hasMark(Header.CONTINUES) && header.hasMark(Header.FIRST_FRAGMENT)) {
            world.note(carriedData ? "later piece" : "datagram resumed on a new link", node);
        } else if (header.kind() == Kind.REFUSED_NO_START) {
            world.note("piece without its start", node);
        } else if (header.kind() == Kind.REFUSED_GONE) {
            world.note("refused by a successor", node);
        } else if (header.kind() == Kind.GRANT && header.hasMark(Header.FIRM)) {
            world.note("firm grant", node);
        }
        if (header.sequence() != 0) {
            carriedData = true;
            node.onPosted(header.sourcePort(), header.destinationPort());
        }
    }

    private static String describe(Header header) {
        return "seq=%d ack=%d kind=%d flags=%d ports=%d>%d length=%d credit=%d flow=%d@%d extent=%d"
                .formatted(
                        header.sequence(),
                        header.ack(),
                        header.kind(),
                        header.flags(),
                        header.sourcePort(),
                        header.destinationPort(),
                        header.length(),
                        header.credit(),
                        header.flowId(),
                        header.position(),
                        header.extent());
    }

    private final class Laggard implements Completions {
        @Override
        public void onSent(long id) {
            world.clock().after(lagNanos, () -> {
                completedIds.add(id);
                wake.run();
            });
        }

        @Override
        public void onReceived(DirectBuffer frame, int offset, int length) {
            throw new AssertionError("a poll for sends reported a frame");
        }

        @Override
        public void onPartialFrame() {
            throw new AssertionError("a poll for sends reported part of a frame");
        }
    }
}
