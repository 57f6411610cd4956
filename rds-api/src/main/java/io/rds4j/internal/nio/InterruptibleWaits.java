package io.rds4j.internal.nio;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.rds4j.RdsSocket;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.Channel;
import java.nio.channels.ClosedByInterruptException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/**
 * A blocking channel's waits, which an interrupt ends by closing the channel. The socket's own waits ignore interrupts,
 * and the channel's {@code begin} cannot help: a thread has one interrupt hook, and the node's selector takes it.
 */
final class InterruptibleWaits {
    /** The socket's own wait is the quickest way to a datagram, so an interrupt may go unnoticed for this long. */
    private static final int SOCKET_WAIT_MILLIS = 10;

    private final Channel channel;
    private final RdsSocket socket;

    /** One of the socket's blocking receives. */
    interface Receive {
        void run() throws IOException;
    }

    InterruptibleWaits(Channel channel, RdsSocket socket) {
        this.channel = channel;
        this.socket = socket;
    }

    /** One thread at a time. A timeout of 0 means none. */
    void receive(Receive receive, int timeoutMillis) throws IOException {
        long startNanos = timeoutMillis == 0 ? 0 : System.nanoTime();
        while (true) {
            checkUndisturbed();
            try {
                socket.setSoTimeout(
                        timeoutMillis == 0 ? SOCKET_WAIT_MILLIS : Math.min(timeoutMillis, SOCKET_WAIT_MILLIS));
                receive.run();
                return;
            } catch (SocketException e) {
                checkUndisturbed();
                throw e;
            } catch (SocketTimeoutException e) {
                long leftNanos = timeoutMillis == 0
                        ? Long.MAX_VALUE
                        : MILLISECONDS.toNanos(timeoutMillis) - (System.nanoTime() - startNanos);
                if (leftNanos <= 0 || !await(socket.whenReadable(), leftNanos)) {
                    throw e;
                }
            } catch (InterruptedIOException virtualThread) {
                checkUndisturbed();
            }
        }
    }

    void send(ByteBuffer data, SocketAddress to) throws IOException {
        checkUndisturbed();
        while (!socket.trySend(data, to)) {
            await(socket.whenWritable(to, data.remaining()), Long.MAX_VALUE);
            checkUndisturbed();
        }
    }

    /** Returns false if the time has passed. */
    private static boolean await(CompletableFuture<Void> ready, long nanos) {
        try {
            ready.get(nanos, NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException closed) {
            // The caller finds out.
        } catch (TimeoutException e) {
            return false;
        } finally {
            ready.cancel(false);
        }
        return true;
    }

    private void checkUndisturbed() throws IOException {
        if (Thread.currentThread().isInterrupted()) {
            channel.close();
            throw new ClosedByInterruptException();
        } else if (socket.isClosed()) {
            channel.close();
            throw new AsynchronousCloseException();
        }
    }
}
