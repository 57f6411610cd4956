package io.rds4j.transport.internal.fabric.shm;

import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.buffer.NativeMemory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.util.UUID;

/**
 * A link's file, and its mapping. Numbers are in the host's byte order.
 *
 * <pre>
 *    0 magic (8) | 8 version (4) | 16 dialler's proof (16) | 32 acceptor's proof (16)
 *  128 control of the ring to the acceptor | 512 control of the ring to the dialler
 * 4096 ring to the acceptor | then ring to the dialler
 * </pre>
 */
final class LinkMemory {
    static final int VERSION = 1;
    static final int FIRST_PAGE_BYTES = 4096;
    static final int FILE_BYTES = FIRST_PAGE_BYTES + 2 * Ring.BYTES;

    private static final byte[] MAGIC = "RDS4JSHM".getBytes(StandardCharsets.US_ASCII);
    private static final int VERSION_OFFSET = 8;
    private static final int DIALLER_PROOF_OFFSET = 16;
    private static final int ACCEPTOR_PROOF_OFFSET = 32;
    private static final int CONTROL_OFFSET = 128;
    private static final int CLAIM_STEP_BYTES = 32 * 1024;
    private static final ByteBuffer UNMAPPED = ByteBuffer.allocateDirect(0);

    private final NativeMemory mapping;
    private final SafeBuffer memory;

    private LinkMemory(NativeMemory mapping) {
        this.mapping = mapping;
        memory = new SafeBuffer(mapping.bytes());
    }

    /** Makes an empty file an offer. That is the first page alone, so an offer to another host costs little. */
    static void writeOffer(FileChannel file, UUID proof) throws IOException {
        writeFully(file, firstPage(proof), 0);
    }

    /** Whether the file is exactly what {@link #writeOffer} makes of that proof. */
    static boolean isOffer(FileChannel file, UUID proof) throws IOException {
        ByteBuffer found = ByteBuffer.allocate(FIRST_PAGE_BYTES + 1);
        file.read(found, 0);
        return found.flip().equals(firstPage(proof));
    }

    /** Writes every page. A hole would be filled on first touch, and that is a fault if the directory is full. */
    static void claimSpace(FileChannel file) throws IOException {
        ByteBuffer zeros = ByteBuffer.allocate(CLAIM_STEP_BYTES);
        for (int position = FIRST_PAGE_BYTES; position < FILE_BYTES; position += CLAIM_STEP_BYTES) {
            writeFully(file, zeros.clear(), position);
        }
    }

    static LinkMemory map(FileChannel file) throws IOException {
        if (file.size() != FILE_BYTES) {
            throw new IOException("the peer left the shared file at " + file.size() + " bytes, not " + FILE_BYTES);
        }
        return new LinkMemory(NativeMemory.map(file, FILE_BYTES));
    }

    /**
     * What to make of the error with which the JVM reports a touch beyond the end of a mapped file. Java 17 may raise it
     * only after our call has returned.
     */
    static IOException truncated(InternalError fault) {
        return new IOException("the shared file was truncated", fault);
    }

    Ring toAcceptor() {
        return new Ring(memory, CONTROL_OFFSET, FIRST_PAGE_BYTES);
    }

    Ring toDialler() {
        return new Ring(memory, CONTROL_OFFSET + Ring.CONTROL_BYTES, FIRST_PAGE_BYTES + Ring.BYTES);
    }

    /** Goes through the mapping, since two hosts can share a file without sharing its memory. */
    void putAcceptorProof(UUID proof) {
        memory.putLong(ACCEPTOR_PROOF_OFFSET, proof.getMostSignificantBits());
        memory.putLong(ACCEPTOR_PROOF_OFFSET + Long.BYTES, proof.getLeastSignificantBits());
    }

    UUID acceptorProof() {
        return new UUID(memory.getLong(ACCEPTOR_PROOF_OFFSET), memory.getLong(ACCEPTOR_PROOF_OFFSET + Long.BYTES));
    }

    /** Unmaps at once. Every view shares one buffer, so a stray access then fails a bounds check, not the JVM. */
    void unmap() {
        memory.wrap(UNMAPPED);
        mapping.free();
    }

    private static ByteBuffer firstPage(UUID proof) {
        return ByteBuffer.allocate(FIRST_PAGE_BYTES)
                .order(ByteOrder.nativeOrder())
                .put(0, MAGIC)
                .putInt(VERSION_OFFSET, VERSION)
                .putLong(DIALLER_PROOF_OFFSET, proof.getMostSignificantBits())
                .putLong(DIALLER_PROOF_OFFSET + Long.BYTES, proof.getLeastSignificantBits());
    }

    private static void writeFully(FileChannel file, ByteBuffer bytes, int position) throws IOException {
        while (bytes.hasRemaining()) {
            file.write(bytes, position + bytes.position());
        }
    }
}
