package io.rds4j.transport.internal.socket;

import io.rds4j.transport.internal.runtime.Workers;
import java.lang.reflect.Field;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Loads and verifies, on another core, the classes that a first datagram will need, while the caller builds the JVM's
 * first node. It initialises none of them, so nothing depends on how far it gets.
 */
public final class Preloader implements Runnable {
    static final String TRANSPORT = "io.rds4j.transport.internal.";

    /** In the order of need. Their fields and nested classes lead to the rest. */
    static final List<String> ROOTS = List.of(
            "core.Engine",
            "dialect.rds4j.Rds4jDialect",
            "socket.SocketState",
            "runtime.ChannelStream",
            "wire.HandshakeCodec",
            "wire.HandshakeMessage",
            "fabric.shm.ShmFabric",
            "fabric.shm.ShmQueuePair",
            "ring.RingLink");

    private static final List<String> SELDOM_NEEDED = List.of("fabric.verbs", "security.tls", "remote", "observe");

    private final Set<Class<?>> seen = new HashSet<>();

    private Preloader() {}

    public static void start() {
        if (Runtime.getRuntime().availableProcessors() > 1) {
            new Workers().execute(new Preloader());
        }
    }

    @Override
    public void run() {
        try {
            for (String root : ROOTS) {
                link(Class.forName(TRANSPORT + root, false, Preloader.class.getClassLoader()));
            }
        } catch (ClassNotFoundException | LinkageError | OutOfMemoryError e) {
            // Whoever needs the class loads it, or hears why not.
        }
    }

    /** Asking for its fields makes the JVM link a class. */
    private void link(Class<?> type) {
        String name = type.getPackageName();
        if (name.startsWith(TRANSPORT)
                && !SELDOM_NEEDED.contains(name.substring(TRANSPORT.length()))
                && seen.add(type)) {
            for (Field field : type.getDeclaredFields()) {
                link(field.getType());
            }
            for (Class<?> nested : type.getDeclaredClasses()) {
                link(nested);
            }
        }
    }
}
