package io.rds4j.transport.internal.fabric.verbs;

import com.ibm.disni.verbs.impl.NatObject;
import java.io.IOException;

/** What DiSNI lacks. The bodies are in libdisni, beside DiSNI's own, which {@link NativeLibrary} loads. */
final class Natives {
    /** DiSNI passes on no number of gather entries, so that goes in these upper bits of the inline size. */
    static final int GATHER_ENTRIES_SHIFT = 16;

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

    static native int revision();

    /** Has DiSNI's {@code System.loadLibrary} find this library, though it is on no path. */
    static native void answerToLoadLibrary() throws IOException;

    static native Capabilities queryDevice(long context) throws IOException;

    static native void setAckTimeout(long id, int code) throws IOException;

    static native void setTypeOfService(long id, int typeOfService) throws IOException;

    /** The ack timeout and traffic class that a queue pair really has, in words. */
    static native String describePath(long queuePair);

    /** Posts a {@link RequestChain}. */
    static native void post(long queuePair, long firstRequest) throws IOException;

    /** What work requests call the first byte of a registration. */
    static native long baseOf(long address, int access);

    static native long createWindow(long domain) throws IOException;

    /** The key under which a memory window can be bound next. */
    static native int nextKeyOf(long window);

    static native void destroyWindow(long window) throws IOException;

    static native String describeStatus(int completionStatus);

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
