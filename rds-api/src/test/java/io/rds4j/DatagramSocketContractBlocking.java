package io.rds4j;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The part of {@link DatagramSocketContract} on waiting: timeouts, close, interrupts and virtual threads. */
interface DatagramSocketContractBlocking extends DatagramSocketContractSupport {
    @Test
    default void aTimeoutLeavesTheSocketOpenAndThePacketUntouched() throws IOException {
        DatagramSocket socket = bound();
        var packet = new DatagramPacket(new byte[100], 10, 20);
        assertTimesOut(socket, packet);
        assertThat(packet.getLength()).isEqualTo(20);
        assertThat(packet.getAddress()).isNull();

        socket.setSoTimeout(PATIENCE_MILLIS);
        send(bound(), "still open", socket);
        assertThat(receiveText(socket)).isEqualTo("still open");
    }

    @Test
    default void theTimeoutIsRememberedAndNeverNegative() throws IOException {
        DatagramSocket socket = bound();
        socket.setSoTimeout(1234);
        assertThatIllegalArgumentException().isThrownBy(() -> socket.setSoTimeout(-1));
        assertThat(socket.getSoTimeout()).isEqualTo(1234);
    }

    @Test
    default void closeWakesEveryReceiver() throws Exception {
        DatagramSocket socket = withoutTimeout();
        var first = Call.start(Thread::new, () -> receive(socket)).awaitBlocked();
        var second = Call.start(Thread::new, () -> receive(socket)).awaitBlocked();
        socket.close();
        assertThatThrownBy(first::result).hasCauseInstanceOf(SocketException.class);
        assertThatThrownBy(second::result).hasCauseInstanceOf(SocketException.class);
    }

    @Test
    default void closeWakesAReceiverThatHasATimeout() throws Exception {
        DatagramSocket socket = bound();
        var receiver = Call.start(Thread::new, () -> receive(socket)).awaitBlocked();
        socket.close();
        assertThatThrownBy(receiver::result).hasCauseInstanceOf(SocketException.class);
    }

    @Test
    default void waitingReceiversGetOneMessageEach() throws Exception {
        DatagramSocket socket = withoutTimeout();
        var first = Call.start(Thread::new, () -> receiveText(socket)).awaitBlocked();
        var second = Call.start(Thread::new, () -> receiveText(socket)).awaitBlocked();
        DatagramSocket sender = bound();
        send(sender, "one", socket);
        send(sender, "two", socket);
        assertThat(List.of(first.result(), second.result())).containsExactlyInAnyOrder("one", "two");
    }

    @Test
    default void aWaitingReceiverHoldsUpNeitherSendNorSettings() throws Exception {
        DatagramSocket socket = withoutTimeout();
        var receiver = Call.start(Thread::new, () -> receiveText(socket)).awaitBlocked();
        Call.start(Thread::new, () -> {
            socket.setSoTimeout(PATIENCE_MILLIS);
            socket.setReceiveBufferSize(100_000);
            send(socket, "meanwhile", socket);
            return null;
        });
        assertThat(receiver.result()).isEqualTo("meanwhile");
    }

    @Test
    default void anInterruptedPlatformThreadKeepsWaiting() throws Exception {
        DatagramSocket socket = withoutTimeout();
        var receiver = Call.start(Thread::new, () -> {
                    String text = receiveText(socket);
                    assertThat(Thread.interrupted()).as("interrupt flag").isTrue();
                    return text;
                })
                .awaitBlocked();
        receiver.thread().interrupt();
        receiver.awaitBlocked();
        send(bound(), "worth the wait", socket);
        assertThat(receiver.result()).isEqualTo("worth the wait");
        assertThat(socket.isClosed()).isFalse();
    }

    @Test
    default void anInterruptedPlatformThreadWaitsOutItsTimeout() throws IOException {
        DatagramSocket socket = bound();
        Thread.currentThread().interrupt();
        try {
            assertTimesOut(socket, packet("unused"));
        } finally {
            assertThat(Thread.interrupted()).as("interrupt flag").isTrue();
        }
        assertThat(socket.isClosed()).isFalse();
    }

    @Test
    default void anInterruptedPlatformThreadCanSend() throws IOException {
        DatagramSocket receiver = bound();
        DatagramSocket sender = bound();
        // Twice, since a first message may take another path than those that follow.
        for (String text : List.of("first", "second")) {
            Thread.currentThread().interrupt();
            try {
                send(sender, text, receiver);
            } finally {
                assertThat(Thread.interrupted()).as("interrupt flag").isTrue();
            }
            assertThat(receiveText(receiver)).isEqualTo(text);
        }
    }

    @Test
    @Tag("java21")
    default void interruptingAVirtualThreadInReceiveClosesTheSocket() throws Exception {
        DatagramSocket socket = withoutTimeout();
        var receiver = Call.start(virtualThreads(), () -> {
                    assertThatThrownBy(() -> receive(socket)).isInstanceOf(SocketException.class);
                    return Thread.interrupted();
                })
                .awaitBlocked();
        receiver.thread().interrupt();
        assertThat(receiver.result()).as("interrupt flag").isTrue();
        assertThat(socket.isClosed()).isTrue();
    }

    @Test
    @Tag("java21")
    default void aVirtualThreadTimesOutAndIsWokenByClose() throws Exception {
        DatagramSocket socket = bound();
        socket.setSoTimeout(50);
        assertThatThrownBy(Call.start(virtualThreads(), () -> receive(socket))::result)
                .hasCauseInstanceOf(SocketTimeoutException.class);

        socket.setSoTimeout(0);
        var receiver = Call.start(virtualThreads(), () -> receive(socket)).awaitBlocked();
        socket.close();
        assertThatThrownBy(receiver::result).hasCauseInstanceOf(SocketException.class);
    }

    @Test
    @Tag("java21")
    default void waitingVirtualThreadsLeaveTheirCarriersFree() throws Exception {
        List<DatagramSocket> sockets = new ArrayList<>();
        List<Call<String>> receivers = new ArrayList<>();
        while (sockets.size() <= Runtime.getRuntime().availableProcessors()) {
            DatagramSocket socket = withoutTimeout();
            sockets.add(socket);
            receivers.add(
                    Call.start(virtualThreads(), () -> receiveText(socket)).awaitBlocked());
        }

        DatagramSocket sender = bound();
        Call.start(virtualThreads(), () -> {
                    for (DatagramSocket socket : sockets) {
                        send(sender, "wake up", socket);
                    }
                    return null;
                })
                .result();
        for (Call<String> receiver : receivers) {
            assertThat(receiver.result()).isEqualTo("wake up");
        }
    }

    private DatagramSocket withoutTimeout() throws SocketException {
        return closeAfterTest(newSocket(0, LOOPBACK));
    }

    private static void assertTimesOut(DatagramSocket socket, DatagramPacket packet) throws SocketException {
        socket.setSoTimeout(100);
        long startNanos = System.nanoTime();
        assertThatThrownBy(() -> socket.receive(packet)).isInstanceOf(SocketTimeoutException.class);
        assertThat(Duration.ofNanos(System.nanoTime() - startNanos)).isGreaterThan(Duration.ofMillis(95));
    }

    /** By reflection, since we compile for Java 17. */
    private static ThreadFactory virtualThreads() throws ReflectiveOperationException {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        return (ThreadFactory)
                Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
    }

    /** A call running on a thread of its own. */
    record Call<T>(Thread thread, FutureTask<T> task) {
        static <T> Call<T> start(ThreadFactory threads, Callable<T> body) {
            var task = new FutureTask<>(body);
            Thread thread = threads.newThread(task);
            thread.setDaemon(true);
            thread.start();
            return new Call<>(thread, task);
        }

        /** Waits until the thread is inside {@code receive}, and is parked or in a system call. */
        Call<T> awaitBlocked() {
            Await.until("the thread waits in receive", () -> {
                if (task.isDone()) {
                    throw new AssertionError("The call did not wait, and returned " + task.get());
                }
                StackTraceElement[] stack = thread.getStackTrace();
                return Arrays.stream(stack)
                                .anyMatch(frame -> frame.getMethodName().equals("receive"))
                        && (stack[0].isNativeMethod() || thread.getState() != Thread.State.RUNNABLE);
            });
            return this;
        }

        T result() throws Exception {
            return task.get(PATIENCE_MILLIS, MILLISECONDS);
        }
    }
}
