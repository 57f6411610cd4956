package io.rds4j.internal;

import io.rds4j.RdsNode;
import io.rds4j.Transport;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The builder's scalar settings as system properties. */
public final class NodeProperties {
    private static final String PREFIX = "rds4j.";
    private static final String ALLOW_LIST = PREFIX + "allowList";
    private static final Pattern QUANTITY = Pattern.compile("(\\d{1,12})\\s*([a-z]*)");
    private static final Map<String, BiConsumer<RdsNode.Builder, String>> SETTERS = new TreeMap<>();

    static {
        SETTERS.put("name", RdsNode.Builder::name);
        SETTERS.put("transport", (builder, value) -> builder.transport(transport(value)));
        SETTERS.put("deliveryTimeout", (builder, value) -> builder.deliveryTimeout(duration(value)));
        SETTERS.put("silenceTimeout", (builder, value) -> builder.silenceTimeout(duration(value)));
        SETTERS.put("handshakeTimeout", (builder, value) -> builder.handshakeTimeout(duration(value)));
        SETTERS.put("linger", (builder, value) -> builder.linger(duration(value)));
        SETTERS.put("sendTimeout", (builder, value) -> builder.sendTimeout(duration(value)));
        SETTERS.put("busyPoll", (builder, value) -> builder.busyPoll(flag(value)));
        SETTERS.put("bufferBytes", (builder, value) -> builder.bufferBytes(bytes(value)));
        SETTERS.put("maxDatagramBytes", (builder, value) -> builder.maxDatagramBytes(Math.toIntExact(bytes(value))));
        SETTERS.put("maxConnections", (builder, value) -> builder.maxConnections(count(value)));
        SETTERS.put("sharedMemoryDirectory", (builder, value) -> builder.sharedMemoryDirectory(Path.of(value)));
        SETTERS.put("statsDirectory", (builder, value) -> {}); // Every node reads it for itself.
        SETTERS.put("allowList", (builder, value) -> builder.allowList(value.split(",", -1)));
    }

    private NodeProperties() {}

    /** Applies every {@code rds4j.*} property. A wrong value is an error, and an unknown name a warning. */
    public static RdsNode.Builder applyTo(RdsNode.Builder builder, Properties properties) {
        boolean tls = false;
        for (String name : properties.stringPropertyNames()) {
            if (name.toLowerCase(Locale.ROOT).startsWith(PREFIX + "tls")) {
                checkTlsName(name);
                tls = true;
            } else if (name.toLowerCase(Locale.ROOT).startsWith(PREFIX + "allow") && !name.equals(ALLOW_LIST)) {
                // A mere warning would leave the node open to everyone.
                throw new IllegalArgumentException("-D" + name + " is unknown: use -D" + ALLOW_LIST);
            } else if (name.startsWith(PREFIX)) {
                apply(builder, name, properties.getProperty(name).strip());
            }
        }
        return tls ? builder.tls(TlsStoreFiles.load(properties)) : builder;
    }

    /** Here an unknown name is an error, or a slip of the pen would leave the node talking plain text. */
    private static void checkTlsName(String name) {
        if (TlsStoreFiles.NAMES.stream().noneMatch(known -> name.equals(TlsStoreFiles.PREFIX + known))) {
            throw new IllegalArgumentException("Unknown property " + name + ". After \"" + TlsStoreFiles.PREFIX
                    + "\" may come: " + String.join(", ", TlsStoreFiles.NAMES));
        }
    }

    private static void apply(RdsNode.Builder builder, String name, String value) {
        BiConsumer<RdsNode.Builder, String> setter = SETTERS.get(name.substring(PREFIX.length()));
        if (setter == null) {
            System.getLogger("io.rds4j")
                    .log(
                            Level.WARNING,
                            "Unknown property " + name + " is ignored. After \"" + PREFIX + "\" may come: "
                                    + String.join(", ", SETTERS.keySet()));
            return;
        }
        try {
            setter.accept(builder, value);
        } catch (IllegalArgumentException | ArithmeticException e) {
            String remedy =
                    e instanceof ArithmeticException ? "that is too large: use a smaller value" : e.getMessage();
            throw new IllegalArgumentException("-D" + name + "=" + value + ": " + remedy, e);
        }
    }

    private static Transport transport(String value) {
        for (Transport transport : Transport.values()) {
            if (spell(transport.name()).equals(spell(value))) {
                return transport;
            }
        }
        throw new IllegalArgumentException("use one of "
                + Arrays.stream(Transport.values())
                        .map(each -> spell(each.name()))
                        .collect(Collectors.joining(", ")));
    }

    private static boolean flag(String value) {
        return switch (spell(value)) {
            case "true" -> true;
            case "false" -> false;
            default -> throw new IllegalArgumentException("use true or false");
        };
    }

    private static Duration duration(String value) {
        Map<String, Long> millisPerUnit = Map.of("ms", 1L, "s", 1_000L, "m", 60_000L, "h", 3_600_000L);
        return value.equals("0")
                ? Duration.ZERO
                : Duration.ofMillis(quantity(value, millisPerUnit, "a whole number and ms, s, m or h, such as 500ms"));
    }

    private static long bytes(String value) {
        Map<String, Long> bytesPerUnit = Map.of(
                "", 1L, "k", 1L << 10, "kib", 1L << 10, "m", 1L << 20, "mib", 1L << 20, "g", 1L << 30, "gib", 1L << 30);
        return quantity(value, bytesPerUnit, "a whole number of bytes, or of k, m or g, such as 64m");
    }

    private static int count(String value) {
        return Math.toIntExact(quantity(value, Map.of("", 1L), "a whole number"));
    }

    private static long quantity(String value, Map<String, Long> units, String form) {
        Matcher matcher = QUANTITY.matcher(spell(value));
        Long unit = matcher.matches() ? units.get(matcher.group(2)) : null;
        if (unit == null) {
            throw new IllegalArgumentException("use " + form);
        }
        return Math.multiplyExact(Long.parseLong(matcher.group(1)), unit);
    }

    private static String spell(String value) {
        return value.toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
