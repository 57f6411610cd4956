package io.rds4j;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.Lab;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** The lab's kernel, through the commands of {@code kernel_side.py}. */
final class LinuxKernel {
    static final String ADDRESS = "10.77.0.100";
    static final String IPV6_ADDRESS = "fd77::100";
    static final Duration DEADLINE = Duration.ofMinutes(2);

    private static final int CONTROL_PORT = 7000;

    private LinuxKernel() {}

    /** The command that runs {@code ourSide} in a private network, beside a kernel with these modules. */
    static String beside(String ourSide, String... modules) {
        String kernel = Lab.guest()
                .tap("tap0")
                .address(ADDRESS + "/24")
                .modules(modules)
                .command("ip address add %s/64 dev eth0 nodad; exec /usr/bin/python3 '%s' %s %d"
                        .formatted(
                                IPV6_ADDRESS,
                                Lab.root().resolve("rds-api/src/test/python/kernel_side.py"),
                                ADDRESS,
                                CONTROL_PORT));
        return Lab.inNetwork("%s & (%s); status=$?; echo stop >/dev/tcp/%s/%d; wait; exit $status"
                .formatted(kernel, ourSide, ADDRESS, CONTROL_PORT));
    }

    static void awaitBoot() {
        Await.until("the kernel to boot", DEADLINE, () -> {
            try {
                run("close_all");
                return true;
            } catch (IOException notYet) {
                return false;
            }
        });
    }

    /** Runs a command to its end. An address with its port counts as two arguments. */
    static String run(Object... words) throws IOException {
        try (Socket socket = new Socket(ADDRESS, CONTROL_PORT)) {
            String command = Stream.of(words).map(LinuxKernel::spell).collect(joining(" "));
            socket.setSoTimeout((int) DEADLINE.toMillis());
            socket.getOutputStream().write((command + "\n").getBytes(US_ASCII));
            String answer = new String(socket.getInputStream().readAllBytes(), US_ASCII);
            assertThat(answer).as(command).startsWith("ok");
            return answer.substring(2).strip();
        }
    }

    static long counter(String name) throws IOException {
        return Long.parseLong(run("counter", name));
    }

    /** The numbers of the datagrams that arrive at {@code port}, until {@code last} does. */
    static List<Integer> receive(int port, int last, int size) throws IOException {
        return Stream.of(run("receive", port, last, size).split(" ", -1))
                .map(Integer::valueOf)
                .toList();
    }

    /** As the script makes and checks them. */
    static ByteBuffer payload(int number, int size) {
        byte[] bytes = ByteBuffer.allocate(size + Integer.BYTES).putInt(number).array();
        for (int i = 0; i < size; i++) {
            bytes[Integer.BYTES + i] = (byte) ((number + i) % 251);
        }
        return ByteBuffer.wrap(Arrays.copyOf(bytes, size));
    }

    private static String spell(Object word) {
        if (word instanceof InetSocketAddress address) {
            return spell(address.getAddress()) + " " + address.getPort();
        }
        return word instanceof InetAddress address ? address.getHostAddress() : word.toString();
    }
}
