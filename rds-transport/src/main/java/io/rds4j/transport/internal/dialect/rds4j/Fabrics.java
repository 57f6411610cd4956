package io.rds4j.transport.internal.dialect.rds4j;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.TransportKind;
import io.rds4j.transport.internal.dialect.Settings;
import io.rds4j.transport.internal.fabric.Fabric;
import io.rds4j.transport.internal.fabric.FabricId;
import io.rds4j.transport.internal.fabric.Stream;
import io.rds4j.transport.internal.fabric.shm.ShmFabric;
import io.rds4j.transport.internal.fabric.tcp.TcpBuffers;
import io.rds4j.transport.internal.fabric.tcp.TcpQueuePair;
import io.rds4j.transport.internal.fabric.verbs.VerbsFabric;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.io.IOException;
import java.net.InetAddress;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;

/** The fabrics that a node's settings allow. */
final class Fabrics {
    private final Engine engine;
    private final TransportKind transport;
    private final TcpBuffers tcpBuffers = new TcpBuffers();
    private final List<Fabric> betterThanTcp = new ArrayList<>();
    private final ShmFabric sharedMemory;
    private final VerbsFabric rdma;

    Fabrics(Settings settings, Engine engine) {
        this.engine = engine;
        transport = settings.transport();
        sharedMemory = new ShmFabric(settings.sharedMemoryDirectory());
        if (allows(FabricId.SHARED_MEMORY)) {
            betterThanTcp.add(sharedMemory);
        }
        rdma = new VerbsFabric(
                settings.limits().bufferBytes(), settings.limits().handshakeNanos() / 2);
        if (allows(FabricId.RDMA)) {
            betterThanTcp.add(rdma);
        }
    }

    /** Fails early if a named transport cannot work for a socket at {@code address}. */
    void checkUsableAt(InetAddress address) throws IOException {
        if (transport == TransportKind.SHARED_MEMORY) {
            try {
                sharedMemory.check();
            } catch (IOException e) {
                throw new SocketException("Transport " + transport + " is not available (" + e.getMessage()
                        + "): set sharedMemoryDirectory to a writable tmpfs, or use AUTO");
            }
        }
        if (!allowsTcp() && betterThanTcp.isEmpty()) {
            throw new SocketException("Transport " + transport + " is not available at " + address + ": use AUTO");
        }
        if (transport == TransportKind.RDMA) {
            rdma.check(address);
        }
    }

    TransportKind transport() {
        return transport;
    }

    /** The best first. */
    List<Fabric> betterThanTcp() {
        return betterThanTcp;
    }

    boolean allowsTcp() {
        return allows(FabricId.TCP);
    }

    HandshakeMessage.Terms terms() {
        int allowed = allowsTcp() ? 1 << FabricId.TCP.code() : 0;
        for (Fabric fabric : betterThanTcp) {
            allowed |= 1 << fabric.id().code();
        }
        return engine.terms(TcpQueuePair.DEPTH, QueuePair.MAX_FRAME_BYTES, allowed);
    }

    String reasonForFirstChoice() {
        return transport == TransportKind.AUTO
                ? "the best that both ends have"
                : "the dialler's transport is " + transport;
    }

    /** Counts a link that might have had a better fabric. Its reason is in the one line that says the link is up. */
    void noteFallback(String reason) {
        if (reason.startsWith("not ")) {
            engine.counters().increment(Counter.TRANSPORT_FALLBACKS);
        }
    }

    QueuePair newTcpQueuePair(Stream stream, int depth, int frameBytes) {
        return new TcpQueuePair(stream, tcpBuffers, depth, frameBytes);
    }

    void close() {
        betterThanTcp.forEach(Fabric::close);
        tcpBuffers.free();
    }

    private boolean allows(FabricId fabric) {
        return transport == TransportKind.AUTO || transport == TransportKind.valueOf(fabric.name());
    }
}
