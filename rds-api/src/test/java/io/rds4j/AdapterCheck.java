package io.rds4j;

import io.rds4j.fixtures.Lab;
import java.util.List;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** What {@code lab/adapter} runs on a host with a real device. Its name keeps it out of every other run. */
class AdapterCheck {
    @TestFactory
    List<DynamicTest> onThisHost() {
        return Lab.run(Lab.junitOnHardware(AdapterCases.Contract.class, AdapterCases.class))
                .cases();
    }
}
