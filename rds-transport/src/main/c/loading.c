/* Lets the library be loaded from a jar, although DiSNI asks for it by name. */
#include "binding.h"

#include <dlfcn.h>

/* By the JNI specification, a process in which this symbol is visible has the library "disni" linked in already. */
JNIEXPORT jint JNI_OnLoad_disni(JavaVM *vm, void *reserved) {
    return JNI_VERSION_1_8;
}

/* The JVM keeps a library's symbols private, so this makes ours visible. */
OURS(void, answerToLoadLibrary) {
    static const char in_this_library;
    Dl_info self;
    if (!dladdr(&in_this_library, &self) || !dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL)) {
        fail(env, "dlopen", ENOENT);
    }
}

OURS(jint, revision) {
    return REVISION;
}
