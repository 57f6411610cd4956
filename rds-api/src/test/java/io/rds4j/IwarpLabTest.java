package io.rds4j;

import io.rds4j.fixtures.Lab;
import java.util.List;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** Runs datagrams and remote memory on Soft-iWARP, in one boot. */
@Tag("lab")
class IwarpLabTest {
    @TestFactory
    List<DynamicTest> onSoftIwarp() {
        Lab.Guest guest = Lab.guest().address(Lab.GUEST_ADDRESS + "/24").modules("siw");
        return Lab.run(guest.command(Lab.junit(AdapterCases.class))).cases();
    }
}
