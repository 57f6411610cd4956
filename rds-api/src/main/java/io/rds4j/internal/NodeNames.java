package io.rds4j.internal;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** What a node may be called, and what it is called if nobody says. */
public final class NodeNames {
    private static final int MAX_BYTES = 255;
    private static final int MAX_HOST_CHARS = 64;

    private NodeNames() {}

    /** Returns a name that is fit for a handshake and a log line, and refuses any other. */
    public static String check(String name) {
        if (name.isBlank() || name.getBytes(UTF_8).length > MAX_BYTES || !isPrintable(name)) {
            throw new IllegalArgumentException(
                    "name must be printable text on one line, of 1 to " + MAX_BYTES + " bytes in UTF-8");
        }
        return name;
    }

    /** The host and the process id. {@code InetAddress.getLocalHost} is avoided, since it waits for a name server. */
    public static String ofThisProcess() {
        String host = hostName();
        boolean usable = !host.isEmpty() && host.length() <= MAX_HOST_CHARS && isPrintable(host);
        return (usable ? host : "localhost") + ":" + processId();
    }

    private static String hostName() {
        try (InputStream kernel = new FileInputStream("/proc/sys/kernel/hostname")) {
            return new String(kernel.readNBytes(MAX_BYTES), US_ASCII).strip();
        } catch (IOException notLinux) {
            return System.getenv().getOrDefault("COMPUTERNAME", System.getenv().getOrDefault("HOSTNAME", ""));
        }
    }

    /** {@code ProcessHandle} sets up a thread pool and spins a dozen classes, which the first socket would wait for. */
    private static String processId() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self")).toString();
        } catch (IOException notLinux) {
            return String.valueOf(ProcessHandle.current().pid());
        }
    }

    private static boolean isPrintable(String text) {
        for (int at = 0; at < text.length(); at = text.offsetByCodePoints(at, 1)) {
            switch (Character.getType(text.codePointAt(at))) {
                case Character.CONTROL,
                        Character.FORMAT,
                        Character.SURROGATE,
                        Character.LINE_SEPARATOR,
                        Character.PARAGRAPH_SEPARATOR -> {
                    return false;
                }
                default -> {}
            }
        }
        return true;
    }
}
