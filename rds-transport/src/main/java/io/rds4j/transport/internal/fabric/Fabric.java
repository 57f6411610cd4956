package io.rds4j.transport.internal.fabric;

import io.rds4j.transport.internal.ring.QueuePair;
import java.io.IOException;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * A fabric that a link can move to from TCP, if both ends manage. There is one instance per node, called by one thread
 * at a time. No call blocks.
 *
 * <p>The dialler makes an {@link #offer} and the acceptor {@link #answer}s it. The dialler polls its {@link Setup}
 * until that has a queue pair, and commits; then the acceptor polls its own. Up to the commit, an {@link IOException}
 * at either end only rules this fabric out for this link, and its message is what users read as the reason.
 */
public interface Fabric {

    /** Throws if TCP is likely to serve {@code peer} better for now. It is asked only where both ends allow TCP. */
    default void checkBetterThanTcp(InetAddress peer) throws IOException {}

    /** Begins a set-up as the dialler. */
    Setup offer(Carrier carrier) throws IOException;

    /** Begins a set-up as the acceptor. The offer is unchecked. */
    Setup answer(Carrier carrier, byte[] offer) throws IOException;

    /** Frees what the fabric keeps between links. They are all closed by now. */
    void close();

    /** One end of a queue pair in the making. */
    interface Setup {
        /**
         * The offer or answer to send, of at most 1 KiB; or null, in which case the carrier is woken when it is worth
         * asking again. Nothing but {@link #close} may be called until there is one.
         */
        byte @Nullable [] message() throws IOException;

        /** Gives the dialler the acceptor's answer, unchecked, before the first {@link #poll}. */
        void onAnswer(byte[] answer) throws IOException;

        /**
         * The queue pair, which from now on owns the carrier's stream and all that was set up; or null, in which case
         * the carrier is woken when it is worth asking again. The dialler's must not write to the stream before its
         * first post.
         */
        @Nullable
        QueuePair poll() throws IOException;

        /** Abandons a set-up that has not yielded its queue pair. The stream stays open. */
        void close();
    }
}
