package io.rds4j.transport.internal.runtime;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.util.function.Consumer;

/**
 * Proves that a caller has the stack for what it is about to do: an overflow could strike in the middle of any update.
 *
 * <p>The proof is a call to a method that declares thousands of local variables and uses none. Compiled, it touches
 * one word in each page of the frame that the interpreter would need, which takes nanoseconds where a recursion would
 * take microseconds. Java source cannot say that in few words, so the class file is written here.
 */
public final class StackRoom {
    private static final Consumer<Object> FOR_QUEUES = newProbe(4 * 1024 + 512);
    private static final Consumer<Object> FOR_WAITING = newProbe(16 * 1024);
    private static final Consumer<Object> FOR_ENGINE = newProbe(48 * 1024);

    /** An overflow costs milliseconds, so a thread that has had one is not probed again for a while. */
    private static final long PAUSE_NANOS = 100_000_000;

    private static volatile long tooDeepThreadId = -1;
    private static volatile long tooDeepNanos;

    private StackRoom() {}

    /** Throws {@link StackOverflowError} now, unless there is room to put a datagram in a queue or to take one. */
    public static void requireForQueues() {
        FOR_QUEUES.accept(FOR_QUEUES);
    }

    /** The same for anything else outside the engine, which may have to load a class or start a thread. */
    public static void require() {
        FOR_WAITING.accept(FOR_WAITING);
    }

    @SuppressWarnings("deprecation") // Java 17 has no threadId.
    static boolean sufficesForEngine() {
        long threadId = Thread.currentThread().getId();
        if (threadId == tooDeepThreadId && System.nanoTime() - tooDeepNanos < PAUSE_NANOS) {
            return false;
        }
        try {
            FOR_ENGINE.accept(FOR_ENGINE);
            return true;
        } catch (StackOverflowError tooDeep) {
            tooDeepNanos = System.nanoTime();
            tooDeepThreadId = threadId;
            return false;
        }
    }

    @SuppressWarnings("unchecked")
    private static Consumer<Object> newProbe(int frameBytes) {
        try {
            Class<?> probe = MethodHandles.lookup()
                    .defineHiddenClass(classFile(frameBytes / Long.BYTES), true)
                    .lookupClass();
            return (Consumer<Object>) probe.getConstructor().newInstance();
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
        writeMethod(out, 5, 1, new byte[] {0x2a, (byte) 0xb7, 0, 15, (byte) 0xb1});
        // The null check is what makes a compiler provide for the interpreter's frame. The no-ops before it make the
        // method too long to inline, which would move the overflow out of the caller's try.
        byte[] accept = new byte[512];
        System.arraycopy(new byte[] {0x2b, (byte) 0xb6, 0, 17, (byte) 0xb1}, 0, accept, accept.length - 5, 5);
        writeMethod(out, 7, locals, accept);
        writeShorts(out, 0);
        return bytes.toByteArray();
    }

    private static void writeMethod(DataOutputStream out, int name, int locals, byte[] code) throws IOException {
        writeShorts(out, 1, name, name + 1, 1, 4, 0, code.length + 12, 1, locals, 0, code.length);
        out.write(code);
        writeShorts(out, 0, 0);
    }

    private static void writeShorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) {
            out.writeShort(value);
        }
    }
}
