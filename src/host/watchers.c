#include "host/watchers.h"
#include "host/bindings.h"
#include "host/errors.h"

#include <signal.h>
#include <stdlib.h>

struct Notice {
    Notice *next;
    int first, second;
    Bytes bytes; /* after the name, or NULL */
    char name[];
};

typedef struct Watcher {
    Object object;
    Value listener, context;
    Watch *watch; /* NULL once closed */
} Watcher;

static const ObjectClass watcher_class = {.name = "Watcher", .value_count = 2, .size = sizeof(Watcher)};

typedef struct Messenger {
    bide_future future;
    Context *cx;
    Root watcher;
} Messenger;

Watch *watch_new(Context *cx) {
    TRY(host_open_loop(cx));
    Watch *watch = calloc(1, sizeof *watch);
    if (!watch) FAIL(throw_out_of_memory(cx));
    watch->end = &watch->first;
    return watch;
}

void watch_post(Watch *watch, int first, int second, const char *name) {
    watch_post_bytes(watch, first, second, name, (Bytes){0});
}

void watch_post_bytes(Watch *watch, int first, int second, const char *name, Bytes bytes) {
    size_t size = name ? strlen(name) : 0;
    Notice *notice = calloc(1, sizeof *notice + size + 1 + bytes.size);
    if (!notice) return;
    if (bytes.data) notice->bytes = (Bytes){memcpy(notice->name + size + 1, bytes.data, bytes.size), bytes.size};
    notice->first = first;
    notice->second = second;
    if (name) memcpy(notice->name, name, size);
    *watch->end = notice;
    watch->end = &notice->next;
    task_wake(watch->task);
}

static void free_watch(uv_handle_t *handle) {
    for (Notice *notice = ((Watch *)handle)->first, *next; notice; notice = next) {
        next = notice->next;
        free(notice);
    }
    free(handle);
}

/* The actions that libuv replaced. When the last listener of a signal is removed, libuv sets SIG_DFL instead. */
static struct sigaction saved_signal_actions[NSIG];

static struct sigaction get_signal_action(int signal_number) {
    struct sigaction action = {};
    sigaction(signal_number, nullptr, &action);
    return action;
}

static void close_watch(Watcher *watcher) {
    Watch *watch = watcher->watch;
    if (!watch) return;
    int signal_number = watch->handle.type == UV_SIGNAL ? watch->signal.signum : 0;
    uv_close(&watch->handle, free_watch);
    if (signal_number && get_signal_action(signal_number).sa_handler == SIG_DFL)
        sigaction(signal_number, &saved_signal_actions[signal_number], nullptr);
    watcher->watch = NULL;
}

static bide_poll messenger_poll(bide_future *future, bide_waker *waker) {
    Context *cx = ((Messenger *)future)->cx;
    Watcher *watcher = (Watcher *)((Messenger *)future)->watcher.value;
    Watch *watch = watcher->watch;
    Notice *notice = watch->first;
    if (!notice) return BIDE_PENDING;
    watch->first = notice->next;
    if (!watch->first) watch->end = &watch->first;
    if (watch->first) task_wake(waker);
    Value bytes =
        notice->bytes.data ? cell_value(buffer_new(cx, notice->bytes.data, notice->bytes.size)) : VALUE_UNDEFINED;
    Value values[] = {int_value(notice->first), int_value(notice->second), text_value(cx, notice->name), bytes};
    free(notice);
    if (bytes) {
        host_callback(cx, watcher->context, watcher->listener, VALUE_UNDEFINED, values, COUNT_OF(values));
    } else {
        host_report_pending(cx);
    }
    return BIDE_PENDING;
}

static void messenger_drop(bide_future *future) {
    Root *root = &((Messenger *)future)->watcher;
    close_watch((Watcher *)root->value);
    heap_remove_root(root);
}

Value watcher_new(Context *cx, Watch *watch, int error, Value listener) {
    static const bide_future_ops ops = {messenger_poll, messenger_drop};
    if (error || !(watch->task = loop_new_task(host_of(cx)->loop, sizeof(Messenger), 0))) {
        uv_close(&watch->handle, free_watch);
        return int_value(error ? error : UV_ENOMEM);
    }
    Watcher *watcher = object_create(cx, &watcher_class, NULL);
    watcher->listener = listener;
    watcher->context = async_context_get(cx);
    watcher->watch = watch;
    Messenger *messenger = task_future(watch->task);
    *messenger = (Messenger){BIDE_FUTURE(&ops), cx};
    heap_add_root(&cx->heap, &messenger->watcher, cell_value(watcher));
    return cell_value(watcher);
}

Watch *watch_of(Value value) {
    Watcher *watcher = as_instance(value, &watcher_class);
    return watcher ? watcher->watch : NULL;
}

static void on_signal(uv_signal_t *handle, int number) {
    watch_post((Watch *)handle, number, 0, NULL);
}

/* (number, listener) */
static Value watch_signal(Context *cx, const Args *args) {
    Watch *watch = TRY(watch_new(cx));
    int error = uv_signal_init(host_of(cx)->loop->uv, &watch->signal);
    if (error) {
        free(watch);
        return int_value(error);
    }
    int number = int_arg(args, 0);
    struct sigaction previous = get_signal_action(number);
    error = uv_signal_start(&watch->signal, on_signal, number);
    if (!error && get_signal_action(number).sa_handler != previous.sa_handler) saved_signal_actions[number] = previous;
    return watcher_new(cx, watch, error, arg(args, 1));
}

static void on_file_event(uv_fs_event_t *handle, const char *name, int events, int status) {
    watch_post((Watch *)handle, status, (events & UV_RENAME) != 0, name);
}

/* (path, listener), which takes an error number, whether it was a rename, and the name. */
static Value watch_files(Context *cx, const Args *args) {
    const char *path = TRY(require_text(cx, arg(args, 0), "filename"));
    Watch *watch = TRY(watch_new(cx));
    uv_fs_event_init(host_of(cx)->loop->uv, &watch->files);
    return watcher_new(cx, watch, uv_fs_event_start(&watch->files, on_file_event, path, 0), arg(args, 1));
}

static Value close_watcher(Context *cx, const Args *args) {
    Watcher *watcher = as_instance(arg(args, 0), &watcher_class);
    if (!watcher || !watcher->watch) return VALUE_UNDEFINED;
    Task *task = watcher->watch->task;
    close_watch(watcher);
    task_cancel(task);
    return VALUE_UNDEFINED;
}

static Value set_referenced(Context *cx, const Args *args) {
    Watch *watch = watch_of(arg(args, 0));
    if (watch) (to_boolean(arg(args, 1)) ? uv_ref : uv_unref)(&watch->handle);
    return VALUE_UNDEFINED;
}

const PropertySpec watchers_binding[] = {
    METHOD("watchSignal", watch_signal, 2),
    METHOD("watchFiles", watch_files, 2),
    METHOD("close", close_watcher, 1),
    METHOD("setReferenced", set_referenced, 2),
    {0},
};
