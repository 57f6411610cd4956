package io.rds4j.internal;

import io.rds4j.transport.internal.observe.Configuration.Setting;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * The TLS context that the {@code tls.*} settings name, as the files are now. What is wrong at the start is an error.
 * Later, a bad file leaves the last good one in use, with a warning. The identity and the trust are replaced apart, so
 * that a bad key does not hold up a revocation. Thread-safe.
 */
final class TlsFiles implements Supplier<SSLContext> {
    private final SystemSettings given;
    private final List<Setting> settings = new ArrayList<>();
    private final Reloading<TlsIdentity> identity;
    private final Reloading<List<TrustManager>> trust;
    private @Nullable SSLContext context;

    TlsFiles(SystemSettings given) {
        this.given = given;
        identity = identity();
        trust = trust();
        context = newContext();
    }

    @Override
    public SSLContext get() {
        refresh();
        return context();
    }

    /** When the certificate that a new link would present ends. */
    Instant expiry() {
        refresh();
        synchronized (this) {
            return identity.inUse().expiry();
        }
    }

    /** Those that name files. */
    List<Setting> settings() {
        return List.copyOf(settings);
    }

    private void refresh() {
        List<String> warnings = new ArrayList<>();
        synchronized (this) {
            if (trust.refresh(candidate -> null, warnings)) {
                context = null;
            }
            if (identity.refresh(this::objectionTo, warnings)) {
                context = null;
            }
        }
        warnings.forEach(SystemSettings::warn); // Outside the lock, since a log handler may block.
    }

    private synchronized SSLContext context() {
        if (context == null) {
            context = newContext();
        }
        return context;
    }

    private Reloading<TlsIdentity> identity() {
        if (!isPem("tls.keyStore", "tls.certificate", "tls.key")) {
            TlsFile store = file("tls.keyStore");
            char[] password = password("tls.keyStorePassword");
            return new Reloading<>(List.of(store), () -> TlsIdentity.ofStore(store, password));
        }
        TlsFile certificate = file("tls.certificate");
        TlsFile key = file("tls.key");
        return new Reloading<>(List.of(certificate, key), () -> TlsIdentity.ofPem(certificate, key));
    }

    /** It is required: the JVM's default would admit anyone with a certificate from a public authority. */
    private Reloading<List<TrustManager>> trust() {
        boolean pem = isPem("tls.trustStore", "tls.trust")
                || (given.get("tls.trustStore") == null && given.get("tls.key") != null);
        TlsFile file = file(pem ? "tls.trust" : "tls.trustStore");
        char[] password = password("tls.trustStorePassword");
        return new Reloading<>(List.of(file), () -> {
            try {
                return trustManagers(pem ? storeOf(file.certificates()) : file.store(password));
            } catch (IOException | GeneralSecurityException failure) {
                throw file.unusableStore(failure);
            }
        });
    }

    private boolean isPem(String store, String... pemFiles) {
        SystemSettings.Given storeSetting = given.get(store);
        for (String name : pemFiles) {
            SystemSettings.Given pem = given.get(name);
            if (pem != null && storeSetting != null) {
                throw new IllegalArgumentException(
                        pem.source + " and " + storeSetting.source + " are both set: use PEM files or a store");
            } else if (pem != null) {
                return true;
            }
        }
        return false;
    }

    private TlsFile file(String name) {
        SystemSettings.Given setting = given.get(name);
        if (setting == null || setting.value.isBlank()) {
            throw new IllegalArgumentException("-D" + SettingNames.PROPERTY_PREFIX + name + " is missing, or "
                    + SettingNames.variableFor(name) + ": TLS needs tls.certificate, tls.key and tls.trust as PEM"
                    + " files, or tls.keyStore and tls.trustStore");
        }
        settings.add(new Setting(name, setting.value.strip(), setting.source));
        return new TlsFile(setting);
    }

    private char @Nullable [] password(String name) {
        SystemSettings.Given setting = given.get(name);
        return setting == null ? null : setting.value.toCharArray();
    }

    /** Why a replacement that could be read would still cut this node off, or null if it would not. */
    private @Nullable String objectionTo(TlsIdentity candidate) {
        List<X509Certificate> chain = candidate.certificates();
        List<X509Certificate> present = identity.inUse().certificates();
        if (!isValid(chain.get(0)) && isValid(present.get(0))) {
            return "it is valid only from " + chain.get(0).getNotBefore().toInstant() + " to "
                    + chain.get(0).getNotAfter().toInstant();
        }
        // A chain that is half written can end exactly between two certificates.
        X509Certificate last = chain.get(chain.size() - 1);
        boolean endsEarly = chain.size() < present.size()
                && !TlsIdentity.hasIssued(last, last)
                && TlsIdentity.hasIssued(present.get(chain.size()), last)
                && !TlsIdentity.hasIssued(present.get(chain.size()), present.get(chain.size()))
                && authorities().stream().noneMatch(authority -> TlsIdentity.hasIssued(authority, last));
        return endsEarly ? "its chain lacks " + last.getIssuerX500Principal() : null;
    }

    private List<X509Certificate> authorities() {
        return trust.inUse().stream()
                .filter(X509TrustManager.class::isInstance)
                .flatMap(manager -> Arrays.stream(((X509TrustManager) manager).getAcceptedIssuers()))
                .toList();
    }

    private SSLContext newContext() {
        try {
            SSLContext fresh = SSLContext.getInstance("TLSv1.3");
            fresh.init(
                    identity.inUse().keyManagers().toArray(new KeyManager[0]),
                    trust.inUse().toArray(new TrustManager[0]),
                    null);
            return fresh;
        } catch (GeneralSecurityException failure) {
            throw new IllegalArgumentException("This JVM has no TLS 1.3: check its security providers", failure);
        }
    }

    private static boolean isValid(X509Certificate certificate) {
        try {
            certificate.checkValidity();
            return true;
        } catch (CertificateException tooEarlyOrTooLate) {
            return false;
        }
    }

    private static KeyStore storeOf(List<X509Certificate> certificates) throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        for (X509Certificate certificate : certificates) {
            store.setCertificateEntry(String.valueOf(store.size()), certificate);
        }
        return store;
    }

    private static List<TrustManager> trustManagers(KeyStore store) throws GeneralSecurityException {
        if (store.size() == 0) {
            throw new GeneralSecurityException("it shows no certificate");
        }
        TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init(store);
        return List.of(factory.getTrustManagers());
    }
}
