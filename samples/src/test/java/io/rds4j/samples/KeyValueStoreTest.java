package io.rds4j.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsExchange;
import io.rds4j.RdsSocket;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class KeyValueStoreTest {
    private static final int WRITES_PER_STEP = 60;

    private final List<InetSocketAddress> names = Stream.generate(Ports::free)
            .limit(3)
            .map(port -> InetSocketAddress.createUnresolved("localhost", port))
            .toList();
    private final ChildJvm[] replicas = new ChildJvm[3];
    private final ExecutorService writers = Executors.newCachedThreadPool();
    private final Set<String> acknowledged = ConcurrentHashMap.newKeySet();
    private final Map<String, String> failed = new ConcurrentHashMap<>();
    private final AtomicInteger nextKey = new AtomicInteger();
    private volatile boolean stopped;

    @AfterEach
    void endAll() {
        stopped = true;
        writers.shutdown();
        Stream.of(replicas).filter(Objects::nonNull).forEach(ChildJvm::close);
    }

    @Test
    void noAcknowledgedWriteIsLostWhenEachRestartsInTurnAndOneIsKilled() throws Exception {
        for (int i = 0; i < 3; i++) {
            replicas[i] = launch("serve", i);
        }
        Stream.of(replicas).forEach(replica -> replica.awaitLine("Serving 0 keys"));
        try (RdsExchange client = RdsExchange.over(new RdsSocket())) {
            publishToAFollower(client);
            List<Future<?>> load = new ArrayList<>();
            for (int i = 0; i < 3; i++) {
                List<InetSocketAddress> order = startingWith(i);
                load.add(writers.submit(() -> write(client, order)));
            }

            for (int i = 0; i < 3; i++) {
                awaitMoreWrites();
                ProcessHandle.of(replicas[i].pid()).orElseThrow().destroy();
                assertThat(replicas[i].awaitExit()).as("ended by SIGTERM").isEqualTo(143);
                restart(i);
            }
            awaitMoreWrites();
            assertThat(failed).as("writes that failed in a rolling restart").isEmpty();

            replicas[1].kill();
            replicas[2].awaitLine("Down: " + names.get(1));
            restart(1);
            awaitMoreWrites();
            stopped = true;
            for (Future<?> writer : load) {
                writer.get();
            }

            replicas[0].kill();
            ByteBuffer dump = client.request(UTF_8.encode("dump"), names.get(1), Await.DEADLINE)
                    .get();
            Set<String> missing = new HashSet<>(acknowledged);
            UTF_8.decode(dump).toString().lines().forEach(line -> missing.remove(line.split(" ", 2)[0]));
            for (String key : missing) {
                assertThat(KeyValueStore.call(client, names, "get " + key)).isEqualTo("value of " + key);
            }
        }
        try (ChildJvm reader = launch("get key0", 0)) {
            assertThat(reader.awaitExit()).as(reader::output).isZero();
            reader.awaitLine("value of key0");
        }
    }

    private void publishToAFollower(RdsExchange client) throws IOException {
        try (RdsSocket follower = new RdsSocket(Ports.freeAddress())) {
            KeyValueStore.call(client, names, "follow localhost:" + follower.getLocalPort());
            KeyValueStore.call(client, names, "put colour deep blue");
            follower.setSoTimeout((int) Await.DEADLINE.toMillis());
            follower.receive(datagram ->
                    assertThat(UTF_8.decode(datagram.payload()).toString()).matches("colour \\d+ deep blue"));
        }
        replicas[0].awaitLine("Dropped localhost");
    }

    private void write(RdsExchange client, List<InetSocketAddress> order) {
        while (!stopped) {
            String key = "key" + nextKey.getAndIncrement();
            try {
                KeyValueStore.call(client, order, "put " + key + " value of " + key);
                acknowledged.add(key);
            } catch (IOException unknownOrNotDone) {
                failed.put(key, unknownOrNotDone + ": " + unknownOrNotDone.getCause());
            }
        }
    }

    private void restart(int index) {
        awaitMoreWrites();
        replicas[index] = launch("serve", index);
        assertThat(replicas[index].awaitLine("Serving")).doesNotContain(" 0 keys");
    }

    private void awaitMoreWrites() {
        int goal = acknowledged.size() + WRITES_PER_STEP;
        Await.until("more writes are acknowledged", () -> acknowledged.size() >= goal);
    }

    private ChildJvm launch(String command, int first) {
        Stream<String> addresses = startingWith(first).stream().map(name -> "localhost:" + name.getPort());
        return ChildJvm.of(KeyValueStore.class)
                .jvmFlags("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Drds4j.silenceTimeout=1m")
                .start(Stream.concat(Stream.of(command), addresses).toArray(String[]::new));
    }

    private List<InetSocketAddress> startingWith(int first) {
        List<InetSocketAddress> order = new ArrayList<>(names);
        Collections.rotate(order, -first);
        return order;
    }
}
