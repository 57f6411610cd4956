package io.rds4j.internal;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.security.interfaces.ECKey;
import java.security.interfaces.RSAKey;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * What a node proves itself with.
 *
 * @param certificates those that it presents, its own first
 */
record TlsIdentity(List<KeyManager> keyManagers, List<X509Certificate> certificates) {

    static TlsIdentity ofStore(TlsFile file, char @Nullable [] password) {
        try {
            return of(file.store(password), password);
        } catch (GeneralSecurityException failure) {
            throw file.unusableStore(failure);
        }
    }

    /** The certificates may come in any order. That one of them fits the key shows that both files are of one issue. */
    static TlsIdentity ofPem(TlsFile certificateFile, TlsFile keyFile) {
        List<X509Certificate> unused = new ArrayList<>(certificateFile.certificates());
        PrivateKey key = keyFile.privateKey();
        List<X509Certificate> chain = new ArrayList<>();
        X509Certificate next = unused.stream()
                .filter(certificate -> isPair(key, certificate.getPublicKey()))
                .findFirst()
                .orElseThrow(() -> keyFile.unusable(
                        "it is not the key of a certificate in " + certificateFile, "name files of one issue", null));
        while (next != null) {
            X509Certificate last = next;
            chain.add(last);
            unused.removeIf(last::equals);
            next = unused.stream()
                    .filter(other -> hasIssued(other, last))
                    .findFirst()
                    .orElse(null);
        }
        try {
            char[] noPassword = {};
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            store.setKeyEntry("node", key, noPassword, chain.toArray(new Certificate[0]));
            return of(store, noPassword);
        } catch (IOException | GeneralSecurityException failure) {
            throw keyFile.unusable(failure.getMessage(), "use an RSA, EC or Ed25519 key", failure);
        }
    }

    static boolean hasIssued(X509Certificate issuer, X509Certificate certificate) {
        return issuer.getSubjectX500Principal().equals(certificate.getIssuerX500Principal());
    }

    /** When the first of its certificates ends. */
    Instant expiry() {
        return Collections.min(certificates.stream()
                .map(certificate -> certificate.getNotAfter().toInstant())
                .toList());
    }

    private static TlsIdentity of(KeyStore store, char @Nullable [] password) throws GeneralSecurityException {
        List<X509Certificate> certificates = new ArrayList<>();
        for (String alias : Collections.list(store.aliases())) {
            if (store.entryInstanceOf(alias, KeyStore.PrivateKeyEntry.class) && store.getCertificate(alias) != null) {
                for (Certificate certificate : store.getCertificateChain(alias)) {
                    certificates.add((X509Certificate) certificate);
                }
            }
        }
        if (certificates.isEmpty()) {
            throw new GeneralSecurityException("it holds no private key");
        }
        KeyManagerFactory factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        factory.init(store, password);
        return new TlsIdentity(List.of(factory.getKeyManagers()), List.copyOf(certificates));
    }

    private static boolean isPair(PrivateKey key, PublicKey candidate) {
        if (key instanceof RSAKey rsa) {
            return candidate instanceof RSAKey other && rsa.getModulus().equals(other.getModulus());
        }
        try {
            Signature signature = Signature.getInstance(key instanceof ECKey ? "SHA256withECDSA" : key.getAlgorithm());
            signature.initSign(key);
            signature.update((byte) 1);
            byte[] proof = signature.sign();
            signature.initVerify(candidate);
            signature.update((byte) 1);
            return signature.verify(proof);
        } catch (GeneralSecurityException ofAnotherKind) {
            return false;
        }
    }
}
