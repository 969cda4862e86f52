/* api/runtime.c: runtimes, realms, roots, errors and the loop. */
#include "api/api.h"
#include "host/loader/loader.h"
#include "inspect/inspector.h"
#include "modules/globals.h"
#include "runtime/interpreter/error.h"

#include <stdlib.h>

static_assert(BIDE_NULL == VALUE_NULL && BIDE_FALSE == VALUE_FALSE && BIDE_TRUE == VALUE_TRUE &&
                  BIDE_UNDEFINED == VALUE_UNDEFINED && (int)BIDE_LOOP_BROWSER == (int)LOOP_BROWSER &&
                  (int)BIDE_EXITED == (int)TERMINATION_EXIT && (int)BIDE_DUMP_CODE == (int)DUMP_CODE &&
                  (int)BIDE_LOG_GC == (int)LOG_GC,
              "the public constants are the engine's");

const char *bide_version(void) {
    return BIDE_VERSION;
}

bide_runtime *bide_runtime_new(const bide_options *given) {
    bide_options options = given ? *given : (bide_options){0};
    Options engine = {.jitless = options.jitless,
                      .lacks_webassembly = options.jitless,
                      .avoids_signals = options.no_signals,
                      .jit_eager = options.jit_eager,
                      .gc_stress = options.gc_stress,
                      .slow_async = options.slow_async,
                      .dump = options.dump,
                      .log = options.log,
                      .dump_filter = options.dump_filter,
                      .memory_limit = options.memory_limit,
                      .fail_countdown = options.fail_allocation,
                      .print = options.print,
                      .print_data = options.print_data};
    bide_runtime *runtime = options.loop <= BIDE_LOOP_BROWSER ? calloc(1, sizeof *runtime) : NULL;
    if (!runtime) return NULL;
    list_init(&runtime->roots);
    if (!host_init(&runtime->host, &engine, (LoopPolicy)options.loop)) {
        free(runtime);
        return NULL;
    }
    host_set_schedule(&runtime->host, options.virtual_time, options.shuffle, options.shuffle_seed);
    api_install_module_hooks(runtime->host.cx);
    return runtime;
}

size_t bide_runtime_free(bide_runtime *runtime) {
    if (!runtime) return 0;
    Options options = runtime->host.cx->options;
    inspector_free(runtime->host.cx->inspector);
    /* Futures and finalizers free roots of their own, so count only once they have run. */
    executor_cancel_all(runtime->host.loop->executor);
    for (Link *link = runtime->roots.next; link != &runtime->roots; link = link->next) {
        heap_remove_root(&((bide_root *)link)->root);
    }
    host_destroy(&runtime->host);
    size_t leaks = 0;
    for (Link *link = runtime->roots.next, *next; link != &runtime->roots; link = next, leaks++) {
        const char *parts[] = {"bide: leaked root: ", ((bide_root *)link)->name, "\n"};
        for (size_t i = 0; options.print && i < COUNT_OF(parts); i++) {
            options.print(options.print_data, parts[i], strlen(parts[i]));
        }
        next = link->next;
        free(link);
    }
    free(runtime);
    return leaks;
}

void bide_runtime_set_data(bide_runtime *runtime, void *data) {
    runtime->data = data;
}

void *bide_runtime_data(bide_runtime *runtime) {
    return runtime->data;
}

void bide_set_stack(bide_runtime *runtime, void *stack, size_t size) {
    Context *cx = runtime->host.cx;
    cx->vm->fiber_stack = (StackBounds){(uintptr_t)stack, ((uintptr_t)stack + size) & -sizeof(Value)};
    if (!cx->vm->entry_depth) cx->heap.stack_base = nullptr;
}

bide_value bide_realm_new(bide_runtime *runtime) {
    ENTER(runtime);
    return cell_value(realm_new(cx));
}

bide_value bide_realm_enter(bide_runtime *runtime, bide_value realm) {
    ENTER(runtime);
    if (!has_kind(TRY(realm), KIND_REALM)) return throw_type_error(cx, "The value is not a realm");
    Value previous = cell_value(cx->realm);
    cx->realm = (Realm *)realm;
    return previous;
}

bide_value bide_global(bide_runtime *runtime) {
    return cell_value(runtime->host.cx->realm->global);
}

static bool grant(bide_runtime *runtime, bool (*add)(Context *cx)) {
    ENTER(runtime);
    bool added = add(cx);
    api_install_module_hooks(cx);
    return added;
}

bool bide_add_console(bide_runtime *runtime) {
    return grant(runtime, host_add_console);
}

bool bide_add_timers(bide_runtime *runtime) {
    return grant(runtime, host_add_timers);
}

bool bide_add_node(bide_runtime *runtime) {
    return grant(runtime, host_add_node);
}

bool bide_add_browser(bide_runtime *runtime) {
    return grant(runtime, host_add_browser);
}

bool bide_add_gc(bide_runtime *runtime) {
    return grant(runtime, host_add_gc);
}

bool bide_add_engine(bide_runtime *runtime) {
    return grant(runtime, host_add_engine);
}

bool bide_add_test262(bide_runtime *runtime) {
    return grant(runtime, host_add_test262);
}

void bide_interrupt(bide_runtime *runtime) {
    context_interrupt(runtime->host.cx, TERMINATION_INTERRUPT);
    loop_notify(runtime->host.loop);
}

bide_stop bide_stop_reason(bide_runtime *runtime) {
    Host *host = &runtime->host;
    if (host->failure) return BIDE_NOT_STOPPED;
    return (bide_stop)(host->cx->termination ? host->cx->termination : host->stop_reason);
}

size_t bide_memory_used(bide_runtime *runtime) {
    return runtime->host.cx->memory.used;
}

void bide_collect(bide_runtime *runtime) {
    ENTER(runtime);
    heap_collect(&cx->heap, true);
}

bide_value bide_eval(bide_runtime *runtime, const char *source, size_t size, const char *name) {
    ENTER(runtime);
    return program_run_script(cx, TRY(api_source(cx, source, size)), TRY(text_value(cx, name ? name : "<eval>")));
}

bool api_check_loop(Context *cx) {
    Host *host = host_of(cx);
    /* The last step of all may have passed the memory limit, with no check after it. */
    return !host->failure && cx->termination != TERMINATION_MEMORY &&
           (!host->stop_reason || (host->stop_reason == TERMINATION_EXIT && host->has_exited));
}

bool bide_run(bide_runtime *runtime) {
    ENTER(runtime);
    if (cx->vm->entry_depth > 1) return throw_type_error(cx, "The loop cannot be run from inside a callback");
    if (!runtime->host.loop->stopped) host_run(&runtime->host);
    return api_check_loop(cx);
}

bool bide_step(bide_runtime *runtime, bool *more) {
    ENTER(runtime);
    if (cx->vm->entry_depth > 1) return throw_type_error(cx, "The loop cannot be run from inside a callback");
    *more = bide_loop_step(runtime->host.loop);
    return api_check_loop(cx);
}

bide_loop *bide_runtime_loop(bide_runtime *runtime) {
    return runtime->host.loop;
}

bide_value bide_wait(bide_runtime *runtime, bide_value value) {
    ENTER(runtime);
    if (cx->vm->entry_depth > 1) return throw_type_error(cx, "The loop cannot be run from inside a callback");
    return host_wait(&runtime->host, TRY(promise_from(cx, TRY(api_check(cx, value)))));
}

static bool ask_embedder(Host *host, Value error, Value promise) {
    return ((bide_runtime *)host)->on_uncaught((bide_runtime *)host, error, promise);
}

void bide_on_uncaught(bide_runtime *runtime, bide_uncaught_hook *hook) {
    runtime->on_uncaught = hook;
    runtime->host.intercept_error = hook ? ask_embedder : NULL;
}

bide_root *bide_root_new(bide_runtime *runtime, bide_value value, const char *name) {
    ENTER(runtime);
    TRY(value);
    bide_root *root = malloc(sizeof *root);
    if (!root) FAIL(throw_out_of_memory(cx));
    *root = (bide_root){.runtime = runtime, .name = name ? name : "(unnamed)"};
    list_append(&runtime->roots, &root->link);
    heap_add_root(&cx->heap, &root->root, value);
    return root;
}

bide_value bide_root_value(const bide_root *root) {
    return root ? root->root.value : BIDE_EXCEPTION;
}

void bide_root_free(bide_root *root) {
    if (!root) return;
    heap_remove_root(&root->root);
    list_remove(&root->link);
    free(root);
}

Value api_refuse(Context *cx, Value value) {
    if (value) return throw_type_error(cx, "A realm or a module cannot be used as a value");
    bool is_pending = cx->exception || cx->termination || host_of(cx)->stop_reason || host_of(cx)->failure;
    return is_pending ? EXCEPTION : throw_type_error(cx, "BIDE_EXCEPTION was used with no error pending");
}

bide_value bide_throw(bide_runtime *runtime, bide_value error) {
    ENTER(runtime);
    return throw_value(cx, TRY(api_check(cx, error)));
}

bide_value bide_throw_error(bide_runtime *runtime, bide_error_type type, const char *format, ...) {
    ENTER(runtime);
    Intrinsic constructor = type == BIDE_TYPE_ERROR     ? INTRINSIC_TypeError
                            : type == BIDE_RANGE_ERROR  ? INTRINSIC_RangeError
                            : type == BIDE_SYNTAX_ERROR ? INTRINSIC_SyntaxError
                                                        : INTRINSIC_Error;
    Text text = {.memory = &cx->memory};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    return throw_value(cx, cell_value(error_new(cx, constructor, cell_value(TRY(string_from_text(cx, &text))))));
}

bide_value bide_catch(bide_runtime *runtime) {
    static const char *const reasons[] = {[TERMINATION_INTERRUPT] = "The script was interrupted",
                                          [TERMINATION_MEMORY] = "The script ran out of memory",
                                          [TERMINATION_EXIT] = "The script exited"};
    ENTER(runtime);
    Host *host = &runtime->host;
    if (cx->termination) return EXCEPTION;
    Value error = host->failure ? host->failure : catch_exception(cx);
    Termination reason = host->failure ? TERMINATION_NONE : host->stop_reason;
    host->failure = VALUE_HOLE;
    host->stop_reason = TERMINATION_NONE;
    host->loop->stopped = host->has_exited;
    if (reason == TERMINATION_MEMORY) heap_collect(&cx->heap, true);
    if (reason) return cell_value(error_new(cx, INTRINSIC_Error, TRY(text_value(cx, reasons[reason]))));
    return hole_to_undefined(error);
}

const char *bide_describe_error(bide_runtime *runtime, bide_value error) {
    ENTER(runtime);
    return string_to_utf8(cx, TRY(describe_uncaught(cx, TRY(api_check(cx, error)))), NULL);
}

bool bide_error_frame(bide_runtime *runtime, bide_value error, size_t index, bide_frame *out) {
    ENTER(runtime);
    Trace *trace = error && is_object(error) ? error_trace(cx, as_object(error)) : NULL;
    if (!trace || index >= trace->count) return false;
    const TraceEntry *entry = &trace->entries[index];
    Location location = source_locate(cx, entry->code->source, trace_source_offset(entry));
    *out = (bide_frame){.line = location.line, .column = location.column, .is_async = entry->is_async};
    out->function = TRY(string_to_utf8(cx, TRY(string_new(cx, code_display_name(entry->code))), NULL));
    out->file = TRY(string_to_utf8(cx, as_string(entry->code->source->name), NULL));
    return true;
}
