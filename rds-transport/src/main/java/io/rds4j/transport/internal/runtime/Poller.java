package io.rds4j.transport.internal.runtime;

import io.rds4j.transport.internal.queue.Line;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * The node's selector. At most one thread, the <em>watcher</em>, sleeps in it, without the engine's lock;
 * everything else here needs that lock.
 */
public final class Poller {
    /** Told in the engine that its channel is ready. */
    public interface Handler {
        void onSelected(int readyOps);
    }

    private final Selector selector;

    /** Null if this JVM has no virtual threads. */
    private final @Nullable WakeUpPipe wakeUpPipe;

    private final List<SelectionKey> selected = new ArrayList<>();
    private final Consumer<SelectionKey> collect = this::collect;
    private final Line<Runnable> afterRelease = new Line<>();
    private final Runnable waker = this::wakeUp;
    private volatile @Nullable Thread watcher;
    private int blockedWriters;

    public Poller() throws IOException {
        // Java 17 needs descriptors of its own to close its first channel. With none left, it could never close any.
        SocketChannel.open().close();
        selector = Selector.open();
        try {
            wakeUpPipe = Threads.canBeVirtual() ? new WakeUpPipe(selector) : null;
        } catch (IOException | RuntimeException | Error e) {
            CloseHelper.quietClose(selector);
            throw e;
        }
    }

    public SelectionKey register(SelectableChannel channel, int ops, Handler handler) throws IOException {
        SelectionKey key = channel.configureBlocking(false).register(selector, ops, handler);
        wakeWatcher();
        return key;
    }

    public void setInterest(SelectionKey key, int ops) {
        key.interestOps(ops);
        wakeWatcher();
    }

    public void close(SelectableChannel channel) {
        CloseHelper.quietClose(channel);
        wakeWatcher();
    }

    /** Closes a channel and runs {@code then} when its port is free, which takes a pass of the selector. */
    public void close(SelectableChannel channel, Runnable then) {
        afterRelease.add(then);
        close(channel);
    }

    @Nullable
    Thread watcher() {
        return watcher;
    }

    /** Makes the calling thread the watcher. It must leave the engine, {@link #sleep}, enter, and {@link #endWatch}. */
    void beginWatch() {
        watcher = Thread.currentThread();
    }

    /** Returns early if the thread's interrupt flag is set. */
    void sleep(long nanos) {
        try {
            if (nanos <= 0) {
                selector.selectNow(collect);
            } else {
                selector.select(collect, (nanos - 1) / 1_000_000 + 1);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void endWatch() {
        watcher = null;
    }

    /** Tells the handlers what is ready now. There must be no watcher. */
    void poll() {
        sleep(0);
        dispatch();
    }

    /** Tells the handlers what the last watcher saw, and frees the ports of closed channels. */
    void catchUp() {
        if (watcher != null) {
            return;
        }
        if (!selected.isEmpty()) {
            dispatch();
        }
        int released = afterRelease.size();
        if (released > 0) {
            poll();
        }
        for (; released > 0; released--) {
            afterRelease.get(0).run(); // It stays first in line if it runs out of heap.
            afterRelease.poll();
        }
    }

    Runnable waker() {
        return waker;
    }

    /** A selector that is asleep does not see changes. */
    void wakeWatcher() {
        if (watcher != null) {
            wakeUp();
        }
    }

    /** Any thread may call this. */
    void wakeUp() {
        if (wakeUpPipe != null && Threads.isVirtual()) {
            wakeUpPipe.wakeUp();
        } else {
            selector.wakeup();
        }
    }

    void countBlockedWriter(boolean blocked) {
        blockedWriters += blocked ? 1 : -1;
    }

    boolean hasBlockedWriters() {
        return blockedWriters > 0;
    }

    public void shutDown() {
        CloseHelper.quietCloseAll(selector, wakeUpPipe);
    }

    private void collect(SelectionKey key) {
        if (key.attachment() instanceof WakeUpPipe pipe) {
            pipe.drain();
        } else {
            selected.add(key);
        }
    }

    private void dispatch() {
        try {
            for (int i = 0; i < selected.size(); i++) {
                SelectionKey key = selected.get(i);
                if (key.isValid()) {
                    ((Handler) key.attachment()).onSelected(key.readyOps());
                }
            }
        } finally {
            selected.clear();
        }
    }
}
