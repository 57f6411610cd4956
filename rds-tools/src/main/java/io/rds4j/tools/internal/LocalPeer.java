package io.rds4j.tools.internal;

import io.rds4j.RdsNode;
import io.rds4j.tools.internal.stress.Control;
import io.rds4j.tools.internal.stress.Run;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** The passive side of {@code rds stress --local}: a child process, and its main method. */
final class LocalPeer implements AutoCloseable {
    /** A byte that no warning of the JVM's contains. */
    private static final int LISTENING = 0;

    private static final long EXIT_SECONDS = 30;

    /** Success, Ctrl-C and termination. */
    private static final Set<Integer> ORDERLY_EXITS = Set.of(0, 130, 143);

    private final Process process;

    private LocalPeer(Process process) {
        this.process = process;
    }

    /** Returns once the child listens. Properties go through a pipe, since a command line would show passwords. */
    static LocalPeer start(InetSocketAddress address, Properties properties) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED",
                "--enable-native-access=ALL-UNNAMED",
                "-Djava.library.path=" + System.getProperty("java.library.path"),
                "-cp",
                System.getProperty("java.class.path")));
        if (Runtime.version().feature() >= 24) {
            command.add("--sun-misc-unsafe-memory-access=allow");
        }
        command.add(LocalPeer.class.getName());
        command.add(address.getAddress().getHostAddress());
        command.add(String.valueOf(address.getPort()));
        command.add(String.valueOf(ProcessHandle.current().pid()));
        LocalPeer peer = new LocalPeer(new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start());
        try {
            peer.awaitListening(properties);
            return peer;
        } catch (IOException failure) {
            peer.close();
            throw failure;
        }
    }

    /** Takes the address, the port and the parent's process id. */
    @SuppressWarnings("FutureReturnValueIgnored") // An exit has no result.
    public static void main(String[] args) {
        ProcessHandle.of(Long.parseLong(args[2]))
                .ifPresentOrElse(parent -> parent.onExit().thenRun(() -> System.exit(1)), () -> System.exit(1));
        NodeOptions.logOneLineEach();
        try {
            Properties properties = new Properties();
            properties.load(System.in);
            System.getProperties().putAll(properties);
            serve(new InetSocketAddress(args[0], Integer.parseInt(args[1])));
        } catch (IOException failure) {
            System.err.println("rds stress, the local peer: " + failure.getMessage());
            System.exit(1);
        }
    }

    /** The child checks what it receives, so the run has succeeded only if the child has. */
    void awaitSuccess() throws IOException {
        process.onExit()
                .completeOnTimeout(process, EXIT_SECONDS, TimeUnit.SECONDS)
                .join();
        if (process.isAlive() || !ORDERLY_EXITS.contains(process.exitValue())) {
            throw new IOException("the local peer did not end well: see its message above");
        }
    }

    @Override
    public void close() {
        process.destroy();
    }

    private void awaitListening(Properties properties) throws IOException {
        try (OutputStream pipe = process.getOutputStream()) {
            properties.store(pipe, null);
        }
        for (int next; (next = process.getInputStream().read()) != LISTENING; ) {
            if (next < 0) {
                throw new IOException("the local peer did not start: see its message above");
            }
        }
    }

    private static void serve(InetSocketAddress address) throws IOException {
        try (RdsNode node = RdsNode.shared();
                Control control = Control.accept(address, () -> {
                    System.out.write(LISTENING);
                    System.out.flush();
                });
                Run run = new Run(node, control)) {
            run.perform(0, false, rates -> {});
        }
    }
}
