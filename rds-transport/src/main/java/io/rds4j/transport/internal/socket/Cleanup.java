package io.rds4j.transport.internal.socket;

import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Closes what the application has dropped without closing, as the JDK does for its sockets. It lives and ends with its
 * node, whereas a {@code Cleaner}'s thread would keep the library's class loader alive.
 */
final class Cleanup implements Runnable {
    private final ReferenceQueue<Object> forgotten = new ReferenceQueue<>();
    private final Map<PhantomReference<Object>, Runnable> actions = new ConcurrentHashMap<>();

    /** What a full heap has kept from being closed. */
    private @Nullable Object due;

    Object whenForgotten(Object owner, Runnable action) {
        PhantomReference<Object> entry = new PhantomReference<>(owner, forgotten);
        actions.put(entry, action);
        return entry;
    }

    /** An action may lead to its owner through a listener, and would then keep it for good. */
    void cancel(Object entry) {
        actions.remove(entry);
    }

    /** In the engine, now and then. */
    @Override
    public void run() {
        for (; due != null || (due = forgotten.poll()) != null; due = null) {
            Runnable action = actions.get(due);
            if (action != null) {
                action.run();
                actions.remove(due);
            }
        }
    }
}
