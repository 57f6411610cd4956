package io.rds4j.transport.internal.dialect.rds4j;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.TransportKind;
import io.rds4j.transport.internal.dialect.Dialect;
import io.rds4j.transport.internal.dialect.Settings;
import io.rds4j.transport.internal.remote.Memory;
import io.rds4j.transport.internal.runtime.Listener;
import io.rds4j.transport.internal.runtime.Poller;
import io.rds4j.transport.internal.security.Gate;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.security.SecureRandom;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Our own way to find a peer: a socket's port is a listening TCP port, and every link starts with a handshake there. */
public final class Rds4jDialect implements Dialect, Listener.Handler {
    /** In each direction. */
    static final int MAX_PENDING_HANDSHAKES = 1024;

    private final Engine engine;
    private final Poller poller;
    private final Fabrics fabrics;
    private final Gate gate;
    private final Memory memory;

    /** The oldest first. */
    private final Set<LinkSetup> accepting = new LinkedHashSet<>();

    private final Set<LinkSetup> dialling = new LinkedHashSet<>();

    public Rds4jDialect(Engine engine, Poller poller, Settings settings) {
        this.engine = engine;
        this.poller = poller;
        fabrics = new Fabrics(settings, engine);
        gate = new Gate(settings.security());
        memory = Memory.serve(engine, new SecureRandom(), settings.transport() == TransportKind.RDMA);
    }

    @Override
    public Binding bind(InetSocketAddress address) throws IOException {
        fabrics.checkUsableAt(address.getAddress());
        return new Listener(engine, poller, address, this);
    }

    @Override
    public String remedyForTooLarge() {
        return "split it, or raise maxDatagramBytes at both ends, and bufferBytes to four times that";
    }

    @Override
    public Memory memory() {
        return memory;
    }

    @Override
    public void dial(Dial dial) {
        LinkSetup setup = new LinkSetup(engine, fabrics, gate, dial, dialling::remove);
        if (dialling.size() < MAX_PENDING_HANDSHAKES) {
            setup.connect(poller);
        } else {
            setup.failSoon(new IOException(MAX_PENDING_HANDSHAKES + " other dials are under way"));
        }
        dialling.add(setup);
    }

    @Override
    public void onAccepted(SocketChannel channel) throws IOException {
        // The oldest makes way, or a crowd of silent connections would lock out everyone else.
        if (accepting.size() >= MAX_PENDING_HANDSHAKES) {
            abandonOldest();
        }
        LinkSetup setup = new LinkSetup(engine, fabrics, gate, null, accepting::remove);
        accepting.add(setup);
        setup.accept(poller, channel);
    }

    @Override
    public void onAcceptFailed() {
        if (!accepting.isEmpty()) {
            abandonOldest();
        }
    }

    @Override
    public void abortSetups(String reason) {
        List.copyOf(accepting).forEach(setup -> setup.abort(reason));
        List.copyOf(dialling).forEach(setup -> setup.abort(reason));
    }

    @Override
    public void close() {
        fabrics.close();
        gate.close();
    }

    private void abandonOldest() {
        engine.counters().increment(Counter.HANDSHAKES_ABANDONED);
        accepting.iterator().next().abort("too many handshakes are under way");
    }
}
