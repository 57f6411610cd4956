package io.rds4j.internal;

import io.rds4j.transport.internal.socket.Node;
import io.rds4j.transport.internal.socket.OpenNode;
import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/**
 * Gives a node its MXBean for as long as it is open. Starting JMX takes longer than starting a node, and would compete
 * with its first traffic. So the bean waits for someone else to start it, or for the node to have lived a while.
 */
public final class JmxRegistration implements Runnable {
    private static final int MAX_ROUNDS_WAITED = 10;

    private final Node node;
    private @Nullable Runnable unregister;
    private boolean closed;
    private int roundsWaited;

    private JmxRegistration(Node node) {
        this.node = node;
    }

    /** Registers {@code node} now or later, unless the JVM is exiting. */
    public static void begin(OpenNode node) {
        if (!node.isExiting()) {
            JmxRegistration registration = new JmxRegistration(node.transport());
            node.onStopped(registration::end);
            registration.begin();
        }
    }

    private void begin() {
        if (ModuleLayer.boot().findModule("java.management").isEmpty()) {
            return;
        }
        if (NodeBean.isJmxRunning()) {
            run();
        } else {
            node.monitor().defer(this);
        }
    }

    private synchronized void end() {
        closed = true;
        if (unregister != null) {
            unregister.run();
        }
    }

    /** Registers the bean, or leaves that to the next round. */
    @Override
    public void run() {
        try {
            if (!NodeBean.isJmxRunning() && ++roundsWaited < MAX_ROUNDS_WAITED) {
                node.monitor().defer(this);
                return;
            }
            NodeBean.startJmx(); // Outside the lock, so that a close does not wait for it.
            synchronized (this) {
                if (!closed) {
                    unregister = NodeBean.register(node);
                }
            }
        } catch (OutOfMemoryError shortage) {
            node.monitor().defer(this);
        } catch (RuntimeException | LinkageError failure) {
            node.log().log(Level.WARNING, "This node has no MXBean, and works without: " + failure);
        }
    }
}
