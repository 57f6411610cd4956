package io.rds4j.transport.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import java.lang.reflect.Field;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("java21")
class PollerTest {
    @Test
    void aVirtualThreadWakesTheWatcherWithoutWaitingForTheSelectorsMonitor() {
        try (ChildJvm child = ChildJvm.of(MonitorTaken.class)
                .jvmFlags("--add-opens=java.base/sun.nio.ch=ALL-UNNAMED")
                .start()) {
            assertThat(child.awaitExit()).as(child::output).isZero();
        }
    }

    /** Holds that monitor, as a thread would that has lost its core in a wake-up. */
    static final class MonitorTaken {
        public static void main(String[] args) throws Exception {
            Poller poller = new Poller();
            synchronized (field(field(poller, "selector"), "interruptLock")) {
                for (int round = 0; round < 200; round++) {
                    Thread watcher = Threads.newDaemon("watcher", () -> poller.sleep(TimeUnit.HOURS.toNanos(1)));
                    watcher.start();
                    Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, poller.waker());
                    watcher.join(Await.DEADLINE.toMillis());
                    assertThat(watcher.isAlive()).isFalse();
                }
                Thread blocked = Threads.newDaemon("platform waker", poller.waker());
                blocked.start();
                Await.until("a platform thread meets the monitor", () -> blocked.getState() == Thread.State.BLOCKED);
            }
        }

        private static Object field(Object owner, String name) throws ReflectiveOperationException {
            Field field = owner.getClass().getDeclaredField(name);
            field.setAccessible(true);
            return field.get(owner);
        }
    }
}
