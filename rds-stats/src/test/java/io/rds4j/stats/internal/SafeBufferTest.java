package io.rds4j.stats.internal;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import org.agrona.concurrent.AtomicBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;

class SafeBufferTest {
    private static final int BYTES = 64;

    /** Files written through either buffer must read the same through the other. */
    @Test
    void agreesWithAgronaInResultsAndInMemory() {
        ByteBuffer ours = ByteBuffer.allocateDirect(2 * BYTES);
        ByteBuffer theirs = ByteBuffer.allocateDirect(2 * BYTES);
        Random random = new Random(1);
        for (int round = 0; round < 20; round++) {
            for (Function<AtomicBuffer, Object> access : accesses(8 * random.nextInt(6), random.nextLong())) {
                assertThat(access.apply(new SafeBuffer(ours, 16, BYTES)))
                        .isEqualTo(access.apply(new UnsafeBuffer(theirs, 16, BYTES)));
                assertThat(ours).isEqualTo(theirs);
            }
        }
    }

    @Test
    void everyAccessorStopsAtTheEnds() {
        SafeBuffer buffer = new SafeBuffer(ByteBuffer.allocateDirect(3 * BYTES), BYTES, BYTES);
        for (int outside : new int[] {-16, BYTES}) {
            for (Function<AtomicBuffer, Object> access : accesses(outside, 1)) {
                assertThatThrownBy(() -> access.apply(buffer)).isInstanceOf(IndexOutOfBoundsException.class);
            }
        }
    }

    @Test
    void isNotMovedByTheBufferThatItWraps() {
        ByteBuffer bytes = ByteBuffer.allocateDirect(BYTES).limit(8).position(4);
        SafeBuffer buffer = new SafeBuffer(bytes);
        bytes.limit(0);

        buffer.putByte(BYTES - 1, (byte) 7);

        assertThat(bytes.clear().get(BYTES - 1)).isEqualTo((byte) 7);
    }

    private static List<Function<AtomicBuffer, Object>> accesses(int at, long value) {
        int half = (int) value;
        byte[] source = ByteBuffer.allocate(8).putLong(value).array();
        return List.of(
                b -> run(() -> b.putLong(at + 1, value, BIG_ENDIAN)),
                b -> List.of(b.getByte(at), b.getInt(at), b.getLong(at), b.getIntVolatile(at), b.getLongVolatile(at)),
                b -> List.of(b.getInt(at + 1, BIG_ENDIAN), b.getLong(at + 1, BIG_ENDIAN), b.getLong(at, LITTLE_ENDIAN)),
                b -> run(() -> b.putBytes(at + 2, b, at, 8)),
                b -> run(() -> b.putLong(at, value)),
                b -> run(() -> b.putInt(at + 1, half)),
                b -> run(() -> b.putInt(at + 2, half, BIG_ENDIAN)),
                b -> run(() -> b.putByte(at, (byte) half)),
                b -> run(() -> b.putLongOrdered(at, ~value)),
                b -> run(() -> b.putLongVolatile(at, value)),
                b -> run(() -> b.putIntOrdered(at, ~half)),
                b -> run(() -> b.putIntVolatile(at, half)),
                b -> List.of(b.addLongOrdered(at, value), b.getAndAddLong(at, value), b.getAndSetLong(at, value)),
                b -> List.of(b.compareAndSetLong(at, value, 3), b.compareAndSetLong(at, value, 4)),
                b -> List.of(b.addIntOrdered(at, half), b.getAndAddInt(at, half), b.getAndSetInt(at, half)),
                b -> List.of(b.compareAndSetInt(at, half, 3), b.compareAndSetInt(at, half, 4)),
                b -> run(() -> b.setMemory(at, 5, (byte) half)),
                b -> b.putStringWithoutLengthAscii(at, "a label", 2, 100),
                b -> run(() -> b.putBytes(at, source)),
                b -> run(() -> b.putBytes(at, source, 1, 7)),
                b -> run(() -> b.putBytes(at, ByteBuffer.wrap(source), 2, 6)),
                b -> run(() -> b.putBytes(at, new UnsafeBuffer(source), 3, 5)),
                b -> {
                    ByteBuffer copy = ByteBuffer.allocate(12);
                    b.getBytes(at, copy.array());
                    b.getBytes(at + 1, copy.array(), 8, 2);
                    b.getBytes(at + 2, copy.position(1), 3);
                    return List.of(copy.position(), copy.clear());
                });
    }

    private static Object run(Runnable write) {
        write.run();
        return "written";
    }
}
