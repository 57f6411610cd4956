package io.rds4j;

import io.rds4j.fixtures.Lab;
import io.rds4j.fixtures.SoftRoce;
import java.util.List;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** Runs remote memory's contract on Soft-RoCE, in one boot. */
@Tag("lab")
class RemoteMemoryLabTest {
    @TestFactory
    List<DynamicTest> onSoftRoce() {
        String cases = SoftRoce.subjectToLockedMemoryLimit(Lab.junit(RemoteMemoryRdmaCases.class, AdapterCases.class));
        return Lab.run(Lab.softRoceGuest().command(cases)).cases();
    }
}
