package io.rds4j.transport.internal.runtime;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import org.jspecify.annotations.Nullable;

/** The little that we need from threads. */
public final class Threads {
    /** Null before Java 21. */
    private static final @Nullable MethodHandle IS_VIRTUAL = Runtime.version().feature() < 21 ? null : findIsVirtual();

    private Threads() {}

    /** A thread that keeps alive neither the JVM nor anything of its creator's. */
    public static Thread newDaemon(String name, Runnable task) {
        Thread thread = new Thread(null, task, name, 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(Threads.class.getClassLoader());
        return thread;
    }

    /** Whether this JVM has virtual threads. */
    static boolean canBeVirtual() {
        return IS_VIRTUAL != null;
    }

    /** Whether the calling thread is a virtual one. */
    public static boolean isVirtual() {
        try {
            return IS_VIRTUAL != null && (boolean) IS_VIRTUAL.invokeExact(Thread.currentThread());
        } catch (Error error) {
            throw error;
        } catch (Throwable impossible) {
            throw new LinkageError("Thread.isVirtual failed", impossible);
        }
    }

    /** Waits for a thread that is about to end, whatever interrupts come. */
    public static void join(Thread thread) {
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private static MethodHandle findIsVirtual() {
        try {
            return MethodHandles.publicLookup()
                    .findVirtual(Thread.class, "isVirtual", MethodType.methodType(boolean.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Thread.isVirtual is missing", e);
        }
    }
}
