package io.rds4j.stats.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StatsFileTest {
    @TempDir
    Path directory;

    private final Counters counters = new Counters();
    private StatsFile file;
    private Path path;

    @BeforeEach
    void create() throws IOException {
        file = StatsFile.create(directory);
        file.takeIn(counters);
        path = sweep().get(0);
    }

    @AfterEach
    void close() {
        file.close();
    }

    @Test
    void aReaderSeesCountersAndTablesOncePublished() throws IOException {
        counters.add(Counter.DIALS, 7);
        counters.publish();
        assertThat(read().counters()).containsEntry("dials", 7L).isEqualTo(counters.snapshot());
        assertThat(read().pid()).isEqualTo(ProcessHandle.current().pid());
        assertThat(read().tables()).isEmpty();

        Table table = new Table("t", List.of("a", "b", "c"), List.of(List.of(-1L, true, "naïve")));
        file.publish(List.of(table));
        assertThat(read().table("t")).contains(table);
    }

    @Test
    void itIsPrivateSmallAndBeginsWithItsMagicAndVersion() throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(path)).order(ByteOrder.nativeOrder());

        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)))
                .isEqualTo("rw-------");
        assertThat(bytes.capacity()).isLessThan(64 * 1024);
        assertThat(bytes.getLong(0))
                .isEqualTo(ByteBuffer.wrap("RDS4JSTA".getBytes(StandardCharsets.US_ASCII))
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .getLong());
        assertThat(bytes.getInt(8)).isEqualTo(1);
    }

    @Test
    void hugeTablesAreCutAndTheFileStaysUnderAMebibyte() throws IOException {
        for (int rows : new int[] {3000, 20_000, 5000, 20_000, 20_000}) {
            file.publish(List.of(randomTable(rows)));

            Table seen = read().tables().get(0);
            assertThat(seen.rows().size() + seen.rowsLeftOut()).isEqualTo(rows);
            assertThat(Files.size(path)).isLessThan(1024 * 1024);
        }
        assertThat(read().tables().get(0).rowsLeftOut()).isPositive();
    }

    @Test
    void aPublicationNeverOverwritesTheOneBefore() throws IOException {
        Random random = new Random(1);
        for (int i = 0; i < 50; i++) {
            file.publish(List.of(randomTable(random.nextInt(50))));
            List<Table> before = read().tables();
            byte[] header = Files.readAllBytes(path);

            file.publish(List.of(randomTable(random.nextInt(50))));
            byte[] frozenBeforeTheSwitch = Files.readAllBytes(path);
            System.arraycopy(header, 0, frozenBeforeTheSwitch, 0, Layout.HEADER_BYTES);

            Path copy = Files.write(directory.resolve("copy"), frozenBeforeTheSwitch);
            assertThat(Reading.of(copy).orElseThrow().tables()).isEqualTo(before);
        }
    }

    @Test
    void countersOutliveTheFile() throws IOException {
        counters.increment(Counter.PROTOCOL_ERRORS);
        file.close();
        counters.increment(Counter.PROTOCOL_ERRORS);
        file.markRunning();
        file.publish(List.of(randomTable(1)));

        assertThat(counters.snapshot()).containsEntry("protocol_errors", 2L);
        assertThat(directory).isEmptyDirectory();
        assertThat(Reading.of(path)).isEmpty();
    }

    @Test
    void anInterruptedThreadCanCloseOneAndKeepsItsFlag() throws IOException {
        StatsFile other = StatsFile.create(directory);
        assertThat(sweep()).hasSize(2);
        Thread.currentThread().interrupt();
        other.close();

        assertThat(Thread.interrupted()).isTrue();
        assertThat(sweep()).containsExactly(path);
    }

    @Test
    void aSweepRemovesDeadNodesFilesAndNothingElse() throws IOException {
        Path dead = Files.copy(path, directory.resolve("rds4j-stats-1-dead"));
        Path formerOwnerOfOurPid = Files.copy(path, Path.of(path + "0"));
        Files.setLastModifiedTime(formerOwnerOfOurPid, FileTime.fromMillis(0));
        Path beingCreated = Files.createFile(directory.resolve("rds4j-stats-2-new"));
        Path unrelated = Files.writeString(directory.resolve("unrelated"), "keep");
        Path link = Files.createSymbolicLink(directory.resolve("rds4j-stats-3-link"), unrelated);
        Path folder = Files.createDirectory(directory.resolve("rds4j-stats-4-folder"));

        assertThat(new StatsDirectory(directory, () -> "someone else").sweep()).isEmpty();
        assertThat(dead).exists();

        file.sweep();
        assertThat(directory.toFile().listFiles())
                .extracting(each -> each.toPath())
                .containsExactlyInAnyOrder(path, beingCreated, unrelated, link, folder);
    }

    @Test
    void anotherFormatIsRefusedWithARemedy() throws IOException {
        overwrite(Layout.VERSION_OFFSET, 2);

        assertThatIOException().isThrownBy(this::read).withMessageContaining("format 2, and this release reads");
    }

    @Test
    void damageIsAnIoException() throws IOException {
        file.publish(List.of(randomTable(10)));

        overwrite((int) Files.size(path) - 40, 0x5555_5555);
        assertThatIOException().isThrownBy(this::read).withMessage("its tables are damaged");
        overwrite(Layout.COUNTERS_OFFSET, Integer.MAX_VALUE);
        assertThatIOException().isThrownBy(this::read).withMessageContaining("2147483647 counters");
        overwrite(0, 1);
        assertThatIOException().isThrownBy(this::read).withMessage("it is not a node's file");
    }

    private List<Path> sweep() throws IOException {
        return StatsDirectory.ofThisUser(directory).sweep();
    }

    private Reading read() throws IOException {
        return Reading.of(path).orElseThrow();
    }

    private void overwrite(int offset, int value) throws IOException {
        try (FileChannel channel = FileChannel.open(path, StandardOpenOption.WRITE)) {
            channel.write(ByteBuffer.allocate(4).order(ByteOrder.nativeOrder()).putInt(0, value), offset);
        }
    }

    private static Table randomTable(int rows) {
        return new Table(
                "t",
                List.of("a"),
                LongStream.range(0, rows)
                        .mapToObj(i -> List.<Object>of(UUID.randomUUID() + " " + UUID.randomUUID()))
                        .toList());
    }
}
