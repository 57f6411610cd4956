package io.rds4j.transport.internal.dialect.linux;

import io.rds4j.stats.internal.Counters;
import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.core.Host;
import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.core.NodeProfile;
import io.rds4j.transport.internal.core.TransportKind;
import io.rds4j.transport.internal.dialect.Settings;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.ring.Adapter;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.ring.RingLink;
import io.rds4j.transport.internal.ring.ScriptedAdapter;
import io.rds4j.transport.internal.ring.WorkRequest;
import io.rds4j.transport.internal.security.AllowList;
import io.rds4j.transport.internal.security.Security;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;

/** A connection with one socket, over a queue pair whose other end the test plays. */
abstract class ScriptedRdma implements Host, Endpoint.Observer {
    private static final long TIMEOUT_NANOS = 1_000_000_000_000L;
    static final int FRAME_BYTES = RdmaNetwork.SHAPE.frameBytes();
    static final InetSocketAddress OWN = new InetSocketAddress("127.0.0.2", 4000);
    static final InetSocketAddress PEER = new InetSocketAddress("127.0.0.3", 5000);

    private final Limits limits = new Limits(TIMEOUT_NANOS, TIMEOUT_NANOS, TIMEOUT_NANOS, 16 << 20, 1 << 20, 8, false);
    final Engine engine = new Engine(new NodeProfile("scripted", 0, 1), limits, this, new Counters(), new Random(1));
    final LinuxDialect dialect = new LinuxDialect(
            engine,
            null,
            new Settings(
                    limits,
                    TransportKind.LINUX_RDMA,
                    false,
                    null,
                    new Security(AllowList.EVERYONE, null, null),
                    "test",
                    0));
    private final LinuxSupervisor path = dialect.pathForCaller(new Ends(OWN.getAddress(), PEER.getAddress()));
    final Endpoint endpoint = engine.bind(OWN, this);
    final ScriptedAdapter adapter = new ScriptedAdapter(RdmaNetwork.SHAPE.operationDepth());
    Scripted peer;

    @BeforeEach
    void connect() {
        peer = new Scripted();
        path.onCall(peer);
        peer.send(new Header(), 0);
    }

    @Override
    public void dial(Dial dial) {
        path.onDial(dial); // The dialect would first listen on an adapter, and there is none.
    }

    @Override
    public void wake() {}

    @Override
    public void log(Level level, String message) {}

    @Override
    public void onInternalError(Throwable error) {
        throw new AssertionError(error);
    }

    @Override
    public void onUndelivered(Message message, Failure failure) {
        throw new AssertionError(failure.toString());
    }

    @Override
    public void onUnreachable(Failure failure) {}

    Flow send(int bytes) {
        return send(new byte[bytes]);
    }

    Flow send(byte[] datagram) {
        Flow flow = endpoint.flowTo(PEER);
        flow.backlog().append(datagram, 0, datagram.length);
        settle();
        return flow;
    }

    void settle() {
        for (int pass = 0; pass < 4; pass++) {
            engine.flush();
            engine.poll();
            engine.runTimers();
        }
    }

    static Header data(long sequence, int length) {
        return new Header().sequence(sequence).length(length).ports(PEER.getPort(), OWN.getPort());
    }

    /** Carries one frame at a time, and completes every send at once. */
    final class Scripted implements QueuePair, Attempt {
        final List<Header> received = new ArrayList<>();
        private final SafeBuffer frame = new SafeBuffer(new byte[Header.BYTES + FRAME_BYTES]);
        private final ArrayDeque<Long> completed = new ArrayDeque<>();
        private int frameLength;
        boolean closed;

        void send(Header header, int payloadBytes) {
            header.writeTo(frame, 0);
            frameLength = Header.BYTES + payloadBytes;
            path.onReady();
            settle();
        }

        Header last() {
            return received.get(received.size() - 1);
        }

        @Override
        public Link poll() {
            LinuxConnection connection = path.connection();
            return RingLink.withoutCredits(
                    new RdmaFrames(this, connection), connection, engine.timers(), engine.counters());
        }

        @Override
        public int depth() {
            return RdmaNetwork.SHAPE.depth();
        }

        @Override
        public int frameBytes() {
            return FRAME_BYTES;
        }

        @Override
        public void postSends(WorkRequest first, int count) {
            WorkRequest request = first;
            for (int i = 0; i < count; i++, request = request.next()) {
                received.add(new Header().copyFrom(request.header()));
                completed.add(request.id());
            }
        }

        @Override
        public void postReceives(int count) {}

        @Override
        public void pollSends(Completions completions) {
            while (!completed.isEmpty()) {
                completions.onSent(completed.remove());
            }
        }

        @Override
        public boolean pollReceives(Completions completions) throws IOException {
            int length = frameLength;
            frameLength = 0;
            if (length > 0) {
                completions.onReceived(frame, 0, length);
            }
            return length > 0;
        }

        @Override
        public boolean arm() {
            return frameLength == 0;
        }

        @Override
        public boolean pollsCheaply() {
            return true;
        }

        @Override
        public Adapter adapter() {
            return adapter;
        }

        @Override
        public void close() {
            closed = true;
        }
    }
}
