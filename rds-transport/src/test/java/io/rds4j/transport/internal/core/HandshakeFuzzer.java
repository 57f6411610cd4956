package io.rds4j.transport.internal.core;

import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.dialect.rds4j.Handshake;
import io.rds4j.transport.internal.wire.HandshakeCodec;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;

/**
 * Jazzer's target for the handshake. The input is a run of handshake messages, each behind a byte that says what the
 * engine does first. When one handshake ends the next begins, so later ones meet the connections of earlier ones.
 */
public final class HandshakeFuzzer {
    /** If this message begins a handshake, the engine is the dialler. */
    static final int DIAL = 1;

    static final int DROP_LINKS = 2;
    static final int LET_AN_HOUR_PASS = 4;

    private static final Counters COUNTERS = new Counters();

    private final LoneEngine lone = new LoneEngine(LoneEngine.limits(true), COUNTERS);
    private final Engine engine = lone.engine;
    private final Endpoint endpoint = engine.bind(LoneEngine.ADDRESS, lone);
    private LoneEngine.Channel channel;
    private Handshake handshake;

    private HandshakeFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        new HandshakeFuzzer().run(ByteBuffer.wrap(input));
    }

    public static void fuzzerTearDown() {
        System.out.println(COUNTERS.snapshot());
    }

    private void run(ByteBuffer input) {
        while (input.remaining() > HandshakeCodec.PREFIX_BYTES) {
            prepare(input.get());
            try {
                ByteBuffer message = input.slice();
                input.position(input.position() + HandshakeCodec.PREFIX_BYTES);
                int messageBytes = HandshakeCodec.messageBytes(message);
                if (messageBytes > message.limit()) {
                    break;
                }
                input.position(input.position() + messageBytes - HandshakeCodec.PREFIX_BYTES);
                handshake.onGreeting(HandshakeCodec.decode(message.limit(messageBytes)));
            } catch (ProtocolException badInput) {
                handshake.reject(badInput.getMessage());
            }
            if (channel.closed) {
                handshake = null;
            } else if (channel.attached) {
                LoneEngine.complete(engine, handshake, new ScriptedStream());
                handshake = null;
            }
        }
        if (handshake != null) {
            handshake.fail(Dial.Outcome.failed("the input has ended"));
        }
        lone.close();
    }

    private void prepare(int steps) {
        if ((steps & DROP_LINKS) != 0) {
            engine.connections().forEach(connection -> connection.dropLink("the input says so"));
        }
        if ((steps & DIAL) != 0) {
            endpoint.flowTo(LoneEngine.ADDRESS).backlog().append(new byte[1], 0, 1);
        }
        lone.runAfter((steps & LET_AN_HOUR_PASS) != 0 ? TimeUnit.HOURS.toNanos(1) : TimeUnit.SECONDS.toNanos(1));
        if (handshake == null) {
            channel = new LoneEngine.Channel();
            handshake = LoneEngine.newHandshake(engine, channel, (steps & DIAL) != 0 ? lone.dials.poll() : null);
        }
    }
}
