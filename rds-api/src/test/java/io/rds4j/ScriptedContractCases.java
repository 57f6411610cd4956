package io.rds4j;

import io.rds4j.fixtures.ScriptedDevice;
import io.rds4j.fixtures.ScriptedDevice.Value;
import org.junit.jupiter.api.BeforeAll;

/** Remote memory's contract on the two extremes of adapter. Started by {@link ScriptedDeviceLabTest}. */
abstract class ScriptedContractCases extends RemoteMemoryContract {
    @Override
    Transport transport() {
        return Transport.RDMA;
    }

    static class Capable extends ScriptedContractCases {
        @BeforeAll
        static void script() {
            ScriptedDevice.reset();
            Value.PAGES_ON_DEMAND.set(1);
        }
    }

    static class Meagre extends ScriptedContractCases {
        @BeforeAll
        static void script() {
            ScriptedDevice.reset();
            Value.ATOMICS.set(0);
            Value.WINDOWS.set(0);
            Value.INLINE_BYTES.set(0);
            Value.QUEUE_DEPTH.set(40);
            Value.GATHER_ENTRIES.set(2);
            Value.READ_GATHER_ENTRIES.set(1);
        }
    }
}
