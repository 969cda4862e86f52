/* wasm/decode/validate.c: type-checks function bodies and constant expressions, by the specification's algorithm. */
#include "asm/assembler.h"
#include "base/vector.h"
#include "wasm/decode/instructions.h"

constexpr uint32_t MAX_FIXED_ARRAY_LENGTH = 10000;
constexpr uint32_t DIRECT_LOCAL_COUNT = 128;

typedef struct Control {
    uint32_t opcode;
    uint32_t stack_height, initialized_count;
    bool is_unreachable;
    BlockType type;
} Control;

/* Locals of one type, up to the index `end`. Expanding them would let a few bytes cost 50,000 steps. */
typedef struct LocalRun {
    uint32_t end;
    ValueType type;
} LocalRun;

struct Validator {
    Reader *reader;
    WasmModule *module;
    FunctionEntry *function; /* NULL in a constant expression */
    VECTOR(ValueType) stack;
    VECTOR(Control) controls;
    Control *control; /* the innermost */
    VECTOR(LocalRun) locals;
    uint32_t local_count;
    ValueType first_locals[DIRECT_LOCAL_COUNT];
    VECTOR(uint32_t) initialized; /* the locals without a default value that have been set */
    bool is_initialized[MAX_LOCALS];
};

#define PUSH(v, vector, ...) \
    (LIKELY(VECTOR_PUSH(&(v)->module->memory, &(v)->vector, __VA_ARGS__)) || fail_allocation(v))
#define REJECT(...) (void)reader_fail(v->reader, __VA_ARGS__)

static bool fail_allocation(Validator *v) {
    v->reader->error->is_out_of_memory = true;
    return reader_fail(v->reader, "out of memory");
}

Validator *validator_new(Reader *reader, WasmModule *module) {
    Validator *v = memory_alloc_zeroed(&module->memory, sizeof *v);
    if (v) v->reader = reader;
    if (v) v->module = module;
    return v;
}

void validator_free(Validator *v) {
    Memory *memory = &v->module->memory;
    VECTOR_FREE(memory, &v->stack);
    VECTOR_FREE(memory, &v->controls);
    VECTOR_FREE(memory, &v->locals);
    VECTOR_FREE(memory, &v->initialized);
    memory_free(memory, v);
}

/* ---- The operand stack */

static inline void push(Validator *v, ValueType type) {
    (void)PUSH(v, stack, type);
}

static inline ValueType pop_any(Validator *v) {
    if (LIKELY(v->stack.count > v->control->stack_height)) return v->stack.items[--v->stack.count];
    if (!v->control->is_unreachable) REJECT("not enough operands on the stack");
    return TYPE_BOTTOM;
}

static inline void check_subtype(Validator *v, ValueType type, ValueType expected) {
    if (UNLIKELY(!is_subtype(type, expected)))
        REJECT("expected type %s, found %s", describe_type(expected).text, describe_type(type).text);
}

static inline ValueType pop(Validator *v, ValueType expected) {
    ValueType type = pop_any(v);
    check_subtype(v, type, expected);
    return type;
}

static ValueType pop_reference(Validator *v) {
    ValueType type = pop_any(v);
    if (is_reference_type(type)) return type;
    if (type != TYPE_BOTTOM) REJECT("expected a reference, found %s", describe_type(type).text);
    return reference_type(HEAP_BOTTOM, false);
}

static void pop_i32(Validator *v, uint32_t count) {
    while (count--) pop(v, TYPE_I32);
}

static void push_all(Validator *v, TypeList types) {
    for (uint32_t i = 0; i < types.count; i++) push(v, types.items[i]);
}

static void pop_all(Validator *v, TypeList types) {
    for (uint32_t i = types.count; i-- > 0;) pop(v, unpacked_type(types.items[i]));
}

static void check_lists(Validator *v, TypeList types, TypeList expected) {
    if (types.count != expected.count) REJECT("expected %u values, found %u", expected.count, types.count);
    for (uint32_t i = 0; i < MIN(types.count, expected.count); i++) check_subtype(v, types.items[i], expected.items[i]);
}

/* ---- Control */

static void set_unreachable(Validator *v) {
    v->stack.count = v->control->stack_height;
    v->control->is_unreachable = true;
}

static void push_control(Validator *v, uint32_t opcode, BlockType type) {
    (void)PUSH(v, controls, (Control){opcode, v->stack.count, v->initialized.count, false, type});
    if (v->controls.count) v->control = &v->controls.items[v->controls.count - 1];
}

/* Ends a block, or an arm of one. */
static void end_arm(Validator *v) {
    Control *control = v->control;
    pop_all(v, block_results(&control->type));
    if (v->stack.count != control->stack_height)
        REJECT("%u values remain at the end of a block", v->stack.count - control->stack_height);
    while (v->initialized.count > control->initialized_count)
        v->is_initialized[v->initialized.items[--v->initialized.count]] = false;
    control->is_unreachable = false;
}

static void pop_control(Validator *v) {
    end_arm(v);
    BlockType type = v->control->type;
    if (--v->controls.count) v->control--;
    push_all(v, block_results(&type));
}

static const Control *find_label(Validator *v, uint32_t depth) {
    if (depth < v->controls.count) return v->control - depth;
    REJECT("invalid branch depth %u", depth);
    return v->control;
}

static TypeList label_types(Validator *v, uint32_t depth) {
    const Control *control = find_label(v, depth);
    return control->opcode == WASM_LOOP ? block_parameters(&control->type) : block_results(&control->type);
}

static void validate_branch_table(Validator *v, Instruction *instruction) {
    pop(v, TYPE_I32);
    TypeList fallback = label_types(v, instruction->index);
    for (uint32_t i = 0; i < instruction->second_index && !v->reader->has_failed; i++) {
        TypeList types = label_types(v, read_u32(&instruction->list));
        if (types.count != fallback.count) REJECT("the labels of br_table have different arities");
        uint32_t height = v->stack.count;
        pop_all(v, types);
        v->stack.count = height;
    }
    pop_all(v, fallback);
    set_unreachable(v);
}

/* A conditional branch that passes a reference of type `last` as its last value. */
static void branch_with_reference(Validator *v, uint32_t depth, ValueType last) {
    TypeList types = label_types(v, depth);
    if (!types.count) {
        REJECT("the label must take a reference");
        return;
    }
    check_subtype(v, last, types.items[--types.count]);
    pop_all(v, types);
    push_all(v, types);
}

static TypeList tag_parameters(Validator *v, uint32_t index) {
    const WasmType **tag = FIND_ENTRY(v->reader, tags, index);
    return tag ? (*tag)->parameters : (TypeList){};
}

static void validate_catch_clauses(Validator *v, Instruction *instruction) {
    for (uint32_t i = 0; i < instruction->second_index && !v->reader->has_failed; i++) {
        CatchClause clause = read_catch_clause(&instruction->list);
        TypeList expected = label_types(v, clause.label);
        if (clause.has_reference && !expected.count) REJECT("the label must take a reference");
        if (clause.has_reference && expected.count)
            check_subtype(v, reference_type(HEAP_EXN, false), expected.items[--expected.count]);
        check_lists(v, clause.has_tag ? tag_parameters(v, clause.tag) : (TypeList){}, expected);
    }
}

static void validate_call(Validator *v, const Instruction *instruction) {
    uint32_t opcode = instruction->opcode;
    const WasmType *type;
    if (opcode == WASM_CALL || opcode == WASM_RETURN_CALL) {
        const FunctionEntry *callee = FIND_ENTRY(v->reader, functions, instruction->index);
        type = callee ? callee->type : nullptr;
    } else {
        type = find_defined_type(v->reader, instruction->index, HEAP_FUNC);
    }
    if (!type) return;
    if (opcode >= WASM_CALL_REF) pop(v, reference_type(type->id, true));
    if (opcode == WASM_CALL_INDIRECT || opcode == WASM_RETURN_CALL_INDIRECT) {
        const TableEntry *table = FIND_ENTRY(v->reader, tables, instruction->second_index);
        if (!table) return;
        check_subtype(v, table->type, reference_type(HEAP_FUNC, true));
        pop(v, address_type(&table->limits));
    }
    pop_all(v, type->parameters);
    if (opcode == WASM_CALL || opcode == WASM_CALL_INDIRECT || opcode == WASM_CALL_REF) {
        push_all(v, type->members);
        return;
    }
    check_lists(v, type->members, v->function->type->members);
    v->function->has_tail_call = true;
    v->module->has_foreign_tail_calls |=
        opcode != WASM_RETURN_CALL || instruction->index < v->module->import_counts[EXTERN_FUNCTION];
    set_unreachable(v);
}

static void validate_control(Validator *v, Instruction *instruction) {
    uint32_t opcode = instruction->opcode, current = v->control->opcode;
    switch (opcode) {
    case WASM_NOP: return;
    case WASM_TRY_TABLE:
        v->reader->has_standard_exceptions = true;
        validate_catch_clauses(v, instruction);
        [[fallthrough]];
    case WASM_BLOCK ... WASM_IF:
    case WASM_TRY:
        if (opcode == WASM_TRY) v->reader->has_legacy_exceptions = true;
        if (opcode == WASM_IF) pop(v, TYPE_I32);
        pop_all(v, block_parameters(&instruction->block));
        push_control(v, opcode, instruction->block);
        push_all(v, block_parameters(&instruction->block));
        return;
    case WASM_ELSE:
    case WASM_CATCH:
    case WASM_CATCH_ALL:
        if (opcode == WASM_ELSE ? current != WASM_IF : current != WASM_TRY && current != WASM_CATCH)
            REJECT(opcode == WASM_ELSE ? "else does not match an if" : "catch does not match a try");
        end_arm(v);
        v->control->opcode = opcode;
        if (opcode != WASM_CATCH_ALL)
            push_all(v,
                     opcode == WASM_ELSE ? block_parameters(&v->control->type) : tag_parameters(v, instruction->index));
        return;
    case WASM_END:
        if (current == WASM_IF) check_lists(v, block_parameters(&v->control->type), block_results(&v->control->type));
        pop_control(v);
        return;
    case WASM_DELEGATE:
        if (current != WASM_TRY) REJECT("delegate does not match a try");
        pop_control(v);
        find_label(v, instruction->index);
        return;
    case WASM_BR_IF:
        pop(v, TYPE_I32);
        pop_all(v, label_types(v, instruction->index));
        push_all(v, label_types(v, instruction->index));
        return;
    case WASM_BR_TABLE: validate_branch_table(v, instruction); return;
    case WASM_CALL ... WASM_RETURN_CALL_REF: validate_call(v, instruction); return;
    case WASM_BR: pop_all(v, label_types(v, instruction->index)); break;
    case WASM_RETURN: pop_all(v, v->function->type->members); break;
    case WASM_THROW: pop_all(v, tag_parameters(v, instruction->index)); break;
    case WASM_THROW_REF:
        v->reader->has_standard_exceptions = true;
        pop(v, reference_type(HEAP_EXN, true));
        break;
    case WASM_RETHROW:
        current = find_label(v, instruction->index)->opcode;
        if (current != WASM_CATCH && current != WASM_CATCH_ALL) REJECT("rethrow does not target a catch");
        break;
    default: assert(opcode == WASM_UNREACHABLE);
    }
    set_unreachable(v);
}

/* ---- Variables */

static ValueType find_local_type(Validator *v, uint32_t index) {
    if (index >= v->local_count) return reader_fail(v->reader, "invalid local index %u", index);
    if (index < DIRECT_LOCAL_COUNT) return v->first_locals[index];
    uint32_t low = 0, high = v->locals.count - 1;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (v->locals.items[middle].end <= index) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return v->locals.items[low].type;
}

static inline void validate_local(Validator *v, const Instruction *instruction) {
    uint32_t index = instruction->index;
    ValueType type = find_local_type(v, index);
    if (UNLIKELY(type_kind(type) == TYPE_REF) && index >= v->function->type->parameters.count &&
        !v->is_initialized[index]) {
        if (instruction->opcode == WASM_LOCAL_GET) REJECT("local %u is not initialized", index);
        v->is_initialized[index] = PUSH(v, initialized, index);
    }
    if (instruction->opcode != WASM_LOCAL_GET) pop(v, type);
    if (instruction->opcode != WASM_LOCAL_SET) push(v, type);
}

static void validate_global(Validator *v, const Instruction *instruction) {
    const GlobalEntry *global = FIND_ENTRY(v->reader, globals, instruction->index);
    if (!global) return;
    if (instruction->opcode == WASM_GLOBAL_GET) {
        if (!v->function && global->is_mutable)
            REJECT("a constant expression reads the mutable global %u", instruction->index);
        push(v, global->type);
    } else {
        if (!global->is_mutable) REJECT("global %u is immutable", instruction->index);
        pop(v, global->type);
    }
}

static void validate_select(Validator *v, const Instruction *instruction) {
    pop(v, TYPE_I32);
    bool is_typed = instruction->opcode == WASM_SELECT_TYPED;
    ValueType second = pop_any(v), first = pop_any(v);
    ValueType type = is_typed ? instruction->type : first == TYPE_BOTTOM ? second : first;
    if (!is_typed && is_reference_type(type)) REJECT("select needs a type to choose between references");
    check_subtype(v, first, type);
    check_subtype(v, second, type);
    push(v, type);
}

/* ---- Tables and memories */

static void check_data_index(Validator *v, uint32_t index) {
    if (!v->module->has_data_count) REJECT("the data count section is required");
    (void)FIND_ENTRY(v->reader, data, index);
}

static void check_element_segment(Validator *v, uint32_t index, ValueType expected) {
    const Segment *segment = FIND_ENTRY(v->reader, elements, index);
    if (segment) check_subtype(v, segment->type, expected);
}

static void pop_copy_operands(Validator *v, const Limits *to, const Limits *from) {
    pop(v, address_type(to->is_64 ? from : to));
    pop(v, address_type(from));
    pop(v, address_type(to));
}

static void validate_table(Validator *v, const Instruction *instruction) {
    uint32_t opcode = instruction->opcode,
             index = opcode == WASM_TABLE_INIT ? instruction->second_index : instruction->index;
    const TableEntry *table = FIND_ENTRY(v->reader, tables, index), *source;
    if (!table) return;
    ValueType address = address_type(&table->limits);
    if (opcode == WASM_TABLE_COPY) {
        if (!(source = FIND_ENTRY(v->reader, tables, instruction->second_index))) return;
        check_subtype(v, source->type, table->type);
        pop_copy_operands(v, &table->limits, &source->limits);
        return;
    }
    if (opcode == WASM_TABLE_INIT) check_element_segment(v, instruction->index, table->type);
    if (opcode == WASM_TABLE_INIT) pop_i32(v, 2);
    if (opcode == WASM_TABLE_GROW || opcode == WASM_TABLE_FILL) pop(v, address);
    if (opcode == WASM_TABLE_GROW || opcode == WASM_TABLE_FILL || opcode == WASM_TABLE_SET) pop(v, table->type);
    if (opcode == WASM_TABLE_GROW || opcode == WASM_TABLE_SIZE) {
        push(v, address);
    } else {
        pop(v, address);
    }
    if (opcode == WASM_TABLE_GET) push(v, table->type);
}

static void validate_memory(Validator *v, const Instruction *instruction) {
    uint32_t opcode = instruction->opcode,
             index = opcode == WASM_MEMORY_INIT ? instruction->second_index : instruction->index;
    const Limits *memory = FIND_ENTRY(v->reader, memories, index), *source;
    if (!memory) return;
    if (opcode == WASM_MEMORY_COPY) {
        if ((source = FIND_ENTRY(v->reader, memories, instruction->second_index))) pop_copy_operands(v, memory, source);
        return;
    }
    if (opcode == WASM_MEMORY_INIT) check_data_index(v, instruction->index);
    if (opcode == WASM_MEMORY_INIT || opcode == WASM_MEMORY_FILL) {
        pop(v, opcode == WASM_MEMORY_FILL ? address_type(memory) : TYPE_I32);
        pop(v, TYPE_I32);
    }
    if (opcode != WASM_MEMORY_SIZE) pop(v, address_type(memory));
    if (opcode <= WASM_MEMORY_GROW) push(v, address_type(memory));
}

/* Returns the type of the address. */
static ValueType check_memory_argument(Validator *v, const Instruction *instruction) {
    const Limits *memory = FIND_ENTRY(v->reader, memories, instruction->index);
    uint32_t alignment = instruction->second_index, natural = instruction->info->shift;
    bool is_atomic = instruction->opcode >= PREFIX_ATOMIC && instruction->opcode < PREFIX_SIMD;
    if (is_atomic ? alignment != natural : alignment > natural)
        REJECT("invalid alignment %u for an access of %u bytes", alignment, 1u << natural);
    if (memory && !memory->is_64 && instruction->bits > UINT32_MAX)
        REJECT("the offset is out of range for a 32-bit memory");
    return memory ? address_type(memory) : TYPE_I32;
}

static inline void validate_by_signature(Validator *v, const Instruction *instruction) {
    const InstructionInfo *info = instruction->info;
    bool is_access = info->immediate == IMMEDIATE_MEMORY || info->immediate == IMMEDIATE_MEMORY_LANE;
    ValueType address = is_access ? check_memory_argument(v, instruction) : TYPE_VOID;
    if (UNLIKELY(instruction->opcode >= PREFIX_ATOMIC)) {
        bool has_lane = info->immediate == IMMEDIATE_LANE || info->immediate == IMMEDIATE_MEMORY_LANE;
        if (has_lane && instruction->lane >= 16 >> info->shift) REJECT("invalid lane index %u", instruction->lane);
        if (info->form == FORM_SHUFFLE && ((instruction->bits | instruction->high_bits) & 0xE0E0E0E0E0E0E0E0))
            REJECT("invalid shuffle mask");
        if (info->form == FORM_FENCE && instruction->bits) REJECT("invalid memory order");
    }
    uint32_t count = 0;
    while (info->signature[count + 1]) count++;
    for (; count; count--) pop(v, info->signature[count] == 'a' ? address : signature_type(info->signature[count]));
    if (info->signature[0] != '-') push(v, signature_type(info->signature[0]));
}

/* ---- References */

static void check_defaults(Validator *v, TypeList types) {
    for (uint32_t i = 0; i < types.count; i++) {
        if (type_kind(types.items[i]) == TYPE_REF)
            REJECT("%s has no default value", describe_type(types.items[i]).text);
    }
}

static void validate_get(Validator *v, const WasmType *type, uint32_t member, bool extends) {
    ValueType stored = type->members.items[member];
    if (extends != (unpacked_type(stored) != stored))
        REJECT(extends ? "the field is not packed" : "the field is packed");
    pop(v, reference_type(type->id, true));
    push(v, unpacked_type(stored));
}

static void pop_mutable(Validator *v, const WasmType *type, uint32_t member) {
    if (!type->is_mutable[member]) REJECT("the field is immutable");
    pop(v, reference_type(type->id, true));
}

static void validate_struct(Validator *v, const Instruction *instruction) {
    const WasmType *type = find_defined_type(v->reader, instruction->index, HEAP_STRUCT);
    if (!type) return;
    uint32_t opcode = instruction->opcode;
    if (opcode <= WASM_STRUCT_NEW_DEFAULT) {
        (opcode == WASM_STRUCT_NEW ? pop_all : check_defaults)(v, type->members);
        push(v, reference_type(type->id, false));
    } else if (instruction->second_index >= type->members.count) {
        REJECT("invalid field index %u", instruction->second_index);
    } else if (opcode == WASM_STRUCT_SET) {
        pop(v, unpacked_type(type->members.items[instruction->second_index]));
        pop_mutable(v, type, instruction->second_index);
    } else {
        validate_get(v, type, instruction->second_index, opcode != WASM_STRUCT_GET);
    }
}

static void validate_array(Validator *v, const Instruction *instruction) {
    const WasmType *type = find_defined_type(v->reader, instruction->index, HEAP_ARRAY), *source;
    if (!type) return;
    ValueType element = type->members.items[0];
    uint32_t opcode = instruction->opcode;
    switch (opcode) {
    case WASM_ARRAY_NEW:
    case WASM_ARRAY_NEW_DEFAULT:
    case WASM_ARRAY_FILL:
        pop(v, TYPE_I32);
        (opcode == WASM_ARRAY_NEW_DEFAULT ? check_defaults : pop_all)(v, type->members);
        break;
    case WASM_ARRAY_NEW_FIXED:
        if (instruction->second_index > MAX_FIXED_ARRAY_LENGTH)
            REJECT("%u operands exceed the limit of %u", instruction->second_index, MAX_FIXED_ARRAY_LENGTH);
        for (uint32_t i = 0; i < instruction->second_index && !v->reader->has_failed; i++) pop_all(v, type->members);
        break;
    case WASM_ARRAY_NEW_DATA:
    case WASM_ARRAY_INIT_DATA:
        if (is_reference_type(element)) REJECT("a data segment cannot initialize references");
        check_data_index(v, instruction->second_index);
        pop_i32(v, 2);
        break;
    case WASM_ARRAY_NEW_ELEM:
    case WASM_ARRAY_INIT_ELEM:
        check_element_segment(v, instruction->second_index, element);
        pop_i32(v, 2);
        break;
    case WASM_ARRAY_SET: pop_all(v, type->members); break;
    case WASM_ARRAY_COPY:
        if (!(source = find_defined_type(v->reader, instruction->second_index, HEAP_ARRAY))) return;
        check_subtype(v, source->members.items[0], element);
        pop_i32(v, 2);
        pop(v, reference_type(source->id, true));
        break;
    default:
        pop(v, TYPE_I32);
        validate_get(v, type, 0, opcode != WASM_ARRAY_GET);
        return;
    }
    if (opcode <= WASM_ARRAY_NEW_ELEM) {
        push(v, reference_type(type->id, false));
    } else {
        pop(v, TYPE_I32);
        pop_mutable(v, type, 0);
    }
}

static void validate_cast_branch(Validator *v, const Instruction *instruction) {
    ValueType source = instruction->source_type, target = instruction->type;
    ValueType rest = is_nullable_type(target) ? reference_type(type_heap(source), false) : source;
    bool branches_on_success = instruction->opcode == WASM_BR_ON_CAST;
    check_subtype(v, target, source);
    pop(v, source);
    branch_with_reference(v, instruction->index, branches_on_success ? target : rest);
    push(v, branches_on_success ? rest : target);
}

static void validate_function_reference(Validator *v, uint32_t index) {
    FunctionEntry *function = FIND_ENTRY(v->reader, functions, index);
    if (!function) return;
    function->is_declared |= !v->function;
    if (!function->is_declared)
        REJECT("function %u is not declared in an element segment, a global or an export", index);
    push(v, reference_type(function->type->id, false));
}

/* Returns the type of the result, or TYPE_VOID. */
static ValueType validate_reference(Validator *v, const Instruction *instruction) {
    uint32_t opcode = instruction->opcode;
    switch (opcode) {
    case WASM_REF_NULL: return instruction->type;
    case WASM_REF_IS_NULL: pop_reference(v); return TYPE_I32;
    case WASM_REF_EQ:
        pop(v, reference_type(HEAP_EQ, true));
        pop(v, reference_type(HEAP_EQ, true));
        return TYPE_I32;
    case WASM_REF_AS_NON_NULL: return reference_type(type_heap(pop_reference(v)), false);
    case WASM_BR_ON_NULL: {
        ValueType type = pop_reference(v);
        pop_all(v, label_types(v, instruction->index));
        push_all(v, label_types(v, instruction->index));
        return reference_type(type_heap(type), false);
    }
    case WASM_BR_ON_NON_NULL:
        branch_with_reference(v, instruction->index, reference_type(type_heap(pop_reference(v)), false));
        return TYPE_VOID;
    case WASM_ARRAY_LEN: pop(v, reference_type(HEAP_ARRAY, true)); return TYPE_I32;
    case WASM_REF_TEST ... WASM_REF_CAST_NULL:
        pop(v, reference_type(heap_type_top(type_heap(instruction->type)), true));
        return opcode >= WASM_REF_CAST ? instruction->type : TYPE_I32;
    case WASM_ANY_CONVERT_EXTERN:
        return reference_type(HEAP_ANY, is_nullable_type(pop(v, reference_type(HEAP_EXTERN, true))));
    case WASM_EXTERN_CONVERT_ANY:
        return reference_type(HEAP_EXTERN, is_nullable_type(pop(v, reference_type(HEAP_ANY, true))));
    case WASM_REF_I31: pop(v, TYPE_I32); return reference_type(HEAP_I31, false);
    default: pop(v, reference_type(HEAP_I31, true)); return TYPE_I32;
    }
}

/* ---- Expressions */

static inline void validate_instruction(Validator *v, Instruction *instruction) {
    if (instruction->info->form != FORM_NAMED) {
        validate_by_signature(v, instruction);
        return;
    }
    switch (instruction->opcode) {
    case WASM_LOCAL_GET ... WASM_LOCAL_TEE: validate_local(v, instruction); break;
    case WASM_UNREACHABLE ... WASM_CATCH_ALL:
    case WASM_TRY_TABLE: validate_control(v, instruction); break;
    case WASM_DROP: pop_any(v); break;
    case WASM_SELECT ... WASM_SELECT_TYPED: validate_select(v, instruction); break;
    case WASM_GLOBAL_GET ... WASM_GLOBAL_SET: validate_global(v, instruction); break;
    case WASM_TABLE_GET ... WASM_TABLE_SET:
    case WASM_TABLE_INIT:
    case WASM_TABLE_COPY ... WASM_TABLE_FILL: validate_table(v, instruction); break;
    case WASM_MEMORY_SIZE ... WASM_MEMORY_GROW:
    case WASM_MEMORY_INIT:
    case WASM_MEMORY_COPY ... WASM_MEMORY_FILL: validate_memory(v, instruction); break;
    case WASM_DATA_DROP: check_data_index(v, instruction->index); break;
    case WASM_ELEM_DROP: (void)FIND_ENTRY(v->reader, elements, instruction->index); break;
    case WASM_STRUCT_NEW ... WASM_STRUCT_SET: validate_struct(v, instruction); break;
    case WASM_ARRAY_NEW ... WASM_ARRAY_SET:
    case WASM_ARRAY_FILL ... WASM_ARRAY_INIT_ELEM: validate_array(v, instruction); break;
    case WASM_BR_ON_CAST ... WASM_BR_ON_CAST_FAIL: validate_cast_branch(v, instruction); break;
    case WASM_REF_FUNC: validate_function_reference(v, instruction->index); break;
    default: {
        ValueType result = validate_reference(v, instruction);
        if (result) push(v, result);
    }
    }
}

static bool is_constant_instruction(const Instruction *instruction) {
    const InstructionInfo *info = instruction->info;
    switch (instruction->opcode) {
    case WASM_END:
    case WASM_GLOBAL_GET:
    case WASM_REF_NULL:
    case WASM_REF_FUNC:
    case WASM_STRUCT_NEW ... WASM_STRUCT_NEW_DEFAULT:
    case WASM_ARRAY_NEW ... WASM_ARRAY_NEW_FIXED:
    case WASM_ANY_CONVERT_EXTERN ... WASM_REF_I31: return true;
    default:
        return info->form == FORM_CONSTANT ||
               (info->form == FORM_ALU && info->first <= ALU_MUL && signature_type(info->signature[0]) <= TYPE_I64);
    }
}

static void validate_expression(Validator *v, BlockType type) {
    v->stack.count = 0;
    push_control(v, WASM_BLOCK, type);
    Instruction instruction;
    while (v->controls.count && !v->reader->has_failed) {
        v->reader->instruction = v->reader->cursor;
        read_instruction(v->reader, &instruction);
        if (UNLIKELY(!v->function) && !is_constant_instruction(&instruction))
            REJECT("opcode 0x%x is not constant", instruction.opcode);
        if (LIKELY(!v->reader->has_failed)) validate_instruction(v, &instruction);
    }
    v->reader->instruction = nullptr;
}

static void add_locals(Validator *v, uint32_t count, ValueType type) {
    if (count > MAX_LOCALS - v->local_count)
        count = reader_fail(v->reader, "the locals exceed the limit of %u", MAX_LOCALS);
    for (uint32_t i = v->local_count; i < MIN(v->local_count + count, DIRECT_LOCAL_COUNT); i++)
        v->first_locals[i] = type;
    (void)PUSH(v, locals, (LocalRun){v->local_count += count, type});
}

void validate_function(Validator *v, FunctionEntry *function) {
    v->function = function;
    v->locals.count = v->local_count = 0;
    for (uint32_t i = 0; i < function->type->parameters.count; i++)
        add_locals(v, 1, function->type->parameters.items[i]);
    for (uint32_t run_count = read_count(v->reader, UINT32_MAX, "local declarations");
         run_count && !v->reader->has_failed; run_count--) {
        uint32_t count = read_u32(v->reader);
        add_locals(v, count, read_value_type(v->reader));
    }
    function->local_count = v->local_count;
    validate_expression(v, (BlockType){function->type});
}

void validate_constant_expression(Validator *v, ValueType type) {
    v->function = nullptr;
    validate_expression(v, (BlockType){.result = type});
}
