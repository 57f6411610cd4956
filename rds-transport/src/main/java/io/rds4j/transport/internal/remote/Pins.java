package io.rds4j.transport.internal.remote;

import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Host;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.ring.Adapter;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Our own regions that one link's adapter moves bytes from and to in place. Each stays pinned until it is closed, or lies idle. */
final class Pins {
    /** A pin keeps its memory from the collector, which must get that of a region that nobody closes. */
    static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final Adapter adapter;
    private final Host host;
    private final Runnable onOpened;
    private final Timers.Timer sweep;
    private final Map<Region, Pin> byRegion = new HashMap<>();

    /** One region's window, and the requests that use it. */
    final class Pin implements Grant.Hold {
        private final Adapter.Window window;
        private final Region region;
        private int requests;
        private boolean usedLately;
        private boolean recalled;
        private boolean explained;

        private Pin(Region region) {
            this.region = region;
            window = adapter.pin(region.bytes);
        }

        boolean isOpen() {
            return !window.isOpening() && window.failure() == null;
        }

        boolean hasFailed() {
            String failure = window.failure();
            if (failure != null && !explained) {
                explained = true;
                host.log(Level.WARNING, "Remote reads and writes copy the bytes of a region: " + failure);
            }
            return failure != null;
        }

        /** The next bytes of a view of the region, for a request that must then be {@linkplain #release released}. */
        Adapter.Piece pieceOf(ByteBuffer view, int length) {
            requests++;
            return new Adapter.Piece(
                    window, (int) (RegionIndex.addressOf(view) - RegionIndex.addressOf(region.bytes)), length);
        }

        void release() {
            requests--;
            closeIfUnused();
        }

        @Override
        public void recall() {
            recalled = true;
            byRegion.remove(region);
            region.pins.remove(this);
            closeIfUnused();
        }

        private void closeIfUnused() {
            if (recalled && requests == 0) {
                region.close(window);
            }
        }
    }

    /** {@code onOpened} runs on any thread, when a pin that was opening no longer is. */
    Pins(Adapter adapter, Engine engine, Runnable onOpened) {
        this.adapter = adapter;
        host = engine.host();
        sweep = engine.timers().newTimer(this::recallIdle);
        this.onOpened = onOpened;
    }

    Pin of(Region region) {
        Pin pin = byRegion.get(region);
        if (pin == null) {
            pin = new Pin(region);
            byRegion.put(region, pin);
            region.pins.add(pin);
            pin.window.whenOpened(onOpened);
            sweep.armWithin(IDLE_NANOS);
        }
        pin.usedLately = true;
        return pin;
    }

    void close() {
        List.copyOf(byRegion.values()).forEach(Pin::recall);
        sweep.cancel();
    }

    private void recallIdle() {
        for (Pin pin : List.copyOf(byRegion.values())) {
            if (pin.usedLately || pin.window.isOpening()) {
                pin.usedLately = false;
                sweep.armWithin(IDLE_NANOS);
            } else {
                pin.recall();
            }
        }
    }
}
