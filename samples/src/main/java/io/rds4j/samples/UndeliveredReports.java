package io.rds4j.samples;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Undelivered;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;

/** A sender whose worker is down. Each job comes back in a report, and goes to a standby instead. */
public final class UndeliveredReports {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    private static final int JOBS = 5;

    private UndeliveredReports() {}

    /** Reports come one at a time and in the order of sending, on a thread that may block. */
    private static void failOver(RdsSocket sender, Undelivered report, SocketAddress standby) {
        String job = "Job " + report.payload().getInt(0) + ", " + report.reason() + " (" + report.detail() + "): ";
        if (report.mayHaveArrived()) {
            System.out.println(job + "it may have run, so only a job that is safe to repeat could be sent again");
        } else if (report.destination().equals(standby)) {
            System.out.println(job + "the standby is down too");
        } else {
            System.out.println(job + "it certainly did not arrive, so the standby gets it");
            try {
                sender.send(report.payload(), standby);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    public static void main(String[] args) throws IOException {
        try (RdsNode node =
                        RdsNode.builder().deliveryTimeout(Duration.ofSeconds(3)).build();
                RdsSocket sender = node.bind(ANY_PORT);
                RdsSocket standby = new RdsSocket(ANY_PORT)) {
            SocketAddress worker;
            try (RdsSocket gone = new RdsSocket(ANY_PORT)) {
                worker = new InetSocketAddress(ANY_PORT.getAddress(), gone.getLocalPort());
            }

            SocketAddress standbyAddress = new InetSocketAddress(ANY_PORT.getAddress(), standby.getLocalPort());
            node.ping(standbyAddress, Duration.ofMinutes(1)); // Better to find out now that it cannot be reached.
            sender.onUndelivered(report -> failOver(sender, report, standbyAddress));
            for (int job = 0; job < JOBS; job++) {
                sender.send(ByteBuffer.allocate(Integer.BYTES).putInt(0, job), worker);
            }

            standby.setSoTimeout(60_000);
            ByteBuffer received = ByteBuffer.allocate(Integer.BYTES);
            for (int job = 0; job < JOBS; job++) {
                standby.receive(received.clear());
                if (received.getInt(0) != job) {
                    throw new IllegalStateException("Job " + received.getInt(0) + " came instead of job " + job);
                }
            }
        }
        System.out.println("PASS: the standby got all " + JOBS + " jobs, in order");
    }
}
