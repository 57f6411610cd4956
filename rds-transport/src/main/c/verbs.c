/* Protection domains, regions, completion queues, posting and polling. */
#include "binding.h"

#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

/* Natives.END_OF_CHAIN. DiSNI fixes a chain's length when it is prepared; this flag ends one early. */
#define END_OF_CHAIN (1u << 30)

/* A one-sided request as Operations.java writes it. */
struct operation {
    uint64_t local_address, remote_address, compare_or_add, swap;
    uint32_t length, local_key, remote_key;
    uint16_t opcode, flags;
};
_Static_assert(sizeof(struct operation) == 48, "Operations.REQUEST_BYTES");

DISNI(jint, getVersion) { return 32; }
DISNI(jint, getSockAddrInSize) { return sizeof(struct sockaddr_in); }
DISNI(jint, getIbvRecvWRSize) { return sizeof(struct ibv_recv_wr); }
DISNI(jint, getIbvSendWRSize) { return sizeof(struct ibv_send_wr); }
DISNI(jint, getIbvSgeSize) { return sizeof(struct ibv_sge); }
DISNI(jint, getIbvWCSize) { return sizeof(struct ibv_wc); }
DISNI(jint, getRemoteAddressOffset) { return offsetof(struct ibv_send_wr, wr.rdma.remote_addr); }
DISNI(jint, getRKeyOffset) { return offsetof(struct ibv_send_wr, wr.rdma.rkey); }

DISNI(jlong, allocPd, jlong context) {
    return created(env, "ibv_alloc_pd", ibv_alloc_pd(AS(ibv_context, context)));
}

DISNI(jint, getPdHandle, jlong pd) {
    return AS(ibv_pd, pd)->handle;
}

DISNI(jint, deallocPd, jlong pd) {
    return ibv_dealloc_pd(AS(ibv_pd, pd));
}

/* A region for peers counts from the start of its first page, as in the kernel's RDS, and so hides our addresses. */
DISNI(jlong, regMr, jlong pd, jlong address, jint length, jint access, jlong local_key_out, jlong remote_key_out,
      jlong handle_out) {
    int remote = access & (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC);
    uint64_t base = remote ? address % getpagesize() : address;
    struct ibv_mr *region = ibv_reg_mr_iova2(AS(ibv_pd, pd), (void *) (intptr_t) address, length, base, access);
    if (region) {
        *(uint32_t *) (intptr_t) local_key_out = region->lkey;
        *(uint32_t *) (intptr_t) remote_key_out = region->rkey;
        *(uint32_t *) (intptr_t) handle_out = region->handle;
    }
    return created(env, "ibv_reg_mr", region);
}

DISNI(void, deregMr, jlong region) {
    check(env, "ibv_dereg_mr", ibv_dereg_mr(AS(ibv_mr, region)));
}

DISNI(jlong, createCompChannel, jlong context) {
    struct ibv_comp_channel *channel = ibv_create_comp_channel(AS(ibv_context, context));
    if (channel) set_nonblocking(channel->fd);
    return created(env, "ibv_create_comp_channel", channel);
}

DISNI(jint, destroyCompChannel, jlong channel) {
    return ibv_destroy_comp_channel(AS(ibv_comp_channel, channel));
}

DISNI(jlong, createCQ, jlong context, jlong channel, jint entries, jint vector) {
    return created(env, "ibv_create_cq",
                   ibv_create_cq(AS(ibv_context, context), entries, NULL, AS(ibv_comp_channel, channel), vector));
}

DISNI(jint, destroyCQ, jlong cq) {
    return ibv_destroy_cq(AS(ibv_cq, cq));
}

/* Never waits, and acknowledges at once so that destroying the queue never waits either. */
DISNI(jint, getCqEvent, jlong channel, jint timeout_ms) {
    struct ibv_cq *cq;
    void *context;
    if (ibv_get_cq_event(AS(ibv_comp_channel, channel), &cq, &context)) return -1;
    ibv_ack_cq_events(cq, 1);
    return 0;
}

DISNI(jint, reqNotifyCQ, jlong cq, jint solicited_only) {
    return ibv_req_notify_cq(AS(ibv_cq, cq), solicited_only);
}

DISNI(jint, pollCQ, jlong cq, jint limit, jlong completions) {
    return ibv_poll_cq(AS(ibv_cq, cq), limit, AS(ibv_wc, completions));
}

DISNI(void, postRecv, jlong qp, jlong chain) {
    struct ibv_recv_wr *refused;
    check(env, "ibv_post_recv", ibv_post_recv(AS(ibv_qp, qp), AS(ibv_recv_wr, chain), &refused));
}

DISNI(void, postSend, jlong qp, jlong chain) {
    struct ibv_send_wr *last = AS(ibv_send_wr, chain), *refused;
    while (last->next && !(last->send_flags & END_OF_CHAIN)) last = last->next;
    struct ibv_send_wr *rest = last->next;
    last->next = NULL;
    last->send_flags &= ~END_OF_CHAIN;
    check(env, "ibv_post_send", ibv_post_send(AS(ibv_qp, qp), AS(ibv_send_wr, chain), &refused));
    last->next = rest;
}

/* Posts one chain whose requests all carry the same id. Only the last is signalled. */
OURS(void, postOperations, jlong qp, jlong operations, jint count, jlong id) {
    struct {
        struct ibv_send_wr request;
        struct ibv_sge piece;
    } *chain = calloc(count, sizeof *chain);
    if (!chain) {
        fail(env, "calloc", ENOMEM);
        return;
    }
    for (int i = 0; i < count; i++) {
        const struct operation *from = AS(operation, operations) + i;
        struct ibv_send_wr *to = &chain[i].request;
        chain[i].piece = (struct ibv_sge) {from->local_address, from->length, from->local_key};
        to->wr_id = id;
        to->next = i + 1 < count ? &chain[i + 1].request : NULL;
        to->sg_list = &chain[i].piece;
        to->num_sge = from->length ? 1 : 0;
        to->opcode = from->opcode;
        to->send_flags = from->flags | (to->next ? 0 : IBV_SEND_SIGNALED);
        if (to->opcode == IBV_WR_RDMA_READ || to->opcode == IBV_WR_RDMA_WRITE) {
            to->wr.rdma.remote_addr = from->remote_address;
            to->wr.rdma.rkey = from->remote_key;
        } else {
            to->wr.atomic.remote_addr = from->remote_address;
            to->wr.atomic.rkey = from->remote_key;
            to->wr.atomic.compare_add = from->compare_or_add;
            to->wr.atomic.swap = from->swap;
        }
    }
    struct ibv_send_wr *refused;
    check(env, "ibv_post_send", ibv_post_send(AS(ibv_qp, qp), &chain->request, &refused));
    free(chain);
}

OURS(jint, completionChannelFd, jlong channel) {
    return AS(ibv_comp_channel, channel)->fd;
}

OURS(jstring, describeStatus, jint status) {
    return (*env)->NewStringUTF(env, ibv_wc_status_str(status));
}

OURS(void, setMinRnrTimer, jlong qp, jint code) {
    struct ibv_qp_attr attributes = {.min_rnr_timer = code};
    check(env, "ibv_modify_qp", ibv_modify_qp(AS(ibv_qp, qp), &attributes, IBV_QP_MIN_RNR_TIMER));
}

OURS(jint, pageBytes) {
    return getpagesize();
}
