package io.rds4j.benchmarks.scenario;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** Further JVMs that a scenario starts, on the same build of rds4j as its own. */
final class Jvms {
    private Jvms() {}

    static Process start(List<String> flags, Class<?> main, String... arguments) throws IOException {
        // The jars of the peers would slow every search for a resource.
        String classPath = Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !entry.endsWith(".jar")
                        || new File(entry).getName().matches("(rds|agrona|jctools|disni|slf4j|benchmarks).*"))
                .collect(Collectors.joining(File.pathSeparator));
        var command = new ArrayList<String>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(flags);
        command.addAll(List.of("--class-path", classPath, main.getName()));
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    /** Returns the rest of the first line that starts so. What JVM flags print goes on to standard error. */
    static String await(Process jvm, String start) throws IOException, InterruptedException {
        for (String line; (line = jvm.inputReader().readLine()) != null; ) {
            if (line.startsWith(start)) {
                return line.substring(start.length());
            }
            System.err.println(line);
        }
        throw new IOException("a further JVM exited with status " + jvm.waitFor());
    }
}
