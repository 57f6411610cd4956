package io.rds4j.stats.internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import org.agrona.AbstractMutableDirectBuffer;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.AtomicBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Agrona's buffer without {@code sun.misc.Unsafe}, of which Java 24 and later warn. Bounds are always checked, and atomic
 * access needs direct memory.
 *
 * <p>It has only the accessors that this library uses. The inherited ones see a capacity of 0 and throw, so override one
 * before calling it. It has no address, so an {@code UnsafeBuffer} cannot copy from it.
 */
public final class SafeBuffer extends AbstractMutableDirectBuffer implements AtomicBuffer {
    private static final ByteOrder NATIVE = ByteOrder.nativeOrder();
    private static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, NATIVE);
    private static final VarHandle LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, NATIVE);

    private ByteBuffer bytes;

    public SafeBuffer(byte[] array) {
        this(ByteBuffer.wrap(array));
    }

    /** All of {@code buffer}, whatever its position, limit and byte order are or become. */
    public SafeBuffer(ByteBuffer buffer) {
        this(buffer, 0, buffer.capacity());
    }

    public SafeBuffer(ByteBuffer buffer, int offset, int length) {
        bytes = view(buffer, offset, length);
    }

    @Override
    public void wrap(byte[] array) {
        wrap(ByteBuffer.wrap(array));
    }

    @Override
    public void wrap(ByteBuffer buffer) {
        wrap(buffer, 0, buffer.capacity());
    }

    @Override
    public void wrap(ByteBuffer buffer, int offset, int length) {
        bytes = view(buffer, offset, length);
    }

    @Override
    public int capacity() {
        return bytes.capacity();
    }

    @Override
    public boolean isExpandable() {
        return false;
    }

    @Override
    public ByteBuffer byteBuffer() {
        return bytes;
    }

    @Override
    public int wrapAdjustment() {
        return 0;
    }

    @Override
    public byte @Nullable [] byteArray() {
        return bytes.hasArray() && bytes.arrayOffset() == 0 ? bytes.array() : null;
    }

    @Override
    public void verifyAlignment() {
        if (bytes.alignmentOffset(0, ALIGNMENT) != 0) {
            throw new IllegalStateException("the buffer does not start at a multiple of " + ALIGNMENT);
        }
    }

    @Override
    public byte getByte(int index) {
        return bytes.get(index);
    }

    @Override
    public void putByte(int index, byte value) {
        bytes.put(index, value);
    }

    @Override
    public int getInt(int index) {
        return bytes.getInt(index);
    }

    @Override
    public int getInt(int index, ByteOrder order) {
        int value = bytes.getInt(index);
        return order == NATIVE ? value : Integer.reverseBytes(value);
    }

    @Override
    public void putInt(int index, int value) {
        bytes.putInt(index, value);
    }

    @Override
    public void putInt(int index, int value, ByteOrder order) {
        bytes.putInt(index, order == NATIVE ? value : Integer.reverseBytes(value));
    }

    @Override
    public long getLong(int index) {
        return bytes.getLong(index);
    }

    @Override
    public long getLong(int index, ByteOrder order) {
        long value = bytes.getLong(index);
        return order == NATIVE ? value : Long.reverseBytes(value);
    }

    @Override
    public void putLong(int index, long value) {
        bytes.putLong(index, value);
    }

    @Override
    public void putLong(int index, long value, ByteOrder order) {
        bytes.putLong(index, order == NATIVE ? value : Long.reverseBytes(value));
    }

    @Override
    public void getBytes(int index, byte[] target) {
        bytes.get(index, target);
    }

    @Override
    public void getBytes(int index, byte[] target, int offset, int length) {
        bytes.get(index, target, offset, length);
    }

    @Override
    public void getBytes(int index, ByteBuffer target, int length) {
        target.put(bytes.slice(index, length));
    }

    @Override
    public void putBytes(int index, byte[] source) {
        bytes.put(index, source);
    }

    @Override
    public void putBytes(int index, byte[] source, int offset, int length) {
        bytes.put(index, source, offset, length);
    }

    @Override
    public void putBytes(int index, ByteBuffer source, int offset, int length) {
        bytes.put(index, source, offset, length);
    }

    @Override
    public void putBytes(int index, DirectBuffer source, int offset, int length) {
        if (source instanceof SafeBuffer safe) {
            bytes.put(index, safe.bytes, offset, length);
        } else {
            source.getBytes(offset, bytes, index, length);
        }
    }

    @Override
    public void setMemory(int index, int length, byte value) {
        for (int i = 0; i < length; i++) {
            bytes.put(index + i, value);
        }
    }

    @Override
    public int putStringWithoutLengthAscii(int index, String text, int offset, int maxLength) {
        int length = Math.min(text.length() - offset, maxLength);
        bytes.put(index, text.getBytes(StandardCharsets.US_ASCII), offset, length);
        return length;
    }

    @Override
    public int getIntVolatile(int index) {
        return (int) INTS.getVolatile(bytes, index);
    }

    @Override
    public void putIntVolatile(int index, int value) {
        INTS.setVolatile(bytes, index, value);
    }

    @Override
    public void putIntOrdered(int index, int value) {
        INTS.setRelease(bytes, index, value);
    }

    @Override
    public int addIntOrdered(int index, int amount) {
        int before = bytes.getInt(index);
        INTS.setRelease(bytes, index, before + amount);
        return before;
    }

    @Override
    public boolean compareAndSetInt(int index, int expected, int value) {
        return INTS.compareAndSet(bytes, index, expected, value);
    }

    @Override
    public int getAndSetInt(int index, int value) {
        return (int) INTS.getAndSet(bytes, index, value);
    }

    @Override
    public int getAndAddInt(int index, int amount) {
        return (int) INTS.getAndAdd(bytes, index, amount);
    }

    @Override
    public long getLongVolatile(int index) {
        return (long) LONGS.getVolatile(bytes, index);
    }

    @Override
    public void putLongVolatile(int index, long value) {
        LONGS.setVolatile(bytes, index, value);
    }

    @Override
    public void putLongOrdered(int index, long value) {
        LONGS.setRelease(bytes, index, value);
    }

    @Override
    public long addLongOrdered(int index, long amount) {
        long before = bytes.getLong(index);
        LONGS.setRelease(bytes, index, before + amount);
        return before;
    }

    @Override
    public boolean compareAndSetLong(int index, long expected, long value) {
        return LONGS.compareAndSet(bytes, index, expected, value);
    }

    @Override
    public long getAndSetLong(int index, long value) {
        return (long) LONGS.getAndSet(bytes, index, value);
    }

    @Override
    public long getAndAddLong(int index, long amount) {
        return (long) LONGS.getAndAdd(bytes, index, amount);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof SafeBuffer safe && bytes.equals(safe.bytes);
    }

    @Override
    public int hashCode() {
        return bytes.hashCode();
    }

    @Override
    public long addressOffset() {
        throw unsupported();
    }

    @Override
    public void wrap(byte[] array, int offset, int length) {
        throw unsupported();
    }

    @Override
    public void wrap(DirectBuffer buffer) {
        throw unsupported();
    }

    @Override
    public void wrap(DirectBuffer buffer, int offset, int length) {
        throw unsupported();
    }

    @Override
    public void wrap(long address, int length) {
        throw unsupported();
    }

    @Override
    public short getShortVolatile(int index) {
        throw unsupported();
    }

    @Override
    public void putShortVolatile(int index, short value) {
        throw unsupported();
    }

    @Override
    public char getCharVolatile(int index) {
        throw unsupported();
    }

    @Override
    public void putCharVolatile(int index, char value) {
        throw unsupported();
    }

    @Override
    public byte getByteVolatile(int index) {
        throw unsupported();
    }

    @Override
    public void putByteVolatile(int index, byte value) {
        throw unsupported();
    }

    @Override
    protected void ensureCapacity(int index, int length) {
        throw unsupported();
    }

    private static ByteBuffer view(ByteBuffer buffer, int offset, int length) {
        return buffer.duplicate().clear().slice(offset, length).order(NATIVE);
    }

    private static UnsupportedOperationException unsupported() {
        return new UnsupportedOperationException("SafeBuffer lacks this method");
    }
}
