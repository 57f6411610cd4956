package io.rds4j.benchmarks.scenario;

import java.io.IOException;
import java.net.DatagramSocket;

/** The whole program of a new JVM. Whatever else it did first would warm the JDK for the socket. */
final class ColdClient {
    static final String RESULT = "@cold ";
    static final int CALLS = 10_000;

    private ColdClient() {}

    /** Takes whether to use UDP, the server's port and the size. Prints the two times and its CPU time, in ns. */
    public static void main(String[] args) throws IOException {
        long startNanos = System.nanoTime();
        try (DatagramSocket socket = Sockets.open(Boolean.parseBoolean(args[0]))) {
            var caller = new Sockets.Caller(socket, Integer.parseInt(args[2])).to(Sockets.loopback(args[1]));
            caller.call();
            long answeredNanos = System.nanoTime();
            for (int i = 0; i < CALLS; i++) {
                caller.call();
            }
            long endNanos = System.nanoTime();
            long cpuNanos = ProcessHandle.current()
                    .info()
                    .totalCpuDuration()
                    .orElseThrow()
                    .toNanos();
            System.out.println(
                    RESULT + (answeredNanos - startNanos) + " " + (endNanos - answeredNanos) + " " + cpuNanos);
        }
    }
}
