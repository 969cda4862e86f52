/* jit/jit.c: when to compile, running the passes, and the life of the code that comes out. */
#include "base/clock.h"
#include "jit/compiled.h"
#include "jit/diagnostics.h"
#include "jit/generate_heap.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/interpreter/tier.h"

#include <stdio.h>

/* Only eager compilation needs a limit, since it has no exponential backoff. */
constexpr uint8_t MAX_EAGER_COMPILATIONS = 40;

/* ---- Installing and invalidating */

static ResumePoint *point_at(Code *code, uint32_t offset) {
    ResumePoint *point = code->points;
    while (point->offset != offset) point++;
    return point;
}

/* Code that keeps failing waits longer each time, so that it has seen more when it is compiled again. */
static int32_t next_budget(const Context *cx, const Code *code) {
    return cx->options.jit_eager ? CALL_COST : FULL_BUDGET / 4 << MIN(code->compile_count / 2, 12);
}

void compiled_uninstall(Context *cx, Compiled *compiled) {
    if (!compiled->is_installed) return;
    Code *code = compiled->code;
    compiled->is_installed = false;
    Compiled **link = &code->compiled;
    while (*link != compiled) link = &(*link)->next;
    *link = compiled->next;
    heap_barrier_all(&cx->heap, link == &code->compiled ? (void *)code : CONTAINER_OF(link, Compiled, next));
    /* All the entry points that one change invalidates count as one recompilation. */
    if (compiled->generation == code->compile_count && code->compile_count < UINT8_MAX) code->compile_count++;
    code->is_uncompilable |= cx->options.jit_eager && code->compile_count > MAX_EAGER_COMPILATIONS;
    if (compiled->entry_kind == ENTRY_RESUME) {
        ResumePoint *point = point_at(code, compiled->entry_offset);
        point->entry = interpreter_resume;
        point->budget = next_budget(cx, code);
        return;
    }
    code->is_hot = false;
    if (compiled->entry_kind == ENTRY_CALL) code->function_template.entry = interpreter_entry_for(code);
    code->budget = next_budget(cx, code);
}

static void invalidate_code(Context *cx, Compiled *compiled) {
    if (compiled->is_installed && (cx->options.log & LOG_DEOPT)) {
        /* This runs in the middle of a change to an object, so it must not allocate in the heap. */
        Chars name = code_display_name(compiled->code);
        context_printf(cx, "[deopt] %.*s: something that it assumed has changed\n", name.wide ? 0 : (int)name.length,
                       name.length ? (const char *)name.data : "");
    }
    compiled_uninstall(cx, compiled);
    for (Frame *frame = cx->frame; frame; frame = frame->caller) {
        if (((CompiledFrame *)frame)->compiled == compiled) ((CompiledFrame *)frame)->is_invalid = true;
    }
}

static uint32_t bucket_of(const void *object) {
    return key_hash((uintptr_t)object) % DEPENDENT_BUCKETS;
}

static void invalidate(Context *cx, const void *object, Key key, uint32_t lost) {
    auto bucket = &cx->jit->dependents[bucket_of(object)];
    for (uint32_t i = bucket->count; i-- > 0;) {
        Dependent dependent = bucket->items[i];
        if (dependent.assumption.object != object) continue;
        if (lost ? !(dependent.compiled->protectors & lost) : key && key != dependent.assumption.key) continue;
        bucket->items[i] = bucket->items[--bucket->count];
        invalidate_code(cx, dependent.compiled);
    }
}

void jit_sweep(Context *cx) {
    for (uint32_t i = 0; cx->jit && i < DEPENDENT_BUCKETS; i++) {
        auto bucket = &cx->jit->dependents[i];
        uint32_t kept = 0;
        VECTOR_EACH (dependent, bucket) {
            if (heap_is_marked(&cx->heap, cell_value(dependent->compiled))) bucket->items[kept++] = *dependent;
        }
        bucket->count = kept;
    }
}

void jit_free(Context *cx) {
    if (!cx->jit) return;
    for (uint32_t i = 0; i < DEPENDENT_BUCKETS; i++) VECTOR_FREE(&cx->memory, &cx->jit->dependents[i]);
    code_space_free(&cx->jit->space);
    memory_free(&cx->memory, cx->jit);
}

static void compiled_trace(Heap *heap, void *cell) {
    Compiled *compiled = cell;
    heap_mark_cell(heap, compiled->code);
    heap_mark_cell(heap, compiled->next);
    for (uint32_t i = 0; i < compiled->reference_count; i++) heap_mark_storage(heap, compiled->references[i]);
}

static void compiled_finalize(Context *cx, void *cell) {
    Compiled *compiled = cell;
    if (compiled->machine.start) code_space_remove(&cx->jit->space, compiled->machine.start, compiled->machine.size);
    memory_free(&cx->memory, compiled->references);
    memory_free(&cx->memory, compiled->sites);
    VECTOR_FREE(&cx->memory, &compiled->exits);
    VECTOR_FREE(&cx->memory, &compiled->constants);
}

static const CustomClass compiled_class = {compiled_trace, compiled_finalize};

/* Lists the heap addresses that the code has in it. */
static bool copy_references(Graph *graph, Compiled *compiled) {
    Context *cx = compilation_of(graph)->cx;
    compiled->references = TRY(memory_alloc(&cx->memory, graph->constant_count * sizeof(void *)));
    for (uint32_t i = 0; i < graph->constant_capacity; i++) {
        EACH_NODE(constant, graph->constants[i]) {
            uint64_t bits = constant->bits;
            if (constant->rep == REP_WORD && heap_contains(&cx->heap, bits - BLOCK_SIZE) &&
                heap_contains(&cx->heap, bits))
                compiled->references[compiled->reference_count++] = (const void *)bits;
        }
    }
    return true;
}

static bool copy_tables(Graph *graph, Compiled *compiled) {
    Context *cx = compilation_of(graph)->cx;
    compiled->sites = TRY(memory_alloc(&cx->memory, compilation_of(graph)->sites.count * sizeof(Activation)));
    for (uint32_t i = 0; i < compilation_of(graph)->sites.count; i++) {
        const Site *site = &compilation_of(graph)->sites.items[i];
        compiled->sites[i] = site->activation;
        compiled->sites[i].outer = site->outer ? &compiled->sites[site->outer - 1] : NULL;
    }
    TRY(copy_references(graph, compiled));
    if (compilation_of(graph)->protectors & CONTEXT_PROTECTORS)
        LIST_PUSH(graph, &compilation_of(graph)->assumptions, (Assumption){cx});
    if (compilation_of(graph)->protectors & REALM_PROTECTORS)
        LIST_PUSH(graph, &compilation_of(graph)->assumptions, (Assumption){cx->realm});
    VECTOR_EACH (assumption, &compilation_of(graph)->assumptions) {
        TRY(VECTOR_PUSH(&cx->memory, &cx->jit->dependents[bucket_of(assumption->object)],
                        (Dependent){*assumption, compiled}));
    }
    return true;
}

const Activation *jit_activation(const CompiledFrame *frame) {
    return &frame->compiled->sites[frame->site];
}

Code *jit_frame_code(const CompiledFrame *frame) {
    return frame->compiled->code;
}

/* ---- Compiling */

static void optimize(Graph *graph) {
    graph_simplify_phis(graph);
    graph_number_values(graph);
    assert(graph_verify(graph));
    bool has_changed = graph_remove_allocations(graph);
    has_changed |= graph_simplify_phis(graph);
    if (has_changed) graph_number_values(graph);
    assert(graph_verify(graph));
    graph_remove_barriers(graph);
    graph_remove_dead(graph);
    graph_hoist_invariants(graph);
}

bool wants_dump(const Context *cx, const Code *code, uint32_t what) {
    const char *filter = cx->options.dump_filter;
    if (!(cx->options.dump & what) || !filter) return cx->options.dump & what;
    return chars_equal(code->info->name, chars_from_ascii(filter)) ||
           chars_equal(code_display_name(code), chars_from_ascii(filter));
}

static String *describe_place(Context *cx, Code *code, uint32_t offset) {
    Location at = source_locate(cx, code->source, offset ? code_position(code, offset).source : code->info->start);
    Chars name = code_display_name(code);
    Value shown = cell_value(string_new(cx, name.length ? name : chars_from_ascii("<anonymous>")));
    return string_format(cx, "%V (%V:%u:%u)", shown, code->source->name, at.line, at.column);
}

void compiled_log(Context *cx, const char *tag, Code *code, uint32_t offset, const char *detail) {
    context_printf(cx, "[%s] %s: %s\n", tag, string_to_utf8(cx, describe_place(cx, code, offset), NULL), detail);
}

static void log_compiled(Graph *graph, const Compiled *compiled, uint64_t start) {
    const FunctionInfo *info = compilation_of(graph)->code->info;
    static const char *const entries[] = {"its start", "a resume point", "a loop"};
    char detail[128];
    snprintf(detail, sizeof detail, "%s%s compiled from %s: %u nodes, %u bytes, %.0f us",
             info->is_async ? "async " : "", info->is_generator ? "generator" : "function",
             entries[compilation_of(graph)->entry_kind], graph->node_count, compiled->machine.size,
             (double)(nanoseconds_now() - start) / 1000);
    compiled_log(compilation_of(graph)->cx, "jit", compilation_of(graph)->code, compilation_of(graph)->entry_offset,
                 detail);
}

static void dump_graph(Graph *graph, const char *title) {
    Text text = {.memory = graph->arena.memory};
    text_printf(&text, "== ir of ");
    text_append_chars(&text, code_display_name(compilation_of(graph)->code));
    text_printf(&text, " from %u, after %s\n", compilation_of(graph)->entry_offset, title);
    graph_print(graph, &text);
    context_printf(compilation_of(graph)->cx, "%s", text_string(&text));
    text_free(&text);
}

static void dump_code(Context *cx, const Compiled *compiled) {
    compiled_log(cx, "code", compiled->code, compiled->entry_offset, "");
    Text text = {.memory = &cx->memory};
    machine_code_print(&compiled->machine, &text);
    context_printf(cx, "%s", text_string(&text));
    text_free(&text);
}

static bool run_passes(Graph *graph) {
    Context *cx = compilation_of(graph)->cx;
    Code *code = compilation_of(graph)->code;
    uint64_t start = cx->options.log & LOG_JIT ? nanoseconds_now() : 0;
    TRY(graph_build(graph));
    if (wants_dump(cx, code, DUMP_IR)) dump_graph(graph, "building");
    assert(graph_verify(graph));
    optimize(graph);
    if (wants_dump(cx, code, DUMP_IR)) dump_graph(graph, "optimizing");
    Compiled *compiled = custom_new(cx, &compiled_class, sizeof(Compiled));
    heap_tenure(&cx->heap, compiled);
    compiled->code = code;
    compiled->generation = code->compile_count;
    compiled->entry_kind = compilation_of(graph)->entry_kind;
    compiled->entry_offset = compilation_of(graph)->entry_offset;
    compiled->protectors = compilation_of(graph)->protectors;
    TRY(graph_generate(graph, compiled) && copy_tables(graph, compiled));
    compiled->is_installed = true;
    compiled->next = code->compiled;
    STORE(cx, code, compiled, compiled);
    if (cx->options.log & LOG_JIT) log_compiled(graph, compiled, start);
    if (cx->options.log & LOG_PERF)
        machine_code_name(&compiled->machine,
                          string_to_utf8(cx, describe_place(cx, code, compiled->entry_offset), nullptr));
    if (wants_dump(cx, code, DUMP_CODE)) dump_code(cx, compiled);
    compilation_of(graph)->compiled = compiled;
    return true;
}

static bool start_jit(Context *cx) {
    if (cx->jit) return !cx->jit->space.is_denied;
    TRY(asm_is_supported());
    cx->jit = TRY(memory_alloc_zeroed(&cx->memory, sizeof(Jit)));
    cx->jit->space.memory = &cx->memory;
    cx->invalidate = invalidate;
    return true;
}

static Compiled *compile(Context *cx, Code *code, EntryKind kind, uint32_t offset) {
    enum { STACK_NEEDED = 64 << 10 };
    if (code->is_uncompilable || STACK_EXHAUSTED(cx->stack_limit + STACK_NEEDED) || !start_jit(cx)) return NULL;
    Compilation compilation = {
        {&javascript_frontend, {.memory = &cx->memory}, .header_size = sizeof(CompiledFrame)}, cx, code, kind, offset};
    /* The graph holds cells where the collector cannot see them. */
    cx->heap.pause_depth++;
    OBSERVE(cx, EVENT_COMPILING, cell_value(code), VALUE_FALSE);
    Compiled *compiled = graph_compile(&compilation.graph, run_passes) ? compilation.compiled : nullptr;
    OBSERVE(cx, EVENT_COMPILING, cell_value(code), VALUE_TRUE);
    cx->heap.pause_depth--;
    code->is_uncompilable |= !compiled;
    return compiled;
}

void jit_compile_function(Context *cx, Code *code) {
    const Compiled *compiled = compile(cx, code, ENTRY_CALL, 0);
    if (compiled) code->function_template.entry = (Native)compiled->machine.entry;
}

void jit_compile_resume(Context *cx, ResumePoint *point) {
    const Compiled *compiled = compile(cx, point->code, ENTRY_RESUME, point->offset);
    if (compiled) point->entry = (Resume)compiled->machine.entry;
}

Value jit_enter_loop(Context *cx) {
    Frame *frame = cx->frame;
    Code *code = frame->code;
    uint32_t offset = (uint32_t)(frame->pc - code->words);
    Compiled *compiled = code->compiled;
    while (compiled && (compiled->entry_kind != ENTRY_LOOP || compiled->entry_offset != offset))
        compiled = compiled->next;
    /* A function that is hot from many short calls is better entered at its start next time. One that is still looping
     * a while later is not such a function. */
    if (!compiled && !code->is_hot && !cx->options.jit_eager) {
        code->is_hot = true;
        code->budget = FULL_BUDGET / 4;
        code->function_template.entry = code->function_template.entry == interpreter_entry_for(code)
                                            ? interpreter_entry_hot
                                            : code->function_template.entry;
        return VALUE_UNDEFINED;
    }
    if (!compiled) compiled = compile(cx, code, ENTRY_LOOP, offset);
    if (!compiled) return VALUE_UNDEFINED;
    /* Whoever comes by next, as after an exception, enters at once. */
    code->budget = 0;
    cx->frame = frame->caller;
    return ((Value (*)(Context *, Frame *))compiled->machine.entry)(cx, frame);
}
