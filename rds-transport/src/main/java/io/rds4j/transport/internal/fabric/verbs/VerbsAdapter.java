package io.rds4j.transport.internal.fabric.verbs;

import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.ring.Adapter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.EnumSet;
import java.util.Set;

/** A queue pair's {@link Operations}, with pooled chunks as their local memory. */
record VerbsAdapter(CmId id, Device device, Operations operations) implements Adapter {
    @Override
    public Window expose(ByteBuffer memory, int offset, int length, boolean read, boolean write, boolean atomic)
            throws IOException {
        Set<Registration.Access> access = EnumSet.noneOf(Registration.Access.class);
        if (read) {
            access.add(Registration.Access.READ);
        }
        if (write) {
            access.add(Registration.Access.WRITE);
        }
        if (atomic) {
            access.add(Registration.Access.ATOMIC);
        }
        Registration region = device.register(memory, offset, length, access);
        return new Registered(region, region.address(0), region.remoteKey());
    }

    @Override
    public Window exposeAcrossLinks(ByteBuffer memory, int offset, int length, boolean read, boolean write)
            throws IOException {
        id.verbs.retain(device, id.localAddress().getAddress());
        try {
            return new Lasting(expose(memory, offset, length, read, write, false), () -> id.verbs.release(device));
        } catch (IOException failure) {
            id.verbs.release(device);
            throw failure;
        }
    }

    @Override
    public int room() {
        return operations.room();
    }

    @Override
    public void read(Chunk into, int length, long remoteAddress, int remoteKey) throws IOException {
        operations.read(device.registrationOf(into.slab()), into.offset(), length, remoteAddress, remoteKey);
    }

    @Override
    public void write(Chunk from, int length, long remoteAddress, int remoteKey) throws IOException {
        operations.write(device.registrationOf(from.slab()), from.offset(), length, remoteAddress, remoteKey);
    }

    @Override
    public void fetchAndAdd(Chunk into, long remoteAddress, int remoteKey, long addend) throws IOException {
        operations.fetchAndAdd(device.registrationOf(into.slab()), into.offset(), remoteAddress, remoteKey, addend);
    }

    @Override
    public void compareAndSwap(Chunk into, long remoteAddress, int remoteKey, long expected, long replacement)
            throws IOException {
        operations.compareAndSwap(
                device.registrationOf(into.slab()), into.offset(), remoteAddress, remoteKey, expected, replacement);
    }

    @Override
    public void post(Runnable onSuccess, Runnable onDenied) throws IOException {
        operations.post(outcome -> {
            if (outcome == Operations.Outcome.SUCCESS) {
                onSuccess.run();
            } else if (outcome == Operations.Outcome.DENIED) {
                onDenied.run();
            }
        });
    }

    private record Registered(Registration region, long address, int key) implements Window {
        @Override
        public void close() {
            region.close();
        }
    }

    private record Lasting(Window window, Runnable releaseDevice) implements Window {
        @Override
        public long address() {
            return window.address();
        }

        @Override
        public int key() {
            return window.key();
        }

        @Override
        public void close() {
            window.close();
            releaseDevice.run();
        }
    }
}
