package io.rds4j;

import io.rds4j.fixtures.Await;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.function.Predicate;

/** The kernel's end of an RDS stream, played frame by frame. It shares no code with the product. */
final class LinuxWire implements AutoCloseable {
    static final int PORT = 16385;
    static final int MAP = 0x01;
    static final int RESENT = 0x04;

    private final Socket socket;

    record Frame(long sequence, int from, int to, int flags, ByteBuffer header, ByteBuffer payload) {
        boolean isData() {
            return from > 1 && to > 1;
        }

        boolean isBarrier() {
            return from > 1 && to == 0;
        }
    }

    LinuxWire(Socket socket) throws IOException {
        this.socket = socket;
        socket.setSoTimeout((int) Await.DEADLINE.toMillis());
    }

    static LinuxWire call(InetAddress from, InetAddress to) throws IOException {
        return new LinuxWire(new Socket(to, PORT, from, 0));
    }

    static ByteBuffer header(long sequence, int from, int to, int flags, int length) {
        return ByteBuffer.allocate(48)
                .putLong(sequence)
                .putLong(0)
                .putInt(length)
                .putShort((short) from)
                .putShort((short) to)
                .put((byte) flags);
    }

    LinuxWire sendEmptyMap() throws IOException {
        return write(header(0, 0, 0, MAP, 8192), new byte[8192]);
    }

    LinuxWire send(long sequence, int from, int to, int flags, String text) throws IOException {
        return write(header(sequence, from, to, flags, text.length()), text.getBytes(StandardCharsets.US_ASCII));
    }

    LinuxWire write(ByteBuffer header, byte[] payload) throws IOException {
        byte[] frame = new byte[48 + payload.length];
        header.get(0, frame, 0, 48);
        System.arraycopy(payload, 0, frame, 48, payload.length);
        socket.getOutputStream().write(frame);
        return this;
    }

    Frame read() throws IOException {
        DataInputStream input = new DataInputStream(socket.getInputStream());
        ByteBuffer header = ByteBuffer.allocate(48);
        input.readFully(header.array());
        ByteBuffer payload = ByteBuffer.allocate(header.getInt(16));
        input.readFully(payload.array());
        return new Frame(header.getLong(0), header.getChar(20), header.getChar(22), header.get(24), header, payload);
    }

    Frame skipTo(Predicate<Frame> wanted) throws IOException {
        Frame frame = read();
        while (!wanted.test(frame)) {
            frame = read();
        }
        return frame;
    }

    void awaitEnd() throws IOException {
        socket.getInputStream().readAllBytes();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
