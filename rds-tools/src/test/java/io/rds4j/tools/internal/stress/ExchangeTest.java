package io.rds4j.tools.internal.stress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A run that succeeds means something only if these do not. */
class ExchangeTest {
    private static final InetSocketAddress ADDRESS = new InetSocketAddress("127.0.0.1", 4001);

    private final Tally tally = new Tally();
    private final Exchange exchange = new Exchange(
            new Plan(4000, 1, 4, 100, 63, 0, false, true, false),
            ADDRESS,
            ADDRESS,
            new StressMessage(StressMessage.REQUEST, 100),
            new StressMessage(StressMessage.ACK, 63),
            null,
            tally);

    @BeforeEach
    void aGoodRequestPasses() throws IOException {
        exchange.onMessage(request(0));
        assertThat(tally.messagesReceived()).isEqualTo(1);
    }

    @Test
    void aRepeatFails() {
        assertFails(request(0), "sequence number 0 where 1 was due");
    }

    @Test
    void aGapFails() {
        assertFails(request(2), "sequence number 2 where 1 was due");
    }

    @Test
    void aShortMessageFails() {
        assertFails(request(1).limit(99), "size 99 where 100 was due");
    }

    @Test
    void oneWrongBitFails() {
        ByteBuffer damaged = request(1);
        assertFails(damaged.put(99, (byte) (damaged.get(99) ^ 1)), "damaged at byte 99");
    }

    @Test
    void anAckForNothingFails() {
        assertFails(new StressMessage(StressMessage.ACK, 63).fill(1, new byte[12], 0), "that was not due");
    }

    private void assertFails(ByteBuffer message, String why) {
        assertThatIOException().isThrownBy(() -> exchange.onMessage(message)).withMessageContaining(why);
    }

    private static ByteBuffer request(int number) {
        return new StressMessage(StressMessage.REQUEST, 100).fill(number, new byte[12], number);
    }
}
