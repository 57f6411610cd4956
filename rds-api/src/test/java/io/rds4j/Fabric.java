package io.rds4j;

import io.rds4j.fixtures.Await;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The ways that two nodes can talk without special hardware. */
enum Fabric {
    TCP,
    SHARED_MEMORY,
    TLS;

    /** Runs a test once on each. */
    @java.lang.annotation.Target(ElementType.METHOD)
    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest
    @EnumSource(Fabric.class)
    @interface OnEach {}

    /** No timeout comes first on a busy machine. */
    RdsNode.Builder configure(RdsNode.Builder builder) {
        builder.deliveryTimeout(Await.DEADLINE)
                .handshakeTimeout(Await.DEADLINE)
                .silenceTimeout(Await.DEADLINE)
                .linger(Await.DEADLINE);
        return switch (this) {
            case TCP -> builder.transport(Transport.TCP);
            case SHARED_MEMORY -> builder.transport(Transport.SHARED_MEMORY);
            case TLS -> builder.tls(() -> TlsTestSupport.ALICE);
        };
    }
}
