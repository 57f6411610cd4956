package io.rds4j.samples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Starts three JVMs that exchange a million numbered datagrams, all to all, while they keep resetting their links.
 * This class only launches them and keeps score: {@link ClusterMember} has the networking.
 */
public final class Cluster {
    static final int MEMBERS = 3;
    static final long DATAGRAMS = 1_000_000;

    private static final long PROGRESS_STEP = DATAGRAMS / 10;

    private final AtomicLong resets = new AtomicLong();
    private final AtomicLong linksLost = new AtomicLong();
    private final AtomicLong finished = new AtomicLong();
    private final List<Process> members = new ArrayList<>();
    private long received;

    private Cluster() {}

    public static void main(String[] args) throws Exception {
        Cluster cluster = new Cluster();
        boolean passed;
        try {
            passed = cluster.run();
        } finally {
            cluster.members.forEach(Process::destroy);
        }
        System.out.println(
                passed
                        ? "PASS: every datagram arrived once and in order"
                        : "FAIL: a member gave up, or no link was ever lost; see above");
        System.exit(passed ? 0 : 1);
    }

    private boolean run() throws IOException, InterruptedException {
        for (int i = 0; i < MEMBERS; i++) {
            members.add(launch(i));
        }
        List<String> ports = new ArrayList<>();
        for (Process member : members) {
            ports.add(awaitPort(member.inputReader(UTF_8)));
        }
        System.out.println("Three JVMs are listening on loopback ports " + String.join(", ", ports));

        long startNanos = System.nanoTime();
        List<Thread> followers = new ArrayList<>();
        for (Process member : members) {
            member.outputWriter(UTF_8)
                    .append(String.join(" ", ports))
                    .append('\n')
                    .flush();
            followers.add(new Thread(() -> follow(member)));
        }
        followers.forEach(Thread::start);
        for (Thread follower : followers) {
            follower.join();
        }
        double seconds = (System.nanoTime() - startNanos) / 1e9;
        System.out.printf(
                "%,d datagrams in %.1f s: %,.0f a second, through %d resets (links lost, counting both ends: %d)%n",
                received, seconds, received / seconds, resets.get(), linksLost.get());

        for (Process member : members) {
            member.outputWriter(UTF_8).close(); // Their cue to leave.
        }
        boolean cleanExits = true;
        for (Process member : members) {
            cleanExits &= member.waitFor() == 0;
        }
        return cleanExits && finished.get() == MEMBERS && received == DATAGRAMS && linksLost.get() > 0;
    }

    /** The members get our {@code rds4j.*} properties, so that the same run can try another transport, or TLS. */
    private static Process launch(int index) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith("rds4j."))
                .forEach(name -> command.add("-D" + name + "=" + System.getProperty(name)));
        command.addAll(List.of("-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(ClusterMember.class.getName(), String.valueOf(index)));
        return new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    /** The JVM may print lines of its own first. */
    private static String awaitPort(BufferedReader output) throws IOException {
        for (String line; (line = output.readLine()) != null; ) {
            if (line.startsWith("port ")) {
                return line.substring("port ".length());
            }
        }
        throw new IOException("A member did not start: see above");
    }

    private void follow(Process member) {
        try {
            for (String line; (line = member.inputReader(UTF_8).readLine()) != null; ) {
                String[] words = line.split(" ", 2);
                switch (words[0]) {
                    case "received" -> showProgress(Long.parseLong(words[1]));
                    case "reset" -> resets.incrementAndGet();
                    case "done" -> {
                        linksLost.addAndGet(Long.parseLong(words[1]));
                        finished.incrementAndGet();
                        return;
                    }
                    default -> System.out.println(line);
                }
            }
        } catch (IOException e) {
            System.err.println("Lost touch with a member: " + e);
        }
        members.forEach(Process::destroy); // The others would wait for it in vain.
    }

    private synchronized void showProgress(long more) {
        long stepsBefore = received / PROGRESS_STEP;
        received += more;
        if (received / PROGRESS_STEP > stepsBefore) {
            System.out.printf("%4d%% %,10d datagrams %4d resets%n", 100 * received / DATAGRAMS, received, resets.get());
        }
    }
}
