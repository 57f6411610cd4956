package io.rds4j;

import static io.rds4j.Nodes.addressOf;
import static io.rds4j.Nodes.bind;
import static io.rds4j.Nodes.receive;
import static io.rds4j.Nodes.send;
import static io.rds4j.Outcomes.LONG;
import static io.rds4j.Outcomes.bytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Outcomes.Events;
import io.rds4j.fixtures.FaultyRelay;
import io.rds4j.fixtures.Ports;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class WatchTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final InetSocketAddress address = Ports.freeAddress();

    @Fabric.OnEach
    void tellsThePresentStateAndThenEachChange(Fabric fabric) throws Exception {
        RdsSocket watcher = bind(nodes.node(fabric::configure));
        Events events = Events.of(watcher, address);
        PeerEvent absent = events.next(false);
        assertThat(absent.address()).isEqualTo(address);
        assertThat(absent.node()).isEqualTo(new UUID(0, 0));
        assertThat(absent.detail()).isNotEmpty();

        RdsNode first = nodes.node(builder -> fabric.configure(builder).name("first"));
        RdsSocket socket = bind(first, address);
        assertThat(events.next(true, first).nodeName()).isEqualTo("first");
        Events.of(watcher, address).next(true, first);

        socket.close();
        events.next(false, first);
        bind(first, address);
        events.next(true, first);

        first.close();
        RdsNode second = nodes.node(builder -> fabric.configure(builder).name("second"));
        bind(second, address);
        events.next(false, first);
        events.next(true, second);
    }

    @Fabric.OnEach
    void aSocketThatIsReplacedAtOnceIsDownAndThenUp(Fabric fabric) throws Exception {
        RdsNode node = nodes.node(fabric::configure);
        RdsSocket socket = bind(node, address);
        bind(node);
        Events events = Events.of(bind(nodes.node(fabric::configure)), address);
        Events own = Events.of(bind(node), address);

        for (int i = 0; i < 3; i++) {
            events.next(true, node);
            own.next(true, node);
            socket.close();
            socket = bind(node, address);
            events.next(false, node);
            own.next(false, node);
        }
    }

    @Fabric.OnEach
    void aLinkThatResumesIsNoEvent(Fabric fabric) throws Exception {
        RdsNode node = nodes.node(fabric::configure);
        RdsNode watching = nodes.node(fabric::configure);
        RdsSocket socket = bind(node, address);
        RdsSocket watcher = bind(watching);
        Events events = Events.of(watcher, address);
        events.next(true, node);
        send(watcher, address, "hello");
        Events back = Events.of(socket, receive(socket).source());
        back.next(true, watching);

        for (int i = 0; i < 4; i++) {
            (i % 2 == 0 ? node : watching).resetLinks();
            watcher.sendAsync(bytes("over the next link"), address, LONG).get();
            socket.sendAsync(bytes("and back"), addressOf(watcher), LONG).get();
        }

        assertThat(watching.stats().counter("links_lost")).isGreaterThanOrEqualTo(4);
        assertThat(events.untaken).isEmpty();
        assertThat(back.untaken).isEmpty();
        socket.close();
        events.next(false, node);
    }

    @Test
    void aClientThatCannotBeDialledIsWatchedOverItsOwnConnection() throws Exception {
        RdsSocket server = bind(nodes.node(Fabric.TCP::configure), address);
        RdsNode node = nodes.node(Fabric.TCP::configure);
        RdsSocket client = bind(node, new InetSocketAddress("127.0.0.2", Ports.free()));
        try (FaultyRelay relay = FaultyRelay.to(address)) {
            send(client, relay.address(), "hello");
            List<Events> watches = new ArrayList<>();
            server.receive(datagram -> {
                watches.add(Events.of(server, datagram.source()));
                watches.add(Events.of(server, datagram.sender()));
            });
            for (Events events : watches) {
                events.next(true, node);
            }

            client.close();

            for (Events events : watches) {
                events.next(false, node);
            }
        }
    }

    @Test
    void aClosedWatchTellsNoMore() throws Exception {
        RdsSocket watcher = bind(nodes.node());
        Events closed = new Events();
        Watch watch = watcher.watch(address, closed);
        Events open = Events.of(watcher, address);
        closed.next(false);
        open.next(false);

        watch.close();
        watch.close();
        bind(nodes.node(), address);

        open.next(true);
        watcher.close();
        assertThat(closed.untaken).isEmpty();
        assertThat(open.untaken).isEmpty();
        assertThatThrownBy(() -> watcher.watch(address, open)).hasMessageContaining("closed");
    }

    @Test
    void aSocketHasALimitOfWatches() throws Exception {
        RdsSocket watcher = bind(nodes.node());
        bind(nodes.node(), address);
        Events.of(watcher, address).next(true);
        Watch last = null;
        for (int i = 1; i < 65_536; i++) {
            last = watcher.watch(address, event -> {});
        }

        assertThatThrownBy(() -> watcher.watch(address, event -> {})).hasMessageContaining("65536 watches");
        last.close();
        Events.of(watcher, address).next(true);
    }
}
