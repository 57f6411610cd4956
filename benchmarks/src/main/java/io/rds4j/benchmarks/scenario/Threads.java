package io.rds4j.benchmarks.scenario;

/** Threads whose failure fails the contender, by way of the JVM's handler for what is not caught. */
final class Threads {
    interface Task {
        void run() throws Exception;
    }

    private Threads() {}

    static Thread start(String name, Task task) {
        var thread = new Thread(
                () -> {
                    try {
                        task.run();
                    } catch (Exception e) {
                        throw new IllegalStateException(name + ": " + e, e);
                    }
                },
                name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void repeat(String name, Task task) {
        start(name, () -> {
            while (true) {
                task.run();
            }
        });
    }
}
