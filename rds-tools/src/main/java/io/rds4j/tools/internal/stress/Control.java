package io.rds4j.tools.internal.stress;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The plain TCP connection over which the two sides agree on a run. It carries no load, and its end ends the run. */
public final class Control implements AutoCloseable {
    private static final int PATIENCE_MILLIS = 30_000;

    private final Socket socket;
    private final Plan plan;
    private final boolean active;

    private Control(Socket socket, Plan plan, boolean active) {
        this.socket = socket;
        this.plan = plan;
        this.active = active;
    }

    /** Calls the passive side and tells it the plan. */
    public static Control connect(@Nullable InetAddress from, InetAddress passive, Plan plan) throws IOException {
        Socket socket = new Socket();
        try {
            socket.bind(new InetSocketAddress(from, 0));
            socket.connect(new InetSocketAddress(passive, plan.port()), PATIENCE_MILLIS);
            socket.setTcpNoDelay(true);
            socket.getOutputStream()
                    .write(plan.encode(socket.getLocalAddress(), passive).array());
            return new Control(socket, plan, true);
        } catch (IOException failure) {
            String remedy = socket.isBound() || socket.isClosed()
                    ? "start 'rds stress -p " + plan.port() + "' there first, and let TCP through to that port"
                    : "give -r an address of this host";
            socket.close();
            throw new IOException(
                    "cannot reach port " + plan.port() + " of " + passive.getHostAddress() + " (" + failure.getMessage()
                            + "): " + remedy,
                    failure);
        }
    }

    /** Waits for one active side and its plan. */
    public static Control accept(InetSocketAddress address, Runnable onListening) throws IOException {
        Socket socket;
        try (ServerSocket listener = new ServerSocket()) {
            listener.bind(address, 1);
            onListening.run();
            socket = listener.accept();
        } catch (IOException failure) {
            throw new IOException(
                    "cannot listen on " + address + " (" + failure.getMessage()
                            + "): choose a free port with -p, and an address of this host with -r",
                    failure);
        }
        try {
            return new Control(socket, readPlan(socket, address.getPort()), false);
        } catch (IOException failure) {
            socket.close();
            throw new IOException(
                    "cannot serve " + socket.getRemoteSocketAddress() + ": " + failure.getMessage(), failure);
        }
    }

    public Plan plan() {
        return plan;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    boolean isActive() {
        return active;
    }

    InetSocketAddress ownTask(int index) {
        return new InetSocketAddress(socket.getLocalAddress(), firstPort(active) + index);
    }

    /** At the address that the call came from, whatever the plan claims: nobody can turn the load on a third host. */
    InetSocketAddress peerTask(int index) {
        return new InetSocketAddress(socket.getInetAddress(), firstPort(!active) + index);
    }

    /** Returns once both sides have bound their tasks' ports. The active side speaks first. */
    void awaitReady() throws IOException {
        try {
            if (active) {
                socket.getOutputStream().write(1);
            }
            socket.setSoTimeout(PATIENCE_MILLIS);
            if (socket.getInputStream().read() < 0) {
                throw new IOException("it hung up");
            }
            if (!active) {
                socket.getOutputStream().write(1);
            }
        } catch (IOException failure) {
            throw new IOException(
                    "the peer did not start the run (" + failure.getMessage() + "): see its output", failure);
        }
    }

    /** Waits up to {@code millis}, which must be positive, and tells whether the peer has hung up. */
    boolean awaitHangUp(int millis) {
        try {
            socket.setSoTimeout(millis);
            return socket.getInputStream().read() < 0;
        } catch (SocketTimeoutException stillThere) {
            return false;
        } catch (IOException reset) {
            return true;
        }
    }

    /** Ends the run, and gives the peer a moment to stop sending to sockets that are about to close. */
    void hangUp(int graceMillis) {
        try {
            socket.shutdownOutput();
            awaitHangUp(graceMillis);
        } catch (IOException ignored) {
            // The peer was first.
        }
    }

    /** Both sides use the same ports, as in rds-stress, unless they share an address. */
    private int firstPort(boolean ofActiveSide) {
        boolean shared = socket.getLocalAddress().equals(socket.getInetAddress());
        return plan.port() + 1 + (shared && !ofActiveSide ? plan.tasks() : 0);
    }

    private static Plan readPlan(Socket socket, int port) throws IOException {
        socket.setSoTimeout(PATIENCE_MILLIS);
        byte[] block = socket.getInputStream().readNBytes(Plan.BYTES);
        Plan plan = block.length == Plan.BYTES ? Plan.decode(ByteBuffer.wrap(block)) : null;
        if (plan == null || plan.port() != port) {
            throw new IOException("it sent no plan for this port: use rds stress, or rds-stress 2.0.7 without -Q and"
                    + " --async, with the same -p at both ends");
        }
        Optional<String> flaw = plan.flaw();
        if (flaw.isPresent()) {
            throw new IOException("on its side " + flaw.get());
        }
        return plan;
    }
}
