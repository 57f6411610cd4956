package io.rds4j.tools.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Lab;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("lab")
class PingLabTest {
    /** A kernel takes the call of a smaller address, and calls a larger one back. */
    @Test
    void aKernelAnswersPingsFromASmallerAndALargerAddress(@TempDir Path out) {
        String guest = Lab.guest()
                .tap("tap0")
                .address(Lab.GUEST_ADDRESS + "/24")
                .modules("rds_tcp")
                .out(out)
                .command("touch $OUT/up; until [ -f $OUT/done ]; do sleep 0.2; done");

        Lab.Result result =
                Lab.run(Lab.inNetwork("""
                %s & until [ -f %s/up ]; do kill -0 $! || exit; sleep 0.2; done
                %s && %s; status=$?
                touch %2$s/done; wait; exit $status
                """.formatted(guest, out, pingFrom("10.77.0.1"), pingFrom("10.77.0.200"))));

        assertThat(result.exitCode()).isZero();
        assertThat(result.lines()).filteredOn("2 sent, 2 answered"::equals).hasSize(2);
        assertThat(result.lines()).anyMatch(line -> line.startsWith("transport linux-tcp"));
    }

    private static String pingFrom(String address) {
        return Lab.java(
                Rds.class, "ping", "--transport=linux-tcp", "-c2", "-i10ms", "-W30", "-I", address, Lab.GUEST_ADDRESS);
    }
}
