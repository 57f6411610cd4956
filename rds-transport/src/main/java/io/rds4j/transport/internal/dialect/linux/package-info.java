/** The Linux kernel's own RDS protocols, over TCP and over RDMA. It may touch the core, the ring, the verbs fabric, the node's selector and the operating system; nothing else in this module touches it. */
@NullMarked
package io.rds4j.transport.internal.dialect.linux;

import org.jspecify.annotations.NullMarked;
