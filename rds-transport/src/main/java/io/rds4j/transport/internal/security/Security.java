package io.rds4j.transport.internal.security;

import java.net.InetAddress;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** Whom a node talks to. The supplier and the filter are application code, and never run in the turn. */
public record Security(
        AllowList allowList,
        @Nullable Supplier<SSLContext> tls,
        @Nullable BiPredicate<InetAddress, List<X509Certificate>> peerFilter) {
    /** The transport that a node with these settings uses when {@code wanted} is asked for. */
    public String constrain(String wanted) {
        if (tls != null && !wanted.equals("AUTO") && !wanted.equals("TCP")) {
            throw new IllegalArgumentException(
                    "Transport " + wanted
                            + " cannot carry TLS, and a node with TLS never sends plain text: use AUTO or TCP, or turn TLS off");
        }
        if (peerFilter != null && wanted.startsWith("LINUX")) {
            throw new IllegalArgumentException(
                    "Transport " + wanted + " has no handshake in which to ask a peer filter: use an allow list");
        }
        return tls != null ? "TCP" : wanted;
    }
}
