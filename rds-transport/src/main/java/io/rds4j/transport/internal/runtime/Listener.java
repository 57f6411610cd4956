package io.rds4j.transport.internal.runtime;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Timers;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** A listening TCP port. */
public final class Listener implements Poller.Handler {
    private static final int BACKLOG = 4096;
    private static final int ACCEPTS_PER_PASS = 64;
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** Told in the engine. */
    public interface Handler {
        /** Takes over a new connection, unless it throws. */
        void onAccepted(SocketChannel channel) throws IOException;

        /** Most likely the process is out of descriptors, so this is the time to free one. */
        void onAcceptFailed();
    }

    private final Engine engine;
    private final Poller poller;
    private final Handler handler;
    private final ServerSocketChannel channel = ServerSocketChannel.open();
    private final InetSocketAddress address;
    private final SelectionKey key;
    private final Timers.Timer pause;

    /** Starts to listen. */
    public Listener(Engine engine, Poller poller, InetSocketAddress wanted, Handler handler) throws IOException {
        this.engine = engine;
        this.poller = poller;
        this.handler = handler;
        try {
            pause = engine.timers().newTimer(this::resume);
            address = (InetSocketAddress) channel.bind(wanted, BACKLOG).getLocalAddress();
            key = poller.register(channel, SelectionKey.OP_ACCEPT, this);
        } catch (IOException | UnsupportedAddressTypeException e) {
            poller.close(channel);
            throw explain(e, wanted);
        } catch (Throwable thrown) {
            poller.close(channel);
            throw thrown;
        }
    }

    public InetSocketAddress address() {
        return address;
    }

    /** Runs {@code then} in the engine once the address can be bound again. */
    public void close(Runnable then) {
        pause.cancel();
        poller.close(channel, then);
    }

    @Override
    public void onSelected(int readyOps) {
        try {
            SocketChannel accepted;
            for (int i = 0; i < ACCEPTS_PER_PASS && (accepted = channel.accept()) != null; i++) {
                handOver(accepted);
            }
        } catch (IOException e) {
            engine.counters().increment(Counter.ACCEPTS_FAILED);
            engine.host().log(Level.WARNING, "Cannot accept on " + address + ": " + e.getMessage() + ". See ulimit -n");
            poller.setInterest(key, 0); // The connection stays in the backlog, so the selector would spin.
            pause.armWithin(PAUSE_NANOS);
            handler.onAcceptFailed();
        }
    }

    private void resume() {
        poller.setInterest(key, SelectionKey.OP_ACCEPT);
    }

    private void handOver(SocketChannel accepted) {
        try {
            handler.onAccepted(accepted);
        } catch (IOException goneAlready) {
            poller.close(accepted);
        } catch (Throwable thrown) {
            poller.close(accepted);
            throw thrown;
        }
    }

    private static IOException explain(Exception failure, InetSocketAddress wanted) {
        BindException explained = new BindException("Cannot bind " + wanted + ": "
                + Objects.toString(failure.getMessage(), "unsupported address type")
                + ". rds4j listens on the TCP port of that number, not the UDP port: choose an address of this host"
                + " and a port that no TCP server uses, or port 0 for any free one");
        explained.initCause(failure);
        return explained;
    }
}
