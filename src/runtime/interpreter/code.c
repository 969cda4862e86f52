#include "runtime/interpreter/code.h"

#include "runtime/interpreter/cache.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/interpreter/tier.h"
#include "runtime/object/bigint.h"

static uint16_t template_flags(const FunctionInfo *info) {
    bool is_plain = info->is_constructor && !info->is_class;
    return (info->is_constructor ? FUNCTION_CONSTRUCTOR : 0) |
           (info->is_constructor && !info->is_derived ? FUNCTION_NEEDS_THIS : 0) |
           (is_plain || info->is_generator ? FUNCTION_HAS_PROTOTYPE : 0) |
           (info->is_generator ? FUNCTION_GENERATOR : 0) | (info->is_async ? FUNCTION_ASYNC : 0) |
           (is_plain && !info->is_strict ? FUNCTION_SLOPPY : 0);
}

static Shape *closure_shape(Context *cx, Realm *realm, const FunctionInfo *info) {
    if (!info->is_generator && !info->is_async && realm == cx->realm) return common_shape(cx, SHAPE_FUNCTION);
    Intrinsic prototype = info->is_generator ? info->is_async ? INTRINSIC_AsyncGeneratorFunctionPrototype
                                                              : INTRINSIC_GeneratorFunctionPrototype
                          : info->is_async   ? INTRINSIC_AsyncFunctionPrototype
                                             : INTRINSIC_FunctionPrototype;
    return fresh_function_shape(cx, realm_intrinsic(cx, realm, prototype));
}

static Code *code_new(Context *cx, Realm *realm, Source *source, Code *parent, const FunctionInfo *info) {
    String *name = string_new(cx, info->name);
    Shape *shape = closure_shape(cx, realm, info);
    Code *code = heap_alloc(&cx->heap, sizeof(Code), KIND_CODE);
    code->function_template.cell.flags = template_flags(info);
    code->function_template.entry = interpreter_entry_lazy;
    code->function_template.realm = realm;
    code->function_template.name = cell_value(name ? name : EMPTY_STRING);
    code->function_template.length = info->length;
    code->info = info;
    code->source = source;
    code->parent = parent;
    code->closure_shape = shape;
    return code;
}

Code *code_from_bytecode(Context *cx, Source *source, Code *parent, BytecodeFunction *bytecode) {
    Code *code = code_new(cx, cx->realm, source, parent, &bytecode->info);
    return code_link(cx, code, bytecode) ? code : NULL;
}

Code *code_child(Context *cx, Code *code, uint32_t index) {
    if (UNLIKELY(!code->children[index])) {
        STORE(cx, code, children[index],
              code_new(cx, code->function_template.realm, code->source, code, &code->bytecode->children[index]));
    }
    return code->children[index];
}

Function *code_closure(Context *cx, Code *code, Value scope) {
    Function *function = function_alloc(cx, code->closure_shape, &code->function_template, 1);
    function->captured[0] = scope;
    if (LIKELY(code->has_many_closures)) return function;
    if (code->only_closure) {
        code_expect_closures(cx, code);
    } else {
        STORE(cx, code, only_closure, function);
    }
    return function;
}

void code_expect_closures(Context *cx, Code *code) {
    bool had_one = code->only_closure;
    code->has_many_closures = true;
    code->only_closure = NULL;
    if (had_one && cx->invalidate) cx->invalidate(cx, (Object *)code, 0, 0);
}

static Value link_constant(Context *cx, const Code *code, const Constant *constant) {
    switch (constant->kind) {
    case CONSTANT_NUMBER: return number_value(constant->number);
    case CONSTANT_STRING: return cell_value(atom_from_chars(cx, constant->chars));
    case CONSTANT_BIGINT: return bigint_from_chars(cx, constant->chars);
    default: UNREACHABLE();
    }
}

Shape *code_record_shape(Context *cx, Code *code, uint32_t index) {
    if (LIKELY(code->constants[index])) return (Shape *)code->constants[index];
    const Constant *constant = &code->bytecode->constants[index];
    Key keys[LITERAL_LIMIT];
    for (uint32_t i = 0; i < constant->keys.count; i++) keys[i] = code->constants[constant->keys.strings[i]];
    STORE(cx, code, constants[index], cell_value(shape_for_keys(cx, keys, constant->keys.count)));
    return (Shape *)code->constants[index];
}

static uint32_t longest_list(const BytecodeFunction *bytecode) {
    uint32_t longest = 1;
    for (const Word *pc = bytecode->words, *end = pc + bytecode->word_count; pc < end;) {
        uint32_t size = instruction_size(pc);
        longest = MAX(longest, size - opcode_info[pc->opcode].size);
        pc += size;
    }
    return longest;
}

/* All of a function's tables share one block, which starts with the constants. */
static bool allocate_tables(Context *cx, Code *code, const BytecodeFunction *bytecode) {
    size_t size = bytecode->constant_count * sizeof(Value) + bytecode->cache_count * sizeof(PropertyCache) +
                  bytecode->call_count * sizeof(CallSite) + bytecode->child_count * sizeof(Code *) +
                  bytecode->point_count * sizeof(ResumePoint);
    code->constants = TRY(memory_alloc_zeroed(&cx->memory, size));
    code->caches = (PropertyCache *)(code->constants + bytecode->constant_count);
    code->calls = (CallSite *)(code->caches + bytecode->cache_count);
    code->children = (Code **)(code->calls + bytecode->call_count);
    code->points = (ResumePoint *)(code->children + bytecode->child_count);
    return true;
}

static bool fill_tables(Context *cx, Code *code, const BytecodeFunction *bytecode) {
    for (uint32_t i = 0; i < bytecode->constant_count; i++) {
        if (bytecode->constants[i].kind >= CONSTANT_KEYS) continue;
        STORE(cx, code, constants[i], TRY(link_constant(cx, code, &bytecode->constants[i])));
    }
    for (uint32_t i = 0; i < bytecode->cache_count; i++) {
        code->caches[i].key = bytecode->cache_keys[i] == NO_KEY ? 0 : code->constants[bytecode->cache_keys[i]];
        code->caches[i].first.epoch = UINT32_MAX - 1; /* even, so never current in a bucket that starts at 0 */
    }
    for (uint32_t i = 0; i < bytecode->point_count; i++) {
        const SuspendPoint *point = &bytecode->points[i];
        code->points[i] =
            (ResumePoint){interpreter_resume, code, point->saved, point->saved_count, point->offset, first_budget(cx)};
        code->saved_capacity = MAX(code->saved_capacity, point->saved_count);
    }
    return true;
}

bool code_link(Context *cx, Code *code, BytecodeFunction *bytecode) {
    if (!allocate_tables(cx, code, bytecode)) {
        bytecode_free(&cx->memory, bytecode);
        FAIL(throw_out_of_memory(cx));
    }
    code->bytecode = bytecode;
    if (!fill_tables(cx, code, bytecode)) {
        code_finalize(cx, code);
        return false;
    }
    heap_add_finalizer(&cx->heap, &code->function_template.cell);
    code->words = bytecode->words;
    code->parameter_count = bytecode->parameter_count;
    code->register_count = MAX(bytecode->register_count, REG_PARAMETERS + bytecode->parameter_count);
    code->frame_size =
        code->register_count + (uint32_t)((sizeof(Frame) + sizeof(Args)) / sizeof(Value)) + longest_list(bytecode);
    code->budget = first_budget(cx);
    code->function_template.entry = interpreter_entry_for(code);
    heap_add_pressure(&cx->heap, bytecode->word_count * sizeof(Word) * 4);
    return true;
}

void code_finalize(Context *cx, Code *code) {
    memory_free(&cx->memory, code->constants);
    bytecode_free(&cx->memory, code->bytecode);
    code->bytecode = NULL;
}

void code_trace(Heap *heap, Code *code) {
    const void *cells[] = {code->source,         code->parent,       code->closure_shape,
                           code->instance_shape, code->only_closure, code->compiled};
    for (size_t i = 0; i < COUNT_OF(cells); i++) heap_mark_cell(heap, cells[i]);
    const BytecodeFunction *bytecode = code->bytecode;
    if (!bytecode) return;
    heap_mark_values(heap, code->constants, bytecode->constant_count);
    heap_mark_values(heap, (const Value *)code->children, bytecode->child_count);
    for (uint32_t i = 0; i < bytecode->cache_count; i++) cache_trace(heap, &code->caches[i]);
    for (uint32_t i = 0; i < bytecode->call_count; i++) {
        heap_mark_cell(heap, code->calls[i].function);
        heap_mark_cell(heap, code->calls[i].function_template);
    }
}

Position code_position(const Code *code, uint32_t offset) {
    if (code->source->is_wasm) return (Position){offset, offset};
    const Position *positions = code->bytecode->positions;
    uint32_t low = 0, high = code->bytecode->position_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(positions[middle].offset <= offset ? &low : &high) = middle;
    }
    return high ? positions[low] : (Position){};
}

Chars code_display_name(const Code *code) {
    return code->info->inferred_name.length ? code->info->inferred_name : code->info->name;
}
