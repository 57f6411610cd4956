package io.rds4j.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.StringReader;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.X509TrustedCertificateBlock;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;

/** Reads PEM files. No other class touches Bouncy Castle, which may be absent, and which only parses. */
final class Pem {
    private Pem() {}

    /** One or more, in the file's order. */
    static List<X509Certificate> certificates(byte[] file) throws IOException, GeneralSecurityException {
        List<X509Certificate> certificates = new ArrayList<>();
        for (Object block : blocksOf(file)) {
            Object content =
                    block instanceof X509TrustedCertificateBlock trusted ? trusted.getCertificateHolder() : block;
            if (content instanceof X509CertificateHolder certificate) {
                certificates.add(new JcaX509CertificateConverter().getCertificate(certificate));
            }
        }
        if (certificates.isEmpty()) {
            throw new IOException("it holds no block that begins with -----BEGIN CERTIFICATE-----");
        }
        return certificates;
    }

    /** The file's only key, whether as PKCS#8, PKCS#1 or SEC 1. */
    static PrivateKey privateKey(byte[] file) throws IOException {
        List<PrivateKeyInfo> keys = new ArrayList<>();
        for (Object block : blocksOf(file)) {
            if (block instanceof PEMEncryptedKeyPair || block instanceof PKCS8EncryptedPrivateKeyInfo) {
                throw new IOException("its key is encrypted, which `openssl pkey` can undo");
            }
            Object content = block instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : block;
            if (content instanceof PrivateKeyInfo key) {
                keys.add(key);
            }
        }
        if (keys.size() != 1) {
            throw new IOException("it holds " + (keys.isEmpty() ? "no private key" : keys.size() + " private keys"));
        }
        return new JcaPEMKeyConverter().getPrivateKey(keys.get(0));
    }

    private static List<Object> blocksOf(byte[] file) throws IOException {
        // The blocks are ASCII. Dropping all else disposes of byte order marks, UTF-16 and the text around them alike.
        String text = new String(file, ISO_8859_1)
                .replaceAll("[^\\p{Graph}\\s]", "")
                .lines()
                .map(String::strip)
                .collect(Collectors.joining("\n"));
        List<Object> blocks = new ArrayList<>();
        try (PEMParser parser = new PEMParser(new StringReader(text))) {
            for (Object block; (block = parser.readObject()) != null; ) {
                blocks.add(block);
            }
        } catch (IllegalArgumentException | IllegalStateException damage) {
            throw new IOException("a block is damaged", damage);
        }
        // The parser takes a boundary that it cannot make out for a comment, and would leave out its block in silence.
        if (text.split("-----BEGIN", -1).length - 1 != blocks.size()
                || text.split("-----END", -1).length - 1 != blocks.size()) {
            throw new IOException("a -----BEGIN or -----END line is cut short, or is not on a line of its own");
        }
        return blocks;
    }
}
