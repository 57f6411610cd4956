package io.rds4j;

import java.io.IOException;

/**
 * An operation on a {@link RemoteRegion} did not succeed. Datagrams carry on. So do other operations, except that on
 * {@link Transport#LINUX_RDMA} a denial by the owner's adapter ends the link, and drops those under way on it.
 */
public final class RemoteMemoryException extends IOException {
    private static final long serialVersionUID = 1;

    /** How an operation can fail. */
    public enum Reason {
        /**
         * The key is wrong, revoked or used up, or does not allow this range or kind of access. No memory was touched,
         * unless the key was revoked midway, or on {@link Transport#LINUX_RDMA} the range began within the grant.
         */
        ACCESS_DENIED,
        /**
         * It was given up before it began, and had no effect: the socket closed, {@link RdsSocket#cancelSentTo} was
         * called, or the owner could not be reached within the delivery timeout.
         */
        CANCELLED,
        /** It was under way when its link broke or it was given up. It may take effect, in whole or part, once. */
        DROPPED
    }

    /** How it failed. */
    private final Reason reason;

    /** An exception with this message. */
    public RemoteMemoryException(Reason reason, String message) {
        super(message);
        this.reason = reason;
    }

    /** How it failed. */
    public Reason reason() {
        return reason;
    }
}
