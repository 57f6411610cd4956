package io.rds4j.transport.internal.core;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** One attempt to find out who is at an address. */
public final class Dial {
    private final Routes routes;
    private final Destination destination;
    private final @Nullable InetAddress boundIp;

    /**
     * How a dial ended.
     *
     * @param isFinal whether the other side said no, rather than nothing
     * @param rejected whether one of the two nodes will not talk to the other
     */
    public record Outcome(String detail, boolean isFinal, boolean rejected) {
        /** The address's node is known now. */
        public static final Outcome ANSWERED = new Outcome("it answered, but its link did not hold", false, false);

        /** Nothing listens at the address. */
        public static Outcome refused() {
            return new Outcome("nothing listens on that TCP port", true, false);
        }

        public static Outcome rejected(String detail) {
            return new Outcome(detail, true, true);
        }

        public static Outcome failed(String detail) {
            return new Outcome(detail, false, false);
        }
    }

    Dial(Routes routes, Destination destination, @Nullable InetAddress boundIp) {
        this.routes = routes;
        this.destination = destination;
        this.boundIp = boundIp;
    }

    public InetSocketAddress address() {
        return destination.address();
    }

    /** The address to dial from, or null for whichever the operating system picks. */
    public @Nullable InetAddress boundIp() {
        return boundIp;
    }

    /** Records that the address means {@code port} over {@code connection}. */
    public void onAnswered(Connection connection, int port) {
        routes.onAnswered(destination, connection, port);
    }

    /** Must be called once, whatever happened. */
    public void end(Outcome outcome) {
        routes.onDialEnded(this, destination, outcome);
    }

    public Destination destination() {
        return destination;
    }
}
