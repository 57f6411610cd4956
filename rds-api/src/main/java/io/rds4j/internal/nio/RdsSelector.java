package io.rds4j.internal.nio;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.spi.AbstractSelectableChannel;
import java.nio.channels.spi.AbstractSelector;
import java.nio.channels.spi.SelectorProvider;
import java.util.AbstractSet;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A selector for our channels and the JDK's. It sleeps in a selector of the JDK's, which watches the JDK's channels
 * and is woken by ours.
 *
 * <p>Each of the JDK's channels therefore has two keys. The JDK closes such a channel's descriptor when it deregisters
 * its own key, and only if that is the last, so our key must always go first.
 */
public final class RdsSelector extends AbstractSelector {
    private static final long FOREVER = Long.MAX_VALUE;

    private final Selector jdk = Selector.open();
    private final Set<Key> keys = ConcurrentHashMap.newKeySet();
    private final Set<Key> keysOfOurChannels = new CopyOnWriteArraySet<>();
    private final Queue<Key> cancelled = new ConcurrentLinkedQueue<>();
    private final Set<SelectionKey> selected = new HashSet<>();
    private final Set<SelectionKey> keysView = Collections.unmodifiableSet(keys);
    private final Set<SelectionKey> selectedView = new SelectedKeys();

    /** What the selection in progress has found. */
    private final Queue<Ready> found = new ArrayDeque<>();

    private final Consumer<SelectionKey> onJdkReady = this::onJdkReady;
    private volatile boolean inJdkSelect;
    private volatile boolean maySleep;
    private volatile boolean wokenUp;
    private boolean selecting;

    private record Ready(Key key, int ops) {}

    /** An attachment that asks {@link #register} for nothing but a place among the channel's keys. */
    private record PlaceFor(Key key) {}

    public RdsSelector(SelectorProvider provider) throws IOException {
        super(provider);
    }

    @Override
    public Set<SelectionKey> keys() {
        checkOpen();
        return keysView;
    }

    @Override
    public Set<SelectionKey> selectedKeys() {
        checkOpen();
        return selectedView;
    }

    @Override
    public int selectNow() throws IOException {
        return selectWithin(0, null);
    }

    @Override
    public int select(long timeoutMillis) throws IOException {
        return selectWithin(toNanos(timeoutMillis), null);
    }

    @Override
    public int select() throws IOException {
        return selectWithin(FOREVER, null);
    }

    @Override
    public int selectNow(Consumer<SelectionKey> action) throws IOException {
        return selectWithin(0, requireNonNull(action));
    }

    @Override
    public int select(Consumer<SelectionKey> action, long timeoutMillis) throws IOException {
        return selectWithin(toNanos(timeoutMillis), requireNonNull(action));
    }

    @Override
    public Selector wakeup() {
        wokenUp = true;
        signal();
        return this;
    }

    @Override
    protected SelectionKey register(AbstractSelectableChannel channel, int ops, @Nullable Object attachment) {
        if (attachment instanceof PlaceFor place) {
            return place.key();
        }
        checkOpen();
        Key key = new Key(this, channel);
        key.attach(attachment);
        key.interestOps(ops);
        try {
            if (channel instanceof RdsChannel ours) {
                ours.selectors().add(this);
                keysOfOurChannels.add(key);
            } else {
                // A channel that closes cancels its keys in the order of their places.
                channel.register(this, 0, new PlaceFor(key));
                key.standFor(channel.register(jdk, ops, key));
            }
            keys.add(key);
            checkOpen();
            return key;
        } catch (ClosedChannelException | RuntimeException e) {
            forget(key);
            throw RdsSelector.<RuntimeException>undeclared(e);
        }
    }

    @Override
    protected void implCloseSelector() throws IOException {
        wakeup();
        synchronized (this) {
            synchronized (selectedView) {
                keys.forEach(this::forget);
                selected.clear();
                jdk.close();
            }
        }
    }

    /** Makes a selection in progress look at our channels again. */
    void signal() {
        if (maySleep) {
            maySleep = false; // One wake-up serves all that arrives until it has looked.
            jdk.wakeup();
        }
    }

    /** Called before the JDK's key is cancelled. Either this sees the JDK's selection, or we see the key before it. */
    void onCancelled(Key key) {
        cancelled.add(key);
        if (inJdkSelect && !keysOfOurChannels.contains(key)) {
            deregister(key);
        }
    }

    private synchronized int selectWithin(long timeoutNanos, @Nullable Consumer<SelectionKey> action)
            throws IOException {
        checkOpen();
        if (selecting) {
            throw new IllegalStateException("A selection is in progress: do not select from within its action");
        }
        selecting = true;
        try {
            synchronized (selectedView) {
                findReady(timeoutNanos);
                return action == null ? addFoundToSelected() : passFoundTo(action);
            }
        } finally {
            found.clear();
            selecting = false;
        }
    }

    private void findReady(long timeoutNanos) throws IOException {
        long startNanos = System.nanoTime();
        for (long leftNanos = timeoutNanos; ; leftNanos = timeoutNanos - (System.nanoTime() - startNanos)) {
            maySleep = leftNanos > 0; // Before we look, so that whatever comes after the look wakes us.
            for (Key key : keysOfOurChannels) {
                add(key, key.findReadyOps());
            }
            boolean last = !found.isEmpty()
                    || leftNanos <= 0
                    || wokenUp
                    || Thread.currentThread().isInterrupted();
            selectJdk(last ? 0 : leftNanos);
            if (last || !found.isEmpty()) {
                wokenUp = false;
                return;
            }
        }
    }

    private void selectJdk(long nanos) throws IOException {
        inJdkSelect = true;
        try {
            forgetCancelled();
            if (nanos > 0) {
                jdk.select(onJdkReady, NANOSECONDS.toMillis(nanos - 1) + 1);
            } else {
                maySleep = false;
                if (!jdk.keys().isEmpty()) {
                    jdk.selectNow(onJdkReady);
                }
            }
        } finally {
            inJdkSelect = false;
        }
        forgetCancelled();
    }

    private void onJdkReady(SelectionKey jdkKey) {
        try {
            add((Key) jdkKey.attachment(), jdkKey.readyOps());
        } catch (CancelledKeyException cancelledJustNow) {
            // It is no longer of interest.
        }
    }

    private void add(Key key, int readyOps) {
        if (readyOps != 0) {
            found.add(new Ready(key, readyOps));
        }
    }

    private int addFoundToSelected() {
        int updated = 0;
        for (Ready ready : found) {
            if (ready.key().isValid()) {
                boolean added = selected.add(ready.key());
                if (ready.key().setReady(ready.ops(), !added) || added) {
                    updated++;
                }
            }
        }
        return updated;
    }

    private int passFoundTo(Consumer<SelectionKey> action) {
        int passed = 0;
        for (Ready ready : found) {
            if (ready.key().isValid()) {
                ready.key().setReady(ready.ops(), false);
                action.accept(ready.key());
                checkOpen();
                passed++;
            }
        }
        return passed;
    }

    private void forgetCancelled() {
        for (Key key; (key = cancelled.poll()) != null; ) {
            forget(key);
            selected.remove(key);
        }
        synchronized (cancelledKeys()) {
            cancelledKeys().clear(); // The superclass's copy, which hears of each too late.
        }
    }

    private void forget(Key key) {
        if (keysOfOurChannels.remove(key)) {
            ((RdsChannel) key.channel()).selectors().remove(this);
        }
        keys.remove(key);
        deregister(key);
        key.retire();
    }

    private void checkOpen() {
        if (!isOpen()) {
            throw new ClosedSelectorException();
        }
    }

    /** The only caller of {@link #register} is the channel's, which does declare that it may be closed. */
    @SuppressWarnings("unchecked")
    private static <E extends Exception> RuntimeException undeclared(Exception failure) throws E {
        throw (E) failure;
    }

    private static long toNanos(long timeoutMillis) {
        if (timeoutMillis < 0) {
            throw new IllegalArgumentException("The timeout is " + timeoutMillis + ": use 0 for none");
        }
        return timeoutMillis == 0 ? FOREVER : MILLISECONDS.toNanos(timeoutMillis);
    }

    /** Keys can be removed from it, and not added. */
    private final class SelectedKeys extends AbstractSet<SelectionKey> {
        @Override
        public Iterator<SelectionKey> iterator() {
            return selected.iterator();
        }

        @Override
        public int size() {
            return selected.size();
        }

        @Override
        public boolean contains(Object key) {
            return selected.contains(key);
        }

        @Override
        public boolean remove(Object key) {
            return selected.remove(key);
        }
    }
}
