/* The connection manager. Channels never block: timeouts for events are ignored, and waiting is left to poller.c. */
#include "binding.h"

/* An event is acknowledged as soon as it is read, so that destroying an id never waits. This much of it is kept. */
static __thread struct {
    int status;
    uint8_t length;
    jbyte private_data[UINT8_MAX];
} last_event;

static struct rdma_conn_param parameters(int retries, int rnr_retries, const void *private_data, uint8_t length) {
    return (struct rdma_conn_param) {
        .private_data = length ? private_data : NULL,
        .private_data_len = length,
        .responder_resources = RDMA_MAX_RESP_RES,
        .initiator_depth = RDMA_MAX_INIT_DEPTH,
        .retry_count = retries,
        .rnr_retry_count = rnr_retries,
    };
}

static uint8_t copy_private_data(JNIEnv *env, jbyteArray from, jbyte to[UINT8_MAX]) {
    jsize length = (*env)->GetArrayLength(env, from);
    if (length > UINT8_MAX) length = UINT8_MAX; /* Still too long for any transport, so the call will fail. */
    (*env)->GetByteArrayRegion(env, from, 0, length, to);
    return length;
}

DISNI(jlong, createEventChannel) {
    struct rdma_event_channel *channel = rdma_create_event_channel();
    if (channel) set_nonblocking(channel->fd);
    return created(env, "rdma_create_event_channel", channel);
}

DISNI(jint, destroyEventChannel, jlong channel) {
    rdma_destroy_event_channel(AS(rdma_event_channel, channel));
    return 0;
}

DISNI(jlong, createId, jlong channel, jshort port_space) {
    struct rdma_cm_id *id = NULL;
    check(env, "rdma_create_id", rdma_create_id(AS(rdma_event_channel, channel), &id, NULL, port_space));
    return HANDLE(id);
}

DISNI(jint, destroyCmId, jlong id) {
    return rdma_destroy_id(AS(rdma_cm_id, id));
}

DISNI(void, bindAddr, jlong id, jlong address) {
    check(env, "rdma_bind_addr", rdma_bind_addr(AS(rdma_cm_id, id), AS(sockaddr, address)));
}

DISNI(void, listen, jlong id, jint backlog) {
    check(env, "rdma_listen", rdma_listen(AS(rdma_cm_id, id), backlog));
}

/* DiSNI never passes a source. Binding the id first has the same effect. */
DISNI(void, resolveAddr, jlong id, jlong source, jlong destination, jint timeout_ms) {
    check(env, "rdma_resolve_addr",
          rdma_resolve_addr(AS(rdma_cm_id, id), AS(sockaddr, source), AS(sockaddr, destination), timeout_ms));
}

DISNI(void, resolveRoute, jlong id, jint timeout_ms) {
    check(env, "rdma_resolve_route", rdma_resolve_route(AS(rdma_cm_id, id), timeout_ms));
}

DISNI(void, connect, jlong id, jint retries, jint rnr_retries, jlong private_data, jbyte length) {
    struct rdma_conn_param request = parameters(retries, rnr_retries, (void *) (intptr_t) private_data, length);
    check(env, "rdma_connect", rdma_connect(AS(rdma_cm_id, id), &request));
}

DISNI(jint, disconnect, jlong id) {
    return rdma_disconnect(AS(rdma_cm_id, id));
}

DISNI(jint, getCmEvent, jlong channel, jlong listener_out, jlong id_out, jint timeout_ms) {
    struct rdma_cm_event *event;
    if (rdma_get_cm_event(AS(rdma_event_channel, channel), &event)) return -1;
    *(jlong *) (intptr_t) listener_out = HANDLE(event->listen_id);
    *(jlong *) (intptr_t) id_out = HANDLE(event->id);
    last_event.status = event->status;
    last_event.length = event->param.conn.private_data ? event->param.conn.private_data_len : 0;
    if (last_event.length) memcpy(last_event.private_data, event->param.conn.private_data, last_event.length);
    int type = event->event;
    rdma_ack_cm_event(event);
    return type;
}

DISNI(jint, getSrcAddr, jlong id, jlong address_out) {
    *AS(sockaddr_in, address_out) = AS(rdma_cm_id, id)->route.addr.src_sin;
    return 0;
}

DISNI(jint, getDstAddr, jlong id, jlong address_out) {
    *AS(sockaddr_in, address_out) = AS(rdma_cm_id, id)->route.addr.dst_sin;
    return 0;
}

DISNI(jlong, getContext, jlong id) {
    struct ibv_context *context = AS(rdma_cm_id, id)->verbs;
    return context ? HANDLE(context) : -1;
}

DISNI(jlong, createQP, jlong id, jlong pd, jlong send_cq, jlong receive_cq, jint type, jint sends, jint receives,
      jint sizes) {
    struct ibv_qp_init_attr attributes = {
        .send_cq = AS(ibv_cq, send_cq),
        .recv_cq = AS(ibv_cq, receive_cq),
        .qp_type = type,
        .cap = {
            .max_send_wr = sends,
            .max_recv_wr = receives,
            .max_send_sge = sizes >> 16, /* Natives.GATHER_ENTRIES_SHIFT */
            .max_recv_sge = 1,
            .max_inline_data = sizes & 0xffff,
        },
    };
    check(env, "rdma_create_qp", rdma_create_qp(AS(rdma_cm_id, id), AS(ibv_pd, pd), &attributes));
    return HANDLE(AS(rdma_cm_id, id)->qp);
}

DISNI(jint, destroyQP, jlong id) {
    rdma_destroy_qp(AS(rdma_cm_id, id));
    return 0;
}

static void set_option(JNIEnv *env, jlong id, int name, uint8_t value) {
    check(env, "rdma_set_option", rdma_set_option(AS(rdma_cm_id, id), RDMA_OPTION_ID, name, &value, sizeof value));
}

OURS(void, setAckTimeout, jlong id, jint code) {
    set_option(env, id, RDMA_OPTION_ID_ACK_TIMEOUT, code);
}

OURS(void, setTypeOfService, jlong id, jint type_of_service) {
    set_option(env, id, RDMA_OPTION_ID_TOS, type_of_service);
}

OURS(jint, lastEventStatus) {
    return last_event.status;
}

OURS(jbyteArray, lastEventPrivateData) {
    jbyteArray copy = (*env)->NewByteArray(env, last_event.length);
    if (copy) (*env)->SetByteArrayRegion(env, copy, 0, last_event.length, last_event.private_data);
    return copy;
}

OURS(void, accept, jlong id, jint rnr_retries, jbyteArray private_data) {
    jbyte data[UINT8_MAX];
    struct rdma_conn_param reply = parameters(0, rnr_retries, data, copy_private_data(env, private_data, data));
    check(env, "rdma_accept", rdma_accept(AS(rdma_cm_id, id), &reply));
}

OURS(void, reject, jlong id, jbyteArray private_data) {
    jbyte data[UINT8_MAX];
    uint8_t length = copy_private_data(env, private_data, data);
    check(env, "rdma_reject", rdma_reject(AS(rdma_cm_id, id), data, length));
}

OURS(void, migrate, jlong id, jlong channel) {
    check(env, "rdma_migrate_id", rdma_migrate_id(AS(rdma_cm_id, id), AS(rdma_event_channel, channel)));
}

OURS(jint, eventChannelFd, jlong channel) {
    return AS(rdma_event_channel, channel)->fd;
}
