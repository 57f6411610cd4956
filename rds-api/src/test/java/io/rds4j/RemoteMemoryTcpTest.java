package io.rds4j;

import static io.rds4j.MemoryRegion.Access.READ;
import static io.rds4j.MemoryRegion.Access.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.FaultyRelay;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RemoteMemoryTcpTest extends RemoteMemoryContract {
    private static final int TRANSFER_BYTES = 32 * MIB;

    @Override
    Transport transport() {
        return Transport.TCP;
    }

    /** The request window alone would let 2 MiB queue up before each heartbeat. */
    @ParameterizedTest
    @EnumSource(names = {"READ", "WRITE"})
    void onASlowLinkLittleOfATransferGoesAheadOfAHeartbeat(MemoryRegion.Access kind) throws Exception {
        MemoryRegion region = ownerNode.allocateRegion(TRANSFER_BYTES);
        ByteBuffer local = ByteBuffer.allocate(TRANSFER_BYTES);
        ByteBuffer target = kind == READ ? local : region.buffer();
        byte[] ones = new byte[TRANSFER_BYTES];
        Arrays.fill(ones, (byte) 1);
        (kind == READ ? region.buffer() : local).put(0, ones);
        try (FaultyRelay relay = FaultyRelay.to(Nodes.addressOf(owner))) {
            relay.throttle(3 * MIB);
            Nodes.send(peer, relay.address(), "hello");
            InetSocketAddress back = owner.receive(ByteBuffer.allocate(8));
            RemoteRegion remote = peer.remoteRegion(relay.address(), region.grant(0, TRANSFER_BYTES, READ, WRITE));
            CompletableFuture<Void> transfer =
                    kind == READ ? remote.read(0, local.duplicate()) : remote.write(0, local.duplicate());
            Await.until("the transfer is under way", () -> arrivedBytes(target) >= MIB);

            List<Integer> aheadBytes = new ArrayList<>();
            for (int beat = 0; beat < 9; beat++) {
                Nodes.send(kind == READ ? owner : peer, kind == READ ? back : relay.address(), "beat");
                int before = arrivedBytes(target);
                Nodes.receive(kind == READ ? peer : owner);
                aheadBytes.add(arrivedBytes(target) - before);
            }

            assertThat(transfer).isNotDone();
            assertThat(relay.connections()).isOne();
            assertThat(aheadBytes.stream().sorted().toList().get(4))
                    .as("the median of %s", aheadBytes)
                    .isLessThan(MIB);
        }
    }

    private static int arrivedBytes(ByteBuffer target) {
        int position = 0;
        while (position < TRANSFER_BYTES && target.get(position) != 0) {
            position += 16 * 1024;
        }
        return position;
    }
}
