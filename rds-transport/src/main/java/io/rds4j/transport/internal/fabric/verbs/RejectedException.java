package io.rds4j.transport.internal.fabric.verbs;

import java.io.IOException;

/** The other end refused a connection, or nothing listens there. */
public final class RejectedException extends IOException {
    private static final long serialVersionUID = 1;
    private static final int REJECTED_BY_CONSUMER = 28;

    private final int status;
    private final byte[] privateData;

    RejectedException(int status, byte[] privateData) {
        super(
                isFromListener(status, privateData)
                        ? "the peer refused the RDMA connection"
                        : "nothing accepts RDMA connections at the peer's port (reason " + status + ")");
        this.status = status;
        this.privateData = privateData;
    }

    /** Whether a listener refused, as opposed to its connection manager. */
    public boolean isFromListener() {
        return isFromListener(status, privateData);
    }

    /** What the listener replied: unchecked, and padded with zeros. */
    public byte[] privateData() {
        return privateData.clone();
    }

    /** iWARP has no reasons, only a negative errno, but there nothing but a listener sends data. */
    private static boolean isFromListener(int status, byte[] privateData) {
        return status == REJECTED_BY_CONSUMER || (status < 0 && privateData.length > 0);
    }
}
