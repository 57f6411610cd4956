package io.rds4j.tools.internal;

import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.ServerSocket;
import java.util.List;

/** One run of the command in this JVM. */
record Invocation(int status, String out, String err) {
    static Invocation of(String commandLine) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Rds.commandLine()
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(commandLine.isEmpty() ? new String[0] : commandLine.split(" "));
        return new Invocation(status, out.toString(), err.toString());
    }

    /** A free port, with enough free ones after it for two tasks a side. */
    static int freeBasePort() {
        while (true) {
            int base = Ports.free();
            try {
                for (int port = base + 1; port <= base + 4; port++) {
                    new ServerSocket(port).close();
                }
                return base;
            } catch (IOException inUse) {
                // Another may do.
            }
        }
    }

    List<String> lines() {
        return out.lines().toList();
    }
}
