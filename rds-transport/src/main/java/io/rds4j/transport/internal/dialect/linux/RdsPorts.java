package io.rds4j.transport.internal.dialect.linux;

import io.rds4j.transport.internal.dialect.Dialect;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/** The RDS ports that a node's sockets have taken. They are a space of their own, apart from TCP's and UDP's. */
final class RdsPorts {
    static final int PING = 0;
    static final int PROBE = 1;
    static final int FIRST = 2;
    static final int COUNT = 65_536 - FIRST;

    private final Map<Integer, List<InetAddress>> holders = new HashMap<>();
    private int lastPicked = random();

    /** Any port that a socket can have. */
    static int random() {
        return FIRST + ThreadLocalRandom.current().nextInt(COUNT);
    }

    /** The port after {@code port}, going round. */
    static int after(int port) {
        return FIRST + (port + 1 - FIRST) % COUNT;
    }

    /** The free address that a bind to {@code wanted} stands for. */
    InetSocketAddress choose(InetSocketAddress wanted) throws BindException {
        if (wanted.getPort() == PROBE) {
            throw new BindException("Cannot bind " + wanted
                    + ": Linux reserves RDS port 1 for probes. Choose a port from 2 up, or 0 for any free one");
        }
        if (wanted.getPort() != 0 && isFree(wanted.getAddress(), wanted.getPort())) {
            return wanted;
        }
        for (int i = 0; wanted.getPort() == 0 && i < COUNT; i++) {
            lastPicked = after(lastPicked);
            if (isFree(wanted.getAddress(), lastPicked)) {
                return new InetSocketAddress(wanted.getAddress(), lastPicked);
            }
        }
        throw new BindException("Cannot bind " + wanted
                + ": Address already in use by a socket of this node. Close that, or choose another RDS port");
    }

    Dialect.Binding take(InetSocketAddress address) {
        List<InetAddress> ips = holders.computeIfAbsent(address.getPort(), port -> new ArrayList<>(1));
        ips.add(address.getAddress());
        return new Dialect.Binding() {
            @Override
            public InetSocketAddress address() {
                return address;
            }

            @Override
            public void close(Runnable then) {
                if (ips.remove(address.getAddress()) && ips.isEmpty()) {
                    holders.remove(address.getPort());
                }
                then.run();
            }
        };
    }

    private boolean isFree(InetAddress ip, int port) {
        return holders.getOrDefault(port, List.of()).stream()
                .noneMatch(holder -> holder.equals(ip) || holder.isAnyLocalAddress() || ip.isAnyLocalAddress());
    }
}
