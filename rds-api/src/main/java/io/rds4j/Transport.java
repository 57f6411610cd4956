package io.rds4j;

/** What carries a node's links. A named transport is that, or an error that names the missing piece. */
public enum Transport {
    /** The best that both ends have: shared memory, then RDMA, then TCP. {@link ConnectionStats} says which and why. */
    AUTO,

    /** TCP, over IPv4 or IPv6. */
    TCP,

    /** A mapped file, between processes of one user on one host. */
    SHARED_MEMORY,

    /** Verbs, on an InfiniBand or RoCE adapter. */
    RDMA,

    /** The Linux kernel's RDS over TCP, to talk to {@code AF_RDS} sockets. It has no remote memory. */
    LINUX_TCP,

    /** The Linux kernel's RDS over InfiniBand or RoCE. Its remote memory has reads and writes, and no atomics. */
    LINUX_RDMA
}
