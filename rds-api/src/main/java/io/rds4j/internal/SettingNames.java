package io.rds4j.internal;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What the settings are called, as system properties and as environment variables. */
final class SettingNames {
    static final String PROPERTY_PREFIX = "rds4j.";
    static final String VARIABLE_PREFIX = "RDS4J_";

    private static final List<String> ALL = List.of(
            "name",
            "transport",
            "deliveryTimeout",
            "silenceTimeout",
            "handshakeTimeout",
            "linger",
            "sendTimeout",
            "busyPoll",
            "bufferBytes",
            "maxDatagramBytes",
            "maxConnections",
            "rdmaTypeOfService",
            "sharedMemoryDirectory",
            "statsDirectory",
            "allowList",
            "tls.certificate",
            "tls.key",
            "tls.trust",
            "tls.keyStore",
            "tls.keyStorePassword",
            "tls.trustStore",
            "tls.trustStorePassword");

    private SettingNames() {}

    /** Whether a property or variable was meant for us, however it is spelt. */
    static boolean isOurs(String key) {
        return key.regionMatches(true, 0, "rds4j", 0, 5) && key.length() > 5 && "._-".indexOf(key.charAt(5)) >= 0;
    }

    /** Kubernetes makes such variables for every Service, and one may well be called rds4j. */
    static boolean isServiceLink(String variable) {
        return variable.contains("_SERVICE_") || variable.contains("_PORT");
    }

    static @Nullable String ofProperty(String property) {
        String name = property.substring(PROPERTY_PREFIX.length());
        return property.startsWith(PROPERTY_PREFIX) && ALL.contains(name) ? name : null;
    }

    /** Both {@code RDS4J_TLS_KEY_STORE} and, as Spring writes it, {@code RDS4J_TLS_KEYSTORE}. */
    static @Nullable String ofVariable(String variable) {
        for (String name : ALL) {
            String unsplit = VARIABLE_PREFIX + name.toUpperCase(Locale.ROOT).replace('.', '_');
            if (variable.equals(variableFor(name)) || variable.equals(unsplit)) {
                return name;
            }
        }
        return null;
    }

    static String variableFor(String name) {
        StringBuilder variable = new StringBuilder(VARIABLE_PREFIX);
        for (int i = 0; i < name.length(); i++) {
            char next = name.charAt(i);
            variable.append(Character.isUpperCase(next) ? "_" : "")
                    .append(next == '.' ? '_' : Character.toUpperCase(next));
        }
        return variable.toString();
    }

    /** Whether a property or variable is meant for the settings whose names begin with {@code start}. */
    static boolean begins(String key, String start) {
        return isOurs(key) && key.regionMatches(true, PROPERTY_PREFIX.length(), start, 0, start.length());
    }

    /** The setting that an unknown property or variable is most like. */
    static String nearestTo(String key) {
        String typed = lettersOf(key.substring(PROPERTY_PREFIX.length()));
        String nearest = ALL.get(0);
        double least = Double.MAX_VALUE;
        for (String name : ALL) {
            String letters = lettersOf(name);
            double unlikeness = 1 - 2.0 * commonLength(typed, letters) / (typed.length() + letters.length());
            if (unlikeness < least) {
                least = unlikeness;
                nearest = name;
            }
        }
        return nearest;
    }

    private static String lettersOf(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[._-]", "");
    }

    /** That of the longest common subsequence, which forgives a shortened name more than an edit distance does. */
    private static int commonLength(String one, String other) {
        int[][] common = new int[one.length() + 1][other.length() + 1];
        for (int i = 0; i < one.length(); i++) {
            for (int j = 0; j < other.length(); j++) {
                common[i + 1][j + 1] = one.charAt(i) == other.charAt(j)
                        ? common[i][j] + 1
                        : Math.max(common[i][j + 1], common[i + 1][j]);
            }
        }
        return common[one.length()][other.length()];
    }
}
