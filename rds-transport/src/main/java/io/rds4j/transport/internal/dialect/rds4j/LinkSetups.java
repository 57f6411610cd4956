package io.rds4j.transport.internal.dialect.rds4j;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.fabric.SocketStream;
import io.rds4j.transport.internal.security.Gate;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A node's links in the making, dialled and accepted. It opens no socket itself, so a simulation can run it. */
public final class LinkSetups {
    /** In each direction. */
    static final int MAX_PENDING = 1024;

    final Engine engine;
    final Fabrics fabrics;
    final Gate gate;
    final Connector connector;

    private final DialQueue dials;

    /** The oldest first. */
    private final Set<LinkSetup> accepted = new LinkedHashSet<>();

    /** Where dials get their TCP connections. */
    public interface Connector {
        /** Starts to connect. */
        SocketStream connect(Dial dial) throws IOException;
    }

    public LinkSetups(Engine engine, Fabrics fabrics, Gate gate, Connector connector) {
        this.engine = engine;
        this.fabrics = fabrics;
        this.gate = gate;
        this.connector = connector;
        dials = new DialQueue(this);
    }

    /** As {@link io.rds4j.transport.internal.core.Host#dial}. */
    public void dial(Dial dial) {
        dials.add(dial);
    }

    /** Takes over a connection, unless it throws. */
    public void accept(SocketStream socket) {
        // The oldest makes way, or a crowd of silent connections would lock out everyone else.
        if (accepted.size() >= MAX_PENDING) {
            abandonOldestAccepted();
        }
        LinkSetup setup = new LinkSetup(this, socket);
        accepted.add(setup);
        setup.run();
    }

    /** Ends every set-up, and every dial that waits for one. */
    public void abort(String reason) {
        for (LinkSetup setup : List.copyOf(accepted)) {
            setup.abort(reason);
        }
        dials.abort(reason);
    }

    void abandonOldestAccepted() {
        if (!accepted.isEmpty()) {
            engine.counters().increment(Counter.HANDSHAKES_ABANDONED);
            accepted.iterator().next().abort("too many handshakes are under way");
        }
    }

    /** Whether no accepted connection should be kept a moment longer than it must. */
    boolean isCrowded() {
        return accepted.size() > MAX_PENDING / 2;
    }

    void onEnded(LinkSetup setup) {
        if (!accepted.remove(setup)) {
            dials.onEnded(setup);
        }
    }
}
