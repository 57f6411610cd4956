package io.rds4j;

import static io.rds4j.Nodes.ANY_LOOPBACK_PORT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rds4j.fixtures.Await;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.Selector;
import java.nio.channels.spi.SelectorProvider;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Opens channels and selectors that are closed after the test, on a shared node with a short delivery timeout. */
final class Channels implements BeforeAllCallback, AfterEachCallback, AfterAllCallback {
    static final String BOTH_PROVIDERS = "io.rds4j.Channels#bothProviders";
    static final long PATIENCE_MILLIS = Await.DEADLINE.toMillis();

    private final List<Closeable> opened = new CopyOnWriteArrayList<>();

    static List<Named<SelectorProvider>> bothProviders() {
        return List.of(Named.of("JDK", SelectorProvider.provider()), Named.of("rds4j", RdsSelectorProvider.provider()));
    }

    <T extends Closeable> T closeAfterTest(T closeable) {
        opened.add(closeable);
        return closeable;
    }

    DatagramChannel unbound(SelectorProvider provider) throws IOException {
        return closeAfterTest(provider.openDatagramChannel());
    }

    DatagramChannel bound(SelectorProvider provider) throws IOException {
        return unbound(provider).bind(ANY_LOOPBACK_PORT);
    }

    DatagramChannel nonBlocking(SelectorProvider provider) throws IOException {
        return (DatagramChannel) bound(provider).configureBlocking(false);
    }

    Selector selector(SelectorProvider provider) throws IOException {
        return closeAfterTest(provider.openSelector());
    }

    static ByteBuffer bytes(String text) {
        return ByteBuffer.wrap(text.getBytes(UTF_8));
    }

    static String text(ByteBuffer filled) {
        return UTF_8.decode(filled.flip()).toString();
    }

    static void send(DatagramChannel from, String text, DatagramChannel to) throws IOException {
        from.send(bytes(text), to.getLocalAddress());
    }

    /** Null if a non-blocking channel has nothing. */
    static String receive(DatagramChannel channel) throws IOException {
        ByteBuffer into = ByteBuffer.allocate(100);
        return channel.receive(into) == null ? null : text(into);
    }

    /** Returns once nothing that the shared node's sockets have sent is under way. UDP on loopback never is. */
    static void awaitDelivered() {
        Await.until(
                "all to be delivered",
                () -> RdsNode.shared().stats().sockets().stream().allMatch(socket -> socket.pendingBytes() == 0));
    }

    /** Starts a call on a thread of its own, and returns when it is parked or in a system call within {@code method}. */
    static <T> Blocked<T> blockedIn(String method, Callable<T> call) {
        FutureTask<T> task = new FutureTask<>(call);
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        Await.until("the thread waits in " + method, () -> {
            if (task.isDone()) {
                throw new AssertionError("The call did not wait, and returned " + task.get());
            }
            StackTraceElement[] stack = thread.getStackTrace();
            return Arrays.stream(stack).anyMatch(frame -> frame.getMethodName().equals(method))
                    && (stack[0].getMethodName().matches("wait|poll|receive0")
                            || thread.getState() != Thread.State.RUNNABLE);
        });
        return new Blocked<>(thread, task);
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        RdsNode.shared().close();
        System.setProperty("rds4j.deliveryTimeout", "2s");
    }

    @Override
    public void afterEach(ExtensionContext context) throws IOException {
        for (Closeable closeable : opened) {
            closeable.close();
        }
        opened.clear();
    }

    @Override
    public void afterAll(ExtensionContext context) {
        System.clearProperty("rds4j.deliveryTimeout");
        RdsNode.shared().close();
    }

    record Blocked<T>(Thread thread, FutureTask<T> task) {
        /** Throws what the call threw. */
        T result() throws Throwable {
            try {
                return task.get(PATIENCE_MILLIS, MILLISECONDS);
            } catch (ExecutionException e) {
                throw e.getCause();
            }
        }
    }
}
