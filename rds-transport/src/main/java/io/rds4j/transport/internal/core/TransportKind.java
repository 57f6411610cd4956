package io.rds4j.transport.internal.core;

/** The API's {@code Transport}, which this module cannot see. The constants have the same names. */
public enum TransportKind {
    /** As a setting, the best that both ends have. As a connection's, that it has had no link yet. */
    AUTO,
    TCP,
    SHARED_MEMORY,
    RDMA,
    LINUX_TCP,
    LINUX_RDMA;

    /** Whether it speaks the kernel's dialect instead of ours. */
    public boolean isLinux() {
        return this == LINUX_TCP || this == LINUX_RDMA;
    }
}
