package io.rds4j;

import io.rds4j.fixtures.Lab;
import io.rds4j.fixtures.SoftRoce;
import java.util.List;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** Runs the public API on Soft-RoCE: the cases in one guest, and an echo in a second. */
@Tag("lab")
class RdmaLabTest {
    @TestFactory
    List<DynamicTest> onSoftRoce() {
        String echo = Lab.guest()
                .tap("tap1")
                .address(RdmaEcho.ADDRESS.getHostString() + "/24")
                .modules("rdma_rxe")
                .command(Lab.java(RdmaEcho.class));
        String cases = Lab.softRoceGuest()
                .tap("tap0")
                .command(SoftRoce.subjectToLockedMemoryLimit(Lab.junit(RdmaCases.class)));
        return Lab.run(Lab.inNetwork(echo + " & " + cases + " && wait $!")).cases();
    }
}
