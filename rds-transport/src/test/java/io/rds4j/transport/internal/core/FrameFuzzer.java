package io.rds4j.transport.internal.core;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.rds4j.cong.internal.Allowance;
import io.rds4j.stats.internal.Counters;
import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.queue.ReceiveQueue;
import io.rds4j.transport.internal.queue.Target;
import io.rds4j.transport.internal.wire.Header;
import io.rds4j.transport.internal.wire.Kind;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.Stream;

/**
 * Jazzer's target for frames: the TCP framing, the ring and the connection. The input is a script of what the peer
 * sends, as raw bytes or as frames with any fields, and of what the application does meanwhile.
 */
public final class FrameFuzzer {
    private static final Counters COUNTERS = new Counters();
    private static final byte[] PAYLOAD = new byte[140_000];
    private static final int MAX_STEPS = 200;

    private final LoneEngine lone = new LoneEngine(LoneEngine.limits(true), COUNTERS);
    private final Engine engine = lone.engine;
    private final ScriptedStream stream = new ScriptedStream();
    private final Connection connection;
    private final FuzzedDataProvider script;
    private Endpoint endpoint;

    /** The last datagram that the script began in pieces, and how much of it it has sent. */
    private int wholeBytes;

    private int filledBytes;
    private int position;
    private long acknowledged;

    private FrameFuzzer(FuzzedDataProvider script) {
        this.script = script;
        connection = LoneEngine.accept(engine, stream, script.consumeBoolean() ? 2 : 1);
        bind();
    }

    public static void fuzzerTestOneInput(FuzzedDataProvider script) {
        new FrameFuzzer(script).run();
    }

    public static void fuzzerTearDown() {
        System.out.println(COUNTERS.snapshot());
    }

    /** A script that sends, is acknowledged, receives, refuses, hears a congestion map and then a forged ack. */
    static byte[] tour() {
        int[] send = {1, 1};
        int[] data = {6, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0};
        int[] dataForNoPort = {6, 0, 0, 0, 0, 0, 0, 0, 0, 3, 0, 0, 1, 0, 0};
        int[] map = {6, 0, 0, 1, 0, 0, 0, 0, 0, Header.CONGESTION_MAP, 0, 1, 0, 0};
        int[] forgedAck = {6, 0, 0, 1, 14, 0, 0, 0, 0, 0, 0, 1, 0, 0};
        return script(new int[] {0}, data, send, data, dataForNoPort, map, forgedAck);
    }

    /** The same for wire version 2: it asks for room, sends three pieces, and is asked for room in turn. */
    static byte[] tourOfVersion2() {
        int[] ask = {10, 0, 0, 0, 0, 0, 0, 0};
        int[] piece = {8, 0, 0, 0, 0, 0, 0};
        int[] sendLarge = {1, 2};
        return script(new int[] {1}, ask, piece, piece, piece, sendLarge);
    }

    private static byte[] script(int[]... steps) {
        int[] choices = Stream.of(steps).flatMapToInt(Arrays::stream).toArray();
        byte[] script = new byte[choices.length];
        for (int i = 0; i < choices.length; i++) {
            script[script.length - 1 - i] = (byte) choices[i]; // Jazzer takes numbers from the end.
        }
        return script;
    }

    private void run() {
        for (int i = 0; i < MAX_STEPS && script.remainingBytes() > 0 && !stream.isClosed(); i++) {
            switch (script.consumeInt(0, 15)) {
                case 0 -> stream.add(ByteBuffer.wrap(script.consumeBytes(script.consumeInt(1, 200))));
                case 1 -> send();
                case 2 -> readAll();
                case 3 -> stream.setFull(script.consumeBoolean());
                case 4 -> lone.runAfter(1L << script.consumeInt(18, 43));
                case 5 -> rebindOrCancel();
                case 8, 9 -> stream.add(piece());
                case 10, 11 -> stream.add(controlFrame());
                case 12 -> watchOrShutDown();
                default -> stream.add(frame());
            }
            lone.runAfter(0);
        }
        readAll();
        lone.close();
    }

    /** Each field is mostly near what is right, since the first bad frame ends the link. */
    private ByteBuffer frame() {
        byte[] payload = Arrays.copyOf(script.consumeBytes(script.consumeInt(0, 15)), pick(0, 0, 4, 12, 300, 8192));
        Header header = new Header()
                .sequence(script.consumeBoolean() ? 0 : near(connection.ack() + 1))
                .ack(near(connection.outbound.nextSequence() - 1))
                .length((int) near((long) payload.length * pick(1, 1, 2, 9)))
                .ports(pick(1, 1, 0, 2), pick(1, 1, 0, 2))
                .flags(script.consumeInt(0, 3))
                .credit((int) near(0))
                .kind(script.consumeBoolean() ? script.consumeInt(0, 1) : script.consumeInt(0, 31))
                .mark(pick(1, 1, 0, 3));
        return encode(header.extent(header.length()), payload);
    }

    /** The next piece of a datagram, or nearly. */
    private ByteBuffer piece() {
        int length = pick(1000, 1, 8192);
        int pieces = pick(3, 1, 2, 9);
        boolean first = filledBytes >= wholeBytes;
        if (first) {
            wholeBytes = pieces * length;
            filledBytes = 0;
            position += Allowance.costOf(wholeBytes);
        }
        length = Math.min(length, wholeBytes - filledBytes);
        Header header = addressed(Kind.PLAIN)
                .sequence(connection.ack() + 1)
                .length(length)
                .mark(Header.FIRST_FRAGMENT | (first ? 0 : Header.CONTINUES))
                .extent((int) near(first ? wholeBytes : filledBytes));
        filledBytes += length;
        return encode(header, new byte[length]);
    }

    private ByteBuffer controlFrame() {
        Header header = addressed(pick(
                Kind.ASK,
                Kind.ASK,
                Kind.GRANT,
                Kind.GRANT,
                Kind.PORT_QUERY,
                Kind.PORT_STATE,
                Kind.REFUSED_FULL,
                Kind.REFUSED_TOO_LARGE,
                Kind.REFUSED_NO_START,
                Kind.REFUSED_GONE));
        header.extent((int) near(pick(4096, 0, 256, 65_536, 1 << 30))).backlogBytes(pick(0, 100_000));
        return encode(
                header.kind() == Kind.GRANT
                        ? header.flow(header.flowId(), header.position() + header.extent())
                        : header,
                new byte[0]);
    }

    /** Between the two ports 1, and with the ack that makes a refusal or a grant matter. */
    private Header addressed(int kind) {
        return new Header()
                .kind(kind)
                .ports(1, 1)
                .ack(acknowledged)
                .flow(pick(1, 1, 2), (int) near(position))
                .sourceSocketId(pick(1, 0, 2))
                .destinationSocketId(pick(0, 0, 1, 2));
    }

    private ByteBuffer encode(Header header, byte[] payload) {
        acknowledged = header.ack();
        ByteBuffer frame = ByteBuffer.allocate(Integer.BYTES + Header.BYTES + payload.length);
        header.writeTo(new SafeBuffer(frame), Integer.BYTES);
        return frame.putInt(0, Header.BYTES + payload.length).put(Integer.BYTES + Header.BYTES, payload);
    }

    private long near(long right) {
        return switch (script.consumeInt(0, 15)) {
            case 13 -> right - 1;
            case 14 -> right + 1;
            case 15 -> script.consumeLong();
            default -> right;
        };
    }

    private int pick(int... choices) {
        return script.pickValue(choices);
    }

    private void send() {
        endpoint.flowTo(LoneEngine.ADDRESS).backlog().append(PAYLOAD, 0, pick(0, 100, 20_000, PAYLOAD.length));
    }

    private void readAll() {
        ReceiveQueue inbox = endpoint.inbox();
        for (Message message; (message = inbox.lockNext()) != null; inbox.unlock()) {
            int length = inbox.length(message);
            if (length < 0 || inbox.offset(message) + length > message.offset() + message.length()) {
                throw new AssertionError("a datagram reaches outside its message");
            }
            inbox.consume(message, length);
        }
    }

    private void rebindOrCancel() {
        if (script.consumeBoolean()) {
            endpoint.close(0, () -> {});
            bind();
        } else {
            endpoint.flowTo(LoneEngine.ADDRESS).giveUp(Failure.Cause.CANCELLED, "the input says so");
        }
    }

    private void watchOrShutDown() {
        if (script.consumeBoolean()) {
            endpoint.watch(new Target(LoneEngine.ADDRESS), (up, node, name, detail) -> {});
        } else {
            endpoint.intake().shutDown();
        }
    }

    private void bind() {
        endpoint = engine.bind(LoneEngine.ADDRESS, lone);
        endpoint.intake().setLimitBytes(4096);
    }
}
