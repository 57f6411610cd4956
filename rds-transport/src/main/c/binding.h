/* What the files of libdisni share. Java holds each native object as its address. */
#ifndef RDS4J_BINDING_H
#define RDS4J_BINDING_H

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <jni.h>
#include <rdma/rdma_cma.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* A native method of DiSNI's NativeDispatcher. Their names start with an underscore, which JNI spells "_1". */
#define DISNI(type, name, ...) \
    JNIEXPORT type JNICALL Java_com_ibm_disni_verbs_impl_NativeDispatcher__1##name( \
            JNIEnv *env, jobject dispatcher, ##__VA_ARGS__)

/* A native method of our own class Natives. */
#define OURS(type, name, ...) \
    JNIEXPORT type JNICALL Java_io_rds4j_transport_internal_fabric_verbs_Natives_##name( \
            JNIEnv *env, jclass natives, ##__VA_ARGS__)

#define REVISION 2 /* NativeLibrary.REVISION */

#define AS(type, handle) ((struct type *) (intptr_t) (handle))
#define HANDLE(pointer) ((jlong) (intptr_t) (pointer))

/* Leaves an IOException pending. */
static inline void fail(JNIEnv *env, const char *call, int error) {
    char reason[128], message[256];
    snprintf(message, sizeof message, "%s: %s", call, strerror_r(error, reason, sizeof reason));
    jclass type = (*env)->FindClass(env, "java/io/IOException");
    if (type) (*env)->ThrowNew(env, type, message);
}

/* For a call that returns -1 and sets errno, or returns the error itself. */
static inline void check(JNIEnv *env, const char *call, int result) {
    if (result) fail(env, call, result < 0 ? errno : result);
}

/* For a call that returns NULL and sets errno. */
static inline jlong created(JNIEnv *env, const char *call, void *object) {
    if (!object) fail(env, call, errno);
    return HANDLE(object);
}

static inline int set_nonblocking(int fd) {
    return fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

#endif
