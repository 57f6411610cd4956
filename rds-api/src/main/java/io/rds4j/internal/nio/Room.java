package io.rds4j.internal.nio;

import io.rds4j.RdsSocket;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Decides {@code OP_WRITE}, which is one bit although each destination has its own room. The bit is on until a send is
 * refused. While a destination that refused is still full, it comes on once for each sign that another send may pass.
 */
final class Room {
    private final RdsSocket socket;
    private final Runnable signal;
    private final Map<SocketAddress, CompletableFuture<Void>> full = new ConcurrentHashMap<>();

    /** The destination that last took a datagram, unless it has refused one since or a selector was told. */
    private final AtomicReference<@Nullable SocketAddress> promising = new AtomicReference<>();

    /** Whether a full destination has got room since a selector was last told. */
    private final AtomicBoolean gotRoom = new AtomicBoolean();

    Room(RdsSocket socket, Runnable signal) {
        this.socket = socket;
        this.signal = signal;
    }

    boolean trySend(ByteBuffer data, SocketAddress to) throws IOException {
        if (socket.trySend(data, to)) {
            if (!to.equals(promising.get())) {
                promising.set(to);
                if (!full.isEmpty()) {
                    signal.run();
                }
            }
            return true;
        }
        promising.updateAndGet(last -> to.equals(last) ? null : last);
        if (!full.containsKey(to)) {
            CompletableFuture<Void> room = socket.whenWritable(to, data.remaining());
            full.put(to, room);
            var unused = room.whenComplete((ready, failure) -> {
                gotRoom.set(true);
                full.remove(to, room);
                signal.run();
            });
        }
        return false;
    }

    boolean isWorthTrying() {
        boolean hadSign = gotRoom.getAndSet(false);
        return full.isEmpty() || promising.getAndSet(null) != null || hadSign;
    }

    /** A program that stops waiting to write has dropped what was refused, and its next wait is for something else. */
    void forgetRefusals() {
        full.values().forEach(room -> room.cancel(false));
    }
}
