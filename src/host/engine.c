/* host/engine.c: the binding through which embedded scripts see what only the engine knows. */
#include "builtins/collections.h"
#include "host/bindings.h"
#include "host/bytes.h"
#include "host/errors.h"
#include "host/plain_data.h"
#include "host/scripts.h"
#include "host/timers.h"
#include "loop/stdio.h"
#include "runtime/interpreter/error.h"
#include "runtime/module/module.h"

#include <unistd.h>

/* (promise) */
static Value collect_and_resolve(Context *cx, const Args *args) {
    heap_collect(&cx->heap, true);
    return undefined_unless_failed(promise_resolve(cx, as_promise(args->values[0]), VALUE_UNDEFINED));
}

/* (options): with `execution: "async"`, collects again in a task and returns a promise for that. */
Value host_collect_garbage(Context *cx, const Args *args) {
    host_of(cx)->scrubs_stacks = true;
    host_scrub_stacks(cx);
    heap_collect(&cx->heap, true);
    if (!is_object(arg(args, 0)) ||
        !strict_equal(cx, TRY(value_get(cx, args->values[0], ATOM(execution))), ATOM(async)))
        return VALUE_UNDEFINED;
    Promise *promise = promise_new(cx);
    return timers_enqueue_task(cx, cell_value(function_new(cx, collect_and_resolve, "", 1)), cell_value(promise))
               ? cell_value(promise)
               : EXCEPTION;
}

/* What kind of object a value really is, whatever its prototype says: "Map", "Error", "Uint8Array"; or "". */
static Value class_of(Context *cx, const Args *args) {
    Value value = arg(args, 0);
    if (!is_object(value)) return cell_value(EMPTY_STRING);
    if (is_proxy(value)) return ATOM(Proxy);
    if (is_callable(value)) return ATOM(Function);
    const ObjectClass *class = object_class(as_object(value));
    if (class == &plain_class) return ATOM(Object);
    if (class == &module_namespace_class) return ATOM(Module);
    if (class == &error_class) return ATOM(Error);
    switch (as_cell(value)->kind) {
    case KIND_ARRAY:
    case KIND_SPARSE_ARRAY: return ATOM(Array);
    case KIND_ARGUMENTS:
    case KIND_SPARSE_ARGUMENTS: return ATOM(Arguments);
    case KIND_PROMISE: return ATOM(Promise);
    case KIND_GENERATOR: return ATOM(Generator);
    case KIND_ASYNC_GENERATOR: return ATOM(AsyncGenerator);
    default: return unwrap_primitive(value) != value ? ATOM(Boxed) : key_from_c(cx, class->name);
    }
}

/* The class prototype that an object had before it was given a null one, or undefined. */
static Value former_prototype(Context *cx, const Args *args) {
    return hole_to_undefined(
        object_get_private(cx, TRY(to_object(cx, arg(args, 0))), cell_value(&former_prototype_key)));
}

static Value unbox(Context *cx, const Args *args) {
    return unwrap_primitive(arg(args, 0));
}

/* "class", "async", "generator", "async generator" or "". */
static Value function_kind(Context *cx, const Args *args) {
    Code *code = function_code(arg(args, 0));
    if (!code) return cell_value(EMPTY_STRING);
    const FunctionInfo *info = code->info;
    const char *generator = info->is_async ? "async generator" : "generator";
    return key_from_c(cx, info->is_class ? "class" : info->is_generator ? generator : info->is_async ? "async" : "");
}

/* [state, result, is handled] */
static Value promise_details(Context *cx, const Args *args) {
    if (!is_promise(arg(args, 0))) return VALUE_UNDEFINED;
    Promise *promise = as_promise(args->values[0]);
    PromiseState state = promise_state(promise);
    return cell_value(
        array_from(cx, VALUES(int_value(state), state == PROMISE_PENDING ? VALUE_UNDEFINED : promise->result,
                              boolean_value(promise->object.cell.flags & PROMISE_HANDLED))));
}

/* [target, handler], both null once revoked. */
static Value proxy_details(Context *cx, const Args *args) {
    if (!is_proxy(arg(args, 0))) return VALUE_UNDEFINED;
    Proxy *proxy = (Proxy *)args->values[0];
    if (!proxy->handler) return cell_value(array_from(cx, VALUES(VALUE_NULL, VALUE_NULL)));
    return cell_value(array_from(cx, VALUES(cell_value(proxy->target), cell_value(proxy->handler))));
}

/* [whether it gives entries, the items left] of a Map's or a Set's iterator, which does not advance. */
static Value iterator_details(Context *cx, const Args *args) {
    CollectionIterator *of_map = as_instance(arg(args, 0), &map_iterator_class);
    CollectionIterator *iterator = of_map ? of_map : as_instance(arg(args, 0), &set_iterator_class);
    if (!iterator) return VALUE_UNDEFINED;
    Array *items = array_new(cx, 0);
    CollectionCursor cursor = iterator->cursor;
    for (CollectionEntry *entry; iterator->collection && (entry = collection_next(iterator->collection, &cursor));) {
        Value key = entry->key, value = of_map ? entry->value : key;
        if (iterator->kind == ITERATE_ENTRIES) value = cell_value(array_from(cx, VALUES(key, value)));
        TRY(array_push(cx, items, iterator->kind == ITERATE_KEYS ? key : value));
    }
    return cell_value(array_from(cx, VALUES(boolean_value(iterator->kind == ITERATE_ENTRIES), cell_value(items))));
}

/* The own keys of an array or a view that are not indexes. */
static Value named_keys(Context *cx, const Args *args) {
    Array *keys = TRY(ordinary_own_keys(cx, TRY(to_object(cx, arg(args, 0))))), *named = array_new(cx, 0);
    for (uint32_t i = 0, index; i < keys->length; i++) {
        if (!key_to_index(keys->items[i], &index)) TRY(array_push(cx, named, keys->items[i]));
    }
    return cell_value(named);
}

static Value copy_plain(Context *cx, const Args *args) {
    return plain_copy(cx, arg(args, 0));
}

static Value compare_plain(Context *cx, const Args *args) {
    return plain_equal(cx, arg(args, 0), arg(args, 1));
}

static Value get_async_context(Context *cx, const Args *args) {
    return async_context_get(cx);
}

static Value set_async_context(Context *cx, const Args *args) {
    async_context_set(cx, is_object(arg(args, 0)) ? args->values[0] : VALUE_UNDEFINED);
    return VALUE_UNDEFINED;
}

/* Milliseconds since the runtime began. */
static Value now(Context *cx, const Args *args) {
    return number_value((double)(host_clock(cx) - (int64_t)host_of(cx)->start_time) / 1e6);
}

static Value get_time_origin(Context *cx, const Args *args) {
    return number_value(host_of(cx)->time_origin);
}

/* When each Milestone was reached, on the same scale as `now`; or -1. */
static Value milestones(Context *cx, const Args *args) {
    Array *times = array_new(cx, MILESTONE_COUNT);
    for (int i = 0; i < MILESTONE_COUNT; i++) {
        uint64_t time = host_of(cx)->milestones[i];
        TRY(array_push(cx, times, number_value(time ? (double)(time - host_of(cx)->start_time) / 1e6 : -1)));
    }
    return cell_value(times);
}

/* Milliseconds that the loop has waited. */
static Value idle_time(Context *cx, const Args *args) {
    return number_value((double)host_of(cx)->loop->idle_time / 1e6);
}

static Value memory_limit(Context *cx, const Args *args) {
    return number_value((double)(cx->memory.find_limit ? cx->memory.find_limit() : cx->memory.limit));
}

static Value sleep_for(Context *cx, const Args *args) {
    uv_sleep((unsigned)MAX(int_arg(args, 0), 0));
    return VALUE_UNDEFINED;
}

int host_write_output(Context *cx, int descriptor, const void *bytes, size_t size) {
    constexpr size_t MAX_BACKLOG = 64 << 20;
    size_t max_backlog = cx->options.memory_limit ? MIN(cx->options.memory_limit / 4, MAX_BACKLOG) : MAX_BACKLOG;
    return stdio_write(descriptor, bytes, size, host_of(cx)->kind == HOST_BARE ? 0 : max_backlog);
}

/* (descriptor, a string or a view): returns an error number. */
static Value write_output(Context *cx, const Args *args) {
    Bytes bytes;
    TRY(bytes_of(cx, arg(args, 1), &bytes));
    return int_value(host_write_output(cx, int_arg(args, 0), bytes.data, bytes.size));
}

static Value get_output_backlog(Context *cx, const Args *args) {
    return int64_value((int64_t)stdio_get_backlog(int_arg(args, 0)));
}

typedef struct FlushTask {
    bide_future future;
    StdioFlushFuture flush;
    Context *cx;
    Root callback;
} FlushTask;

static bide_poll poll_flush_task(bide_future *future, bide_waker *waker) {
    FlushTask *self = (FlushTask *)future;
    if (bide_future_poll(&self->flush.future, waker) == BIDE_PENDING) return BIDE_PENDING;
    host_callback(self->cx, VALUE_UNDEFINED, self->callback.value, VALUE_UNDEFINED,
                  VALUES(int_value(self->flush.future.error)));
    return BIDE_READY;
}

static void drop_flush_task(bide_future *future) {
    bide_future_drop(&((FlushTask *)future)->flush.future);
    heap_remove_root(&((FlushTask *)future)->callback);
}

/* (descriptor, callback): calls `callback(error number)` when the present backlog has been written. */
static Value await_output(Context *cx, const Args *args) {
    static const bide_future_ops ops = {poll_flush_task, drop_flush_task};
    Task *task = TRY(host_new_task(cx, sizeof(FlushTask), TASK_FOREGROUND));
    FlushTask *self = task_future(task);
    *self = (FlushTask){BIDE_FUTURE(&ops), stdio_flush_later(int_arg(args, 0)), cx};
    heap_add_root(&cx->heap, &self->callback, arg(args, 1));
    task_wake(task);
    return VALUE_UNDEFINED;
}

bool host_is_terminal(Context *cx, int descriptor) {
    if (descriptor != STDOUT_FILENO && descriptor != STDERR_FILENO) return isatty(descriptor);
    HostSlot slot = descriptor == STDOUT_FILENO ? SLOT_STDOUT_IS_TERMINAL : SLOT_STDERR_IS_TERMINAL;
    if (!host_slot(cx, slot)) host_set_slot(cx, slot, boolean_value(isatty(descriptor)));
    return host_slot(cx, slot) == VALUE_TRUE;
}

/* Whether the arguments print with no format, inspection or colour. */
static Value is_terminal(Context *cx, const Args *args) {
    return boolean_value(host_is_terminal(cx, int_arg(args, 0)));
}

static Value route_console(Context *cx, const Args *args) {
    return host_set_slot(cx, SLOT_CONSOLE_IS_SCRIPTED, VALUE_TRUE);
}

static Value describe_error(Context *cx, const Args *args) {
    return cell_value(describe_uncaught(cx, arg(args, 0)));
}

/* Treats a value as a callback's uncaught error, without unwinding the caller unless it is fatal. */
static Value report_error(Context *cx, const Args *args) {
    return host_report(cx, arg(args, 0), VALUE_UNDEFINED) ? VALUE_UNDEFINED : EXCEPTION;
}

static Value is_loaded(Context *cx, const Args *args) {
    return boolean_value(script_is_loaded(cx, TRY(require_text(cx, arg(args, 0), "name"))));
}

static Value get_host_kind(Context *cx, const Args *args) {
    return host_of(cx)->kind == HOST_NODE ? ATOM(node) : host_of(cx)->kind == HOST_BROWSER ? ATOM(browser) : ATOM(bare);
}

static Value get_loop_policy(Context *cx, const Args *args) {
    LoopPolicy policy = host_of(cx)->loop->policy;
    return policy == LOOP_NODE ? ATOM(node) : policy == LOOP_NODE10 ? ATOM(node10) : ATOM(browser);
}

/* An array of [number, name, description] for each system error. */
static Value system_errors(Context *cx, const Args *args) {
#define AS_ROW(name, text) {UV_##name, #name},
    static const struct {
        int number;
        const char *name;
    } errors[] = {UV_ERRNO_MAP(AS_ROW)};
    Array *list = array_new(cx, COUNT_OF(errors));
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        Value name = text_value(cx, errors[i].name), text = text_value(cx, bide_strerror(errors[i].number));
        TRY(array_push(cx, list, cell_value(array_from(cx, VALUES(int_value(errors[i].number), name, text)))));
    }
    return cell_value(list);
}

const PropertySpec engine_binding[] = {
    METHOD("collectGarbage", host_collect_garbage, 0),
    METHOD("classOf", class_of, 1),
    METHOD("formerPrototype", former_prototype, 1),
    METHOD("unbox", unbox, 1),
    METHOD("functionKind", function_kind, 1),
    METHOD("promiseDetails", promise_details, 1),
    METHOD("proxyDetails", proxy_details, 1),
    METHOD("iteratorDetails", iterator_details, 1),
    METHOD("namedKeys", named_keys, 1),
    METHOD("copyPlain", copy_plain, 1),
    METHOD("comparePlain", compare_plain, 2),
    METHOD("getContext", get_async_context, 0),
    METHOD("setContext", set_async_context, 1),
    METHOD("now", now, 0),
    GETTER("timeOrigin", get_time_origin),
    METHOD("milestones", milestones, 0),
    METHOD("idleTime", idle_time, 0),
    METHOD("memoryLimit", memory_limit, 0),
    METHOD("sleep", sleep_for, 1),
    METHOD("write", write_output, 2),
    METHOD("getOutputBacklog", get_output_backlog, 1),
    METHOD("awaitOutput", await_output, 2),
    METHOD("isTerminal", is_terminal, 1),
    METHOD("routeConsole", route_console, 0),
    METHOD("describeError", describe_error, 1),
    METHOD("reportError", report_error, 1),
    METHOD("isLoaded", is_loaded, 1),
    METHOD("systemErrors", system_errors, 0),
    GETTER("hostKind", get_host_kind),
    GETTER("loopPolicy", get_loop_policy),
    {0},
};
