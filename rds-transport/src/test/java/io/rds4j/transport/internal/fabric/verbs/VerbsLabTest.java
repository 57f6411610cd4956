package io.rds4j.transport.internal.fabric.verbs;

import io.rds4j.fixtures.Lab;
import io.rds4j.fixtures.SoftRoce;
import java.util.List;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** Runs this package's cases on Soft-RoCE, in one boot. */
@Tag("lab")
class VerbsLabTest {
    @TestFactory
    List<DynamicTest> onSoftRoce() {
        String cases =
                Lab.junit(VerbsQueuePairCases.class, SetupCases.class, ConnectionCases.class, OperationCases.class);
        return Lab.run(Lab.softRoceGuest().address("10.77.0.3/24").command(SoftRoce.subjectToLockedMemoryLimit(cases)))
                .cases();
    }
}
