package io.rds4j.transport.internal.security;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class JobQueueTest {
    private final ArrayDeque<Runnable> runs = new ArrayDeque<>();
    private final JobQueue queue = new JobQueue(runs::add);
    private final List<String> done = new ArrayList<>();

    @Test
    void handshakesThatHaveBegunGoFirstAndThenTheNewest() {
        queue.add(job("old"), true);
        queue.add(job("begun first"), false);
        queue.add(job("new"), true);
        queue.add(job("begun second"), false);

        runs.forEach(Runnable::run);

        assertThat(done).containsExactly("begun first", "begun second", "new", "old");
    }

    @Test
    void withdrawnJobsNeitherRunNorPileUpAtTheWorkers() {
        for (int i = 0; i < 100; i++) {
            Runnable job = job("withdrawn");
            queue.add(job, true);
            assertThat(queue.withdraw(job)).isTrue();
        }
        Runnable kept = job("kept");
        queue.add(kept, true);

        assertThat(runs).hasSize(1);
        runs.remove().run();
        assertThat(done).containsExactly("kept");
        assertThat(queue.withdraw(kept)).isFalse();
    }

    private Runnable job(String name) {
        return () -> done.add(name);
    }
}
