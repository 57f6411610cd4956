package application;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Transport;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URL;
import java.nio.ByteBuffer;
import java.util.Random;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** Uses each part of the library that packaging can break, and prints what it saw. */
public final class Main {
    private Main() {}

    /** The arguments are an address of this host and the transports to try, by default loopback's two. */
    public static void main(String[] args) throws Exception {
        String[] words = args.length > 0 ? args : new String[] {"127.0.0.1", "TCP", "SHARED_MEMORY"};
        var anyPort = new InetSocketAddress(InetAddress.getByName(words[0]), 0);
        for (int i = 1; i < words.length; i++) {
            try (RdsNode one = node(words[i]);
                    RdsNode other = node(words[i])) {
                RdsSocket sender = one.bind(anyPort);
                RdsSocket receiver = other.bind(anyPort);
                if (arrivesWhole(64, sender, receiver) && arrivesWhole(1 << 20, sender, receiver)) {
                    System.out.println(one.stats().connections().get(0).transport() + " carried both datagrams");
                }
                System.out.println("JMX shows " + socketsInJmx(one) + " socket");
            }
        }

        URL agrona = ClassLoader.getSystemResource("org/agrona/BitUtil.class");
        System.out.println("Agrona comes from " + String.valueOf(agrona).replaceFirst(".*/(.*)!.*", "$1"));
    }

    private static RdsNode node(String transport) {
        return RdsNode.builder().transport(Transport.valueOf(transport)).build();
    }

    private static boolean arrivesWhole(int size, RdsSocket sender, RdsSocket receiver) throws Exception {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        sender.send(ByteBuffer.wrap(bytes), receiver.getLocalSocketAddress());
        ByteBuffer received = ByteBuffer.allocate(size);
        receiver.setSoTimeout(60_000);
        receiver.receive(received);
        return received.flip().equals(ByteBuffer.wrap(bytes));
    }

    /** A node joins JMX in the background. */
    private static int socketsInJmx(RdsNode node) throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        var bean = new ObjectName("io.rds4j:type=Node,id=" + node.stats().nodeId());
        for (int waitedMillis = 0; !server.isRegistered(bean) && waitedMillis < 60_000; waitedMillis++) {
            Thread.sleep(1);
        }
        return ((Object[]) server.getAttribute(bean, "Sockets")).length;
    }
}
