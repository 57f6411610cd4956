package io.rds4j;

import static io.rds4j.SharedMemoryPeer.open;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.NumberedStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Fallbacks that take root to arrange: a mount in a private namespace, or another user. */
@Tag("lab")
class SharedMemoryAsRootTest {
    /** Runs as "nobody", who may still read the class path wherever it is. */
    private static final String[] AS_ANOTHER_USER = {
        "setpriv",
        "--reuid=65534",
        "--regid=65534",
        "--clear-groups",
        "--inh-caps=+dac_read_search",
        "--ambient-caps=+dac_read_search"
    };

    @TempDir
    Path directory;

    /** Links two nodes through a directory, and tells how that went. */
    static final class TwoNodes {
        private TwoNodes() {}

        public static void main(String[] args) throws IOException {
            Path directory = Path.of(args[0]);
            if (args[1].equals("fill")) {
                Files.write(
                        directory.resolve("filler"),
                        new byte[(int) Files.getFileStore(directory).getUsableSpace()]);
            }
            long freeBytes = Files.getFileStore(directory).getUsableSpace();
            try (var sender = open(Transport.AUTO, directory);
                    var receiver = open(Transport.AUTO, directory)) {
                sender.reach(receiver);
                ConnectionStats connection = sender.connection();
                System.out.println("chose " + connection.transport() + ": " + connection.transportReason());
                System.out.println(
                        "taken " + (freeBytes - Files.getFileStore(directory).getUsableSpace()) + " bytes");
            }
            System.out.println(
                    "kept " + (freeBytes - Files.getFileStore(directory).getUsableSpace()) + " bytes");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "size=64k, fill, No space left on device",
        "size=1024k, leave, No space left on device",
        "ro, leave, Read-only file system"
    })
    void autoFallsBackAndHoldsNoSpace(String mountOptions, String preparation, String cause) {
        try (ChildJvm child = twoNodesOnATmpfs(mountOptions, preparation)) {
            assertThat(child.awaitExit()).as(child.output()).isZero();

            assertThat(child.output().lines())
                    .contains("taken 0 bytes")
                    .anyMatch(line -> line.startsWith("chose TCP") && line.contains(directory + ": " + cause));
        }
    }

    @Test
    void aLinkClaimsAllItsSpaceAtOnceAndReturnsIt() {
        try (ChildJvm child = twoNodesOnATmpfs("size=1028k", "leave")) {
            assertThat(child.awaitExit()).as(child.output()).isZero();

            assertThat(child.output()).contains("chose SHARED_MEMORY", "taken 1052672 bytes", "kept 0 bytes");
        }
    }

    @Test
    void anotherUserDoesNotTakeUpRootsOffer() throws IOException {
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
        try (ChildJvm echo = ChildJvm.of(SharedMemoryPeer.class)
                        .prefix(AS_ANOTHER_USER)
                        .start(directory.toString());
                var root = open(Transport.AUTO, directory)) {
            root.reachEcho(SharedMemoryPeer.awaitAddress(echo));

            assertFellBackForTheUser(root);
        }
    }

    @Test
    void rootDoesNotTakeUpAnotherUsersOffer() throws IOException {
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
        try (var root = open(Transport.AUTO, directory);
                ChildJvm caller = ChildJvm.of(Caller.class)
                        .prefix(AS_ANOTHER_USER)
                        .start(
                                directory.toString(),
                                String.valueOf(root.socket().getLocalPort()))) {
            root.expect(Caller.STREAM, 1);

            assertFellBackForTheUser(root);
            assertThat(caller.isAlive()).isTrue();
        }
    }

    /** Sends one datagram, and stays until it is ended. */
    static final class Caller {
        static final NumberedStream STREAM = NumberedStream.fixed(1, 100);

        private Caller() {}

        public static void main(String[] args) throws IOException {
            try (var caller = open(Transport.AUTO, Path.of(args[0]))) {
                caller.send(STREAM, 1, new InetSocketAddress(caller.address().getAddress(), Integer.parseInt(args[1])));
                caller.expect(STREAM, 1);
            }
        }
    }

    private void assertFellBackForTheUser(SharedMemoryPeer root) {
        assertThat(root.connection().transport()).isEqualTo(Transport.TCP);
        assertThat(root.connection().transportReason()).contains("the two ends run as different users");
        assertThat(directory).isEmptyDirectory();
    }

    private ChildJvm twoNodesOnATmpfs(String mountOptions, String preparation) {
        String script = "mount -t tmpfs -o " + mountOptions + " tmpfs \"$0\" && exec \"$@\"";
        return ChildJvm.of(TwoNodes.class)
                .prefix("env", "LC_ALL=C", "unshare", "--mount", "sh", "-c", script, directory.toString())
                .start(directory.toString(), preparation);
    }
}
