package io.rds4j.benchmarks.scenario;

import java.util.List;
import java.util.concurrent.CountDownLatch;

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

    /** Gives each task a thread, starts them at the same moment, and waits for them all. */
    static void runAtOnce(String name, List<Task> tasks) throws InterruptedException {
        var go = new CountDownLatch(1);
        List<Thread> threads = tasks.stream()
                .map(task -> start(name, () -> {
                    go.await();
                    task.run();
                }))
                .toList();
        go.countDown();
        for (Thread thread : threads) {
            thread.join();
        }
    }

    static void repeat(String name, Task task) {
        start(name, () -> {
            while (true) {
                task.run();
            }
        });
    }
}
