package io.rds4j.transport.internal.queue;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * A double-ended queue that grows before it stores. The JDK's {@code ArrayDeque} grows afterwards, and forgets all of
 * its elements if the heap is full at that moment. Not thread-safe.
 *
 * @param <T> what stands in it
 */
public final class Line<T> {
    private @Nullable Object[] slots = new Object[2];
    private int head;
    private int size;

    public int size() {
        return size;
    }

    public boolean isEmpty() {
        return size == 0;
    }

    /** The element that has {@code index} others before it. */
    @SuppressWarnings("unchecked")
    public T get(int index) {
        return (T) requireNonNull(slots[slotOf(index)]);
    }

    public @Nullable T peek() {
        return size == 0 ? null : get(0);
    }

    /** Makes sure that the next addition allocates nothing. */
    public void makeRoom() {
        if (size == slots.length) {
            @Nullable Object[] larger = new Object[2 * size];
            System.arraycopy(slots, head, larger, 0, size - head);
            System.arraycopy(slots, 0, larger, size - head, head);
            slots = larger;
            head = 0;
        }
    }

    public void add(T element) {
        makeRoom();
        slots[slotOf(size++)] = element;
    }

    public void addFirst(T element) {
        makeRoom();
        head = slotOf(-1);
        slots[head] = element;
        size++;
    }

    public @Nullable T poll() {
        T first = peek();
        if (first != null) {
            slots[head] = null;
            head = slotOf(1);
            size--;
        }
        return first;
    }

    public @Nullable T pollLast() {
        if (size == 0) {
            return null;
        }
        T last = get(size - 1);
        slots[slotOf(--size)] = null;
        return last;
    }

    /** Removes this very object, which is quick near the front, and tells whether it was there. */
    public boolean remove(T element) {
        for (int found = 0; found < size; found++) {
            if (slots[slotOf(found)] == element) {
                for (int i = found; i > 0; i--) {
                    slots[slotOf(i)] = slots[slotOf(i - 1)];
                }
                poll();
                return true;
            }
        }
        return false;
    }

    private int slotOf(int index) {
        return (head + index) & (slots.length - 1);
    }
}
