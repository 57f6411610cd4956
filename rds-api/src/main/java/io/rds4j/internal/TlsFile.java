package io.rds4j.internal;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A file that a TLS setting names, as it was when last read. It is compared by content, since a rotation need not change
 * its size or time. Whatever is wrong with it is an {@link IllegalArgumentException} that names the setting.
 */
final class TlsFile {
    private static final int MAX_BYTES = 16 * 1024 * 1024;

    private final String source;
    private final Path path;
    private byte[] bytes = {};
    private @Nullable String readFailure;

    TlsFile(SystemSettings.Given setting) {
        source = setting.source;
        path = Path.of(setting.value.strip());
    }

    /** Reads it again, following links as they are now, and tells whether anything is different. */
    boolean reread() {
        byte[] before = bytes;
        try (InputStream in = Files.newInputStream(path)) {
            bytes = in.readNBytes(MAX_BYTES);
            readFailure = null;
        } catch (IOException failure) {
            bytes = new byte[0];
            readFailure = failure.toString();
        }
        return !Arrays.equals(before, bytes);
    }

    /** As PKCS12, which the JDK reads JKS with too. */
    KeyStore store(char @Nullable [] password) {
        try {
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(new ByteArrayInputStream(content()), password);
            return store;
        } catch (IOException | GeneralSecurityException failure) {
            throw unusableStore(failure);
        }
    }

    List<X509Certificate> certificates() {
        try {
            return Pem.certificates(content());
        } catch (IOException | GeneralSecurityException failure) {
            throw unusable(failure.getMessage(), "name a whole PEM file of certificates", failure);
        } catch (NoClassDefFoundError noParser) {
            throw lacksParser(noParser);
        }
    }

    PrivateKey privateKey() {
        try {
            return Pem.privateKey(content());
        } catch (IOException failure) {
            throw unusable(failure.getMessage(), "name a whole PEM file with one key and no password", failure);
        } catch (NoClassDefFoundError noParser) {
            throw lacksParser(noParser);
        }
    }

    IllegalArgumentException unusableStore(Exception failure) {
        String password = source + (source.startsWith("-D") ? "Password" : "_PASSWORD");
        return unusable(failure.getMessage(), "check that it is a PKCS12 or JKS file, and " + password, failure);
    }

    IllegalArgumentException unusable(@Nullable String cause, String remedy, @Nullable Throwable failure) {
        return new IllegalArgumentException(this + " cannot be used (" + cause + "): " + remedy, failure);
    }

    @Override
    public String toString() {
        return source + "=" + path;
    }

    private byte[] content() {
        if (readFailure != null) {
            throw new IllegalArgumentException(
                    this + " cannot be read (" + readFailure + "): check its name and its permissions");
        }
        return bytes;
    }

    private IllegalArgumentException lacksParser(NoClassDefFoundError failure) {
        return unusable(
                "the library that reads PEM is missing",
                "add the dependency org.bouncycastle:bcpkix-jdk18on, and on the module path"
                        + " --add-modules org.bouncycastle.pkix",
                failure);
    }
}
