package io.rds4j.transport.internal.runtime;

import io.rds4j.transport.internal.buffer.SpinLock;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import org.agrona.CloseHelper;

/**
 * How a virtual thread wakes a selector. {@link Selector#wakeup} takes a monitor that the selecting thread needs too.
 * Since Java 24 a virtual thread leaves its carrier to wait for a monitor, and if it gets none again, the wake-up never
 * comes and those who queued behind it wait as well.
 */
final class WakeUpPipe implements AutoCloseable {
    /** It keeps writers from meeting at the channel's own locks. */
    private final SpinLock writing = new SpinLock();

    private final ByteBuffer toWrite = ByteBuffer.allocateDirect(1);
    private final ByteBuffer toRead = ByteBuffer.allocateDirect(64);
    private final Pipe pipe = Pipe.open();

    WakeUpPipe(Selector selector) throws IOException {
        try {
            pipe.sink().configureBlocking(false);
            pipe.source().configureBlocking(false).register(selector, SelectionKey.OP_READ, this);
        } catch (IOException | RuntimeException | Error e) {
            close();
            throw e;
        }
    }

    /** Any thread may call this. */
    void wakeUp() {
        writing.lock();
        try {
            pipe.sink().write(toWrite.clear());
        } catch (ClosedChannelException nobodyToWake) {
            // The node has closed.
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            writing.unlock();
        }
    }

    /** For the thread that selected it. */
    void drain() {
        try {
            pipe.source().read(toRead.clear());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        writing.lock();
        try {
            CloseHelper.quietCloseAll(pipe.sink(), pipe.source());
        } finally {
            writing.unlock();
        }
    }
}
