package io.rds4j.tools.internal;

import io.rds4j.RdsNode;
import io.rds4j.internal.SystemSettings;
import java.util.Locale;
import java.util.Properties;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of the commands that start a node. */
final class NodeOptions {
    private static final String TRANSPORT = "rds4j.transport";

    /** Held here, since the logging system forgets a logger's level with the logger. */
    private static final Logger LIBRARY_LOG = Logger.getLogger("io.rds4j");

    @Option(
            names = "--transport",
            paramLabel = "NAME",
            description = "auto (the default), tcp, shared-memory, rdma, linux-tcp or linux-rdma.")
    @Nullable
    String transport;

    @Option(names = "--verbose", description = "Also logs each link that comes up or goes down.")
    void setVerbose(boolean verbose) {
        if (verbose) {
            LIBRARY_LOG.setLevel(Level.FINE);
            for (Handler handler : Logger.getLogger("").getHandlers()) {
                handler.setLevel(Level.FINE);
            }
        }
    }

    static void logOneLineEach() {
        System.getProperties().putIfAbsent("java.util.logging.SimpleFormatter.format", "rds4j: %5$s%6$s%n");
        LIBRARY_LOG.setLevel(Level.WARNING);
    }

    RdsNode.Builder builder() {
        RdsNode.Builder builder = RdsNode.builder().systemSettings();
        if (transport != null) {
            try {
                builder.transport(SystemSettings.transport(transport));
            } catch (IllegalArgumentException unknown) {
                throw new IllegalArgumentException("--transport " + transport + ": " + unknown.getMessage(), unknown);
            }
        }
        return builder;
    }

    /** The system properties that a child process needs for its node, with the flags applied. */
    Properties properties() {
        Properties properties = new Properties();
        for (String name : System.getProperties().stringPropertyNames()) {
            if (name.startsWith("rds4j.") || name.startsWith("javax.net.ssl.")) {
                properties.setProperty(name, System.getProperty(name));
            }
        }
        if (transport != null) {
            properties.setProperty(TRANSPORT, transport);
        }
        return properties;
    }

    boolean speaksToLinux() {
        String named = properties().getProperty(TRANSPORT, System.getenv().getOrDefault("RDS4J_TRANSPORT", ""));
        return named.strip().toLowerCase(Locale.ROOT).startsWith("linux");
    }
}
