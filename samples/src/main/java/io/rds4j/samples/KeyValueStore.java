package io.rds4j.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.rds4j.RdsExchange;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RequestFailedException;
import io.rds4j.Watch;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.stream.Stream;

/**
 * One of three replicas of a store in memory. Every read and write involves two, so one at a time may die or restart.
 * The later of two writes wins, by the replicas' clocks. docs/services.md shows how to run it.
 */
public final class KeyValueStore {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private final Map<String, Entry> entries = new ConcurrentHashMap<>();
    private final Map<SocketAddress, Watch> followers = new ConcurrentHashMap<>();
    private final List<InetSocketAddress> peers;
    private final RdsSocket socket;
    private final RdsExchange exchange;

    private record Entry(String key, long version, String value) {
        static Entry parse(String line) {
            String[] words = line.split(" ", 3);
            return new Entry(words[0], Long.parseLong(words[1]), words[2]);
        }

        Entry newer(Entry other) {
            boolean tie = version == other.version;
            return (tie ? value.compareTo(other.value) >= 0 : version > other.version) ? this : other;
        }

        String line() {
            return key + " " + version + " " + value;
        }
    }

    private KeyValueStore(InetSocketAddress own, List<InetSocketAddress> peers) throws IOException {
        this.peers = peers;
        socket = new RdsSocket(new InetSocketAddress(own.getHostString(), own.getPort()));
        exchange = RdsExchange.over(socket);
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 4 && args[0].equals("serve")) {
            new KeyValueStore(address(args[1]), List.of(address(args[2]), address(args[3]))).serve();
        } else if (args.length == 4 && args[0].matches("(put|get|follow) .*")) {
            try (RdsExchange client = RdsExchange.over(new RdsSocket())) {
                System.out.println(call(
                        client,
                        Stream.of(args).skip(1).map(KeyValueStore::address).toList(),
                        args[0]));
            }
        } else {
            System.err.println("Pass serve, 'put KEY VALUE', 'get KEY' or 'follow HOST:PORT', then HOST:PORT thrice");
            System.exit(2);
        }
    }

    /** A client asks one replica after another, for as long as it is certain that none has acted. */
    static String call(RdsExchange client, List<InetSocketAddress> replicas, String command) throws IOException {
        for (InetSocketAddress replica : replicas) {
            try {
                return ask(client, replica, command).join();
            } catch (CompletionException failed) {
                if (mayHaveRun(failed)) {
                    throw new IOException("It is unknown whether this took effect: " + command, failed.getCause());
                }
            }
        }
        throw new IOException("No replica is serving, so nothing was done: " + command);
    }

    private void serve() throws InterruptedException {
        for (InetSocketAddress peer : peers) {
            try {
                catchUp(peer).join();
            } catch (CompletionException failed) {
                if (mayHaveRun(failed)) { // Otherwise it is not serving, and so has nothing to tell.
                    throw failed;
                }
            }
        }
        exchange.onRequest(Executors.newCachedThreadPool(), (request, sender) -> UTF_8.encode(answer(request)));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            exchange.close();
            RdsNode.shared().close(); // This tells callers exactly which of their last requests did not arrive.
        }));
        System.out.println("Serving " + entries.size() + " keys");
        for (InetSocketAddress peer : peers) {
            socket.watch(peer, event -> {
                System.out.println((event.isUp() ? "Up: " : "Down: ") + peer + ", " + event.detail());
                if (event.isUp()) {
                    CompletableFuture<?> unused = catchUp(peer); // It may have taken writes while we were cut off.
                }
            });
        }
        Thread.currentThread().join();
    }

    private String answer(ByteBuffer request) throws IOException {
        String[] words = UTF_8.decode(request).toString().split(" ", 2);
        return switch (words[0]) {
            case "get" -> agree(new Entry(words[1], 0, "")).value();
            case "put" -> put(words[1].split(" ", 2));
            case "follow" -> follow(address(words[1]));
            case "merge" -> merge(Entry.parse(words[1])).line();
            case "dump" -> entries.values().stream().map(Entry::line).collect(joining("\n"));
            default -> throw new IllegalArgumentException("There is no command " + words[0]);
        };
    }

    private String put(String[] pair) throws IOException {
        if (pair.length != 2 || String.join("", pair).matches("(?s).*\\R.*")) {
            throw new IllegalArgumentException("Pass a key and a value, on one line");
        }
        long version = Math.max(
                System.currentTimeMillis(), merge(new Entry(pair[0], 0, "")).version() + 1);
        Entry written = agree(new Entry(pair[0], version, pair[1]));
        for (SocketAddress full : socket.trySendToAll(UTF_8.encode(written.line()), followers.keySet())) {
            System.out.println(full + " is not keeping up, and misses " + written.key());
        }
        return "stored";
    }

    /** Returns the newest of an entry, once this replica and another both have it. */
    private Entry agree(Entry entry) {
        String command = "merge " + merge(entry).line();
        CompletableFuture<String> one = ask(exchange, peers.get(0), command);
        CompletableFuture<String> other = ask(exchange, peers.get(1), command);
        return merge(Entry.parse(one.exceptionallyCompose(failure -> other)
                .applyToEither(other.exceptionallyCompose(failure -> one), line -> line)
                .join()));
    }

    /** A follower is a plain socket. It gets each write that this replica takes, until it is down. */
    private String follow(SocketAddress follower) {
        followers.computeIfAbsent(
                follower,
                key -> socket.watch(follower, event -> {
                    if (!event.isUp()) {
                        Objects.requireNonNull(followers.remove(follower)).close();
                        System.out.println("Dropped " + follower);
                    }
                }));
        return "following";
    }

    private CompletableFuture<Void> catchUp(SocketAddress peer) {
        return ask(exchange, peer, "dump")
                .thenAccept(dump -> dump.lines().map(Entry::parse).forEach(this::merge));
    }

    private Entry merge(Entry entry) {
        return entry.version() == 0
                ? entries.getOrDefault(entry.key(), entry)
                : entries.merge(entry.key(), entry, Entry::newer);
    }

    private static CompletableFuture<String> ask(RdsExchange exchange, SocketAddress to, String command) {
        return exchange.request(UTF_8.encode(command), to, TIMEOUT)
                .thenApply(reply -> UTF_8.decode(reply).toString());
    }

    private static boolean mayHaveRun(CompletionException failed) {
        return !(failed.getCause() instanceof RequestFailedException failure) || failure.mayHaveRun();
    }

    private static InetSocketAddress address(String hostAndPort) {
        String[] parts = hostAndPort.split(":(?=\\d+$)", 2);
        if (parts.length != 2) {
            throw new IllegalArgumentException("\"" + hostAndPort + "\" is not HOST:PORT");
        }
        return InetSocketAddress.createUnresolved(parts[0], Integer.parseInt(parts[1]));
    }
}
