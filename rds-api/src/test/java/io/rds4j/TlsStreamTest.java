package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.rds4j.transport.internal.fabric.Stream;
import io.rds4j.transport.internal.security.tls.TlsBuffers;
import io.rds4j.transport.internal.security.tls.TlsHandshake;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Random;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the TLS stream to its contract, over a pipe that cuts reads and writes at will. */
class TlsStreamTest {
    private static final int LARGE_BYTES = 320 * 1024;

    /** More than may come in a row, at the 43 bytes that the JDK takes for each. */
    private static final int MANY_KEY_UPDATES = 3_200;

    private final TlsBuffers shared = new TlsBuffers();
    private PipeEnd writerEnd;
    private PipeEnd readerEnd;
    private Stream writer;
    private Stream reader;
    private SSLEngine writerEngine;

    @AfterEach
    void free() {
        shared.free();
    }

    /** Each end acts only when the contract says that it has something to do, so a missed hint ends in a stall. */
    @ParameterizedTest
    @CsvSource({
        "7, 100, 40000",
        "5000, 327680, 900000",
        "16500, 8, 90000",
        "1000000, 327680, 3000000",
        "1000000, 999, 500000"
    })
    void movesEveryByteWhereverReadsAndWritesStop(int pipeBytes, int readBytes, int totalBytes) throws IOException {
        connect(pipeBytes);
        byte[] data = new byte[totalBytes];
        new Random(pipeBytes).nextBytes(data);
        ByteBuffer[] pieces = {
            ByteBuffer.wrap(data, 0, 52), ByteBuffer.allocate(0), ByteBuffer.wrap(data, 52, totalBytes - 52)
        };
        ByteBuffer received = ByteBuffer.allocate(totalBytes);
        ByteBuffer into = ByteBuffer.allocateDirect(readBytes);

        long takenBytes = 0;
        while (received.hasRemaining()) {
            writerEnd.select();
            readerEnd.select();
            boolean mayWrite = takenBytes < totalBytes && !writer.isWriteBlocked();
            assertThat(mayWrite || writer.isReadable() || reader.isReadable()).isTrue();
            if (mayWrite) {
                takenBytes += writer.write(pieces, pieces.length);
                assertThat(takenBytes == totalBytes || writer.isWriteBlocked()).isTrue();
            } else if (writer.isReadable()) {
                assertThat(writer.read(into.clear())).isZero();
            }
            if (reader.isReadable()) {
                reader.read(into.clear());
                received.put(into.flip());
            }
        }

        assertThat(received.array()).isEqualTo(data);
        assertThat(takenBytes).isEqualTo(totalBytes);
        assertThat(reader.read(into.clear())).isZero();
        assertThat(reader.isReadable()).isFalse();
    }

    @Test
    void manyRecordsTakeOneWriteAndOneRead() throws IOException {
        connect(1 << 20);
        writerEnd.calls = 0;
        readerEnd.calls = 0;

        write(128 * 1024);

        assertThat(reader.read(ByteBuffer.allocateDirect(LARGE_BYTES))).isEqualTo(128 * 1024);
        assertThat(writerEnd.calls).isOne();
        assertThat(readerEnd.calls).isOne();
    }

    @Test
    void whatCameBeforeTheEndIsReadFirst() throws IOException {
        connect(1 << 20);
        write(10);
        writer.close();

        assertThat(reader.read(ByteBuffer.allocate(LARGE_BYTES))).isEqualTo(10);
        assertThat(reader.isReadable()).isTrue();
        assertThatExceptionOfType(EOFException.class).isThrownBy(() -> reader.read(ByteBuffer.allocate(LARGE_BYTES)));
    }

    @Test
    void aChangedByteEndsTheStreamAndIsNeverDelivered() throws IOException {
        connect(1 << 20);
        write(10);
        write(20);
        ByteBuffer inFlight = writerEnd.out;
        inFlight.put(inFlight.position() - 1, (byte) ~inFlight.get(inFlight.position() - 1));

        assertThat(reader.read(ByteBuffer.allocate(LARGE_BYTES))).isEqualTo(10);
        assertThatExceptionOfType(SSLException.class).isThrownBy(() -> reader.read(ByteBuffer.allocate(LARGE_BYTES)));
    }

    @Test
    void keyUpdatesAddUpToNothingAsLongAsDataComesBetweenThem() throws IOException {
        connect(1 << 20);
        ByteBuffer into = ByteBuffer.allocate(LARGE_BYTES);

        for (int i = 0; i < MANY_KEY_UPDATES; i++) {
            writerEngine.beginHandshake();
            write(1);
            assertThat(reader.read(into.clear())).isOne();
            assertThat(readerEnd.out.position()).as("the answer to the update").isPositive();
            reader.write(new ByteBuffer[] {ByteBuffer.allocate(1)}, 1);
            assertThat(writer.read(into.clear())).isOne();
        }
    }

    @Test
    void aPeerThatSendsOnlyKeyUpdatesIsCutOff() throws IOException {
        connect(1 << 20);
        ByteBuffer into = ByteBuffer.allocate(LARGE_BYTES);

        assertThatExceptionOfType(SSLException.class)
                .isThrownBy(() -> {
                    for (int i = 0; i < MANY_KEY_UPDATES; i++) {
                        writerEngine.beginHandshake();
                        writerEngine.wrap(ByteBuffer.allocate(0), writerEnd.out);
                        reader.read(into);
                        readerEnd.out.clear();
                    }
                })
                .withMessageContaining("carry no data");
    }

    private void write(int bytes) throws IOException {
        assertThat(writer.write(new ByteBuffer[] {ByteBuffer.allocate(bytes)}, 1))
                .isEqualTo(bytes);
    }

    private void connect(int pipeBytes) throws IOException {
        ByteBuffer there = ByteBuffer.allocate(pipeBytes);
        ByteBuffer back = ByteBuffer.allocate(1 << 16);
        writerEnd = new PipeEnd(back, there);
        readerEnd = new PipeEnd(there, back);
        TlsHandshake dialler = new TlsHandshake(writerEnd, () -> TlsTestSupport.ALICE, true);
        TlsHandshake acceptor = new TlsHandshake(readerEnd, () -> TlsTestSupport.SERVER, false);
        while (writer == null || reader == null) {
            writer = writer != null ? writer : step(dialler);
            reader = reader != null ? reader : step(acceptor);
        }
        writerEngine = assertThat(dialler)
                .extracting("engine", InstanceOfAssertFactories.type(SSLEngine.class))
                .actual();
    }

    private Stream step(TlsHandshake handshake) throws IOException {
        TlsHandshake.Need need = handshake.exchange();
        if (need == TlsHandshake.Need.COMPUTATION) {
            handshake.compute();
        }
        return need == TlsHandshake.Need.NOTHING ? handshake.toStream(shared) : null;
    }

    private static final class PipeEnd implements Stream {
        final ByteBuffer in;
        final ByteBuffer out;
        int calls;
        private boolean readable;
        private boolean writeBlocked;

        PipeEnd(ByteBuffer in, ByteBuffer out) {
            this.in = in;
            this.out = out;
        }

        void select() {
            readable |= in.position() > 0;
            writeBlocked &= !out.hasRemaining();
        }

        @Override
        public int read(ByteBuffer into) {
            calls++;
            int bytes = move(in.flip(), into);
            in.compact();
            readable = !into.hasRemaining();
            return bytes;
        }

        @Override
        public long write(ByteBuffer[] from, int count) {
            calls++;
            long bytes = 0;
            for (int i = 0; i < count; i++) {
                bytes += move(from[i], out);
            }
            writeBlocked = from[count - 1].hasRemaining();
            return bytes;
        }

        @Override
        public boolean isReadable() {
            return readable;
        }

        @Override
        public boolean isWriteBlocked() {
            return writeBlocked;
        }

        @Override
        public void close() {}

        private static int move(ByteBuffer from, ByteBuffer to) {
            int bytes = Math.min(from.remaining(), to.remaining());
            to.put(from.slice(from.position(), bytes));
            from.position(from.position() + bytes);
            return bytes;
        }
    }
}
