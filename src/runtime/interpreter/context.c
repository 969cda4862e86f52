/* runtime/interpreter/context.c: the life of a runtime, and what its collector needs to know. */
#include "base/cgroup.h"
#include "runtime/async/jobs.h"
#include "runtime/interpreter/cache.h"
#include "runtime/interpreter/tier.h"
#include "runtime/interpreter/wasm_hooks.h"
#include "runtime/object/layout.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <uv.h>

constexpr uint64_t MAX_DEFAULT_LIMIT = (uint64_t)8 << 30;

enum {
    FIRST_DEFAULT_LIMIT = 16 << 20,
    VALUE_STACK_SIZE = 4 << 20,
    VALUE_STACK_SLACK = 1 << 20, /* past the end, for the frames that a deoptimization must be able to build */
};

/* ---- The heap's hooks */

static void scan_stacks(Heap *heap) {
    Context *cx = context_of(heap);
    heap_scan_range(heap, cx->stack, cx->stack_top);
}

static void trace_roots(Heap *heap) {
    Context *cx = context_of(heap);
    const void *cells[] = {cx->realm, cx->symbol_registry, cx->vm->kept_objects, cx->vm->last_thrown_code,
                           cx->wasm_instance};
    for (size_t i = 0; i < COUNT_OF(cells); i++) heap_mark_cell(heap, cells[i]);
    heap_mark(heap, cx->exception);
    heap_mark(heap, cx->vm->last_thrown);
    heap_mark_ref(heap, cx->async_context);
    jobs_trace(heap, &cx->jobs);
}

static void trace_realm(Heap *heap, Realm *realm) {
    const Value *first = (const Value *)(&realm->cell + 1);
    heap_mark_values(heap, first, (size_t)((const Value *)&realm->protectors - first));
}

static void trace(Heap *heap, Cell *cell) {
    if (LIKELY(cell->kind >= KIND_OBJECT)) {
        object_trace(heap, (Object *)cell);
        return;
    }
    switch (cell->kind) {
    case KIND_STRING: string_trace(heap, (String *)cell); break;
    case KIND_SYMBOL: heap_mark(heap, ((Symbol *)cell)->description); break;
    case KIND_SHAPE: shape_trace(heap, (Shape *)cell); break;
    case KIND_ACCESSOR: heap_mark_values(heap, &((Accessor *)cell)->getter, 2); break;
    case KIND_SCOPE: heap_mark_values(heap, &((Scope *)cell)->parent, (size_t)cell->shape + 1); break;
    case KIND_REALM: trace_realm(heap, (Realm *)cell); break;
    case KIND_TUPLE: heap_mark_values(heap, ((Tuple *)cell)->items, ((Tuple *)cell)->count); break;
    case KIND_CUSTOM:
        if (((Custom *)cell)->class->trace) ((Custom *)cell)->class->trace(heap, cell);
        break;
    case KIND_CODE: code_trace(heap, (Code *)cell); [[fallthrough]];
    case KIND_FUNCTION_TEMPLATE:
        heap_mark_cell(heap, ((FunctionTemplate *)cell)->realm);
        heap_mark(heap, ((FunctionTemplate *)cell)->name);
        break;
    default: assert(cell->kind == KIND_BIGINT);
    }
}

static void trace_weak(Heap *heap, Cell *cell) {
    if (cell->kind < KIND_OBJECT) return;
    const ObjectClass *class = object_class((Object *)cell);

    if (class->trace_weak) class->trace_weak(heap, (Object *)cell);
}

static void sweep_weak(Heap *heap, Cell *cell) {
    if (cell->kind < KIND_OBJECT) return;
    const ObjectClass *class = object_class((Object *)cell);

    if (class->sweep_weak) class->sweep_weak(heap, (Object *)cell);
}

static void sweep_tables(Heap *heap) {
    Context *cx = context_of(heap);
    memset(cx->number_cache, 0, sizeof cx->number_cache);
    if (!heap->is_major) return;
    weak_table_sweep(heap, &cx->atoms, NULL);
    weak_table_sweep(heap, &cx->transitions, shape_forget);
    caches_clear_shared(cx);
    jit_sweep(cx);
}

static void finalize(Heap *heap, Cell *cell) {
    Context *cx = context_of(heap);
    if (cell->kind == KIND_CODE) {
        code_finalize(cx, (Code *)cell);
    } else if (cell->kind == KIND_CUSTOM) {
        ((Custom *)cell)->class->finalize(cx, cell);
    } else {
        const ObjectClass *class = object_class((Object *)cell);
        class->finalize(cx, (Object *)cell);
        memory_refund(&cx->memory, class->weight);
    }
}

static void exhausted(Heap *heap) {
    throw_out_of_memory(context_of(heap));
}

static void log_collection(Heap *heap, const char *line) {
    context_printf(context_of(heap), "[gc] %s\n", line);
}

static const HeapHooks heap_hooks = {scan_stacks,  trace_roots, trace,     trace_weak, sweep_weak,
                                     sweep_tables, finalize,    exhausted, KIND_OBJECT};

/* ---- Making and freeing */

/* Half of what the machine has, or of what the cgroup or the resource limits allow. */
static size_t default_limit(void) {
    uint64_t total = uv_get_total_memory(), allowed = cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup");
    struct rlimit data;
    getrlimit(RLIMIT_DATA, &data);
    total = MIN(total, allowed);
    return MIN(MIN(total, data.rlim_cur) / 2, MAX_DEFAULT_LIMIT);
}

void context_reset_limit(Context *cx) {
    /* While live data fills the limit, the host needs some memory to run the script that releases it. */
    constexpr size_t RECOVERY_STEP = 2 << 20;
    constexpr size_t MAX_RECOVERY = 16 << 20;
    size_t limit = cx->options.memory_limit, needed = cx->memory.used + RECOVERY_STEP;
    if (!limit && needed > FIRST_DEFAULT_LIMIT) limit = default_limit();
    cx->vm->is_over_limit = limit && (cx->vm->is_over_limit || cx->termination == TERMINATION_MEMORY) &&
                            cx->memory.used + MIN(RECOVERY_STEP, limit / 8) > limit;
    if (cx->vm->is_over_limit) limit = MIN(needed, limit + limit / 8 + MAX_RECOVERY);
    cx->memory.limit = limit ? limit : FIRST_DEFAULT_LIMIT;
    cx->memory.find_limit = limit ? nullptr : default_limit;
}

static bool context_init(Context *cx) {
    cx->vm = TRY(memory_alloc_zeroed(&cx->memory, sizeof(Vm)));
    context_reset_limit(cx);
    size_t stack_size = cx->options.stack_size ? cx->options.stack_size : VALUE_STACK_SIZE;
    TRY(heap_init(&cx->heap, &heap_hooks, stack_size + VALUE_STACK_SLACK));
    cx->stack = cx->stack_top = cx->heap.prefix;
    cx->stack_end = cx->stack + stack_size / sizeof(Value);
    return atoms_init(cx) && weak_table_init(&cx->heap, &cx->transitions, 256) && caches_init(cx);
}

Context *context_new(const Options *options) {
    Context *cx = TRY(calloc(1, sizeof *cx));
    cx->options = *options;
    cx->memory.fail_countdown = options->fail_countdown;
    cx->protectors =
        CONTEXT_PROTECTORS & ~(options->slow_async || options->three_tick_await ? PROTECTOR_FAST_ASYNC : 0);
    cx->heap.memory = &cx->memory;
    cx->heap.stress = options->gc_stress;
    cx->heap.log = options->log & LOG_GC ? log_collection : NULL;
    if (context_init(cx)) return cx;
    context_free(cx);
    return NULL;
}

void context_free(Context *cx) {
    heap_destroy(&cx->heap);
    jit_free(cx);
    wasm_free(cx);
    weak_table_free(&cx->heap, &cx->atoms);
    weak_table_free(&cx->heap, &cx->transitions);
    memory_free(&cx->memory, cx->jobs.start);
    memory_free(&cx->memory, cx->shared_cache);
    memory_free(&cx->memory, cx->vm);
    memory_destroy(&cx->memory);
    free(cx);
}

/* ---- Stopping */

void context_interrupt(Context *cx, Termination reason) {
    cx->interrupt = reason;
    cx->entry_limit = UINTPTR_MAX;
}

void context_resume(Context *cx) {
    context_reset_limit(cx);
    cx->termination = TERMINATION_NONE;
    cx->exception = VALUE_HOLE;
    cx->entry_limit = cx->stack_limit;
    cx->interrupt = TERMINATION_NONE;
}

Value terminate(Context *cx, Termination reason) {
    if (!cx->termination) cx->termination = reason;
    /* Left set, so that any code that drops the failure by mistake stops at its next check. */
    context_interrupt(cx, cx->termination);
    return throw_value(cx, VALUE_UNDEFINED);
}
