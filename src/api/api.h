/* api/api.h: what the files that implement bide/bide.h share. */
#pragma once

#include "bide/bide.h"
#include "host/errors.h"
#include "host/host.h"

struct bide_runtime {
    Host host;
    Link roots;
    void *data;
    bide_uncaught_hook *on_uncaught;
    bide_module_loader *loader;
};

struct bide_root {
    Link link;
    Root root;
    bide_runtime *runtime;
    const char *name;
};

static inline bide_runtime *runtime_of(Context *cx) {
    return (bide_runtime *)host_of(cx);
}

static inline Context *api_enter(bide_runtime *runtime) {
    context_enter(runtime->host.cx);
    return runtime->host.cx;
}

static inline void api_leave(Context *const *entered) {
    Context *cx = *entered;
    if (cx->vm->entry_depth == 1) {
        if (UNLIKELY(cx->termination)) host_of(cx)->stop_reason = cx->termination;
        host_remind(host_of(cx));
    }
    context_leave(cx);
}

/* Declares `cx`, entered until the end of the scope. */
#define ENTER(runtime) Context *const cx __attribute__((cleanup(api_leave))) = api_enter(runtime)

static inline size_t api_size(const char *text, size_t size) {
    return size == BIDE_TERMINATED ? strlen(text) : size;
}

static inline String *api_source(Context *cx, const char *text, size_t size) {
    return string_from_file(cx, text, api_size(text, size));
}

COLD Value api_refuse(Context *cx, Value value);

/* Passes a value that a script may see, and fails for any other. */
static inline Value api_check(Context *cx, Value value) {
    bool is_internal = value && is_cell(value) && as_cell(value)->kind > KIND_BIGINT && !is_object(value);
    return LIKELY(value && !is_internal) ? value : api_refuse(cx, value);
}

/* After the loop has run: fails, with the reason pending, if something other than a normal exit stopped it. */
bool api_check_loop(Context *cx);
/* Makes imports ask the embedder first. */
void api_install_module_hooks(Context *cx);
