package io.rds4j.transport.internal.fabric;

/** The fabrics that a link of our own dialect can run on. */
public enum FabricId {
    TCP(0),
    SHARED_MEMORY(1),
    RDMA(2);

    private final int code;

    FabricId(int code) {
        this.code = code;
    }

    /** What the handshake calls it. */
    public int code() {
        return code;
    }
}
