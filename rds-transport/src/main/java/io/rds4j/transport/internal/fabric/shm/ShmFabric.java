package io.rds4j.transport.internal.fabric.shm;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.Fabric;
import io.rds4j.transport.internal.fabric.FabricId;
import io.rds4j.transport.internal.ring.QueuePair;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.UUID;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Shared memory between two processes of one user, which prove to each other that they see the same file.
 *
 * <p>The dialler creates a file that holds a random proof, keeps it open, and offers its id and that proof. The
 * acceptor finds the proof there, unlinks the file, claims its space, maps it and writes a proof of its own, which is
 * its answer. The dialler maps the file and finds that one.
 *
 * <pre>
 * offer:  0 version (4) | 4 file id (16) | 20 dialler's proof (16), big-endian
 * answer: 0 acceptor's proof (16)
 * </pre>
 */
public final class ShmFabric implements Fabric {
    private static final int UUID_BYTES = 16;
    private static final int OFFER_BYTES = Integer.BYTES + 2 * UUID_BYTES;

    private final LinkDirectory directory;

    /** A fabric that does not look at {@code directory} before its first link. */
    public ShmFabric(Path directory) {
        this.directory = new LinkDirectory(directory);
    }

    /** Fails, saying why, if no file can be made in the directory. Whether there is space only shows with a link. */
    public void check() throws IOException {
        directory.probe();
    }

    @Override
    public FabricId id() {
        return FabricId.SHARED_MEMORY;
    }

    @Override
    public Setup offer(Carrier carrier) throws IOException {
        UUID id = UUID.randomUUID();
        UUID proof = UUID.randomUUID();
        return new Offer(carrier, id, proof, Uninterrupted.call(() -> createOffer(id, proof)));
    }

    @Override
    public Setup answer(Carrier carrier, byte[] offer) throws IOException {
        ByteBuffer fields = ByteBuffer.wrap(offer);
        if (offer.length >= Integer.BYTES && fields.getInt() != LinkMemory.VERSION) {
            throw new IOException("the two ends have different shared-memory formats: run one release at both");
        }
        if (offer.length != OFFER_BYTES) {
            throw new IOException("the peer's shared-memory offer is malformed");
        }
        UUID id = getUuid(fields);
        UUID peerProof = getUuid(fields);
        directory.find(id); // An offer from another host ends here, without the cost of a thread.
        UUID proof = UUID.randomUUID();
        return new Answer(carrier, proof, Uninterrupted.call(() -> takeUpOffer(id, peerProof, proof)));
    }

    @Override
    public void close() {}

    private FileChannel createOffer(UUID id, UUID proof) throws IOException {
        directory.sweep();
        FileChannel file = directory.create(id);
        try {
            LinkMemory.writeOffer(file, proof);
            return file;
        } catch (IOException failure) {
            withdraw(id, file);
            throw directory.unusable(failure);
        }
    }

    private LinkMemory takeUpOffer(UUID id, UUID peerProof, UUID proof) throws IOException {
        directory.sweep();
        LinkMemory memory;
        try (FileChannel file = directory.open(id)) {
            if (!LinkMemory.isOffer(file, peerProof)) {
                throw new IOException("the shared file is not the one that the peer offered");
            }
            directory.unlink(id); // Both ends have it open, and from here on no death can leave it behind.
            try {
                LinkMemory.claimSpace(file);
            } catch (IOException failure) {
                throw directory.unusable(failure);
            }
            memory = LinkMemory.map(file);
        }
        memory.putAcceptorProof(proof);
        return memory;
    }

    private void withdraw(UUID id, FileChannel file) {
        directory.unlink(id);
        CloseHelper.quietClose(file);
    }

    private static UUID getUuid(ByteBuffer from) {
        return new UUID(from.getLong(), from.getLong());
    }

    private static ByteBuffer putUuid(ByteBuffer into, UUID uuid) {
        return into.putLong(uuid.getMostSignificantBits()).putLong(uuid.getLeastSignificantBits());
    }

    private final class Offer implements Setup {
        private final Carrier carrier;
        private final UUID id;
        private final UUID proof;
        private final FileChannel file;
        private @Nullable LinkMemory memory;

        Offer(Carrier carrier, UUID id, UUID proof, FileChannel file) {
            this.carrier = carrier;
            this.id = id;
            this.proof = proof;
            this.file = file;
        }

        @Override
        public byte[] message() {
            ByteBuffer offer = ByteBuffer.allocate(OFFER_BYTES).putInt(LinkMemory.VERSION);
            return putUuid(putUuid(offer, id), proof).array();
        }

        @Override
        public void onAnswer(byte[] answer) throws IOException {
            try {
                if (answer.length != UUID_BYTES) {
                    throw new IOException("the peer's shared-memory answer is malformed");
                }
                memory = Uninterrupted.call(() -> mapIfProven(getUuid(ByteBuffer.wrap(answer))));
            } finally {
                withdraw(id, file);
            }
        }

        @Override
        public QueuePair poll() {
            LinkMemory mapped = requireNonNull(memory);
            memory = null;
            return new ShmQueuePair(mapped, mapped.toDialler(), mapped.toAcceptor(), carrier.stream());
        }

        @Override
        public void close() {
            withdraw(id, file);
            if (memory != null) {
                memory.unmap();
            }
        }

        private LinkMemory mapIfProven(UUID peerProof) throws IOException {
            LinkMemory mapped = LinkMemory.map(file);
            if (!mapped.acceptorProof().equals(peerProof)) {
                mapped.unmap();
                throw new IOException("the two ends see the same file, but not the same memory");
            }
            return mapped;
        }
    }

    private record Answer(Carrier carrier, UUID proof, LinkMemory memory) implements Setup {
        @Override
        public byte[] message() {
            return putUuid(ByteBuffer.allocate(UUID_BYTES), proof).array();
        }

        @Override
        public void onAnswer(byte[] answer) {
            throw new IllegalStateException("only the dialler gets an answer");
        }

        @Override
        public QueuePair poll() {
            return new ShmQueuePair(memory, memory.toAcceptor(), memory.toDialler(), carrier.stream());
        }

        @Override
        public void close() {
            memory.unmap();
        }
    }
}
