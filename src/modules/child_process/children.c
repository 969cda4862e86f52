/* modules/child_process/children.c: starting other programs. Both functions take an object with `file`, `args`, `env`,
 * `cwd`, `detached`, `uid`, `gid` and `stdio`, whose items are a descriptor to share, "pipe", or anything else for
 * none. */
#include "host/bindings.h"
#include "host/bytes.h"
#include "host/errors.h"
#include "host/watchers.h"
#include "loop/stdio.h"
#include "modules/net/sockets.h"

#include <stdlib.h>

enum { MAX_STREAMS = 64 };

/* Its strings are in the collected heap, and `pinned` keeps them. */
typedef struct Plan {
    uv_process_options_t options;
    uv_stdio_container_t streams[MAX_STREAMS];
    Socket *pipes[MAX_STREAMS];
    Array *pinned;
} Plan;

static Array *list_member(Context *cx, Value object, Key key) {
    return list_from_array_like(cx, TRY(value_get(cx, object, key)));
}

/* Each string is copied into an ArrayBuffer, whose bytes never move. */
static void *pin(Context *cx, Plan *plan, const void *bytes, size_t size) {
    ArrayBuffer *buffer = TRY(array_buffer_new(cx, size));
    TRY(array_push(cx, plan->pinned, cell_value(buffer)));
    return bytes ? memcpy(buffer->data, bytes, size) : buffer->data;
}

static char *pin_text(Context *cx, Plan *plan, Value value) {
    const char *text = TRY(require_text(cx, TRY(value), "argument"));
    return pin(cx, plan, text, strlen(text) + 1);
}

static char **pin_list(Context *cx, Plan *plan, Array *list) {
    char **texts = TRY(pin(cx, plan, NULL, (TRY(list)->length + 1) * sizeof(char *)));
    for (uint32_t i = 0; i < list->length; i++) texts[i] = TRY(pin_text(cx, plan, list->items[i]));
    return texts;
}

static bool read_plan(Context *cx, Value given, Plan *plan) {
    *plan = (Plan){.pinned = array_new(cx, 0)};
    uv_process_options_t *options = &plan->options;
    options->file = TRY(pin_text(cx, plan, value_get(cx, given, ATOM(file))));
    options->args = TRY(pin_list(cx, plan, list_member(cx, given, ATOM(args))));
    options->env = TRY(pin_list(cx, plan, list_member(cx, given, ATOM(env))));
    Value folder = TRY(value_get(cx, given, ATOM(cwd)));
    Value user = TRY(value_get(cx, given, ATOM(uid))), group = TRY(value_get(cx, given, ATOM(gid)));
    if (to_boolean(folder)) options->cwd = TRY(pin_text(cx, plan, folder));
    options->flags = (to_boolean(TRY(value_get(cx, given, ATOM(detached)))) ? UV_PROCESS_DETACHED : 0) |
                     (is_int(user) ? UV_PROCESS_SETUID : 0) | (is_int(group) ? UV_PROCESS_SETGID : 0);
    options->uid = (uv_uid_t)as_int(user);
    options->gid = (uv_gid_t)as_int(group);
    Array *streams = TRY(list_member(cx, given, ATOM(stdio)));
    if (streams->length > MAX_STREAMS) return throw_range_error(cx, "A child can have at most %d streams", MAX_STREAMS);
    options->stdio = plan->streams;
    options->stdio_count = (int)streams->length;
    for (uint32_t i = 0; i < streams->length; i++) {
        Value item = streams->items[i];
        if (is_int(item)) stdio_flush(as_int(item)); /* so that the output of the child comes after ours */
        if (is_int(item)) plan->streams[i] = (uv_stdio_container_t){UV_INHERIT_FD, {.fd = as_int(item)}};
        if (strict_equal(cx, item, ATOM(pipe)))
            plan->streams[i].flags = UV_CREATE_PIPE | UV_READABLE_PIPE | UV_WRITABLE_PIPE;
    }
    return true;
}

static void close_pipes(Plan *plan) {
    for (int i = 0; i < MAX_STREAMS; i++) bide_socket_close(plan->pipes[i]);
}

static bool open_pipes(Context *cx, Loop *loop, Plan *plan) {
    for (int i = 0; i < plan->options.stdio_count; i++) {
        if (!(plan->streams[i].flags & UV_CREATE_PIPE)) continue;
        int error = socket_new(loop, SOCKET_PIPE, -1, &plan->pipes[i]);
        if (error) {
            close_pipes(plan);
            return throw_system_error(cx, error, "spawn", NULL);
        }
        plan->streams[i].data.stream = &plan->pipes[i]->stream;
    }
    return true;
}

static void on_exit_watched(uv_process_t *process, int64_t status, int signal) {
    watch_post((Watch *)process, (int)status, signal, NULL);
}

/* (plan, listener): an error number, or [watcher, pid, ...a handle or undefined for each stream]. */
static Value spawn(Context *cx, const Args *args) {
    Loop *loop = host_of(cx)->loop;
    Plan plan;
    TRY(read_plan(cx, arg(args, 0), &plan) && open_pipes(cx, loop, &plan));
    Watch *watch = watch_new(cx);
    plan.options.exit_cb = on_exit_watched;
    Value watcher =
        watch ? watcher_new(cx, watch, uv_spawn(loop->uv, &watch->process, &plan.options), arg(args, 1)) : 0;
    KEEP_ALIVE(plan.pinned);
    if (!watcher || is_int(watcher)) {
        close_pipes(&plan);
        return watcher;
    }
    Array *result = TRY(array_from(cx, VALUES(watcher, int_value(watch->process.pid))));
    for (int i = 0; i < plan.options.stdio_count; i++) {
        TRY(array_push(cx, result, plan.pipes[i] ? cell_value(TRY(handle_new(cx, plan.pipes[i]))) : VALUE_UNDEFINED));
    }
    return cell_value(result);
}

/* A child that is waited for, on a loop of its own. */
typedef struct Awaited {
    uv_process_t process;
    Timer deadline;
    Plan plan;
    Text output[MAX_STREAMS];
    int status, signal, kill_signal, error;
    bool has_exited, has_sent_input;
} Awaited;

static void on_exit_awaited(uv_process_t *process, int64_t status, int signal) {
    Awaited *child = (Awaited *)process;
    child->status = (int)status;
    child->signal = signal;
    child->has_exited = true;
}

static void give_up(Awaited *child, int error) {
    if (child->error) return;
    child->error = error;
    if (!child->has_exited) uv_process_kill(&child->process, child->kill_signal);
}

static bool on_deadline(Loop *loop, LoopNode *node) {
    give_up(CONTAINER_OF(node, Awaited, deadline.node), UV_ETIMEDOUT);
    return true;
}

/* Returns whether more output may come. */
static bool exchange(Awaited *child, double limit) {
    Socket *input = child->plan.pipes[0];
    int descriptor;
    if (input && !input->pending_writes && !child->has_sent_input && !uv_fileno(&input->handle, &descriptor)) {
        shutdown(descriptor, SHUT_WR);
    }
    child->has_sent_input = !input || !input->pending_writes;
    bool is_open = false;
    for (int i = 1; i < child->plan.options.stdio_count; i++) {
        Socket *pipe = child->plan.pipes[i];
        if (!pipe) continue;
        size_t size = socket_input_size(pipe);
        if (size && !child->error) text_append(&child->output[i], pipe->input + pipe->input_start, size);
        socket_consume(pipe, size);
        if ((double)child->output[i].length > limit || child->output[i].failed) give_up(child, UV_ENOBUFS);
        is_open |= !socket_set_reading(pipe, true) && !pipe->read_error;
    }
    return is_open && !child->error;
}

static void wait_for(Context *cx, Loop *loop, Awaited *child, Bytes input, const Args *args) {
    if (child->plan.pipes[0] && input.size) {
        socket_write(child->plan.pipes[0], &(uv_buf_t){.base = (char *)input.data, .len = input.size}, 1);
    }
    child->deadline.node.run = on_deadline;
    if (int_arg(args, 2) > 0 && !timer_start(loop, &child->deadline, (uint32_t)int_arg(args, 2), loop_now(loop))) {
        give_up(child, UV_ENOMEM);
    }
    while (exchange(child, number_arg(args, 3)) || !child->has_exited) loop_turn(loop);
    loop_cancel(loop, &child->deadline.node);
}

/* (plan, input, timeout, largest output, signal to kill with): [error number, pid, status, signal, ...outputs]. */
static Value spawn_sync(Context *cx, const Args *args) {
    Awaited child = {.kill_signal = int_arg(args, 4)};
    Bytes input;
    TRY(read_plan(cx, arg(args, 0), &child.plan) && bytes_of(cx, arg(args, 1), &input));
    Loop *loop = loop_new(&cx->memory);
    if (!loop || loop_open(loop) || !open_pipes(cx, loop, &child.plan)) {
        bide_loop_free(loop);
        return cx->exception ? EXCEPTION : throw_system_error(cx, UV_EMFILE, "spawnSync", NULL);
    }
    for (int i = 0; i < MAX_STREAMS; i++) child.output[i].memory = &cx->memory;
    child.plan.options.exit_cb = on_exit_awaited;
    child.error = uv_spawn(loop->uv, &child.process, &child.plan.options);
    if (!child.error) wait_for(cx, loop, &child, input, args);
    close_pipes(&child.plan);
    bide_loop_free(loop);
    Array *result = array_from(cx, VALUES(int_value(child.error), int_value(child.has_exited ? child.process.pid : 0),
                                          int_value(child.status), int_value(child.signal)));
    for (int i = 0; i < child.plan.options.stdio_count; i++) {
        Text *text = &child.output[i];
        Value output =
            i && child.plan.pipes[i] && result ? cell_value(buffer_new(cx, text->bytes, text->length)) : VALUE_NULL;
        if (result && !(output && array_push(cx, result, output))) result = NULL;
        text_free(text);
    }
    return cell_value(result);
}

const PropertySpec children_binding[] = {METHOD("spawn", spawn, 2), METHOD("spawnSync", spawn_sync, 5), {0}};
