package io.rds4j.jgroups;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jgroups.Address;
import org.jgroups.JChannel;
import org.jgroups.Message;
import org.jgroups.Receiver;

/** Counts numbered messages by sender. After a gap, a repeat or a swap, that sender's count is -1 for good. */
class Tally implements Receiver {
    private final Map<String, Integer> counts = new ConcurrentHashMap<>();

    static void send(JChannel from, Address to, int firstNumber, int count, int bytes) throws Exception {
        for (int i = 0; i < count; i++) {
            from.send(to, ByteBuffer.allocate(bytes).putInt(firstNumber + i).array());
        }
    }

    int countFrom(String sender) {
        return counts.getOrDefault(sender, 0);
    }

    @Override
    public void receive(Message message) {
        int number = ByteBuffer.wrap(message.getArray()).getInt(message.getOffset());
        String sender = message.src().toString();
        counts.put(sender, number == countFrom(sender) ? number + 1 : -1);
    }
}
