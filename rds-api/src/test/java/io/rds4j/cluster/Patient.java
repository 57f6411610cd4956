package io.rds4j.cluster;

import io.rds4j.RdsNode;
import io.rds4j.Transport;
import io.rds4j.fixtures.ChildJvm;
import java.time.Duration;

/**
 * Settings under which no timeout comes. A test shortens only the one that it is about, so whatever it then sees was
 * not brought about by another, however slow the machine is.
 */
final class Patient {
    private static final Duration FOREVER = Duration.ofHours(1);

    private Patient() {}

    static RdsNode.Builder builder(Transport transport) {
        return RdsNode.builder()
                .transport(transport)
                .deliveryTimeout(FOREVER)
                .silenceTimeout(FOREVER)
                .handshakeTimeout(FOREVER);
    }

    /** A JVM that starts quickly, and whose shared node is patient, in its linger too. Later flags override these. */
    static ChildJvm.Builder jvm(Class<?> main, Transport transport) {
        return ChildJvm.of(main)
                .jvmFlags("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData")
                .jvmFlags("-Drds4j.transport=" + transport, "-Drds4j.linger=1h")
                .jvmFlags("-Drds4j.deliveryTimeout=1h", "-Drds4j.silenceTimeout=1h", "-Drds4j.handshakeTimeout=1h");
    }
}
