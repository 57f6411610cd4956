/* Protection domains, regions, completion queues, posting and polling. */
#include "binding.h"

#include <stddef.h>
#include <unistd.h>

/* RequestChain.java writes work requests in this layout. */
#define AT(field, offset) _Static_assert(offsetof(struct ibv_send_wr, field) == offset, #field)
AT(next, 8); AT(sg_list, 16); AT(num_sge, 24); AT(opcode, 28); AT(send_flags, 32); AT(invalidate_rkey, 36);
AT(wr.rdma.remote_addr, 40); AT(wr.rdma.rkey, 48);
AT(wr.atomic.remote_addr, 40); AT(wr.atomic.compare_add, 48); AT(wr.atomic.swap, 56); AT(wr.atomic.rkey, 64);
AT(bind_mw.mw, 80); AT(bind_mw.rkey, 88); AT(bind_mw.bind_info.mr, 96); AT(bind_mw.bind_info.addr, 104);
AT(bind_mw.bind_info.length, 112); AT(bind_mw.bind_info.mw_access_flags, 120);
_Static_assert(sizeof(struct ibv_send_wr) == 128 && sizeof(struct ibv_sge) == 16, "RequestChain.REQUEST_BYTES");

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define HAS_ALL(flags, wanted) (((flags) & (wanted)) == (wanted))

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

OURS(jobject, queryDevice, jlong handle) {
    struct ibv_context *context = AS(ibv_context, handle);
    struct ibv_device_attr_ex extended = {0};
    int error = ibv_query_device_ex(context, NULL, &extended);
    check(env, "ibv_query_device", error);
    if (error) return NULL;
    const struct ibv_device_attr *device = &extended.orig_attr;
    uint32_t paging = extended.odp_caps.general_caps & IBV_ODP_SUPPORT
            ? extended.odp_caps.per_transport_caps.rc_odp_caps : 0;
    uint32_t transfers = IBV_ODP_SUPPORT_SEND | IBV_ODP_SUPPORT_READ | IBV_ODP_SUPPORT_WRITE;
    jclass type = (*env)->FindClass(env, "io/rds4j/transport/internal/fabric/verbs/Capabilities");
    jmethodID constructor = type ? (*env)->GetMethodID(env, type, "<init>", "(Ljava/lang/String;ZZIIIIJZZZZ)V") : NULL;
    jstring name = constructor ? (*env)->NewStringUTF(env, context->device->name) : NULL;
    return !name ? NULL : (*env)->NewObject(env, type, constructor, name,
            context->device->transport_type == IBV_TRANSPORT_IWARP,
            device->atomic_cap != IBV_ATOMIC_NONE,
            MIN(device->max_qp_wr, device->max_cqe),
            device->max_sge,
            device->max_sge_rd,
            MIN(device->max_qp_rd_atom, device->max_qp_init_rd_atom),
            (jlong) MIN(device->max_mr_size, INT64_MAX),
            HAS_ALL(paging, transfers),
            HAS_ALL(paging, transfers | IBV_ODP_SUPPORT_ATOMIC),
            (device->device_cap_flags & (IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B)) != 0,
            (device->device_cap_flags & IBV_DEVICE_MEM_MGT_EXTENSIONS) != 0);
}

/*
 * A pinned region for peers counts from the start of its first page, as in the kernel's RDS, and so hides our addresses.
 * Not every device that pages on demand can do that.
 */
static uint64_t base_of(jlong address, jint access) {
    int remote = access & (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC);
    return remote && !(access & IBV_ACCESS_ON_DEMAND) ? address % getpagesize() : address;
}

OURS(jlong, baseOf, jlong address, jint access) {
    return base_of(address, access);
}

DISNI(jlong, regMr, jlong pd, jlong address, jint length, jint access, jlong local_key_out, jlong remote_key_out,
      jlong handle_out) {
    struct ibv_mr *region =
            ibv_reg_mr_iova2(AS(ibv_pd, pd), (void *) (intptr_t) address, length, base_of(address, access), access);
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

OURS(jlong, createWindow, jlong pd) {
    return created(env, "ibv_alloc_mw", ibv_alloc_mw(AS(ibv_pd, pd), IBV_MW_TYPE_2));
}

OURS(jint, nextKeyOf, jlong window) {
    return ibv_inc_rkey(AS(ibv_mw, window)->rkey);
}

OURS(void, destroyWindow, jlong window) {
    check(env, "ibv_dealloc_mw", ibv_dealloc_mw(AS(ibv_mw, window)));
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

/* Of a failed completion DiSNI reads the opcode, which means nothing, and skips the vendor's error. So they swap. */
DISNI(jint, pollCQ, jlong cq, jint limit, jlong batch) {
    struct ibv_wc *completions = AS(ibv_wc, batch);
    int count = ibv_poll_cq(AS(ibv_cq, cq), limit, completions);
    for (int i = 0; i < count; i++) {
        if (completions[i].status != IBV_WC_SUCCESS) completions[i].opcode = completions[i].vendor_err;
    }
    return count;
}

DISNI(void, postRecv, jlong qp, jlong chain) {
    struct ibv_recv_wr *refused;
    check(env, "ibv_post_recv", ibv_post_recv(AS(ibv_qp, qp), AS(ibv_recv_wr, chain), &refused));
}

OURS(void, post, jlong qp, jlong chain) {
    struct ibv_send_wr *refused;
    check(env, "ibv_post_send", ibv_post_send(AS(ibv_qp, qp), AS(ibv_send_wr, chain), &refused));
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

OURS(jstring, describePath, jlong qp) {
    struct ibv_qp_attr attributes = {0};
    struct ibv_qp_init_attr initial;
    char words[64] = "path unknown";
    if (!ibv_query_qp(AS(ibv_qp, qp), &attributes, IBV_QP_TIMEOUT | IBV_QP_AV, &initial)) {
        snprintf(words, sizeof words, "ack timeout %llu ms, traffic class %d",
                 (4096ULL << (attributes.timeout & 31)) / 1000000, attributes.ah_attr.grh.traffic_class);
    }
    return (*env)->NewStringUTF(env, words);
}
