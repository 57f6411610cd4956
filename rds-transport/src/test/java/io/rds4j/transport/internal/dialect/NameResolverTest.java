package io.rds4j.transport.internal.dialect;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.core.Dials;
import io.rds4j.transport.internal.core.LoneEngine;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.runtime.Workers;
import io.rds4j.transport.internal.security.AllowList;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The name service and the dialect are both played by the test, so nothing here touches a network. */
class NameResolverTest {
    private static final InetAddress FIRST = ip("127.0.0.11");
    private static final InetAddress SECOND = ip("127.0.0.12");
    private static final InetAddress FORBIDDEN = ip("127.0.1.1");
    private static final InetAddress VERSION_6 = ip("::1");

    private final LoneEngine host = new LoneEngine(LoneEngine.limits(true), new Counters());
    private final Map<String, CompletableFuture<InetAddress[]>> answers = new ConcurrentHashMap<>();
    private final List<Thread> askers = new CopyOnWriteArrayList<>();
    private final ArrayDeque<Dial> dialled = new ArrayDeque<>();
    private final Dialect dialect = (Dialect) Proxy.newProxyInstance(
            Dialect.class.getClassLoader(),
            new Class<?>[] {Dialect.class},
            (proxy, method, arguments) -> dialled.add((Dial) arguments[0]));
    private final NameResolver resolver =
            new NameResolver(host.engine, AllowList.of(List.of("127.0.0.0/24", "::1/128")), new Workers(), dialect) {
                @Override
                InetAddress[] addressesOf(String name) throws UnknownHostException {
                    askers.add(Thread.currentThread());
                    InetAddress[] found = answers.get(name).join();
                    if (found.length == 0) {
                        throw new UnknownHostException(name);
                    }
                    return found;
                }
            };
    private final Dials service = dialsTo("service", 4000);

    @AfterEach
    void noLookUpRanOnTheEnginesThread() {
        answers.values().forEach(answer -> answer.complete(new InetAddress[0]));
        assertThat(askers).isNotEmpty().doesNotContain(Thread.currentThread());
    }

    @Test
    void everyAddressIsTriedInTurnAndOnlyTheLastWithoutHaste() {
        answer("service", FIRST, VERSION_6, SECOND);

        resolver.dial(service.next(null));

        for (InetAddress ip : List.of(FIRST, VERSION_6, SECOND)) {
            Dial dial = awaitDial();
            assertThat(service.haveEnded()).isFalse();
            assertThat(dial.address()).isEqualTo(new InetSocketAddress(ip, 4000));
            assertThat(dial.patienceNanos() == Timers.NEVER).isEqualTo(ip.equals(SECOND));
            dial.end(Dial.Outcome.refused());
        }
        assertThat(service.haveEnded()).isTrue();
        assertThat(service.next(null).isRedial()).isTrue();
    }

    @Test
    void anAnswerEndsTheSearchAndTheNextDialAsksAgain() {
        answer("service", FIRST, VERSION_6);
        resolver.dial(service.next(null));
        awaitDial().end(Dial.Outcome.ANSWERED);
        assertThat(dialled).isEmpty();

        answer("service", SECOND);
        resolver.dial(service.next(null));

        assertThat(awaitDial().address().getAddress()).isEqualTo(SECOND);
        assertThat(askers).hasSize(2);
    }

    @Test
    void addressesThatAreForbiddenOrOfTheOtherVersionAreSkipped() {
        answer("service", FORBIDDEN, VERSION_6, SECOND);

        resolver.dial(service.next(FIRST));

        assertThat(awaitDial().address().getAddress()).isEqualTo(SECOND);
    }

    @Test
    void aNameThatDoesNotResolveFailsItsDialAndMayResolveLater() {
        answer("service");
        resolver.dial(service.next(null));
        runUntil(service::haveEnded);
        assertThat(dialled).isEmpty();

        answer("service", FIRST);
        resolver.dial(service.next(null));

        assertThat(awaitDial().isRedial()).isTrue();
    }

    @Test
    void aLookUpThatHangsTakesOneThreadAndHoldsUpNoOtherName() {
        answers.put("service", new CompletableFuture<>());
        answer("healthy", SECOND);
        for (int port = 1; port <= 100; port++) {
            resolver.dial(dialsTo("service", port).next(null));
        }
        resolver.dial(service.next(null));

        resolver.dial(dialsTo("healthy", 4000).next(null));

        assertThat(awaitDial().address().getAddress()).isEqualTo(SECOND);
        assertThat(service.haveEnded()).isFalse();
        host.runAfter(host.engine.limits().handshakeNanos());
        assertThat(service.haveEnded()).isTrue();

        resolver.dial(service.next(null));
        answers.get("service").complete(new InetAddress[] {FIRST});

        assertThat(awaitDial().address()).isEqualTo(new InetSocketAddress(FIRST, 4000));
        assertThat(dialled).as("dials that had timed out").isEmpty();
        assertThat(askers).hasSize(2);
    }

    private Dials dialsTo(String name, int port) {
        return new Dials(host, InetSocketAddress.createUnresolved(name, port));
    }

    private void answer(String name, InetAddress... addresses) {
        answers.put(name, CompletableFuture.completedFuture(addresses));
    }

    private Dial awaitDial() {
        runUntil(() -> !dialled.isEmpty());
        return dialled.remove();
    }

    private void runUntil(BooleanSupplier condition) {
        Await.until("the look-up", () -> {
            host.runAfter(0);
            return condition.getAsBoolean();
        });
    }

    private static InetAddress ip(String literal) {
        return new InetSocketAddress(literal, 0).getAddress();
    }
}
