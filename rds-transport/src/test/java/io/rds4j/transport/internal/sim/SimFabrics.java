package io.rds4j.transport.internal.sim;

import io.rds4j.transport.internal.core.TransportKind;
import io.rds4j.transport.internal.dialect.rds4j.Fabrics;
import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.Fabric;
import io.rds4j.transport.internal.fabric.FabricId;
import io.rds4j.transport.internal.fabric.tcp.TcpQueuePair;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.io.IOException;

/** TCP, and stand-ins for the better fabrics, which take their time and can fail at each step before the commit. */
final class SimFabrics implements Fabrics {
    private final World world;
    private final SimNode node;
    private final TransportKind transport;
    private final int depth;
    private final int frameBytes;

    SimFabrics(World world, SimNode node) {
        this.world = world;
        this.node = node;
        transport = world.isOrdinary() || world.dice().oneIn(3) ? TransportKind.TCP : TransportKind.AUTO;
        depth = world.isOrdinary() ? TcpQueuePair.DEPTH : world.dice().oneOf(32, 32, 48, 256);
        frameBytes =
                world.isOrdinary() ? QueuePair.MAX_FRAME_BYTES : world.dice().oneOf(8192, 8192, 10_000);
    }

    @Override
    public TransportKind transport() {
        return transport;
    }

    @Override
    public HandshakeMessage.Terms terms() {
        return node.engine().terms(depth, frameBytes, allowedMask());
    }

    @Override
    public Fabric get(FabricId id) {
        return new StandIn();
    }

    @Override
    public QueuePair newTcpQueuePair(Carrier carrier, int agreedDepth, int agreedFrameBytes) {
        return new SimQueuePair(world, carrier, agreedDepth, agreedFrameBytes);
    }

    private void failNowAndThen(String step) throws IOException {
        if (world.dice().oneIn(5)) {
            world.note("fabric failed " + step, node);
            throw new IOException("it failed " + step);
        }
    }

    private final class StandIn implements Fabric {

        @Override
        public Setup offer(Carrier carrier) throws IOException {
            failNowAndThen("to offer");
            return new SlowSetup(carrier, true);
        }

        @Override
        public Setup answer(Carrier carrier, byte[] offer) throws IOException {
            failNowAndThen("to answer");
            return new SlowSetup(carrier, false);
        }

        @Override
        public void close() {}
    }

    private final class SlowSetup implements Fabric.Setup {
        private final Carrier carrier;
        private final boolean dialler;
        private long readyNanos = -1;

        SlowSetup(Carrier carrier, boolean dialler) {
            this.carrier = carrier;
            this.dialler = dialler;
        }

        @Override
        public byte[] message() {
            ((SimStream) carrier.stream()).allocate();
            return new byte[0];
        }

        @Override
        public void onAnswer(byte[] answer) throws IOException {
            failNowAndThen("at the answer");
        }

        @Override
        public QueuePair poll() throws IOException {
            if (readyNanos < 0) {
                readyNanos = world.clock().nowNanos() + world.dice().oneOf(0, 0, 10, 200) * Clock.MICROS;
                world.clock().at(readyNanos, carrier.wake());
            }
            if (world.clock().nowNanos() < readyNanos) {
                return null;
            } else if (dialler) {
                failNowAndThen("to connect");
            }
            world.note("link on a better fabric", node);
            return new SimQueuePair(world, carrier, 64, 16_384);
        }

        @Override
        public void close() {}
    }
}
