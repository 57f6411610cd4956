package io.rds4j.cluster;

import static io.rds4j.Nodes.addressOf;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Transport;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.FaultyRelay;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** The other processes, relays and raw connections of one test, which end with it. */
final class Cluster implements AfterEachCallback {
    private final List<AutoCloseable> members = new ArrayList<>();

    <T extends AutoCloseable> T add(T member) {
        members.add(member);
        return member;
    }

    /** An {@link Agent} that has no socket yet. */
    ChildJvm agent(Transport transport, String... flags) {
        return add(Patient.jvm(Agent.class, transport).jvmFlags(flags).start());
    }

    /** An {@link Agent} with a socket at {@code address}. */
    ChildJvm agentAt(InetSocketAddress address, Transport transport, String... flags) {
        ChildJvm agent = agent(transport, flags);
        Commands.run(agent, "bind", address.getPort());
        return agent;
    }

    FaultyRelay relayTo(RdsSocket target) throws IOException {
        return add(FaultyRelay.to(addressOf(target)));
    }

    static void awaitCounter(RdsNode node, String name, long least) {
        Await.until(name + " reaches " + least, () -> node.stats().counter(name) >= least);
    }

    static InetSocketAddress loopback(int port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        for (AutoCloseable member : members) {
            member.close();
        }
    }
}
