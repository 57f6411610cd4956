package io.rds4j.transport.internal.remote;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.core.LoneEngine;
import io.rds4j.transport.internal.ring.ScriptedAdapter;
import java.nio.ByteBuffer;
import java.util.Random;
import org.junit.jupiter.api.Test;

class PinsTest {
    private final LoneEngine node =
            new LoneEngine(new Limits(30_000, 5_000, 10_000, 1 << 20, 1 << 16, 4, true), new Counters());
    private final Region region =
            Memory.serve(node.engine, new Random(1), true).newRegion(ByteBuffer.allocateDirect(8));
    private final ScriptedAdapter adapter = new ScriptedAdapter(0);
    private final Pins pins = new Pins(adapter, node.engine, () -> {});

    @Test
    void aRegionStaysPinnedWhileItIsUsedAndNoLonger() {
        for (int period = 0; period < 3; period++) {
            pins.of(region);
            node.runAfter(Pins.IDLE_NANOS);
            assertThat(adapter.openKeys).containsExactly(ScriptedAdapter.FIRST_KEY);
        }

        node.runAfter(Pins.IDLE_NANOS);

        assertThat(adapter.openKeys).isEmpty();
    }

    @Test
    void aClosedRegionIsUnpinnedAfterItsLastRequest() {
        Pins.Pin pin = pins.of(region);
        pin.pieceOf(region.bytes, 8);

        region.close();
        assertThat(adapter.openKeys).hasSize(1);

        pin.release();
        assertThat(adapter.openKeys).isEmpty();
    }
}
