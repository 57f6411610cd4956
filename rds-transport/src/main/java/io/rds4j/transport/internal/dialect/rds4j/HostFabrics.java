package io.rds4j.transport.internal.dialect.rds4j;

import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.TransportKind;
import io.rds4j.transport.internal.dialect.Settings;
import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.Fabric;
import io.rds4j.transport.internal.fabric.FabricId;
import io.rds4j.transport.internal.fabric.shm.ShmFabric;
import io.rds4j.transport.internal.fabric.tcp.TcpBuffers;
import io.rds4j.transport.internal.fabric.tcp.TcpQueuePair;
import io.rds4j.transport.internal.fabric.verbs.PathOptions;
import io.rds4j.transport.internal.fabric.verbs.VerbsFabric;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.io.IOException;
import java.net.InetAddress;
import java.net.SocketException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The real fabrics. Those besides TCP are made, and their classes loaded, when a link first tries them. */
final class HostFabrics implements Fabrics {
    private final Engine engine;
    private final Executor fileWorkers;
    private final Settings settings;
    private final TcpBuffers tcpBuffers = new TcpBuffers();
    private @Nullable ShmFabric sharedMemory;
    private @Nullable VerbsFabric rdma;

    HostFabrics(Engine engine, Executor fileWorkers, Settings settings) {
        this.fileWorkers = fileWorkers;
        this.engine = engine;
        this.settings = settings;
    }

    /** Fails early if RDMA is the named transport, and cannot work for a socket at {@code address}. */
    void checkRdmaAt(InetAddress address) throws IOException {
        if (transport() == TransportKind.RDMA) {
            rdma().check(address);
        }
    }

    /** Fails early if shared memory is the named transport, and cannot work. Any thread may call this. */
    void checkSharedMemory() throws SocketException {
        if (transport() == TransportKind.SHARED_MEMORY) {
            try {
                ShmFabric.check(settings.sharedMemoryDirectory());
            } catch (IOException e) {
                throw new SocketException("Transport SHARED_MEMORY is not available (" + e.getMessage()
                        + "): set sharedMemoryDirectory to a writable tmpfs, or use AUTO");
            }
        }
    }

    @Override
    public TransportKind transport() {
        return settings.transport();
    }

    @Override
    public HandshakeMessage.Terms terms() {
        return engine.terms(TcpQueuePair.DEPTH, QueuePair.MAX_FRAME_BYTES, allowedMask());
    }

    @Override
    public Fabric get(FabricId id) {
        return id == FabricId.RDMA ? rdma() : sharedMemory();
    }

    @Override
    public QueuePair newTcpQueuePair(Carrier carrier, int depth, int frameBytes) {
        return new TcpQueuePair(carrier.stream(), tcpBuffers, depth, frameBytes);
    }

    void close() {
        if (sharedMemory != null) {
            sharedMemory.close();
        }
        if (rdma != null) {
            rdma.close();
        }
        tcpBuffers.free();
    }

    private ShmFabric sharedMemory() {
        if (sharedMemory == null) {
            sharedMemory = new ShmFabric(settings.sharedMemoryDirectory(), fileWorkers);
        }
        return sharedMemory;
    }

    private VerbsFabric rdma() {
        if (rdma == null) {
            rdma = new VerbsFabric(
                    settings.limits().bufferBytes(),
                    settings.limits().handshakeNanos() / 2,
                    new PathOptions(settings.limits().silenceNanos(), settings.rdmaTypeOfService()));
        }
        return rdma;
    }
}
