package io.rds4j.transport.internal.core;

import java.security.cert.X509Certificate;
import java.util.List;
import java.util.UUID;

/**
 * Who is at the other end of a connection.
 *
 * @param certificates what it proved under TLS, its own first; empty without TLS
 */
public record Peer(UUID node, List<X509Certificate> certificates) {
    /** The name that stays the same when a certificate is renewed; empty without TLS. */
    public String principal() {
        return certificates.isEmpty()
                ? ""
                : certificates.get(0).getSubjectX500Principal().getName();
    }
}
