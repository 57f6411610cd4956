package io.rds4j;

import java.io.IOException;
import java.io.OutputStream;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A throwaway certificate authority. All have the same name, so a stranger does present its certificate. */
final class TlsAuthority {
    static final String PASSWORD = "correct horse";

    private static final String NAME = "CN=authority";
    private static final AtomicLong SERIALS = new AtomicLong();

    private final Credentials root = make(NAME, null, Duration.ofDays(1), null);

    /** A key and its certificate. */
    record Credentials(PrivateKey key, X509Certificate certificate) {
        KeyManager[] keyManagers() throws GeneralSecurityException, IOException {
            KeyManagerFactory factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            factory.init(keyStore("JKS"), PASSWORD.toCharArray());
            return factory.getKeyManagers();
        }

        TrustManager[] asOnlyTrusted() throws GeneralSecurityException, IOException {
            TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init(trustStore("JKS"));
            return factory.getTrustManagers();
        }

        KeyStore keyStore(String type) throws GeneralSecurityException, IOException {
            KeyStore store = emptyStore(type);
            store.setKeyEntry("node", key, PASSWORD.toCharArray(), new X509Certificate[] {certificate});
            return store;
        }

        KeyStore trustStore(String type) throws GeneralSecurityException, IOException {
            KeyStore store = emptyStore(type);
            store.setCertificateEntry("trusted", certificate);
            return store;
        }
    }

    Credentials root() {
        return root;
    }

    Credentials issue(String subject) {
        return make(subject, null, Duration.ofDays(1), root);
    }

    Credentials issueWithUri(String subject, String uri) {
        return make(subject, uri, Duration.ofDays(1), root);
    }

    Credentials issueExpired(String subject) {
        return make(subject, null, Duration.ofDays(-1), root);
    }

    static Credentials selfSignedAndExpired(String subject) {
        return make(subject, null, Duration.ofDays(-1), null);
    }

    /** Presents {@code own}, or nothing if that is null, and trusts this authority. */
    SSLContext context(Credentials own) {
        return context(own, root);
    }

    static SSLContext context(Credentials own, Credentials trusted) {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(own == null ? null : own.keyManagers(), trusted.asOnlyTrusted(), null);
            return context;
        } catch (GeneralSecurityException | IOException e) {
            throw new AssertionError(e);
        }
    }

    static Path save(KeyStore store, Path file) throws GeneralSecurityException, IOException {
        try (OutputStream out = Files.newOutputStream(file)) {
            store.store(out, PASSWORD.toCharArray());
        }
        return file;
    }

    private static KeyStore emptyStore(String type) throws GeneralSecurityException, IOException {
        KeyStore store = KeyStore.getInstance(type);
        store.load(null, null);
        return store;
    }

    private static Credentials make(String subject, String uri, Duration remaining, Credentials issuer) {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(256);
            KeyPair keys = generator.generateKeyPair();
            var builder = new JcaX509v3CertificateBuilder(
                    new X500Principal(issuer == null ? subject : NAME),
                    BigInteger.valueOf(SERIALS.incrementAndGet()),
                    Date.from(Instant.now().minus(Duration.ofDays(2))),
                    Date.from(Instant.now().plus(remaining)),
                    new X500Principal(subject),
                    keys.getPublic());
            builder.addExtension(Extension.basicConstraints, true, new BasicConstraints(issuer == null));
            if (uri != null) {
                GeneralName name = new GeneralName(GeneralName.uniformResourceIdentifier, uri);
                builder.addExtension(Extension.subjectAlternativeName, true, new GeneralNames(name));
            }
            var signer = new JcaContentSignerBuilder("SHA256withECDSA")
                    .build(issuer == null ? keys.getPrivate() : issuer.key());
            return new Credentials(
                    keys.getPrivate(), new JcaX509CertificateConverter().getCertificate(builder.build(signer)));
        } catch (GeneralSecurityException | IOException | OperatorCreationException e) {
            throw new AssertionError(e);
        }
    }
}
