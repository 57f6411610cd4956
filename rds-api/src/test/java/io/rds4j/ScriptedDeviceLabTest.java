package io.rds4j;

import io.rds4j.fixtures.Lab;
import io.rds4j.fixtures.ScriptedDevice;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Runs the public API on adapters that the lab does not have. It needs the lab's compiler, but boots nothing. */
@Tag("lab")
class ScriptedDeviceLabTest {
    @TestFactory
    List<DynamicTest> onTheScriptedDevice(@TempDir Path folder) throws IOException {
        ScriptedDevice.build(folder);
        return Lab.run(ScriptedDevice.command(
                        folder,
                        ScriptedDeviceCases.class,
                        ScriptedContractCases.Capable.class,
                        ScriptedContractCases.Meagre.class))
                .cases();
    }
}
