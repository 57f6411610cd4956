package io.rds4j.samples;

import io.rds4j.MemoryKey;
import io.rds4j.MemoryRegion;
import io.rds4j.MemoryRegion.Access;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RemoteRegion;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Random;

/**
 * An owner hands out two keys and then does nothing. A peer pulls a large block with one, and takes tickets from a
 * counter with the other. The two have a node each, as they would on different hosts.
 */
public final class RemoteMemory {
    private static final int BLOCK_BYTES = 16 << 20;
    private static final int TICKETS = 1_000;
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private RemoteMemory() {}

    /** Fails, and so exits with a status other than 0, if the block or a ticket is wrong. */
    public static void main(String[] args) throws IOException {
        try (RdsNode ownerNode = RdsNode.builder().build();
                RdsSocket owner = ownerNode.bind(ANY_PORT);
                RdsSocket peer = new RdsSocket(ANY_PORT);
                MemoryRegion block = ownerNode.allocateRegion(BLOCK_BYTES);
                MemoryRegion counter = ownerNode.allocateRegion(Long.BYTES)) {
            block.buffer().put(contents());
            MemoryKey counterKey = counter.grant(0, Long.BYTES, Access.ATOMIC);
            ByteBuffer keys = ByteBuffer.allocate(2 * MemoryKey.BYTES)
                    .put(block.grantOnce(0, BLOCK_BYTES, Access.READ).encode())
                    .put(counterKey.encode());
            owner.send(keys.flip(), new InetSocketAddress(peer.getLocalAddress(), peer.getLocalPort()));

            useKeys(peer);

            counter.revoke(counterKey); // Ends all access, so the count is final.
            check(counter.buffer().getLong(0) == TICKETS, "the counter does not match the tickets");
            System.out.println("PASS: the owner's counter stands at " + TICKETS);
        }
    }

    private static void useKeys(RdsSocket socket) throws IOException {
        ByteBuffer keys = ByteBuffer.allocate(2 * MemoryKey.BYTES);
        InetSocketAddress owner = socket.receive(keys);
        RemoteRegion block = socket.remoteRegion(owner, MemoryKey.decode(keys.flip()));
        RemoteRegion counter = socket.remoteRegion(owner, MemoryKey.decode(keys));

        ByteBuffer copy = ByteBuffer.allocate(BLOCK_BYTES);
        block.read(0, copy).join();
        check(copy.flip().equals(contents()), "the block is damaged");
        System.out.println("Pulled " + (BLOCK_BYTES >> 20) + " MiB, every byte right");

        for (long expected = 0; expected < TICKETS; expected++) {
            long ticket = counter.fetchAndAdd(0, 1).join();
            check(ticket == expected, "got ticket " + ticket + " instead of " + expected);
        }
        System.out.println("Took " + TICKETS + " tickets, each once and in order");
    }

    private static ByteBuffer contents() {
        byte[] bytes = new byte[BLOCK_BYTES];
        new Random(1).nextBytes(bytes);
        return ByteBuffer.wrap(bytes);
    }

    private static void check(boolean holds, String otherwise) {
        if (!holds) {
            throw new IllegalStateException(otherwise);
        }
    }
}
