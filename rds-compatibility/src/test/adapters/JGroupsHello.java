import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jgroups.JChannel;
import org.jgroups.Message;
import org.jgroups.Receiver;

/** Two members on the stack file in the adapter's jar. One sends the other a word, which it prints. */
public class JGroupsHello {
    public static void main(String[] args) throws Exception {
        try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            System.setProperty("jgroups.bind_addr", "127.0.0.1");
            System.setProperty("jgroups.bind_port", "" + free.getLocalPort());
            System.setProperty("jgroups.tcpping.initial_hosts", "127.0.0.1[" + free.getLocalPort() + "]");
            System.setProperty("jgroups.tcp.port_range", "0");
        }
        var arrived = new CompletableFuture<String>();
        try (var first = join("100ms");
                var second = join("60s")) {
            second.setReceiver(new Receiver() {
                @Override
                public void receive(Message message) {
                    arrived.complete(message.getObject());
                }
            });
            first.send(second.getAddress(), "PASS");
            System.out.println(arrived.get(1, TimeUnit.MINUTES));
        }
    }

    /** A member that finds no other in that time starts a group of its own. Only the first should. */
    private static JChannel join(String searchTime) throws Exception {
        System.setProperty("jgroups.join_timeout", searchTime);
        return new JChannel("rds.xml").connect("hello");
    }
}
