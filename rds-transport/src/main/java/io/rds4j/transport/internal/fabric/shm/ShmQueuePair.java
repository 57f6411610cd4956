package io.rds4j.transport.internal.fabric.shm;

import io.rds4j.transport.internal.fabric.PostedRequests;
import io.rds4j.transport.internal.fabric.Stream;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.ring.WorkRequest;
import java.io.IOException;

/** A queue pair on a ring each way. As on TCP, a posted receive is only a right to send. */
final class ShmQueuePair implements QueuePair {
    static final int DEPTH = 256;
    static final int FRAME_BYTES = MAX_FRAME_BYTES;

    private final ShmFabric fabric;
    private final LinkMemory memory;
    private final Doorbell doorbell;
    private final RingReader reader;
    private final RingWriter writer;
    private final PostedRequests posted = new PostedRequests();
    private final SleepFlag awaitingFrames;
    private final SleepFlag awaitingRoom;
    private boolean closed;

    /** Takes over {@code memory}, in which both rings lie, and {@code stream}. */
    ShmQueuePair(ShmFabric fabric, LinkMemory memory, Ring incoming, Ring outgoing, Stream stream) {
        this.fabric = fabric;
        this.memory = memory;
        doorbell = new Doorbell(stream);
        reader = new RingReader(incoming, doorbell);
        writer = new RingWriter(outgoing, doorbell, posted);
        awaitingFrames = incoming.readerFlag();
        awaitingRoom = outgoing.writerFlag();
    }

    @Override
    public int depth() {
        return DEPTH;
    }

    @Override
    public int frameBytes() {
        return FRAME_BYTES;
    }

    @Override
    public void postSends(WorkRequest first, int count) throws IOException {
        posted.add(first, count);
        write();
    }

    @Override
    public void postReceives(int count) {}

    @Override
    public void pollSends(Completions completions) throws IOException {
        if (writer.hasUnwritten()) {
            write();
        }
        posted.report(completions);
    }

    @Override
    public boolean pollReceives(Completions completions) throws IOException {
        doorbell.attend();
        try {
            if (reader.read(completions)) {
                return true;
            }
        } catch (InternalError fault) {
            throw LinkMemory.truncated(fault);
        }
        doorbell.checkPeer();
        return false;
    }

    @Override
    public boolean arm() throws IOException {
        try {
            awaitingFrames.announce();
            if (writer.hasUnwritten()) {
                awaitingRoom.announce();
            }
            return reader.isEmpty() && !writer.canWrite() && !posted.hasCompletions() && doorbell.isQuiet();
        } catch (InternalError fault) {
            throw LinkMemory.truncated(fault);
        }
    }

    @Override
    public boolean pollsCheaply() {
        return true;
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            fabric.onLinkClosed();
        }
        memory.unmap();
        doorbell.close();
    }

    private void write() throws IOException {
        try {
            writer.write();
            // An end that was armed before this stall will not be armed again for it. One that is being polled asks
            // for nothing, and so spares the reader a system call.
            while (writer.hasUnwritten() && awaitingFrames.isAnnounced()) {
                awaitingRoom.announce();
                if (!writer.canWrite()) {
                    return;
                }
                writer.write();
            }
        } catch (InternalError fault) {
            throw LinkMemory.truncated(fault);
        }
    }
}
