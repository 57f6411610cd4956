package io.rds4j.samples;

import static java.util.concurrent.TimeUnit.MINUTES;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.jgroups.JChannel;
import org.jgroups.Message;
import org.jgroups.Receiver;
import org.jgroups.View;
import org.jgroups.util.Util;

/** Two JGroups members talk, and one dies without a word. Only the name of the stack file is rds4j's. */
public final class GroupChat {
    private static final String STACK = "rds.xml"; // Was "tcp.xml".

    private GroupChat() {}

    public static void main(String[] args) throws Exception {
        System.getProperties().putIfAbsent("jgroups.bind_addr", "127.0.0.1");
        System.getProperties().putIfAbsent("jgroups.tcpping.initial_hosts", "127.0.0.1[7800]");
        BlockingQueue<String> heard = new LinkedBlockingQueue<>();
        CompletableFuture<View> alone = new CompletableFuture<>();
        try (JChannel ann = join("Ann", "100ms");
                JChannel bob = join("Bob", "60s")) {
            bob.setReceiver(new Receiver() {
                @Override
                public void receive(Message message) {
                    heard.add(message.src() + " says " + message.getObject());
                }

                @Override
                public void viewAccepted(View view) {
                    if (view.size() == 1) {
                        alone.complete(view);
                    }
                }
            });

            ann.send(null, "hello, everyone");
            String greeting = heard.poll(1, MINUTES);
            if (greeting == null) {
                throw new IllegalStateException("Bob heard nothing. His view is " + bob.getView());
            }

            Util.shutdown(ann); // As if killed: the transport finds her socket gone.
            System.out.println("PASS: " + greeting + ", and then the group is "
                    + alone.get(1, MINUTES).getMembers());
        }
    }

    /** A member that finds no other in that time starts a group of its own. Only Ann should. */
    private static JChannel join(String name, String searchTime) throws Exception {
        System.setProperty("jgroups.join_timeout", searchTime);
        return new JChannel(STACK).name(name).connect("chat");
    }
}
