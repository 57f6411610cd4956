package io.rds4j.transport.internal.queue;

import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;

/**
 * Who is at the other end of a connection.
 *
 * @param certificates what it proved under TLS, its own first; empty without TLS
 */
public record Peer(UUID node, List<X509Certificate> certificates) {
    private static final Integer URI_NAME = 6;

    /** Its subject and the names that tell it from others with that subject, in words; empty without TLS. */
    public String principal() {
        if (certificates.isEmpty()) {
            return "";
        }
        Set<String> names = names();
        return names.isEmpty() ? subject() : subject() + names;
    }

    /**
     * Whether it may have what was meant for {@code earlier}: its certificate vouches for the same subject and for all
     * the same names. So a renewal may add names. Always true without TLS.
     */
    public boolean mayActAs(Peer earlier) {
        if (certificates.isEmpty() || earlier.certificates.isEmpty()) {
            return certificates.isEmpty() && earlier.certificates.isEmpty();
        }
        return certificates.get(0).equals(earlier.certificates.get(0))
                || (subject().equals(earlier.subject()) && names().containsAll(earlier.names()));
    }

    /** A node's id is only a claim, so under TLS one certificate must also be a renewal of the other. */
    public boolean isSameNodeAs(Peer other) {
        return node.equals(other.node) && (mayActAs(other) || other.mayActAs(this));
    }

    private String subject() {
        return certificates.get(0).getSubjectX500Principal().getName();
    }

    /** Workload certificates often share their subject or have none: URI names count, and without a subject all do. */
    private Set<String> names() {
        boolean anonymous = subject().isEmpty();
        Set<String> names = new TreeSet<>();
        for (List<?> name : alternativeNames()) {
            if (anonymous || URI_NAME.equals(name.get(0))) {
                names.add(
                        name.get(1) instanceof byte[] raw
                                ? HexFormat.of().formatHex(raw)
                                : name.get(1).toString());
            }
        }
        return names;
    }

    private Collection<List<?>> alternativeNames() {
        try {
            return Objects.requireNonNullElse(certificates.get(0).getSubjectAlternativeNames(), List.of());
        } catch (CertificateParsingException unreadable) {
            return List.of();
        }
    }
}
