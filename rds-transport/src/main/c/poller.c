/* An epoll set for event and completion channels, which the JDK's selector cannot wait on. */
#include "binding.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define BATCH 64

OURS(jint, createPoller) {
    int poller = epoll_create1(EPOLL_CLOEXEC);
    if (poller < 0) fail(env, "epoll_create1", errno);
    return poller;
}

OURS(jint, createSignal) {
    int signal = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (signal < 0) fail(env, "eventfd", errno);
    return signal;
}

OURS(void, raise, jint signal) {
    eventfd_write(signal, 1);
}

OURS(jint, createTimer, jlong nanos) {
    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    struct itimerspec once = {.it_value = {.tv_sec = nanos / 1000000000, .tv_nsec = nanos % 1000000000}};
    if (timer < 0) {
        fail(env, "timerfd_create", errno);
    } else {
        timerfd_settime(timer, 0, &once, NULL);
    }
    return timer;
}

/* Edge-triggered, so the waiting thread never has to touch a channel that its owner may be closing. */
OURS(void, watch, jint poller, jint fd, jlong token) {
    struct epoll_event interest = {.events = EPOLLIN | EPOLLET, .data.u64 = token};
    check(env, "epoll_ctl", epoll_ctl(poller, EPOLL_CTL_ADD, fd, &interest));
}

OURS(jint, await, jint poller, jlongArray tokens) {
    struct epoll_event events[BATCH];
    jsize room = (*env)->GetArrayLength(env, tokens);
    int count = epoll_wait(poller, events, room < BATCH ? room : BATCH, -1);
    if (count < 0 && errno != EINTR) fail(env, "epoll_wait", errno);
    for (int i = 0; i < count; i++) {
        jlong token = events[i].data.u64;
        (*env)->SetLongArrayRegion(env, tokens, i, 1, &token);
    }
    return count < 0 ? 0 : count;
}

OURS(void, close, jint fd) {
    close(fd);
}
