package io.rds4j.transport.internal.fabric.verbs;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class LockedMemoryTest {
    @Test
    void aRegionIsRefusedUntilAnotherHasLeftRoomForIt() throws IOException {
        LockedMemory memory = new LockedMemory(100);
        memory.take(60);

        assertThatThrownBy(() -> memory.take(41)).hasMessageContaining("ulimit -l");

        memory.giveBack(60);
        memory.take(100);
        assertThatThrownBy(() -> memory.take(1)).isInstanceOf(IOException.class);
    }
}
