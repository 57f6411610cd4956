package io.rds4j.transport.internal.socket;

import static org.assertj.core.api.Assertions.assertThatNoException;

import org.junit.jupiter.api.Test;

class PreloaderTest {
    @Test
    void noRootHasBeenRenamed() {
        for (String root : Preloader.ROOTS) {
            assertThatNoException().isThrownBy(() -> Class.forName(Preloader.TRANSPORT + root));
        }
    }
}
