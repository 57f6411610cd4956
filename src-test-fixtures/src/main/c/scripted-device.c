/*
 * An RDMA device that a test scripts, linked into libdisni in place of libibverbs and librdmacm. It has every address,
 * connects queue pairs within the process, and carries requests out as they are posted. It is strict: whatever breaks a
 * limit that it has stated, or a rule of access, fails as on hardware. ScriptedDevice.java explains the values.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <infiniband/verbs.h>
#include <jni.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#undef ibv_reg_mr_iova2

/* In the order of ScriptedDevice.Value. */
enum {
    IWARP, ATOMICS, QUEUE_DEPTH, GATHER_ENTRIES, READ_GATHER_ENTRIES, REGION_BYTES, INLINE_BYTES, PAGES_ON_DEMAND, WINDOWS,
    HOLD_TRANSFERS, HOLD_SEND_COMPLETIONS, HOLD_LARGE_PINS, FAIL_NEXT_SEND, CHANGE_ADDRESS,
    OBJECTS, REGISTRATIONS, ON_DEMAND_REGISTRATIONS, HELD_PINS, POSTS, MIXED_POSTS, SENDS, INLINE_SENDS, FENCED_SENDS,
    INVALIDATIONS, TRANSFERS, MOST_GATHER_ENTRIES, ACK_TIMEOUT, TYPE_OF_SERVICE, UNTUNED_CONNECTIONS, VALUES
};
static const long initial[VALUES] = {
    [ATOMICS] = 1, [QUEUE_DEPTH] = 4096, [GATHER_ENTRIES] = 30, [READ_GATHER_ENTRIES] = 30, [REGION_BYTES] = INT64_MAX,
    [INLINE_BYTES] = 256, [WINDOWS] = 1,
};
static long value[VALUES];
__attribute__((constructor)) static void begin(void) { memcpy(value, initial, sizeof value); }

#define MAX_ENTRIES 32
#define RETRY_FOR_EVER 7
#define NEW(type) (value[OBJECTS]++, (struct type *) calloc(1, sizeof(struct type)))
#define DELETE(object) (value[OBJECTS]--, free(object))
#define EACH(item, list) for (typeof(list) item = list; item; item = item->next)
#define PUSH(list, item) (item->next = list, list = item)
#define APPEND(list, item) do { typeof(list) *at = &list; while (*at) at = &(*at)->next; *at = item; } while (0)
#define REMOVE(list, item) do { typeof(list) *at = &list; while (*at != item) at = &(*at)->next; *at = item->next; } while (0)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static void unlock(int *unused) { pthread_mutex_unlock(&lock); }
#define LOCKED __attribute__((cleanup(unlock))) int held = pthread_mutex_lock(&lock)

/* A region, or a window on one. */
static struct key {
    union { struct ibv_mr mr; struct ibv_mw mw; };
    struct key *next;
    struct ibv_pd *pd;
    struct qp *bound_to;
    uint32_t number, access;
    uint64_t base, length;
    char *bytes;
} *keys;

static struct cq {
    struct ibv_cq cq;
    struct cq *next;
    struct ibv_wc *entries;
    long taken, added;
    bool of_sends, armed, solicited_only;
} *cqs;

struct request {
    struct request *next;
    struct ibv_send_wr wr;
    struct ibv_sge entries[MAX_ENTRIES];
    char inlined[1024];
};

struct qp {
    struct ibv_qp qp;
    struct ibv_qp_cap cap;
    struct id *id;
    struct request *sends, *receives;
    unsigned unretired, unsignalled;
    bool broken;
};

static struct id {
    struct rdma_cm_id id;
    struct id *next, *peer;
    bool listening, established, tuned;
    int retries_when_not_ready;
} *ids;

static struct event {
    struct rdma_cm_event event;
    struct event *next;
    char data[256];
} *events;

static void run_all(void);

/* Completion queues */

static void notify(struct cq *cq) {
    cq->armed = false;
    eventfd_write(cq->cq.channel->fd, 1);
}

static void complete(struct ibv_cq *queue, struct ibv_wc completion, bool solicited) {
    struct cq *cq = (struct cq *) queue;
    if (cq->added - cq->taken == queue->cqe) abort();
    cq->entries[cq->added++ % queue->cqe] = completion;
    if (cq->armed && (!cq->solicited_only || solicited || completion.status)) notify(cq);
}

static int poll_cq(struct ibv_cq *queue, int limit, struct ibv_wc *completions) {
    LOCKED;
    struct cq *cq = (struct cq *) queue;
    int count = 0;
    while (count < limit && cq->taken < cq->added && !(cq->of_sends && value[HOLD_SEND_COMPLETIONS])) {
        completions[count++] = cq->entries[cq->taken++ % queue->cqe];
    }
    return count;
}

static int req_notify_cq(struct ibv_cq *queue, int solicited_only) {
    LOCKED;
    ((struct cq *) queue)->armed = true;
    ((struct cq *) queue)->solicited_only = solicited_only;
    return 0;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
    LOCKED;
    struct ibv_comp_channel *channel = NEW(ibv_comp_channel);
    channel->fd = eventfd(0, EFD_CLOEXEC);
    return channel;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) {
    LOCKED;
    close(channel->fd);
    DELETE(channel);
    return 0;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int size, void *unused, struct ibv_comp_channel *channel, int vector) {
    LOCKED;
    if (size > value[QUEUE_DEPTH]) return errno = EINVAL, NULL;
    struct cq *cq = NEW(cq);
    cq->cq = (struct ibv_cq) {.context = context, .channel = channel, .cqe = size};
    cq->entries = calloc(size, sizeof *cq->entries);
    PUSH(cqs, cq);
    return &cq->cq;
}

int ibv_destroy_cq(struct ibv_cq *queue) {
    LOCKED;
    struct cq *cq = (struct cq *) queue;
    REMOVE(cqs, cq);
    free(cq->entries);
    DELETE(cq);
    return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **context) {
    eventfd_t count;
    return eventfd_read(channel->fd, &count);
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count) {}

const char *ibv_wc_status_str(enum ibv_wc_status status) {
    return status == IBV_WC_WR_FLUSH_ERR ? "flushed" : status == IBV_WC_REM_ACCESS_ERR ? "remote access error" : "error";
}

/* Regions and windows */

static struct key *new_key(struct ibv_pd *pd) {
    static uint32_t last;
    struct key *key = NEW(key);
    key->pd = pd;
    key->number = ++last << 8;
    PUSH(keys, key);
    return key;
}

static int delete_key(struct key *key) {
    LOCKED;
    REMOVE(keys, key);
    DELETE(key);
    return 0;
}

static struct key *find_key(struct qp *qp, uint32_t number) {
    EACH(key, keys) {
        if (key->number == number && key->pd == qp->qp.pd && (!key->bound_to || key->bound_to == qp)) return key;
    }
    return NULL;
}

/* Null unless the key opens the range for all of the access. */
static char *reach(struct qp *qp, uint32_t number, uint64_t address, uint64_t length, uint32_t access) {
    struct key *key = find_key(qp, number);
    return key && (key->access & access) == access && address >= key->base && address + length <= key->base + key->length
            ? key->bytes + (address - key->base) : NULL;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
    LOCKED;
    struct ibv_pd *pd = NEW(ibv_pd);
    pd->context = context;
    return pd;
}

int ibv_dealloc_pd(struct ibv_pd *pd) {
    LOCKED;
    EACH(key, keys) if (key->pd == pd) return EBUSY;
    DELETE(pd);
    return 0;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *bytes, size_t length, uint64_t base, unsigned access) {
    LOCKED;
    bool on_demand = access & IBV_ACCESS_ON_DEMAND;
    if ((long) length > value[REGION_BYTES] || (on_demand && !value[PAGES_ON_DEMAND])
            || (access & IBV_ACCESS_REMOTE_ATOMIC && !value[ATOMICS])) return errno = EINVAL, NULL;
    while (value[HOLD_LARGE_PINS] && (long) length >= value[HOLD_LARGE_PINS] && !on_demand) {
        value[HELD_PINS]++;
        pthread_cond_wait(&changed, &lock);
        value[HELD_PINS]--;
    }
    value[REGISTRATIONS]++;
    value[ON_DEMAND_REGISTRATIONS] += on_demand;
    struct key *key = new_key(pd);
    key->mr.lkey = key->mr.rkey = key->number;
    key->access = access, key->base = base, key->length = length, key->bytes = bytes;
    return &key->mr;
}

int ibv_dereg_mr(struct ibv_mr *region) { return delete_key((struct key *) region); }

static struct ibv_mw *alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type) {
    LOCKED;
    if (!value[WINDOWS] || type != IBV_MW_TYPE_2) return errno = EOPNOTSUPP, NULL;
    struct key *key = new_key(pd);
    key->mw = (struct ibv_mw) {.context = pd->context, .rkey = key->number};
    return &key->mw;
}

static int dealloc_mw(struct ibv_mw *window) { return delete_key((struct key *) window); }

/* Queue pairs */

static struct qp *qp_of(struct id *id) { return id ? (struct qp *) id->id.qp : NULL; }

/* Copies between a request's own memory and a range. */
static bool copy(struct qp *qp, struct request *request, char *range, size_t length, bool to_range) {
    if (request->wr.send_flags & IBV_SEND_INLINE) return memcpy(range, request->inlined, length);
    for (int i = 0; i < request->wr.num_sge && length; i++) {
        struct ibv_sge *entry = &request->entries[i];
        size_t step = entry->length < length ? entry->length : length;
        char *own = reach(qp, entry->lkey, entry->addr, entry->length, to_range ? 0 : IBV_ACCESS_LOCAL_WRITE);
        if (!own || !entry->length) return false;
        memmove(to_range ? range : own, to_range ? own : range, step);
        range += step, length -= step;
    }
    return true;
}

static size_t length_of(struct request *request) {
    size_t length = 0;
    for (int i = 0; i < request->wr.num_sge; i++) length += request->entries[i].length;
    return length;
}

enum { NOT_YET = -1 };

static int deliver(struct qp *qp, struct qp *peer, struct request *send) {
    struct request *receive = peer->receives;
    if (!receive) return qp->id->retries_when_not_ready == RETRY_FOR_EVER ? NOT_YET : IBV_WC_RNR_RETRY_EXC_ERR;
    char *buffer = reach(peer, receive->entries->lkey, receive->entries->addr, length_of(send), IBV_ACCESS_LOCAL_WRITE);
    if (!buffer || length_of(send) > length_of(receive)) return IBV_WC_REM_INV_REQ_ERR;
    if (!copy(qp, send, buffer, length_of(send), true)) return IBV_WC_LOC_PROT_ERR;
    if (send->wr.opcode == IBV_WR_SEND_WITH_INV) {
        struct key *window = find_key(peer, send->wr.invalidate_rkey);
        if (!window || !window->bound_to || !window->access) return IBV_WC_REM_INV_REQ_ERR;
        window->access = 0;
        value[INVALIDATIONS]++;
    }
    struct ibv_wc arrival = {.wr_id = receive->wr.wr_id, .byte_len = length_of(send)};
    complete(peer->qp.recv_cq, arrival, send->wr.send_flags & IBV_SEND_SOLICITED);
    peer->receives = receive->next;
    free(receive);
    return IBV_WC_SUCCESS;
}

static int transfer(struct qp *qp, struct qp *peer, struct request *request) {
    struct ibv_send_wr *wr = &request->wr;
    bool write = wr->opcode == IBV_WR_RDMA_WRITE, atomic = !write && wr->opcode != IBV_WR_RDMA_READ;
    uint32_t number = atomic ? wr->wr.atomic.rkey : wr->wr.rdma.rkey;
    char *range = reach(peer, number, wr->wr.rdma.remote_addr, length_of(request),
                        atomic ? IBV_ACCESS_REMOTE_ATOMIC : write ? IBV_ACCESS_REMOTE_WRITE : IBV_ACCESS_REMOTE_READ);
    if (!range) return IBV_WC_REM_ACCESS_ERR;
    /* An adapter answers "not ready" while it faults a page in. */
    if (find_key(peer, number)->access & IBV_ACCESS_ON_DEMAND && !qp->id->retries_when_not_ready) return IBV_WC_RNR_RETRY_EXC_ERR;
    if (!copy(qp, request, range, length_of(request), write)) return IBV_WC_LOC_PROT_ERR;
    uint64_t *word = (uint64_t *) range;
    if (wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) *word += wr->wr.atomic.compare_add;
    if (wr->opcode == IBV_WR_ATOMIC_CMP_AND_SWP && *word == wr->wr.atomic.compare_add) *word = wr->wr.atomic.swap;
    value[TRANSFERS]++;
    return IBV_WC_SUCCESS;
}

static int bind_window(struct qp *qp, struct ibv_send_wr *wr) {
    struct key *window = (struct key *) wr->bind_mw.mw;
    struct ibv_mw_bind_info *range = &wr->bind_mw.bind_info;
    window->bytes = reach(qp, range->mr->lkey, range->addr, range->length, IBV_ACCESS_MW_BIND);
    if (!window->bytes || wr->bind_mw.rkey >> 8 != window->number >> 8) return IBV_WC_MW_BIND_ERR;
    window->number = wr->bind_mw.rkey, window->bound_to = qp;
    window->access = range->mw_access_flags, window->base = range->addr, window->length = range->length;
    return IBV_WC_SUCCESS;
}

static int carry_out(struct qp *qp, struct request *request) {
    struct qp *peer = qp_of(qp->id->peer);
    enum ibv_wr_opcode opcode = request->wr.opcode;
    bool send = opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_INV;
    if (qp->broken) return IBV_WC_WR_FLUSH_ERR;
    if (opcode == IBV_WR_BIND_MW) return bind_window(qp, &request->wr);
    if (!peer || peer->broken) return IBV_WC_RETRY_EXC_ERR;
    if (send) return value[FAIL_NEXT_SEND] ? IBV_WC_GENERAL_ERR : deliver(qp, peer, request);
    return value[HOLD_TRANSFERS] ? NOT_YET : transfer(qp, peer, request);
}

static void run(struct qp *qp) {
    for (struct request *request; (request = qp->sends);) {
        int status = carry_out(qp, request);
        if (status == NOT_YET) break;
        struct ibv_wc completion = {.wr_id = request->wr.wr_id, .status = status};
        if (status == IBV_WC_GENERAL_ERR) completion.vendor_err = value[FAIL_NEXT_SEND], value[FAIL_NEXT_SEND] = 0;
        qp->broken |= status != IBV_WC_SUCCESS;
        qp->unsignalled++;
        if (status || request->wr.send_flags & IBV_SEND_SIGNALED) {
            complete(qp->qp.send_cq, completion, false);
            qp->unretired -= qp->unsignalled, qp->unsignalled = 0;
        }
        qp->sends = request->next;
        free(request);
    }
    for (struct request *receive; qp->broken && (receive = qp->receives); free(receive)) {
        complete(qp->qp.recv_cq, (struct ibv_wc) {.wr_id = receive->wr.wr_id, .status = IBV_WC_WR_FLUSH_ERR}, false);
        qp->receives = receive->next;
    }
}

static void run_all(void) {
    EACH(id, ids) if (qp_of(id)) run(qp_of(id));
}

static int post_send(struct ibv_qp *queue_pair, struct ibv_send_wr *chain, struct ibv_send_wr **refused) {
    LOCKED;
    struct qp *qp = (struct qp *) queue_pair;
    bool any_send = false, any_transfer = false;
    EACH(wr, chain) {
        bool send = wr->opcode == IBV_WR_SEND || wr->opcode == IBV_WR_SEND_WITH_INV;
        bool atomic = wr->opcode == IBV_WR_ATOMIC_CMP_AND_SWP || wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
        if (qp->unretired == qp->cap.max_send_wr) return ENOMEM;
        if (wr->num_sge > (int) qp->cap.max_send_sge || (atomic && !value[ATOMICS]) || (!send && value[IWARP])
                || (wr->opcode == IBV_WR_RDMA_READ && wr->num_sge > value[READ_GATHER_ENTRIES])) return EINVAL;
        struct request *request = calloc(1, sizeof *request);
        request->wr = *wr;
        memcpy(request->entries, wr->sg_list, wr->num_sge * sizeof *wr->sg_list);
        if (wr->send_flags & IBV_SEND_INLINE) {
            if (length_of(request) > qp->cap.max_inline_data) return free(request), EINVAL;
            char *end = request->inlined;
            for (int i = 0; i < wr->num_sge; i++) end = mempcpy(end, (void *) wr->sg_list[i].addr, wr->sg_list[i].length);
            value[INLINE_SENDS]++;
        }
        value[SENDS] += send;
        value[FENCED_SENDS] += send && wr->send_flags & IBV_SEND_FENCE;
        if (wr->num_sge > value[MOST_GATHER_ENTRIES]) value[MOST_GATHER_ENTRIES] = wr->num_sge;
        any_send |= send, any_transfer |= !send && wr->opcode != IBV_WR_BIND_MW;
        qp->unretired++;
        APPEND(qp->sends, request);
    }
    value[POSTS]++;
    value[MIXED_POSTS] += any_send && any_transfer;
    run(qp);
    return 0;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *chain, struct ibv_recv_wr **refused) {
    LOCKED;
    EACH(wr, chain) {
        struct request *receive = calloc(1, sizeof *receive);
        receive->wr.wr_id = wr->wr_id, receive->wr.num_sge = 1, *receive->entries = *wr->sg_list;
        APPEND(((struct qp *) qp)->receives, receive);
    }
    run_all();
    return 0;
}

int rdma_create_qp(struct rdma_cm_id *id, struct ibv_pd *pd, struct ibv_qp_init_attr *wanted) {
    LOCKED;
    struct ibv_qp_cap *cap = &wanted->cap;
    if (cap->max_send_wr > value[QUEUE_DEPTH] || cap->max_recv_wr > value[QUEUE_DEPTH]
            || cap->max_send_sge > value[GATHER_ENTRIES] || cap->max_inline_data > value[INLINE_BYTES]) return errno = EINVAL, -1;
    struct qp *qp = NEW(qp);
    qp->qp = (struct ibv_qp) {.context = pd->context, .pd = pd, .send_cq = wanted->send_cq, .recv_cq = wanted->recv_cq};
    qp->cap = *cap, qp->id = (struct id *) id;
    ((struct cq *) wanted->send_cq)->of_sends = true;
    id->qp = &qp->qp;
    return 0;
}

void rdma_destroy_qp(struct rdma_cm_id *id) {
    LOCKED;
    struct qp *qp = (struct qp *) id->qp;
    qp->broken = true;
    run(qp);
    id->qp = NULL;
    DELETE(qp);
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attributes, int mask) { return 0; }

int ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attributes, int mask, struct ibv_qp_init_attr *initial) {
    return EOPNOTSUPP;
}

/* The device */

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *device) {
    LOCKED;
    *device = (struct ibv_device_attr) {
        .atomic_cap = value[ATOMICS] ? IBV_ATOMIC_HCA : IBV_ATOMIC_NONE,
        .max_qp_wr = value[QUEUE_DEPTH], .max_cqe = value[QUEUE_DEPTH], .max_mr_size = value[REGION_BYTES],
        .max_sge = value[GATHER_ENTRIES], .max_sge_rd = value[READ_GATHER_ENTRIES],
        .max_qp_rd_atom = 16, .max_qp_init_rd_atom = 16,
        .device_cap_flags = value[WINDOWS] ? IBV_DEVICE_MEM_WINDOW_TYPE_2B | IBV_DEVICE_MEM_MGT_EXTENSIONS : 0,
    };
    return 0;
}

static int query_device_ex(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
                           struct ibv_device_attr_ex *device, size_t size) {
    device->odp_caps.general_caps = value[PAGES_ON_DEMAND] ? IBV_ODP_SUPPORT : 0;
    device->odp_caps.per_transport_caps.rc_odp_caps = IBV_ODP_SUPPORT_SEND | IBV_ODP_SUPPORT_READ | IBV_ODP_SUPPORT_WRITE;
    return ibv_query_device(context, &device->orig_attr);
}

static struct ibv_device device = {.name = "scripted0"};
static struct verbs_context verbs = {
    .query_device_ex = query_device_ex,
    .sz = sizeof verbs,
    .context = {
        .device = &device,
        .abi_compat = __VERBS_ABI_IS_EXTENDED,
        .ops = {.poll_cq = poll_cq, .req_notify_cq = req_notify_cq, .post_send = post_send, .post_recv = post_recv,
                .alloc_mw = alloc_mw, .dealloc_mw = dealloc_mw},
    },
};

/* The connection manager */

static struct rdma_cm_id *addressee(struct event *event) { return event->event.listen_id ?: event->event.id; }

static int announce(struct id *id, struct id *listener, int type, int status, const void *data, uint8_t length) {
    struct event *event = calloc(1, sizeof *event);
    event->event = (struct rdma_cm_event) {.id = &id->id, .listen_id = (void *) listener, .event = type, .status = status};
    event->event.param.conn.private_data = length ? memcpy(event->data, data, length) : NULL;
    event->event.param.conn.private_data_len = length;
    APPEND(events, event);
    return eventfd_write(addressee(event)->channel->fd, 1);
}

static void part(struct id *id, const void *data, uint8_t length) {
    if (id->peer) {
        announce(id->peer, NULL, id->established ? RDMA_CM_EVENT_DISCONNECTED : RDMA_CM_EVENT_REJECTED, 28, data, length);
        id->peer = id->peer->peer = NULL;
    }
}

static struct id *new_id(struct rdma_event_channel *channel) {
    struct id *id = NEW(id);
    id->id.channel = channel;
    PUSH(ids, id);
    return id;
}

struct rdma_event_channel *rdma_create_event_channel(void) {
    LOCKED;
    struct rdma_event_channel *channel = NEW(rdma_event_channel);
    channel->fd = eventfd(0, EFD_CLOEXEC);
    return channel;
}

void rdma_destroy_event_channel(struct rdma_event_channel *channel) {
    LOCKED;
    close(channel->fd);
    DELETE(channel);
}

int rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **id, void *context, enum rdma_port_space space) {
    LOCKED;
    *id = &new_id(channel)->id;
    return 0;
}

static void destroy(struct id *id) {
    part(id, NULL, 0);
    for (struct event *event = events, *next; event; event = next) {
        next = event->next;
        if (addressee(event) != &id->id) continue;
        REMOVE(events, event);
        struct id *request = event->event.listen_id ? (struct id *) event->event.id : NULL;
        free(event);
        if (request) destroy(request), next = events;
    }
    REMOVE(ids, id);
    DELETE(id);
}

int rdma_destroy_id(struct rdma_cm_id *id) {
    LOCKED;
    destroy((struct id *) id);
    return 0;
}

int rdma_migrate_id(struct rdma_cm_id *id, struct rdma_event_channel *channel) {
    LOCKED;
    id->channel = channel;
    return eventfd_write(channel->fd, 1);
}

int rdma_set_option(struct rdma_cm_id *id, int level, int name, void *option, size_t size) {
    LOCKED;
    if (level != RDMA_OPTION_ID || size != 1) return errno = EINVAL, -1;
    value[name == RDMA_OPTION_ID_TOS ? TYPE_OF_SERVICE : ACK_TIMEOUT] = *(uint8_t *) option;
    ((struct id *) id)->tuned |= name == RDMA_OPTION_ID_ACK_TIMEOUT;
    return 0;
}

int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *address) {
    LOCKED;
    static uint16_t last_port = 30000;
    id->verbs = &verbs.context;
    id->route.addr.src_sin = *(struct sockaddr_in *) address;
    if (!id->route.addr.src_sin.sin_port) id->route.addr.src_sin.sin_port = htons(++last_port);
    return 0;
}

int rdma_listen(struct rdma_cm_id *id, int backlog) {
    LOCKED;
    ((struct id *) id)->listening = true;
    return 0;
}

int rdma_resolve_addr(struct rdma_cm_id *id, struct sockaddr *source, struct sockaddr *destination, int timeout_ms) {
    LOCKED;
    id->route.addr.dst_sin = *(struct sockaddr_in *) destination;
    return announce((struct id *) id, NULL, RDMA_CM_EVENT_ADDR_RESOLVED, 0, NULL, 0);
}

int rdma_resolve_route(struct rdma_cm_id *id, int timeout_ms) {
    LOCKED;
    return announce((struct id *) id, NULL, RDMA_CM_EVENT_ROUTE_RESOLVED, 0, NULL, 0);
}

int rdma_connect(struct rdma_cm_id *handle, struct rdma_conn_param *request) {
    LOCKED;
    struct id *id = (struct id *) handle;
    struct sockaddr_in *to = &handle->route.addr.dst_sin;
    value[UNTUNED_CONNECTIONS] += !id->tuned;
    EACH(listener, ids) {
        struct sockaddr_in *at = &listener->id.route.addr.src_sin;
        if (!listener->listening || at->sin_port != to->sin_port || at->sin_addr.s_addr != to->sin_addr.s_addr) continue;
        struct id *child = new_id(listener->id.channel);
        child->id.verbs = handle->verbs;
        child->id.route.addr.src_sin = *to, child->id.route.addr.dst_sin = handle->route.addr.src_sin;
        child->peer = id, id->peer = child;
        child->retries_when_not_ready = request->rnr_retry_count;
        return announce(child, listener, RDMA_CM_EVENT_CONNECT_REQUEST, 0, request->private_data, request->private_data_len);
    }
    return announce(id, NULL, RDMA_CM_EVENT_REJECTED, 8, NULL, 0);
}

int rdma_accept(struct rdma_cm_id *handle, struct rdma_conn_param *reply) {
    LOCKED;
    struct id *id = (struct id *) handle;
    if (!id->peer) return errno = ECONNRESET, -1;
    value[UNTUNED_CONNECTIONS] += !id->tuned;
    id->established = id->peer->established = true;
    id->peer->retries_when_not_ready = reply->rnr_retry_count;
    announce(id, NULL, RDMA_CM_EVENT_ESTABLISHED, 0, NULL, 0);
    return announce(id->peer, NULL, RDMA_CM_EVENT_ESTABLISHED, 0, reply->private_data, reply->private_data_len);
}

int rdma_reject(struct rdma_cm_id *id, const void *data, uint8_t length) {
    LOCKED;
    part((struct id *) id, data, length);
    return 0;
}

int rdma_disconnect(struct rdma_cm_id *id) {
    LOCKED;
    part((struct id *) id, NULL, 0);
    if (id->qp) ((struct qp *) id->qp)->broken = true;
    run_all();
    return 0;
}

int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **next) {
    LOCKED;
    EACH(event, events) {
        if (addressee(event)->channel != channel) continue;
        REMOVE(events, event);
        *next = &event->event;
        return 0;
    }
    return errno = EAGAIN, -1;
}

int rdma_ack_cm_event(struct rdma_cm_event *event) {
    free(event);
    return 0;
}

/* The script */

JNIEXPORT jlong JNICALL Java_io_rds4j_fixtures_ScriptedDevice_initial(JNIEnv *env, jclass type, jint index) {
    return initial[index];
}

JNIEXPORT jlong JNICALL Java_io_rds4j_fixtures_ScriptedDevice_load(JNIEnv *env, jclass type, jint index) {
    LOCKED;
    return value[index];
}

JNIEXPORT void JNICALL Java_io_rds4j_fixtures_ScriptedDevice_store(JNIEnv *env, jclass type, jint index, jlong number) {
    LOCKED;
    value[index] = number;
    device.transport_type = value[IWARP] ? IBV_TRANSPORT_IWARP : IBV_TRANSPORT_IB;
    EACH(id, ids) {
        if (index == CHANGE_ADDRESS && number && (id->peer || id->listening)) announce(id, NULL, RDMA_CM_EVENT_ADDR_CHANGE, 0, NULL, 0);
    }
    EACH(cq, cqs) if (index == HOLD_SEND_COMPLETIONS && cq->of_sends) notify(cq);
    run_all();
    pthread_cond_broadcast(&changed);
}
