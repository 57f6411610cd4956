package io.rds4j.transport.internal.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class LinePropertiesTest {
    enum Step {
        ADD,
        ADD_FIRST,
        POLL,
        POLL_LAST,
        REMOVE
    }

    @Property(seed = "16385", tries = 200)
    void itBehavesAsTheJdksDeque(@ForAll List<Step> steps) {
        Line<Object> line = new Line<>();
        Deque<Object> model = new ArrayDeque<>();
        List<Object> added = new ArrayList<>(List.of(new Object()));
        for (Step step : steps) {
            Object fresh = new Object();
            switch (step) {
                case ADD -> {
                    line.add(fresh);
                    model.add(fresh);
                    added.add(fresh);
                }
                case ADD_FIRST -> {
                    line.addFirst(fresh);
                    model.addFirst(fresh);
                    added.add(fresh);
                }
                case POLL -> assertThat(line.poll()).isSameAs(model.poll());
                case POLL_LAST -> assertThat(line.pollLast()).isSameAs(model.pollLast());
                case REMOVE -> {
                    Object some = added.get(added.size() * 2 / 3);
                    assertThat(line.remove(some)).isEqualTo(model.remove(some));
                }
            }
            assertThat(IntStream.range(0, line.size()).mapToObj(line::get).toList())
                    .isEqualTo(List.copyOf(model));
        }
    }
}
