package io.rds4j.transport.internal.remote;

import java.net.ProtocolException;

/** The owner's answer to a request. */
enum Status {
    DONE(0, ""),
    NO_GRANT(1, "the key is wrong, revoked or used up: ask the owner for another"),
    NOT_ALLOWED(2, "the grant does not allow this kind of access"),
    OUT_OF_RANGE(3, "the range is not within the grant"),
    MISALIGNED(4, "the offset of an atomic must be a multiple of 8"),
    NO_LEASE(5, "the owner cannot register the memory with its adapter: see its log"),
    /** To a request for a lease: send this operation in frames. */
    USE_FRAMES(6, "the owner gives no lease"),
    /** To a request for a lease: send this and every later atomic in frames. */
    USE_FRAMES_FOR_ATOMICS(7, "the owner gives no lease for atomics");

    private static final Status[] ALL = values();

    final int code;
    final String detail;

    Status(int code, String detail) {
        this.code = code;
        this.detail = detail;
    }

    static Status decode(int code) throws ProtocolException {
        for (Status status : ALL) {
            if (status.code == code) {
                return status;
            }
        }
        throw new ProtocolException("the peer answered a memory request with status " + code);
    }
}
