package io.rds4j.internal.nio;

import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.spi.AbstractSelectionKey;
import org.jspecify.annotations.Nullable;

/** A key of an {@link RdsSelector}. For one of the JDK's channels it stands for a key of the JDK's selector. */
final class Key extends AbstractSelectionKey {
    private final RdsSelector selector;
    private final SelectableChannel channel;
    private volatile int interestOps;
    private volatile @Nullable SelectionKey jdkKey;
    private volatile int readyOps;
    private volatile boolean retired;

    Key(RdsSelector selector, SelectableChannel channel) {
        this.selector = selector;
        this.channel = channel;
    }

    @Override
    public SelectableChannel channel() {
        return channel;
    }

    /** {@code cancel} is final, and this is all that it calls: the only chance to pass it on before it returns. */
    @Override
    public Selector selector() {
        if (!isValid() && !retired) {
            selector.onCancelled(this);
            retire();
        }
        return selector;
    }

    @Override
    public int interestOps() {
        checkValid();
        return interestOps;
    }

    @Override
    public synchronized SelectionKey interestOps(int ops) {
        checkValid();
        if ((ops & ~channel.validOps()) != 0) {
            throw new IllegalArgumentException("The operations are " + ops + ": choose among " + channel.validOps());
        }
        int dropped = interestOps & ~ops;
        interestOps = ops;
        SelectionKey inner = jdkKey;
        if (inner != null) {
            inner.interestOps(ops);
        } else if ((dropped & OP_WRITE) != 0 && channel instanceof RdsChannel ours) {
            ours.room().forgetRefusals();
        }
        return this;
    }

    @Override
    public int readyOps() {
        checkValid();
        return readyOps;
    }

    @Override
    public String toString() {
        return "channel=" + channel
                + (isValid() ? ", interestOps=" + interestOps + ", readyOps=" + readyOps : ", invalid");
    }

    void standFor(SelectionKey key) {
        jdkKey = key;
    }

    /** For a key of one of our channels. */
    int findReadyOps() {
        return isValid() ? ((RdsChannel) channel).readyOps(interestOps) : 0;
    }

    /** Returns whether the ready set has changed. */
    boolean setReady(int ops, boolean keepEarlier) {
        int earlier = readyOps;
        readyOps = keepEarlier ? earlier | ops : ops;
        return readyOps != earlier;
    }

    /** Ends what the key stands for, and all further reports of its cancellation. */
    void retire() {
        SelectionKey inner = jdkKey;
        if (inner != null) {
            inner.cancel();
        }
        retired = true;
    }

    private void checkValid() {
        if (!isValid()) {
            throw new CancelledKeyException();
        }
    }
}
