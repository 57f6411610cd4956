package io.rds4j.transport.internal.remote;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.core.LoneEngine;
import io.rds4j.transport.internal.ring.ScriptedAdapter;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** What an owner does about lessees that a real adapter's peer cannot be made to be: silent or greedy. */
class LessorTest {
    private static final long SILENCE_NANOS = 5_000;

    private final Limits limits = new Limits(30_000, SILENCE_NANOS, 10_000, 1 << 20, 1 << 16, 4, true);
    private final LoneEngine node = new LoneEngine(limits, new Counters());
    private final Memory memory = Memory.serve(node.engine, new Random(1), true);
    private final Region region = memory.newRegion(ByteBuffer.allocateDirect(8));
    private final ScriptedAdapter adapter = new ScriptedAdapter(0);
    private final List<Long> recalled = new ArrayList<>();
    private final Lessor lessor = new Lessor(memory, adapter, recalled::add, () -> {});

    LessorTest() {
        adapter.expectsLeases = true;
    }

    @Test
    void aRevokedWindowStaysOpenUntilItsLastLeaseIsReleased() {
        Grant grant = grant();
        lend(1, grant);
        lend(2, grant);
        assertThat(adapter.openKeys).hasSize(1);

        region.revoke(grant.key);
        lessor.end(1);
        assertThat(recalled).containsExactly(1L, 2L);
        assertThat(adapter.openKeys).hasSize(1);
        assertThat(region.isReachable()).isTrue();

        lessor.end(2);
        assertThat(adapter.openKeys).isEmpty();
        assertThat(region.isReachable()).isFalse();
    }

    @Test
    void aRecallThatIsNotAnsweredClosesTheWindowAtTheSilenceLimit() {
        Grant grant = grant();
        lend(1, grant);
        region.revoke(grant.key);

        node.runAfter(SILENCE_NANOS - 1);
        assertThat(adapter.openKeys).hasSize(1);
        assertThat(region.isReachable()).isTrue();

        node.runAfter(1);
        assertThat(adapter.openKeys).isEmpty();
        assertThat(region.isReachable()).isFalse();
        lessor.end(1); // A late release. The adapter fails the test if the window is closed again.
    }

    @Test
    void aLinkAtItsLimitGetsNoLeaseUntilOneHasEnded() {
        for (long number = 0; number < Lease.MAX_PER_LINK; number++) {
            assertThat(lend(number, grant())).isNotNull();
        }
        Grant oneMore = grant();

        assertThat(lend(Lease.MAX_PER_LINK, oneMore)).isNull();
        assertThat(adapter.openKeys).hasSize(Lease.MAX_PER_LINK);
        lessor.end(0);
        assertThat(lend(Lease.MAX_PER_LINK + 1, oneMore)).isNotNull();

        lessor.close();
        assertThat(adapter.openKeys).isEmpty();
    }

    private Lease lend(long number, Grant grant) {
        lessor.prepare(number, grant, Right.READ);
        return lessor.lend(number);
    }

    private Grant grant() {
        return memory.find(region.grant(0, 8, Set.of(Right.READ), false));
    }
}
