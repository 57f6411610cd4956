package io.rds4j.benchmarks.contender;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Every contender: how its JVM is started, and how it opens an end. */
public enum Contender {
    RDS_TCP,
    RDS_SHM,
    RDS_AUTO,
    RDS_POLL_TCP,
    RDS_POLL_SHM,
    RDS_EXCHANGE_TCP,
    RDS_EXCHANGE_SHM,
    RDS_TO_ALL_TCP,
    RDS_TO_ALL_SHM,
    RDS_JGROUPS_TCP,
    RDS_JGROUPS_SHM,
    RDS_NETTY_TCP,
    RDS_NETTY_SHM,
    AERON_UDP_INVOKER,
    AERON_UDP_SHARED,
    AERON_IPC_INVOKER,
    AERON_IPC_SHARED,
    NETTY,
    NETTY_NIO_TCP,
    NETTY_NIO_UDP,
    GRPC,
    JGROUPS_TCP,
    JEROMQ,
    UDP,
    NIO_SPINNING,
    NIO_BLOCKING;

    public String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public boolean isAeron() {
        return name().startsWith("AERON");
    }

    /** Whether it is rds4j through calls that every release has, so that another build can stand in. */
    public boolean runsOnAnyBuild() {
        return Set.of(RDS_TCP, RDS_SHM, RDS_AUTO, RDS_POLL_TCP, RDS_POLL_SHM).contains(this);
    }

    /** Only settings of the contender's own: the JVM keeps its defaults. */
    public List<String> jvmFlags(Shape shape, Path scratch) throws IOException, InterruptedException {
        var flags = new ArrayList<String>();
        if (isAeron()) {
            flags.add("--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED");
            flags.add("--add-opens=java.base/sun.nio.ch=ALL-UNNAMED");
            flags.add("-Dagrona.disable.bounds.checks=true");
        } else if (name().contains("NETTY") || this == GRPC) {
            String netty = this == GRPC ? "-Dio.grpc.netty.shaded.io.netty." : "-Dio.netty.";
            flags.add(netty + "buffer.checkAccessible=false");
            flags.add(netty + "buffer.checkBounds=false");
            flags.add(netty + "leakDetection.level=disabled");
            flags.add(netty + "allocator.type=pooled");
            flags.add(netty + "eventLoopThreads=1");
        }
        if (name().startsWith("RDS") && this != RDS_AUTO) {
            flags.add("-Drds4j.transport=" + (name().endsWith("TCP") ? "tcp" : "shared-memory"));
            if (shape.has(Shape.Trait.BUSY_POLL)) {
                flags.add("-Drds4j.busyPoll=true");
            }
        }
        if (shape.has(Shape.Trait.MUTUAL_TLS)) {
            flags.addAll(TlsStores.jvmFlags(scratch));
        }
        return flags;
    }

    /** The thread that opens and uses the end. */
    public Thread newThread(Runnable task) {
        return name().contains("NETTY") ? NettyLoop.newThread(task) : new Thread(task);
    }

    public Endpoint open(Shape shape, boolean sender, Path scratch) throws IOException, GeneralSecurityException {
        return switch (this) {
            case RDS_TCP, RDS_SHM, RDS_AUTO -> new RdsEndpoint(shape, sender);
            case RDS_POLL_TCP, RDS_POLL_SHM -> new RdsPollEndpoint(shape);
            case AERON_UDP_INVOKER, AERON_UDP_SHARED, AERON_IPC_INVOKER, AERON_IPC_SHARED ->
                new AeronEndpoint(shape, sender, name().contains("IPC"), name().endsWith("INVOKER"), scratch);
            case NETTY, NETTY_NIO_TCP -> new NettyEndpoint(shape, sender, this == NETTY);
            case RDS_NETTY_TCP, RDS_NETTY_SHM, NETTY_NIO_UDP -> new NettyDatagramEndpoint(shape, this == NETTY_NIO_UDP);
            case JEROMQ -> new JeroMqEndpoint(shape, sender);
            case UDP -> new UdpEndpoint(shape);
            case NIO_SPINNING, NIO_BLOCKING -> new NioEndpoint(shape, sender, this == NIO_BLOCKING);
            default -> throw new IllegalArgumentException(label() + " runs only in a scenario of its own");
        };
    }

    public CallEndpoint openForCalls() {
        return switch (this) {
            case RDS_EXCHANGE_TCP, RDS_EXCHANGE_SHM -> new ExchangeCalls();
            case GRPC -> new GrpcCalls();
            case NETTY -> new NettyCalls();
            default -> throw new IllegalArgumentException(label() + " makes no calls");
        };
    }
}
