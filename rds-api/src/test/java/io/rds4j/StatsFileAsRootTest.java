package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.LogCapture;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** It mounts a small file system of its own, which takes root. */
@Tag("lab")
class StatsFileAsRootTest {
    @ParameterizedTest
    @CsvSource({
        "ro, never, will not see, Read-only file system",
        "size=256k, before, will not see, nearly full",
        "size=256k, after, shows old tables, No space left on device"
    })
    void aNodeCarriesOn(String options, String fill, String consequence, String cause, @TempDir Path directory) {
        String script = "mount -t tmpfs -o " + options + " tmpfs \"$0\" && exec \"$@\"";
        try (ChildJvm child = ChildJvm.of(Talker.class)
                .prefix("env", "LC_ALL=C", "unshare", "--mount", "sh", "-c", script, directory.toString())
                .jvmFlags("-Drds4j.statsDirectory=" + directory, "-Drds4j.transport=tcp")
                .start(fill)) {
            assertThat(child.awaitExit()).as(child.output()).isZero();
            assertThat(child.output()).contains("rds info " + consequence, cause, "received 1");
        }
    }

    static final class Talker {
        public static void main(String[] args) throws IOException {
            Path directory = Path.of(System.getProperty("rds4j.statsDirectory"));
            InetSocketAddress anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
            List<RdsSocket> sockets = new ArrayList<>();
            if (args[0].equals("before")) {
                fill(directory);
            }
            try (LogCapture log = LogCapture.of("io.rds4j");
                    RdsNode node = RdsNode.shared()) {
                if (args[0].equals("after")) {
                    Await.until(
                            "the file",
                            () -> Stream.of(directory.toFile().listFiles())
                                    .anyMatch(file -> file.length() > 32 * 1024));
                    fill(directory);
                }
                // Enough rows to outgrow the pages that the file has.
                while (sockets.size() < 2000) {
                    sockets.add(node.bind(anyPort));
                }
                Await.until("the complaint", () -> !log.messages().isEmpty());
                RdsSocket socket = sockets.get(0);
                socket.send(ByteBuffer.allocate(1), socket.getLocalSocketAddress());
                socket.receive(ByteBuffer.allocate(1));
                System.out.println(log.messages().get(0));
                System.out.println("received " + node.stats().counter("datagrams_received"));
            }
        }

        private static void fill(Path directory) throws IOException {
            int bytes = (int) Files.getFileStore(directory).getUsableSpace();
            Files.write(directory.resolve("filler"), new byte[bytes]);
        }
    }
}
