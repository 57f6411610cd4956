package io.rds4j.internal;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Properties;
import java.util.function.Supplier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * The TLS context that the {@code rds4j.tls.*} properties name, as the files are now. They are compared by content,
 * since a rotation need not change a file's size or time. Thread-safe.
 */
final class TlsStoreFiles implements Supplier<SSLContext> {
    static final String PREFIX = "rds4j.tls.";
    static final List<String> NAMES = List.of("keyStore", "keyStorePassword", "trustStore", "trustStorePassword");

    private final Store keys;
    private final Store trust;
    private byte[] loadedKeys = {};
    private byte[] loadedTrust = {};
    private @Nullable SSLContext context;

    /** Loads the files once, so that a mistake shows at the start and not at the first handshake. */
    static TlsStoreFiles load(Properties properties) {
        TlsStoreFiles files = new TlsStoreFiles(properties);
        files.refresh();
        return files;
    }

    private TlsStoreFiles(Properties properties) {
        keys = new Store(properties, PREFIX + "keyStore");
        // Required: the JVM's default would admit anyone with a certificate from a public authority.
        trust = new Store(properties, PREFIX + "trustStore");
    }

    @Override
    public SSLContext get() {
        return refresh();
    }

    private synchronized SSLContext refresh() {
        byte[] keyBytes = keys.read();
        byte[] trustBytes = trust.read();
        if (context == null || !Arrays.equals(keyBytes, loadedKeys) || !Arrays.equals(trustBytes, loadedTrust)) {
            try {
                SSLContext fresh = SSLContext.getInstance("TLSv1.3");
                fresh.init(keys.keyManagers(keyBytes), trust.trustManagers(trustBytes), null);
                context = fresh;
            } catch (GeneralSecurityException e) {
                throw new IllegalArgumentException("This JVM has no TLS 1.3: check its security providers", e);
            }
            loadedKeys = keyBytes;
            loadedTrust = trustBytes;
        }
        return context;
    }

    /** Not a record, whose {@code toString} could show the password. */
    private static final class Store {
        private final String property;
        private final Path file;
        private final char @Nullable [] password;

        Store(Properties properties, String property) {
            String name = properties.getProperty(property, "").strip();
            if (name.isEmpty()) {
                throw new IllegalArgumentException("-D" + property
                        + " is missing: TLS needs both a key store and a trust store, which may be the same file");
            }
            String secret = properties.getProperty(property + "Password");
            this.property = property;
            file = Path.of(name);
            password = secret != null ? secret.toCharArray() : null;
        }

        byte[] read() {
            try {
                return Files.readAllBytes(file);
            } catch (IOException e) {
                throw new IllegalArgumentException(this + " cannot be read (" + e + "): name a PKCS12 or JKS file", e);
            }
        }

        KeyManager[] keyManagers(byte[] bytes) {
            try {
                KeyStore store = parse(bytes);
                if (!holdsPrivateKey(store)) {
                    throw new GeneralSecurityException("it holds no private key");
                }
                KeyManagerFactory factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
                factory.init(store, password);
                return factory.getKeyManagers();
            } catch (IOException | GeneralSecurityException e) {
                throw unusable(e);
            }
        }

        TrustManager[] trustManagers(byte[] bytes) {
            try {
                KeyStore store = parse(bytes);
                if (store.size() == 0) {
                    throw new GeneralSecurityException("it shows no certificate");
                }
                TrustManagerFactory factory =
                        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
                factory.init(store);
                return factory.getTrustManagers();
            } catch (IOException | GeneralSecurityException e) {
                throw unusable(e);
            }
        }

        @Override
        public String toString() {
            return "-D" + property + "=" + file;
        }

        /** The JDK's PKCS12 store reads JKS too. */
        private KeyStore parse(byte[] bytes) throws IOException, GeneralSecurityException {
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(new ByteArrayInputStream(bytes), password);
            return store;
        }

        private static boolean holdsPrivateKey(KeyStore store) throws GeneralSecurityException {
            for (String alias : Collections.list(store.aliases())) {
                if (store.entryInstanceOf(alias, KeyStore.PrivateKeyEntry.class)) {
                    return true;
                }
            }
            return false;
        }

        private IllegalArgumentException unusable(Exception cause) {
            return new IllegalArgumentException(
                    this + " cannot be used (" + cause.getMessage() + "): check that it is a PKCS12 or JKS file, and -D"
                            + property + "Password",
                    cause);
        }
    }
}
