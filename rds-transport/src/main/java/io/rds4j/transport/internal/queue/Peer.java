package io.rds4j.transport.internal.queue;

import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.UUID;

/**
 * Who is at the other end of a connection.
 *
 * @param certificates what it proved under TLS, its own first; empty without TLS
 */
public record Peer(UUID node, List<X509Certificate> certificates) {
    private static final Integer URI_NAME = 6;

    /**
     * The name that stays the same when a certificate is renewed; empty without TLS. Workload certificates often share
     * their subject or have none, so URI names count too, and without a subject all alternative names do.
     */
    public String principal() {
        if (certificates.isEmpty()) {
            return "";
        }
        String subject = certificates.get(0).getSubjectX500Principal().getName();
        List<String> names = alternativeNames().stream()
                .filter(name -> subject.isEmpty() || URI_NAME.equals(name.get(0)))
                .map(name -> name.get(1) instanceof byte[] raw
                        ? HexFormat.of().formatHex(raw)
                        : name.get(1).toString())
                .sorted()
                .toList();
        return names.isEmpty() ? subject : subject + names;
    }

    private Collection<List<?>> alternativeNames() {
        try {
            return Objects.requireNonNullElse(certificates.get(0).getSubjectAlternativeNames(), List.of());
        } catch (CertificateParsingException unreadable) {
            return List.of();
        }
    }
}
