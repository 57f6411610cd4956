package io.rds4j.transport.internal.ring;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.cong.internal.Credits;
import io.rds4j.stats.internal.Counters;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SendRingTest {
    private static final int CAPACITY = 64;

    @ParameterizedTest
    @ValueSource(longs = {0, 3, Long.MAX_VALUE - 5})
    void growsUnderAChainAndShrinksOnlyAfterAQuietSecond(long start) throws IOException {
        SendRing ring = new SendRing(CAPACITY, start, new Counters());
        List<WorkRequest> chain = new ArrayList<>();
        assertThat(ring.freeSlots()).isEqualTo(SendRing.RESTING_SLOTS);

        while (ring.freeSlots() > 0) {
            chain.add(ring.claim(0));
        }

        assertThat(chain).hasSize(CAPACITY);
        for (int i = 1; i < CAPACITY; i++) {
            assertThat(chain.get(i - 1).next()).isSameAs(chain.get(i));
            assertThat(chain.get(i).id()).isEqualTo(start + i);
        }
        postAndComplete(ring, start + CAPACITY - 1, 0);
        postAndComplete(ring, ring.claim(0).id(), SendRing.QUIET_NANOS);
        assertThat(ring.freeSlots()).isEqualTo(CAPACITY);
        postAndComplete(ring, ring.claim(0).id(), 3 * SendRing.QUIET_NANOS);
        assertThat(ring.freeSlots()).isEqualTo(SendRing.RESTING_SLOTS);
    }

    private static void postAndComplete(SendRing ring, long id, long nowNanos) throws IOException {
        QueuePair takesAnything = (QueuePair) Proxy.newProxyInstance(
                QueuePair.class.getClassLoader(), new Class<?>[] {QueuePair.class}, (proxy, method, arguments) -> null);
        ring.post(takesAnything, new Credits(CAPACITY));
        ring.complete(id, nowNanos);
    }
}
