package io.rds4j.transport.internal.dialect;

import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.core.TransportKind;
import io.rds4j.transport.internal.security.Security;
import java.nio.file.Path;

/**
 * Everything that a node is built from, already checked.
 *
 * @param name what people call the node: printable text of at most 255 bytes in UTF-8
 * @param rdmaTypeOfService from 0 to 255
 */
public record Settings(
        Limits limits,
        TransportKind transport,
        boolean busyPoll,
        Path sharedMemoryDirectory,
        Security security,
        String name,
        int rdmaTypeOfService) {
    /** With TLS, {@code AUTO} becomes {@code TCP}, so no other fabric is ever made or offered. */
    public Settings {
        if (security.tls() != null) {
            if (transport != TransportKind.AUTO && transport != TransportKind.TCP) {
                throw new IllegalArgumentException("Transport " + transport + " cannot carry TLS, and a node with TLS"
                        + " never sends plain text: use AUTO or TCP, or turn TLS off");
            }
            transport = TransportKind.TCP;
        }
        if (security.peerFilter() != null && transport.isLinux()) {
            throw new IllegalArgumentException(
                    "Transport " + transport + " has no handshake in which to ask a peer filter: use an allow list");
        }
    }
}
