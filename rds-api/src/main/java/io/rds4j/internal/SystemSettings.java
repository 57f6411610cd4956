package io.rds4j.internal;

import io.rds4j.RdsNode;
import io.rds4j.Transport;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The settings that {@code rds4j.*} system properties and {@code RDS4J_*} variables give. A property wins. */
public final class SystemSettings {
    private static final String TLS = "tls";
    private static final String ALLOW = "allow";

    private final Map<String, Given> byName = new TreeMap<>();

    /** A value, and the property or variable that gave it. Not a record, whose text could show a password. */
    static final class Given {
        final String source;
        final String value;

        Given(String source, String value) {
            this.source = source;
            this.value = value;
        }
    }

    /** Reads the names. An unknown one is a warning, unless ignoring it could leave the node open to everyone. */
    public SystemSettings(Properties properties, Map<String, String> variables) {
        for (Map.Entry<String, String> variable : variables.entrySet()) {
            String key = variable.getKey();
            // Templates set a variable to nothing to mean that it is not set.
            boolean unset = variable.getValue().isBlank() && !guardsAccess(key);
            if (SettingNames.isOurs(key) && !SettingNames.isServiceLink(key) && !unset) {
                add(key, false, variable.getValue());
            }
        }
        for (String key : properties.stringPropertyNames()) {
            if (SettingNames.isOurs(key)) {
                add(key, true, properties.getProperty(key, ""));
            }
        }
    }

    /** Warns if the operator has asked for a protection that a node is being built without. */
    public static void warnIfUnprotected(boolean hasTls, boolean hasAllowList) {
        if (!hasTls) {
            warnIfAskedFor(TLS, "talks plain text, without TLS");
        }
        if (!hasAllowList) {
            warnIfAskedFor(ALLOW, "has no allow list");
        }
    }

    /** A transport by its name, in either case and with either dash. */
    public static Transport transport(String text) {
        StringJoiner all = new StringJoiner(", ", "use one of ", "");
        for (Transport transport : Transport.values()) {
            if (spell(transport.name()).equals(spell(text))) {
                return transport;
            }
            all.add(spell(transport.name()));
        }
        throw new IllegalArgumentException(all.toString());
    }

    /** Returns where each setting came from, by its name. A wrong value is an {@link IllegalArgumentException}. */
    public Map<String, String> applyTo(RdsNode.Builder builder) {
        Map<String, String> sources = new HashMap<>();
        for (Map.Entry<String, Given> setting : byName.entrySet()) {
            Given given = setting.getValue();
            if (setting.getKey().startsWith(TLS)) {
                sources.putIfAbsent(TLS, given.source);
                continue;
            }
            try {
                apply(builder, setting.getKey(), given.value.strip());
            } catch (IllegalArgumentException wrong) {
                throw new IllegalArgumentException(given.source + "=" + given.value + ": " + wrong.getMessage(), wrong);
            }
            sources.put(setting.getKey(), given.source);
        }
        if (sources.containsKey(TLS)) {
            builder.tls(new TlsFiles(this));
        }
        return sources;
    }

    @Nullable
    Given get(String name) {
        return byName.get(name);
    }

    static String spell(String constant) {
        return constant.toLowerCase(Locale.ROOT).replace('_', '-');
    }

    private void add(String key, boolean isProperty, String value) {
        String source = isProperty ? "-D" + key : key;
        String name = isProperty ? SettingNames.ofProperty(key) : SettingNames.ofVariable(key);
        if (name != null) {
            Given other = byName.put(name, new Given(source, value));
            if (!isProperty && other != null && !other.value.equals(value)) {
                throw new IllegalArgumentException(source + " and " + other.source + " disagree: set only one");
            }
            return;
        }
        String nearest = SettingNames.nearestTo(key);
        String hint = "Did you mean "
                + (isProperty ? "-D" + SettingNames.PROPERTY_PREFIX + nearest : SettingNames.variableFor(nearest))
                + "?";
        if (guardsAccess(key)) {
            throw new IllegalArgumentException(source + " is no setting of rds4j. " + hint);
        }
        warn(source + " is no setting of rds4j, and is ignored. " + hint);
    }

    private static boolean guardsAccess(String key) {
        return SettingNames.begins(key, TLS) || SettingNames.begins(key, ALLOW);
    }

    private static void apply(RdsNode.Builder builder, String name, String value) {
        switch (name) {
            case "name" -> builder.name(value);
            case "transport" -> builder.transport(transport(value));
            case "deliveryTimeout" -> builder.deliveryTimeout(Quantities.duration(value));
            case "silenceTimeout" -> builder.silenceTimeout(Quantities.duration(value));
            case "handshakeTimeout" -> builder.handshakeTimeout(Quantities.duration(value));
            case "linger" -> builder.linger(Quantities.duration(value));
            case "sendTimeout" -> builder.sendTimeout(Quantities.duration(value));
            case "busyPoll" -> builder.busyPoll(flag(value));
            case "bufferBytes" -> builder.bufferBytes(Quantities.bytes(value));
            case "maxDatagramBytes" -> builder.maxDatagramBytes(Quantities.smallBytes(value));
            case "maxConnections" -> builder.maxConnections(Quantities.count(value));
            case "rdmaTypeOfService" -> builder.rdmaTypeOfService(Quantities.count(value));
            case "sharedMemoryDirectory" -> builder.sharedMemoryDirectory(Path.of(value));
            case "allowList" -> builder.allowList(value.split(",", -1));
            case "statsDirectory" -> {} // Every node reads it for itself.
            default -> throw new AssertionError(name);
        }
    }

    private static boolean flag(String value) {
        return switch (spell(value)) {
            case "true" -> true;
            case "false" -> false;
            default -> throw new IllegalArgumentException("use true or false");
        };
    }

    private static void warnIfAskedFor(String start, String lack) {
        String source = null;
        for (String variable : System.getenv().keySet()) {
            if (SettingNames.begins(variable, start) && !SettingNames.isServiceLink(variable)) {
                source = variable;
            }
        }
        for (String property : System.getProperties().stringPropertyNames()) {
            if (SettingNames.begins(property, start)) {
                source = "-D" + property;
            }
        }
        if (source != null) {
            warn("A node from RdsNode.builder() " + lack + ", although " + source
                    + " is set: call systemSettings() on the builder to apply it");
        }
    }

    static void warn(String message) {
        System.getLogger("io.rds4j").log(Level.WARNING, message);
    }
}
