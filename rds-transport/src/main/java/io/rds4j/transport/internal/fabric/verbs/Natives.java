package io.rds4j.transport.internal.fabric.verbs;

import com.ibm.disni.verbs.impl.NatObject;
import java.io.IOException;

/** What DiSNI lacks. The bodies are in libdisni, beside DiSNI's own. */
final class Natives {
    /** A send flag: the chain ends with this request, however many were prepared. */
    static final int END_OF_CHAIN = 1 << 30;

    static {
        System.loadLibrary("disni");
    }

    private Natives() {}

    /** The address of the C structure behind one of DiSNI's objects. */
    static long handle(Object disniObject) {
        return ((NatObject) disniObject).getObjId();
    }

    /** Of the connection event that this thread read last. */
    static native int lastEventStatus();

    /** Of the connection event that this thread read last. */
    static native byte[] lastEventPrivateData();

    static native void accept(long id, int rnrRetries, byte[] privateData) throws IOException;

    static native void reject(long id, byte[] privateData) throws IOException;

    static native void migrate(long id, long eventChannel) throws IOException;

    static native int eventChannelFd(long eventChannel);

    static native int completionChannelFd(long completionChannel);

    static native void setMinRnrTimer(long queuePair, int code) throws IOException;

    static native void postOperations(long queuePair, long operationsAddress, int count, long id) throws IOException;

    static native String describeStatus(int completionStatus);

    static native int pageBytes();

    static native int createPoller() throws IOException;

    static native int createSignal() throws IOException;

    static native void raise(int signal);

    /** A descriptor that has news once, after a positive delay. */
    static native int createTimer(long nanos) throws IOException;

    /** Reports {@code token} each time {@code fd} has something new, until it is closed. */
    static native void watch(int poller, int fd, long token) throws IOException;

    static native int await(int poller, long[] tokens) throws IOException;

    static native void close(int fd);
}
