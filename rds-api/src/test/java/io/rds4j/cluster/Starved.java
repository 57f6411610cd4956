package io.rds4j.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.NodeStats;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.fixtures.Await;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A server that can be told to use up its descriptors before it has had any traffic. */
final class Starved {
    private final List<FileInputStream> hoard = new ArrayList<>();
    private final RdsSocket socket;

    private Starved(int port) throws IOException {
        socket = new RdsSocket(Cluster.loopback(port));
        socket.setSoTimeout((int) Await.DEADLINE.toMillis() / 2);
    }

    public static void main(String[] args) throws Exception {
        loadClassesAsIfFromJars();
        Usage.cpuNanosOf("rds4j-node-"); // Measuring loads libraries.
        Commands.serve(new Starved(Integer.parseInt(args[0]))::execute);
    }

    private List<Long> execute(String name, int[] arguments) throws IOException {
        switch (name) {
            case "measure" -> {}
            case "hoard" -> hoard();
            case "release" -> {
                for (int i = 0; i < arguments[0]; i++) {
                    hoard.remove(0).close();
                }
            }
            case "bind" -> new RdsSocket(Cluster.loopback(0)).close();
            case "fail-to-bind" ->
                assertThatThrownBy(() -> new RdsSocket(Cluster.loopback(0)))
                        .isInstanceOf(SocketException.class)
                        .hasMessageContaining("Too many open files");
            case "send" -> Numbers.send(socket, Cluster.loopback(arguments[0]), 0, 10);
            case "expect" -> Numbers.expect(socket, 0, 10);
            default -> throw new IllegalArgumentException(name);
        }
        NodeStats stats = RdsNode.shared().stats();
        return List.of(stats.counter("accepts_failed"), stats.counter("dials_failed"), Usage.cpuNanosOf("rds4j-node-"));
    }

    private void hoard() {
        try {
            while (true) {
                hoard.add(new FileInputStream("/dev/null"));
            }
        } catch (IOException noneLeft) {
            assertThat(noneLeft).hasMessageContaining("Too many open files");
        }
    }

    /** A jar stays open, but a class in a build directory takes a descriptor to load. This initializes none. */
    private static void loadClassesAsIfFromJars() throws IOException, ClassNotFoundException {
        assertThat(Starved.class.getClassLoader().getResource("opens every jar"))
                .isNull();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            Path root = Path.of(entry);
            try (Stream<Path> files = Files.isDirectory(root) ? Files.walk(root) : Stream.empty()) {
                for (Path file : files.toList()) {
                    String name = root.relativize(file).toString().replace(File.separatorChar, '.');
                    boolean needed = !root.endsWith("test-classes") || name.startsWith(Starved.class.getPackageName());
                    if (needed && name.endsWith(".class")) {
                        Class.forName(name.replaceFirst("\\.class$", ""), false, Starved.class.getClassLoader());
                    }
                }
            }
        }
    }
}
