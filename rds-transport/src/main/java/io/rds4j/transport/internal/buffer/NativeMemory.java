package io.rds4j.transport.internal.buffer;

import java.io.IOException;
import java.lang.ref.Cleaner;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.atomic.AtomicBoolean;
import org.agrona.BufferUtil;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Memory outside the heap that can be given back at once. What is never freed goes when {@link #bytes} and all its views
 * have been collected.
 *
 * <p>Up to Java 21 only {@code Unsafe} can free a buffer. Later releases object to that and have arenas instead, which
 * code built for Java 17 reaches by reflection.
 */
public final class NativeMemory {
    private static final boolean HAS_ARENAS = Runtime.version().feature() >= 22;

    /** Made on first use, since its thread may fail to start. */
    private static @Nullable Cleaner cleaner;

    private final ByteBuffer bytes;
    private final Cleaner.@Nullable Cleanable arena;
    private final AtomicBoolean freed = new AtomicBoolean();

    private NativeMemory(ByteBuffer bytes, Cleaner.@Nullable Cleanable arena) {
        this.bytes = bytes;
        this.arena = arena;
    }

    /** Zeroed memory, or an {@link OutOfMemoryError}. */
    public static NativeMemory allocate(int capacityBytes) {
        if (!HAS_ARENAS) {
            return new NativeMemory(ByteBuffer.allocateDirect(capacityBytes), null);
        }
        try {
            return inArena((type, arena) ->
                    type.getMethod("allocate", long.class, long.class).invoke(arena, capacityBytes, Long.BYTES));
        } catch (IOException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    /** The start of a file, for reading and writing. The mapping outlives the channel. */
    public static NativeMemory map(FileChannel file, int lengthBytes) throws IOException {
        FileChannel.MapMode mode = FileChannel.MapMode.READ_WRITE;
        if (!HAS_ARENAS) {
            return new NativeMemory(file.map(mode, 0, lengthBytes), null);
        }
        return inArena((type, arena) -> FileChannel.class
                .getMethod("map", FileChannel.MapMode.class, long.class, long.class, type)
                .invoke(file, mode, 0, lengthBytes, arena));
    }

    /** All of the memory, always as the same object. */
    public ByteBuffer bytes() {
        return bytes;
    }

    /** Nothing may touch the memory afterwards: up to Java 21 that would crash the JVM. A second call does nothing. */
    public void free() {
        if (freed.getAndSet(true)) {
            return;
        }
        if (arena != null) {
            arena.clean();
        } else {
            BufferUtil.free(bytes);
        }
    }

    private static NativeMemory inArena(SegmentSource source) throws IOException {
        AutoCloseable unowned = null;
        try {
            Class<?> type = Class.forName("java.lang.foreign.Arena");
            Method asByteBuffer =
                    Class.forName("java.lang.foreign.MemorySegment").getMethod("asByteBuffer");
            AutoCloseable arena = (AutoCloseable) type.getMethod("ofShared").invoke(null);
            unowned = arena;
            ByteBuffer bytes = (ByteBuffer) asByteBuffer.invoke(source.segmentIn(type, arena));
            Cleaner.Cleanable cleanable = cleaner().register(bytes, () -> CloseHelper.quietClose(arena));
            unowned = null;
            return new NativeMemory(bytes, cleanable);
        } catch (InvocationTargetException thrown) {
            if (thrown.getCause() instanceof Error error) {
                throw error;
            }
            throw thrown.getCause() instanceof IOException failure ? failure : new IOException(thrown.getCause());
        } catch (ReflectiveOperationException impossible) {
            throw new IllegalStateException(impossible);
        } finally {
            CloseHelper.quietClose(unowned);
        }
    }

    private static synchronized Cleaner cleaner() {
        if (cleaner == null) {
            cleaner = Cleaner.create();
        }
        return cleaner;
    }

    private interface SegmentSource {
        Object segmentIn(Class<?> arenaType, Object arena) throws ReflectiveOperationException;
    }
}
