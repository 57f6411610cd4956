package io.rds4j.transport.internal.dialect.rds4j;

import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.TransportKind;
import io.rds4j.transport.internal.dialect.Dialect;
import io.rds4j.transport.internal.dialect.Settings;
import io.rds4j.transport.internal.fabric.SocketStream;
import io.rds4j.transport.internal.fabric.SystemRandom;
import io.rds4j.transport.internal.fabric.shm.ShmFabric;
import io.rds4j.transport.internal.remote.Memory;
import io.rds4j.transport.internal.runtime.ChannelStream;
import io.rds4j.transport.internal.runtime.Listener;
import io.rds4j.transport.internal.runtime.Poller;
import io.rds4j.transport.internal.runtime.Workers;
import io.rds4j.transport.internal.security.Gate;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.channels.SocketChannel;

/** Our own way to find a peer: a socket's port is a listening TCP port, and every link starts with a handshake there. */
public final class Rds4jDialect implements Dialect, Listener.Handler, LinkSetups.Connector {
    private final Engine engine;
    private final Poller poller;
    private final HostFabrics fabrics;
    private final Gate gate;
    private final LinkSetups setups;
    private final Memory memory;

    private record Port(Listener listener) implements Binding {
        @Override
        public InetSocketAddress address() {
            return listener.address();
        }

        @Override
        public void close(Runnable then) {
            listener.close(then);
        }
    }

    public Rds4jDialect(Engine engine, Poller poller, Workers workers, Settings settings) {
        this.engine = engine;
        this.poller = poller;
        fabrics = new HostFabrics(engine, workers.lane(ShmFabric.THREADS), settings);
        gate = new Gate(settings.security(), workers.lane(Gate.THREADS), workers.lane(Gate.THREADS));
        setups = new LinkSetups(engine, fabrics, gate, this);
        memory = Memory.serve(engine, SystemRandom.INSTANCE, settings.transport() == TransportKind.RDMA);
    }

    @Override
    public void checkBindable() throws SocketException {
        fabrics.checkSharedMemory();
    }

    @Override
    public Binding bind(InetSocketAddress address) throws IOException {
        fabrics.checkRdmaAt(address.getAddress());
        return new Port(new Listener(engine, poller, address, this));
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
        setups.dial(dial);
    }

    @Override
    public SocketStream connect(Dial dial) throws IOException {
        return ChannelStream.dial(poller, dial.boundIp(), dial.address());
    }

    @Override
    public void onAccepted(SocketChannel channel) throws IOException {
        setups.accept(new ChannelStream(poller, channel));
    }

    @Override
    public void onAcceptFailed() {
        setups.abandonOldestAccepted();
    }

    @Override
    public void abortSetups(String reason) {
        setups.abort(reason);
    }

    @Override
    public void close() {
        fabrics.close();
        gate.close();
    }
}
