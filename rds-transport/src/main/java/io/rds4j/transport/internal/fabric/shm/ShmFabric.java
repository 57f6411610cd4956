package io.rds4j.transport.internal.fabric.shm;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.Fabric;
import io.rds4j.transport.internal.fabric.Stream;
import io.rds4j.transport.internal.fabric.SystemRandom;
import io.rds4j.transport.internal.ring.QueuePair;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.Executor;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Shared memory between two processes of one user, which prove to each other that they see the same file.
 *
 * <p>The dialler creates a file that holds a random proof, keeps it open, and offers its id and that proof. The
 * acceptor finds the proof there, unlinks the file, claims its space, maps it and writes a proof of its own, which is
 * its answer. The dialler maps the file and finds that one. Workers do all of this, and wake the carrier.
 *
 * <pre>
 * offer:  0 version (4) | 4 file id (16) | 20 dialler's proof (16), big-endian
 * answer: 0 acceptor's proof (16)
 * </pre>
 */
public final class ShmFabric implements Fabric {
    /** How many workers are worth having. A stalled file system must not cost a thread for each link. */
    public static final int THREADS = 2;

    /** From here on a node prefers TCP, where an idle link does not cost a megabyte. */
    static final int ENOUGH_LINKS = 256;

    private static final int UUID_BYTES = 16;
    private static final int OFFER_BYTES = Integer.BYTES + 2 * UUID_BYTES;

    private final LinkDirectory directory;
    private final Executor workers;

    /** Links and set-ups that have claimed their memory, or are about to. */
    private int links;

    /** A fabric that does not look at {@code directory} before its first link. */
    public ShmFabric(Path directory, Executor workers) {
        this.directory = new LinkDirectory(directory);
        this.workers = workers;
    }

    /**
     * Fails, saying why, if no file can be made in the directory. Whether there is space only shows with a link. It uses
     * the caller's thread, which should hold no lock.
     */
    public static void check(Path directory) throws IOException {
        new LinkDirectory(directory).probe();
    }

    @Override
    public void checkBetterThanTcp(InetAddress peer) throws IOException {
        if (links >= ENOUGH_LINKS) {
            throw new IOException("the node has " + ENOUGH_LINKS + " shared-memory links already");
        }
    }

    @Override
    public Setup offer(Carrier carrier) {
        Offer offer = new Offer(carrier);
        offer.startStep();
        return offer;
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
        Answer answer = new Answer(carrier, id, peerProof);
        answer.count();
        answer.startStep();
        return answer;
    }

    @Override
    public void close() {}

    void onLinkClosed() {
        links--;
    }

    private static UUID getUuid(ByteBuffer from) {
        return new UUID(from.getLong(), from.getLong());
    }

    private static ByteBuffer putUuid(ByteBuffer into, UUID uuid) {
        return into.putLong(uuid.getMostSignificantBits()).putLong(uuid.getLeastSignificantBits());
    }

    /** What both ends have. Workers hand their results to the engine in the volatile fields. */
    private abstract class End extends FileWork implements Setup {
        volatile byte @Nullable [] message;
        volatile @Nullable LinkMemory memory;

        private final Carrier carrier;
        private boolean counted;

        End(Carrier carrier) {
            super(workers, carrier.wake());
            this.carrier = carrier;
        }

        @Override
        public byte @Nullable [] message() throws IOException {
            checkSteps();
            return message;
        }

        @Override
        public @Nullable QueuePair poll() throws IOException {
            checkSteps();
            LinkMemory mapped = memory;
            if (mapped == null) {
                return null;
            }
            QueuePair queuePair = newQueuePair(mapped, carrier.stream());
            memory = null;
            counted = false; // The queue pair has taken its place.
            return queuePair;
        }

        @Override
        public void close() {
            if (counted) {
                counted = false;
                links--;
            }
            abandon();
        }

        void count() {
            counted = true;
            links++;
        }

        abstract QueuePair newQueuePair(LinkMemory mapped, Stream stream);

        @Override
        void undo() {
            LinkMemory mapped = memory;
            if (mapped != null) {
                mapped.unmap();
            }
        }
    }

    private final class Offer extends End {
        private @Nullable UUID id;
        private @Nullable FileChannel file;
        private volatile @Nullable UUID acceptorProof;

        Offer(Carrier carrier) {
            super(carrier);
        }

        @Override
        public void onAnswer(byte[] answer) throws IOException {
            if (answer.length != UUID_BYTES) {
                throw new IOException("the peer's shared-memory answer is malformed");
            }
            acceptorProof = getUuid(ByteBuffer.wrap(answer));
            count();
            startStep();
        }

        @Override
        void step() throws IOException {
            UUID peerProof = acceptorProof;
            if (peerProof == null) {
                createFile();
            } else {
                mapIfProven(peerProof);
            }
        }

        @Override
        QueuePair newQueuePair(LinkMemory mapped, Stream stream) {
            return new ShmQueuePair(ShmFabric.this, mapped, mapped.toDialler(), mapped.toAcceptor(), stream);
        }

        @Override
        void undo() {
            withdraw();
            super.undo();
        }

        private void createFile() throws IOException {
            directory.sweep();
            UUID proof = SystemRandom.INSTANCE.nextUuid();
            id = SystemRandom.INSTANCE.nextUuid();
            file = directory.create(id);
            try {
                LinkMemory.writeOffer(file, proof);
            } catch (IOException failure) {
                throw directory.unusable(failure);
            }
            ByteBuffer offer = ByteBuffer.allocate(OFFER_BYTES).putInt(LinkMemory.VERSION);
            message = putUuid(putUuid(offer, id), proof).array();
        }

        private void mapIfProven(UUID peerProof) throws IOException {
            LinkMemory mapped = LinkMemory.map(requireNonNull(file));
            withdraw();
            if (!mapped.acceptorProof().equals(peerProof)) {
                mapped.unmap();
                throw new IOException("the two ends see the same file, but not the same memory");
            }
            memory = mapped;
        }

        private void withdraw() {
            CloseHelper.quietClose(file);
            if (id != null) {
                directory.unlink(id);
            }
        }
    }

    private final class Answer extends End {
        private final UUID id;
        private final UUID peerProof;

        Answer(Carrier carrier, UUID id, UUID peerProof) {
            super(carrier);
            this.id = id;
            this.peerProof = peerProof;
        }

        @Override
        public void onAnswer(byte[] answer) {
            throw new IllegalStateException("only the dialler gets an answer");
        }

        @Override
        QueuePair newQueuePair(LinkMemory mapped, Stream stream) {
            return new ShmQueuePair(ShmFabric.this, mapped, mapped.toAcceptor(), mapped.toDialler(), stream);
        }

        /** Sets {@code memory} early, for the undo: nobody polls for it before the message has gone out. */
        @Override
        void step() throws IOException {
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
            directory.sweep();
            UUID proof = SystemRandom.INSTANCE.nextUuid();
            requireNonNull(memory).putAcceptorProof(proof);
            message = putUuid(ByteBuffer.allocate(UUID_BYTES), proof).array();
        }
    }
}
