package io.rds4j.cluster;

import static io.rds4j.Nodes.addressOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rds4j.Nodes;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Transport;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.Ports;
import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.ref.WeakReference;
import java.net.DatagramPacket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The application's troubles stay its own. Each scene plays in a JVM of its own, which fails if an assertion does. */
class HardTimesTest {
    @RegisterExtension
    final Cluster cluster = new Cluster();

    @ParameterizedTest
    @ValueSource(strings = {"-Xint", "-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation"})
    void noCallIsHarmedByAStackThatEndsAtAnyDepth(String compilers) {
        play(Overflows.class, compilers, "-Xbatch");
    }

    @Test
    void aFullHeapUnderTrafficLosesNothing() {
        play(FullHeap.class, "-Xmx24m", "-XX:+UseSerialGC");
    }

    @Test
    void reportsThatFoundNoThreadComeOnceThreadsCanStart() {
        play(NoThreads.class, "-Xss1g");
    }

    @Test
    void aClosedNodeLetsItsClassLoaderGo() {
        play(Redeployment.class);
    }

    @Test
    void callsThatNeverWaitDoNotAtExitEither() {
        assertThat(play(Exiting.class)).contains("the hook has ended");
    }

    @Test
    void aRefusalIsUnderstoodInAnyLanguage(@TempDir Path locales) throws Exception {
        String german = locales.resolve("de_DE.UTF-8").toString();
        assumeTrue(
                Files.exists(Path.of("/usr/share/i18n/locales/de_DE"))
                        && Files.exists(Path.of("/usr/share/locale/de/LC_MESSAGES/libc.mo")),
                "needs German messages: on Debian, the packages locales and libc-l10n");
        assertThat(new ProcessBuilder("localedef", "-i", "de_DE", "-f", "UTF-8", german)
                        .start()
                        .waitFor())
                .isZero();

        ChildJvm child = cluster.add(ChildJvm.of(InGerman.class)
                .prefix("env", "LOCPATH=" + locales, "LC_ALL=de_DE.UTF-8", "LANGUAGE=de")
                .start());

        assertThat(child.awaitExit()).as(child::output).isZero();
    }

    @Test
    @Tag("java21")
    void anInterruptClosesTheSocketOnlyInTheMethodsOfTheJdk() {
        play(Interrupts.class);
    }

    @Test
    @Tag("java21")
    void virtualThreadsWithoutACarrierHoldUpNoPlatformThread() {
        play(
                NoCarrier.class,
                "-Djdk.virtualThreadScheduler.parallelism=1",
                "-Djdk.virtualThreadScheduler.maxPoolSize=1");
    }

    private String play(Class<?> scene, String... flags) {
        ChildJvm child = cluster.add(ChildJvm.of(scene).jvmFlags(flags).start());
        assertThat(child.awaitExit()).as(child::output).isZero();
        return child.output();
    }

    private static RdsSocket socketOnNewNode() throws IOException {
        return Nodes.bind(Patient.builder(Transport.TCP).build());
    }

    private static FutureTask<Void> toFuture(Nodes.Task task) {
        return new FutureTask<>(() -> {
            task.run();
            return null;
        });
    }

    private static Future<Void> startDaemon(long stackBytes, Nodes.Task task) {
        FutureTask<Void> future = toFuture(task);
        Thread thread = new Thread(null, future, "application", stackBytes);
        thread.setDaemon(true);
        thread.start();
        return future;
    }

    /** By reflection, since the tests are compiled for Java 17. */
    private static Thread startVirtual(Runnable task) throws ReflectiveOperationException {
        return (Thread)
                Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
    }

    static final class Overflows {
        /** Enough to pass from no room at all to room for the engine. */
        private static final int FRAMES = 2_400;

        private final RdsSocket socket = socketOnNewNode();
        private final RdsSocket peer = socketOnNewNode();
        private final InetSocketAddress to = addressOf(peer);
        private final ByteBuffer data = ByteBuffer.allocate(8);
        private long sent;
        private long received;
        private int overflows;
        private int successes;

        Overflows() throws IOException {}

        public static void main(String[] args) throws Exception {
            startDaemon(256 * 1024, new Overflows()::run).get();
        }

        private void run() throws Exception {
            Nodes.Task send = () -> {
                socket.send(data.clear().putLong(0, sent), to);
                sent++;
            };
            Nodes.Task receive = () -> {
                if (received < sent) {
                    peer.receive(data.clear());
                    received += data.getLong(0) == received ? 1 : Integer.MIN_VALUE;
                }
            };
            for (int i = 0; i < 12_000; i++) { // So that the probes are compiled, where there is a compiler.
                send.run();
                receive.run();
            }
            for (Nodes.Task call : List.of(
                    send,
                    receive,
                    () -> socket.flush(Await.DEADLINE),
                    () -> socket.setSendBufferSize(1 << 20),
                    () -> socket.poll(datagram -> {}, 1),
                    () -> {
                        var unused = socket.whenDelivered(to);
                    },
                    () -> socket.pendingBytes(to))) {
                call.run();
                overflows = 0;
                successes = 0;
                descend(call);
                assertThat(overflows).isPositive();
                assertThat(successes).isPositive();
            }
            send.run();
            socket.flush(Await.DEADLINE);
            while (received < sent) {
                assertThat(received).isPositive();
                receive.run();
            }
            assertThat(peer.poll(datagram -> {}, 1)).isZero();
        }

        /** Returns its height above the end of the stack. */
        @SuppressWarnings("InfiniteRecursion")
        private int descend(Nodes.Task call) throws Exception {
            int height = 0;
            try {
                height = descend(call) + 1;
                if (height < FRAMES && (height < 200 || height % 8 == 0)) {
                    call.run();
                    successes++;
                }
            } catch (StackOverflowError e) {
                overflows += height > 0 ? 1 : 0;
            }
            return height;
        }
    }

    static final class FullHeap {
        private static final AtomicLong RECEIVED = new AtomicLong();
        private static volatile boolean sending = true;
        private static long sent;
        private static Object[] ballast;

        public static void main(String[] args) throws Exception {
            RdsSocket socket = socketOnNewNode();
            RdsSocket peer = socketOnNewNode();
            AtomicInteger reports = new AtomicInteger();
            socket.onUndelivered(report -> reports.incrementAndGet());
            InetSocketAddress absent = Ports.freeAddress();
            socket.send(ByteBuffer.allocate(8), absent);
            Future<Void> sender = startDaemon(0, () -> send(socket, addressOf(peer)));
            Future<Void> receiver = startDaemon(0, () -> receive(peer));

            for (int shortage = 0; shortage < 2; shortage++) {
                long before = RECEIVED.get();
                Await.until("traffic flows", () -> RECEIVED.get() > before + 10_000 || receiver.isDone());
                fillHeap();
                ballast = null;
            }
            sending = false;
            sender.get();

            Await.until("all has arrived", () -> RECEIVED.get() == sent || receiver.isDone());
            assertThat(receiver).isNotDone();
            assertThat(socket.cancelSentTo(absent)).isEqualTo(1);
            socket.close();
            assertThat(reports).hasValue(1);
        }

        private static void send(RdsSocket socket, InetSocketAddress to) throws IOException {
            ByteBuffer data = ByteBuffer.allocate(8);
            while (sending) {
                try {
                    socket.send(data.clear().putLong(0, sent), to);
                    sent++;
                } catch (OutOfMemoryError notAccepted) {
                    // The same number goes again.
                }
            }
        }

        private static void receive(RdsSocket socket) throws IOException {
            ByteBuffer data = ByteBuffer.allocate(8);
            while (true) {
                try {
                    socket.receive(data.clear());
                    if (data.getLong(0) != RECEIVED.getAndIncrement()) {
                        return;
                    }
                } catch (OutOfMemoryError notReceived) {
                    // The datagram is still queued.
                }
            }
        }

        /** Ends only when not even the smallest array fits. */
        private static void fillHeap() {
            for (int size = 1 << 16; size > 0; ) {
                try {
                    Object[] more = new Object[size];
                    more[0] = ballast;
                    ballast = more;
                } catch (OutOfMemoryError full) {
                    size /= 4;
                }
            }
        }
    }

    /** Each thread's stack takes a gigabyte of address space, and for a while the process may have no more. */
    static final class NoThreads {
        private static final int SOCKETS = 8;

        public static void main(String[] args) throws Exception {
            RdsNode node = Patient.builder(Transport.TCP).build();
            InetSocketAddress absent = Ports.freeAddress();
            CountDownLatch listening = new CountDownLatch(SOCKETS);
            List<RdsSocket> sockets = new ArrayList<>();
            for (int i = 0; i < SOCKETS; i++) {
                RdsSocket socket = Nodes.bind(node);
                socket.onUndelivered(report -> {
                    listening.countDown();
                    Await.until("each listener has a thread", () -> listening.getCount() == 0);
                });
                socket.send(ByteBuffer.allocate(8), absent);
                sockets.add(socket);
            }
            String size = Files.readAllLines(Path.of("/proc/self/status")).stream()
                    .filter(line -> line.startsWith("VmSize:"))
                    .findFirst()
                    .orElseThrow();
            Process limiter = new ProcessBuilder("sh").start();
            limit(limiter, Long.toString(Long.parseLong(size.replaceAll("\\D", "")) * 1024 + (900 << 20)));
            assertThatThrownBy(new Thread(() -> {})::start).isInstanceOf(OutOfMemoryError.class);

            sockets.forEach(socket -> assertThat(socket.cancelSentTo(absent)).isEqualTo(1));
            assertThat(listening.getCount()).isPositive();
            limit(limiter, "unlimited");

            Await.until("every report is made", () -> listening.getCount() == 0);
            node.close();
        }

        private static void limit(Process shell, String bytes) throws IOException {
            shell.outputWriter()
                    .append("prlimit --pid " + ProcessHandle.current().pid() + " --as=" + bytes + ": ; echo $?\n")
                    .flush();
            assertThat(shell.inputReader().readLine()).isEqualTo("0");
        }
    }

    static final class Redeployment {
        public static void main(String[] args) throws Exception {
            WeakReference<ClassLoader> loader = deploy();
            Await.until("the class loader is collected", () -> {
                System.gc();
                return loader.refersTo(null);
            });
        }

        private static WeakReference<ClassLoader> deploy() throws Exception {
            List<URL> urls = new ArrayList<>();
            for (String entry : List.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))) {
                urls.add(new File(entry).toURI().toURL());
            }
            try (URLClassLoader loader =
                    new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
                loader.loadClass(Application.class.getName()).getMethod("run").invoke(null);
                return new WeakReference<>(loader);
            }
        }
    }

    /** It keeps the shared node and a socket in static fields, and leaves the socket for the node to close. */
    public static final class Application {
        static RdsSocket socket;

        public static void run() throws Exception {
            socket = new RdsSocket(0, InetAddress.getLoopbackAddress());
            socket.onUndelivered(report -> {});
            socket.send(ByteBuffer.allocate(8), socket.getLocalSocketAddress());
            socket.whenReadable().get();
            socket.receive(datagram -> datagram.payload().get());
            RdsNode.shared().close();
        }
    }

    static final class Exiting {
        public static void main(String[] args) throws Exception {
            RdsSocket socket = Nodes.bind(
                    Patient.builder(Transport.TCP).linger(Duration.ofHours(1)).build());
            RdsSocket stalled = socketOnNewNode();
            stalled.setReceiveBufferSize(1);
            socket.send(ByteBuffer.allocate(1 << 20), addressOf(stalled));
            socket.flush(Await.DEADLINE);
            socket.send(ByteBuffer.allocate(1 << 20), addressOf(stalled));
            Runtime.getRuntime().addShutdownHook(new Thread(toFuture(() -> {
                Await.until(
                        "our hook lingers",
                        () -> Usage.threadsNamed("rds4j-exit").stream()
                                .anyMatch(thread ->
                                        Arrays.toString(thread.getStackTrace()).contains("awaitLingers")));
                assertThat(socket.trySend(ByteBuffer.allocate(8), addressOf(stalled)))
                        .isTrue();
                assertThat(socket.poll(datagram -> {}, 1)).isZero();
                assertThat(socket.closeAsync()).isNotDone();
                System.out.println("the hook has ended");
                Runtime.getRuntime().halt(0);
            })));
        }
    }

    static final class InGerman {
        public static void main(String[] args) throws Exception {
            InetSocketAddress absent = Cluster.loopback(Ports.free());
            assertThatThrownBy(() -> SocketChannel.open(absent).close()).hasMessageContaining("abgelehnt");
            RdsSocket socket = Nodes.bind(
                    Patient.builder(Transport.TCP).linger(Duration.ofHours(1)).build());
            AtomicInteger reports = new AtomicInteger();
            socket.onUndelivered(report -> reports.incrementAndGet());
            socket.send(ByteBuffer.allocate(8), absent);

            socket.close();

            assertThat(reports).hasValue(1);
        }
    }

    static final class Interrupts {
        private interface Wait {
            void on(RdsSocket socket) throws IOException;
        }

        public static void main(String[] args) throws Exception {
            RdsNode node = Patient.builder(Transport.TCP).linger(Duration.ZERO).build();
            InetSocketAddress absent = Ports.freeAddress();
            byte[] bytes = new byte[1 << 20];
            interrupt(node, absent, false, socket -> socket.receive(ByteBuffer.wrap(bytes)));
            interrupt(node, absent, false, socket -> socket.receive(datagram -> {}));
            interrupt(node, absent, false, socket -> socket.send(ByteBuffer.wrap(bytes), absent));
            interrupt(node, absent, false, socket -> socket.flush(Await.DEADLINE));
            interrupt(node, absent, true, socket -> socket.receive(new DatagramPacket(bytes, 1)));
            interrupt(node, absent, true, socket -> socket.send(new DatagramPacket(bytes, bytes.length, absent)));
        }

        private static void interrupt(RdsNode node, InetSocketAddress absent, boolean closes, Wait wait)
                throws Exception {
            RdsSocket socket = Nodes.bind(node);
            socket.send(ByteBuffer.allocate(2 << 20), absent);
            FutureTask<Void> task = toFuture(() -> {
                assertThatThrownBy(() -> wait.on(socket))
                        .isInstanceOf(closes ? SocketException.class : InterruptedIOException.class);
                assertThat(Thread.interrupted()).isTrue();
            });
            Thread thread = startVirtual(task);
            Await.until("the thread waits", () -> Blocked.isAsleep(thread));

            thread.interrupt();

            task.get();
            assertThat(socket.isClosed()).isEqualTo(closes);
        }
    }

    /** The virtual threads share the platform thread's socket, and are stopped in the middle of any call. */
    static final class NoCarrier {
        public static void main(String[] args) throws Exception {
            RdsNode node = Patient.builder(Transport.TCP).linger(Duration.ZERO).build();
            RdsSocket socket = Nodes.bind(node);
            RdsSocket echo = socketOnNewNode();
            var unused = startDaemon(0, () -> {
                while (true) {
                    echo.receive(datagram -> echo.send(datagram.payload(), datagram.source()));
                }
            });
            AtomicLong virtualCalls = new AtomicLong();
            for (int i = 0; i < 8; i++) {
                startVirtual(toFuture(() -> {
                    while (true) {
                        socket.setSendBufferSize(1 << 20);
                        callAndWait(socket, addressOf(echo));
                        virtualCalls.incrementAndGet();
                    }
                }));
            }
            for (int spell = 0; spell < 30; spell++) {
                long before = virtualCalls.get();
                Await.until("the virtual threads work", () -> virtualCalls.get() > before + 20);
                CountDownLatch computing = new CountDownLatch(1);
                CountDownLatch over = new CountDownLatch(1);
                startVirtual(() -> {
                    computing.countDown();
                    while (over.getCount() > 0) {
                        Thread.onSpinWait();
                    }
                });
                computing.await();
                for (int trip = 0; trip < 20; trip++) {
                    socket.setSendBufferSize(1 << 21);
                    callAndWait(socket, addressOf(echo));
                }
                over.countDown();
            }
        }

        private static void callAndWait(RdsSocket socket, InetSocketAddress to) throws IOException {
            socket.send(ByteBuffer.allocate(8), to);
            socket.receive(new DatagramPacket(new byte[8], 8));
        }
    }
}
