package io.rds4j.benchmarks.contender;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A throwaway self-signed identity that both ends present and trust, named by rds4j's system properties. */
final class TlsStores {
    private static final String PASSWORD = "benchmark";

    private TlsStores() {}

    static List<String> jvmFlags(Path scratch) throws IOException, InterruptedException {
        if (!Files.exists(scratch.resolve("trust.p12"))) {
            keytool(
                    scratch,
                    "-genkeypair -keystore key.p12 -keyalg EC -dname CN=localhost -validity 2"
                            + " -ext san=dns:localhost,ip:127.0.0.1");
            keytool(scratch, "-exportcert -keystore key.p12 -file certificate.der");
            keytool(scratch, "-importcert -keystore trust.p12 -file certificate.der -noprompt");
        }
        return List.of(
                "-Drds4j.tls.keyStore=" + scratch.resolve("key.p12"),
                "-Drds4j.tls.keyStorePassword=" + PASSWORD,
                "-Drds4j.tls.trustStore=" + scratch.resolve("trust.p12"),
                "-Drds4j.tls.trustStorePassword=" + PASSWORD);
    }

    /** The JDK's TLS over the same stores, for a peer. */
    static SSLContext context() throws IOException, GeneralSecurityException {
        var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(load("rds4j.tls.keyStore"), PASSWORD.toCharArray());
        var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(load("rds4j.tls.trustStore"));
        var context = SSLContext.getInstance("TLSv1.3");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return context;
    }

    private static KeyStore load(String property) throws IOException, GeneralSecurityException {
        return KeyStore.getInstance(new File(System.getProperty(property)), PASSWORD.toCharArray());
    }

    private static void keytool(Path scratch, String arguments) throws IOException, InterruptedException {
        var command = new ArrayList<>(List.of((arguments + " -alias node -storepass " + PASSWORD).split(" ")));
        command.add(
                0, Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
        Path log = scratch.resolve("keytool.log");
        Process keytool = new ProcessBuilder(command)
                .directory(scratch.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        if (!keytool.waitFor(1, TimeUnit.MINUTES) || keytool.exitValue() != 0) {
            keytool.destroyForcibly();
            throw new IOException("keytool failed: " + Files.readString(log).strip());
        }
    }
}
