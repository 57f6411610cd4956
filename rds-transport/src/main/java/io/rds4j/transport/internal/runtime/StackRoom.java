package io.rds4j.transport.internal.runtime;

import io.rds4j.transport.internal.buffer.PerDatagram;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.function.Consumer;

/**
 * Proves that a caller has the stack for what it is about to do: an overflow could strike in the middle of any update.
 *
 * <p>The proof is a call to a method that declares thousands of local variables and uses none. Compiled, it touches
 * one word in each page of the frame that the interpreter would need, which takes nanoseconds where a recursion would
 * take microseconds. Java source cannot say that in few words, so the class file is written here.
 */
public final class StackRoom {
    private static final Probe FOR_QUEUES = newProbe(4 * 1024 + 512);
    private static final Probe FOR_WAITING = newProbe(16 * 1024);
    private static final Probe FOR_ENGINE = newProbe(48 * 1024);

    /** For how long a thread that has overflowed is expected to do so again. */
    private static final long TOO_DEEP_NANOS = 100_000_000;

    private static final long NOBODY = -1;

    private static volatile long tooDeepThreadId = NOBODY;
    private static volatile long tooDeepNanos;

    static {
        probeByReflection(FOR_QUEUES); // A class that first loaded at the end of a stack could fail for good.
    }

    private record Probe(Consumer<Object> direct, Method reflected) {}

    private StackRoom() {}

    /** Throws {@link StackOverflowError} now, unless there is room to put a datagram in a queue or to take one. */
    public static void requireForQueues() {
        probe(FOR_QUEUES);
    }

    /** The same for anything else outside the engine, which may have to load a class or start a thread. */
    public static void require() {
        probe(FOR_WAITING);
    }

    static void requireForEngine() {
        probe(FOR_ENGINE);
    }

    static boolean sufficesForEngine() {
        if (wasTooDeepLately()) {
            return false;
        }
        try {
            requireForEngine();
            return true;
        } catch (StackOverflowError tooDeep) {
            return false;
        }
    }

    @PerDatagram
    private static void probe(Probe probe) {
        if (wasTooDeepLately()) {
            probeByReflection(probe);
            return;
        }
        try {
            probe.direct().accept(probe);
        } catch (StackOverflowError tooDeep) {
            tooDeepNanos = System.nanoTime();
            tooDeepThreadId = threadId();
            throw tooDeep;
        }
    }

    /**
     * A real overflow makes the JVM walk the whole stack, which takes milliseconds. Before a call from its native
     * reflection it works out whether the frame would fit, and throws without one.
     */
    private static void probeByReflection(Probe probe) {
        try {
            probe.reflected().invoke(probe.direct(), probe);
        } catch (ReflectiveOperationException e) {
            throw e.getCause() instanceof Error error ? error : new LinkageError("Cannot call the stack probe", e);
        }
    }

    @PerDatagram
    private static boolean wasTooDeepLately() {
        long tooDeep = tooDeepThreadId;
        if (tooDeep == NOBODY) {
            return false;
        } else if (System.nanoTime() - tooDeepNanos >= TOO_DEEP_NANOS) {
            tooDeepThreadId = NOBODY;
            return false;
        }
        return tooDeep == threadId();
    }

    @SuppressWarnings("deprecation") // Java 17 has no threadId.
    private static long threadId() {
        return Thread.currentThread().getId();
    }

    @SuppressWarnings("unchecked")
    private static Probe newProbe(int frameBytes) {
        try {
            Class<?> probe = MethodHandles.lookup()
                    .defineHiddenClass(classFile(frameBytes / Long.BYTES), true)
                    .lookupClass();
            return new Probe(
                    (Consumer<Object>) probe.getConstructor().newInstance(), probe.getMethod("accept", Object.class));
        } catch (IOException | ReflectiveOperationException e) {
            throw new LinkageError("Cannot define the stack probe", e);
        }
    }

    /** {@code class Probe implements Consumer { void accept(Object any) { any.getClass(); } }}: see JVMS chapter 4. */
    private static byte[] classFile(int locals) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        writeShorts(out, 0xCAFE, 0xBABE, 0, 61, 18); // Java 17, and 17 constants.
        String probe = StackRoom.class.getName().replace('.', '/').concat("Probe");
        String[] texts = {
            probe,
            "java/lang/Object",
            "java/util/function/Consumer",
            "Code",
            "<init>",
            "()V",
            "accept",
            "(Ljava/lang/Object;)V",
            "getClass",
            "()Ljava/lang/Class;"
        };
        for (String text : texts) { // Constants 1 to 10.
            out.write(1);
            out.writeUTF(text);
        }
        out.write(new byte[] {7, 0, 1, 7, 0, 2, 7, 0, 3}); // 11 to 13: the three classes.
        out.write(new byte[] {12, 0, 5, 0, 6, 10, 0, 12, 0, 14}); // 14 and 15: Object.<init>.
        out.write(new byte[] {12, 0, 9, 0, 10, 10, 0, 12, 0, 16}); // 16 and 17: Object.getClass.
        writeShorts(out, 0x31, 11, 12, 1, 13, 0, 2); // Public and final, one interface, no field, two methods.
        writeMethod(out, Modifier.PUBLIC, 5, 1, new byte[] {0x2a, (byte) 0xb7, 0, 15, (byte) 0xb1});
        // The null check is what makes a compiler provide for the interpreter's frame. The no-ops before it make the
        // method too long to inline, which would move the overflow out of the caller's try.
        byte[] accept = new byte[512];
        System.arraycopy(new byte[] {0x2b, (byte) 0xb6, 0, 17, (byte) 0xb1}, 0, accept, accept.length - 5, 5);
        writeMethod(out, Modifier.PUBLIC | 0x80, 7, locals, accept); // Varargs with no array keep reflection native.
        writeShorts(out, 0);
        return bytes.toByteArray();
    }

    private static void writeMethod(DataOutputStream out, int access, int name, int locals, byte[] code)
            throws IOException {
        writeShorts(out, access, name, name + 1, 1, 4, 0, code.length + 12, 1, locals, 0, code.length);
        out.write(code);
        writeShorts(out, 0, 0);
    }

    private static void writeShorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) {
            out.writeShort(value);
        }
    }
}
