/* wasm/compile/compile.c: running the passes on one function, and writing its code and its table of sites. */
#include "base/clock.h"
#include "jit/diagnostics.h"
#include "wasm/compile/builder.h"

#include <stdio.h>

/* ---- Names */

static Source *get_source(Context *cx, ModuleObject *object) {
    if (object->source) return object->source;
    const WasmModule *module = object->module;
    /* FNV-1a, of enough bytes to tell modules apart. */
    uint32_t hash = module->size;
    for (uint32_t i = 0; i < MIN(module->size, 16384); i++) hash = (hash ^ module->bytes[i]) * 16777619;
    char suffix[16];
    snprintf(suffix, sizeof suffix, "%s%08x", module->name.size ? "-" : "", hash);
    String *name = string_format(cx, "wasm://wasm/%.*s%s", (int)MIN(module->name.size, 256),
                                 module->bytes + module->name.offset, suffix);
    Source *source = source_new(cx, EMPTY_STRING, cell_value(name));
    source->is_wasm = true;
    STORE(cx, object, source, source);
    return source;
}

Code *get_function_description(Context *cx, CodeSlot *slot) {
    if (slot->description) return slot->description;
    const WasmModule *module = slot->module->module;
    const FunctionEntry *entry = &module->functions.items[slot->index];
    Source *source = get_source(cx, slot->module);
    int name_size = (int)MIN(entry->name.size, 1024), prefix_size = name_size ? (int)MIN(module->name.size, 256) : 0;
    String *name = string_format(cx, "%.*s%s%.*s", prefix_size, module->bytes + module->name.offset,
                                 prefix_size ? "." : "", name_size, module->bytes + entry->name.offset);
    String *label = name_size ? name : string_format(cx, "wasm-function[%u]", slot->index);
    Chars label_chars = string_chars(cx, label);
    struct {
        Code code;
        FunctionInfo info;
    } *cell = heap_alloc(&cx->heap, sizeof *cell, KIND_CODE);
    cell->info = (FunctionInfo){name_size ? label_chars : chars_from_ascii(""),
                                label_chars,
                                entry->body.offset,
                                entry->body.offset,
                                slot->index,
                                .is_strict = true};
    cell->code.function_template.name = cell_value(label);
    cell->code.info = &cell->info;
    cell->code.source = source;
    heap_barrier_all(&cx->heap, slot->module);
    return slot->description = &cell->code;
}

/* ---- Code generation */

typedef struct EmittedSite {
    uint32_t site;
    Label label, handler;
} EmittedSite;

typedef struct WasmGenerator {
    HeapGenerator base;
    ARENA_LIST(EmittedSite) sites[2]; /* in the order of each section */
    ARENA_LIST(EmittedSite) exits;
    Label unwind;
    EmittedSite *last_call;
} WasmGenerator;

static WasmBuilder *builder_of(const Generator *g) {
    return CONTAINER_OF(g->graph, WasmBuilder, graph);
}

static EmittedSite *bind_site(Generator *g, uint32_t site, Label label) {
    auto sites = &((WasmGenerator *)g)->sites[g->as->is_cold];
    asm_bind(g->as, label);
    LIST_PUSH(g->graph, sites, (EmittedSite){site, label});
    return &sites->items[sites->count - 1];
}

static void write_site(Generator *g, const Node *node, bool is_after) {
    Assembler *as = g->as;
    if (is_after) return;
    ((WasmGenerator *)g)->last_call = bind_site(g, node->site, asm_label(as));
    if (node->op != IR_CALL || (node->variant & CALL_INDIRECT)) return;
    Label inside = asm_label(as);
    asm_load(as, WIDTH_64, SCRATCH_REGISTER, CONTEXT_FIELD(frame));
    asm_bind(as, inside);
    asm_move(as, SECOND_SCRATCH_REGISTER, STACK_REGISTER);
    asm_store(as, WIDTH_64, address_at(SCRATCH_REGISTER, offsetof(WasmFrame, exit_stack)), SECOND_SCRATCH_REGISTER);
    asm_label_address(as, SECOND_SCRATCH_REGISTER, inside);
    asm_store(as, WIDTH_64, address_at(SCRATCH_REGISTER, offsetof(WasmFrame, exit_address)), SECOND_SCRATCH_REGISTER);
}

static void write_handler(Generator *g) {
    asm_bind(g->as, ((WasmGenerator *)g)->last_call->handler = asm_label(g->as));
}

static Label get_exit(Generator *g, const Node *node) {
    WasmGenerator *wasm = (WasmGenerator *)g;
    if (builder_of(g)->sites.items[node->site - 1].trap == TRAP_PENDING)
        return wasm->unwind ? wasm->unwind : (wasm->unwind = asm_label(g->as));
    LIST_PUSH(g->graph, &wasm->exits, (EmittedSite){node->site, asm_label(g->as)});
    return wasm->exits.items[wasm->exits.count - 1].label;
}

static void write_node(Generator *g, Node *node) {
    if (node->op == IR_ALLOCATE) {
        write_allocate(g, node);
    } else {
        write_barrier(g, node, node->inputs[1] && node->inputs[1]->type == IS_REFERENCE);
    }
}

static void write_far_jump(Assembler *as, Label label, const void *target) {
    asm_bind(as, label);
    asm_move_immediate(as, SCRATCH_REGISTER, (uintptr_t)target);
    asm_jump_register(as, SCRATCH_REGISTER);
}

/* A trap is a call, so that its return address identifies it. */
static void write_exits(WasmGenerator *wasm, const Thunks *thunks) {
    Generator *g = &wasm->base.generator;
    Label trap = asm_label(g->as);
    VECTOR_EACH (exit, &wasm->exits) {
        bind_site(g, exit->site, exit->label);
        asm_call_label(g->as, trap);
    }
    if (wasm->exits.count) write_far_jump(g->as, trap, thunks->trap);
    if (wasm->unwind) write_far_jump(g->as, wasm->unwind, thunks->unwind);
}

static const Frontend wasm_frontend = {
    .write_node = write_node,
    .get_exit = get_exit,
    .write_site = write_site,
    .write_handler = write_handler,
    .general_registers = GENERAL_REGISTERS | (RegisterSet)1 << (FIRST_PINNED_REGISTER + 2),
    .indexed_aliases = ALIAS_MEMORY | ALIAS_ARRAY_ELEMENT | ALIAS_TABLE,
};

static void copy_tables(const WasmBuilder *b, const WasmGenerator *wasm, CompiledFunction *function) {
    const Assembler *as = &b->graph.assembler;
    for (uint32_t i = 0; i < b->activations.count; i++) {
        uintptr_t outer = (uintptr_t)b->activations.items[i].outer;
        function->activations[i] = b->activations.items[i];
        function->activations[i].outer = outer ? &function->activations[outer - 1] : nullptr;
    }
    function->sites = (CodeSite *)(function->activations + b->activations.count);
    for (int section = 0; section < 2; section++) {
        VECTOR_EACH (emitted, &wasm->sites[section]) {
            CodeSite *site = &function->sites[function->site_count++];
            *site = b->sites.items[emitted->site - 1];
            site->code_offset = asm_label_offset(as, emitted->label);
            site->handler_offset = emitted->handler ? asm_label_offset(as, emitted->handler) : 0;
        }
    }
}

static bool generate(WasmBuilder *b) {
    Context *cx = b->cx;
    WasmGenerator wasm = {};
    Generator *g = &wasm.base.generator;
    generator_init(g, &b->graph);
    g->as->has_long_branches = b->has_long_branches;
    generator_write_blocks(g);
    asm_bind(g->as, g->epilogue);
    uint32_t frame_size = generator_write_frame(
        g, b->slot->kind == SLOT_ENTRY_STUB ? register_bit(CONTEXT_REGISTER) | register_bit(MEMORY_REGISTER) : 0);
    write_exits(&wasm, &cx->wasm->thunks);
    write_thunks(g);
    size_t site_count = (size_t)wasm.sites[0].count + wasm.sites[1].count;
    CompiledFunction *function = TRY(memory_alloc(
        &cx->memory, sizeof *function + b->activations.count * sizeof(Activation) + site_count * sizeof(CodeSite)));
    *function = (CompiledFunction){.slot = b->slot, .frame_size = frame_size};
    if (!asm_finish(g->as, &cx->wasm->space, &function->code) || !wasm_add_code(cx, function)) {
        if (function->code.start) code_space_remove(&cx->wasm->space, function->code.start, function->code.size);
        memory_free(&cx->memory, function);
        return false;
    }
    copy_tables(b, &wasm, function);
    b->slot->compiled = function;
    b->slot->entry = function->code.entry;
    return true;
}

/* ---- Passes */

static const char *get_name(const WasmBuilder *b) {
    if (b->slot->kind != SLOT_FUNCTION) return b->slot->kind == SLOT_ENTRY_STUB ? "js-to-wasm" : "wasm-to-js";
    return string_to_utf8(b->cx, as_string(b->slot->description->function_template.name), nullptr);
}

static void dump(WasmBuilder *b, uint32_t what, const char *stage) {
    if (!b->slot->description || !wants_dump(b->cx, b->slot->description, what)) return;
    Text text = {.memory = &b->cx->memory};
    if (what == DUMP_IR) {
        graph_print(&b->graph, &text);
    } else {
        machine_code_print(&b->slot->compiled->code, &text);
    }
    context_printf(b->cx, "== %s of %s, after %s\n%s", what == DUMP_IR ? "ir" : "code", get_name(b), stage,
                   text_string(&text));
    text_free(&text);
}

static bool run_passes(Graph *graph) {
    WasmBuilder *b = CONTAINER_OF(graph, WasmBuilder, graph);
    Context *cx = b->cx;
    uint64_t start = cx->options.log & LOG_JIT ? nanoseconds_now() : 0;
    b->memory_base = graph_fixed(graph, MEMORY_REGISTER);
    (b->slot->kind == SLOT_FUNCTION     ? build_wasm_function
     : b->slot->kind == SLOT_ENTRY_STUB ? build_entry_stub
                                        : build_import_stub)(b);
    dump(b, DUMP_IR, "building");
    graph_remove_trivial_phis(graph);
    graph_number_values(graph);
    graph_remove_trivial_phis(graph);
    assert(graph_verify(graph));
    if (b->has_allocations) graph_remove_barriers(graph);
    graph_remove_dead(graph);
    graph_hoist_invariants(graph);
    graph_remove_empty_blocks(graph);
    dump(b, DUMP_IR, "optimizing");
    TRY(generate(b));
    const MachineCode *code = &b->slot->compiled->code;
    LOG(cx, LOG_JIT, "[jit] %s: WebAssembly compiled: %u nodes, %u bytes, %.0f us\n", get_name(b), graph->node_count,
        code->size, (double)(nanoseconds_now() - start) / 1000);
    if (cx->options.log & LOG_PERF) machine_code_name(code, get_name(b));
    dump(b, DUMP_CODE, "compiling");
    return true;
}

bool wasm_compile(Context *cx, CodeSlot *slot) {
    /* The graph and WasmState.transfer hold cells where the collector cannot see them. */
    cx->heap.pause_depth++;
    for (int attempt = 0; attempt < 2 && !slot->compiled; attempt++) {
        WasmBuilder builder = {{&wasm_frontend, {.memory = &cx->memory}},
                               cx,
                               slot,
                               slot->module ? slot->module->module : nullptr,
                               .has_long_branches = attempt};
        if (graph_compile(&builder.graph, run_passes)) break;
    }
    cx->heap.pause_depth--;
    return slot->compiled || throw_out_of_memory(cx);
}
