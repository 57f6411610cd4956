package io.rds4j.tools.internal.stress;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

/**
 * What rds-stress 2.0.7 sent to {@code rds stress} from a Linux kernel, as {@code rds-stress -r 10.77.0.2 -s 10.77.0.1 -p
 * 4100 -t 2 -d 2 -q 330 -a 70 -v -T 3}. The messages went from its second task to our first.
 */
class LinuxStressTest {
    private static final int RUN_TIME_OFFSET = 28;

    private final ByteBuffer options = bytes("""
            000000020000014a00000046000000000a4d00010a4d00021004000200000003000000010000010000010000ff000000
            0000010000000000000000
            """);
    private final ByteBuffer secondAck = bytes("""
            000000010a4d00020a4d0001100610050001020000000000000000000000000000000000000000000000000000000000
            0000000000000000000000000000000b3e694ca73ac5
            """);
    private final ByteBuffer secondRequest = bytes("""
            000000030a4d00020a4d0001100610050001010000000000000000000000000000000000000000000000000000000000
            0000000000000000000000000000000b3e694ca73ac508c3b6a1445fb2fd007b2ed93c172a35f833a61134cfa26df0eb
            1e492c871aa5e8a39681243f92dde05b0eb91cf70a15d81386f114af824dd0cbfe290c67fa85c8837661041f72bdc03b
            ee99fcd7eaf5b8f366d1f48f622db0abde09ec47da65a8635641e4ff529da01bce79dcb7cad598d346b1d46f420d908b
            bee9cc27ba4588433621c4df327d80fbae59bc97aab578b32691b44f22ed706b9ec9ac079a2568231601a4bf125d60db
            8e399c778a9558930671942f02cd504b7ea98ce77a054803f6e1849ff23d40bb6e197c576a753873e651740fe2ad302b
            5e896cc75ae528e3d6c1647fd21d209b4ef95c374a551853c63154efc28d100c682440bc98d4706cc884
            """);

    private final Plan plan = new Plan(4100, 2, 2, 330, 70, 0, false, true, false);
    private final byte[] route =
            StressMessage.routeOf(new InetSocketAddress("10.77.0.2", 4102), new InetSocketAddress("10.77.0.1", 4101));

    @Test
    void weReadItsOptions() {
        assertThat(Plan.decode(options)).isEqualTo(plan);
    }

    @Test
    void weWriteTheSameOptionsButForTheRunTime() throws IOException {
        ByteBuffer ours = plan.encode(InetAddress.getByName("10.77.0.2"), InetAddress.getByName("10.77.0.1"));

        assertThat(ours).isEqualTo(options.putInt(RUN_TIME_OFFSET, 0));
    }

    @Test
    void weWriteTheSameMessages() {
        assertThat(new StressMessage(StressMessage.ACK, 70).fill(1, route, 1)).isEqualTo(secondAck);
        assertThat(new StressMessage(StressMessage.REQUEST, 330).fill(3, route, 1))
                .isEqualTo(secondRequest);
    }

    @Test
    void weReadItsMessages() {
        assertThat(StressMessage.sequenceOf(secondRequest)).isEqualTo(3);
        assertThat(StressMessage.sourcePortOf(secondRequest)).isEqualTo(4102);
        assertThat(StressMessage.slotOf(secondRequest)).isEqualTo(1);
        assertThat(StressMessage.kindOf(secondRequest)).isEqualTo(StressMessage.REQUEST);
        assertThat(StressMessage.kindOf(secondAck)).isEqualTo(StressMessage.ACK);
    }

    private static ByteBuffer bytes(String hex) {
        return ByteBuffer.wrap(HexFormat.of().parseHex(hex.replace("\n", "")));
    }
}
