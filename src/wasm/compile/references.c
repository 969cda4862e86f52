/* wasm/compile/references.c: the instructions on references, structs and arrays. */
#include "wasm/compile/builder.h"

static Comparison is_null_reference(WasmBuilder *b, Node *reference) {
    return compare_constant(b, COND_EQ, reference, VALUE_NULL);
}

void emit_null_check(WasmBuilder *b, Node *reference, Trap trap) {
    if (reference->type & MAY_BE_NULL) emit_check(b, negate_comparison(is_null_reference(b, reference)), trap);
}

static Node *pop_object(WasmBuilder *b) {
    Node *object = pop_operand(b);
    emit_null_check(b, object, TRAP_NULL);
    return object;
}

/* ---- Casts */

/* Where a cast goes when it fails: to `failure` with the value 0, or without one to a trap. */
typedef struct Cast {
    Join *failure;
    Trap trap;
} Cast;

static void require(WasmBuilder *b, Cast cast, Comparison comparison) {
    if (cast.failure) {
        emit_jump_if(b, negate_comparison(comparison), cast.failure, nullptr, NODES(int_node(b, 0)));
    } else {
        emit_check(b, comparison, cast.trap);
    }
}

static void require_subtype(WasmBuilder *b, Cast cast, Node *actual, const WasmType *type) {
    if (type->is_final) {
        require(b, cast, compare_nodes(COND_EQ, actual, pointer_node(b, type)));
        return;
    }
    if (type->depth >= MIN_SUPERTYPE_COUNT)
        require(b, cast,
                compare_constant(b, COND_ABOVE_EQ,
                                 emit_load(b, WIDTH_U8, actual, offsetof(WasmType, depth), ALIAS_IMMUTABLE),
                                 type->depth));
    Node *ancestor = emit_load(b, WIDTH_32, actual, offsetof(WasmType, supertypes) + type->depth * sizeof(HeapType),
                               ALIAS_IMMUTABLE);
    require(b, cast, compare_constant(b, COND_EQ, ancestor, type->id));
}

static Node *emit_function_type(WasmBuilder *b, Node *function) {
    return emit_load(b, WIDTH_64, function, offsetof(WasmFunction, type), ALIAS_IMMUTABLE);
}

void emit_signature_check(WasmBuilder *b, Node *function, const WasmType *type) {
    require_subtype(b, (Cast){.trap = TRAP_SIGNATURE}, emit_function_type(b, function), type);
}

static Comparison is_i31(WasmBuilder *b, Node *reference) {
    return compare_constant(b, COND_ABOVE_EQ, reference, INT_TAG);
}

/* `reference` is not null. A jump to `success` has the value 1. */
static void require_heap_type(WasmBuilder *b, Cast cast, Node *reference, HeapType heap, Join *success) {
    HeapType top = heap_type_top(heap);
    if (heap == top) return;
    if (heap == top + 1 || heap == HEAP_I31) {
        require(b, cast, heap == HEAP_I31 ? is_i31(b, reference) : compare_nodes(COND_NE, reference, reference));
        return;
    }
    if (top == HEAP_FUNC) {
        require_subtype(b, cast, emit_function_type(b, reference), wasm_get_type(heap));
        return;
    }
    if (heap == HEAP_EQ) emit_jump_if(b, is_i31(b, reference), success, nullptr, NODES(int_node(b, 1)));
    if (reference->type & (MAY_BE_I31 | MAY_BE_FOREIGN))
        require(b, cast, compare_constant(b, COND_NO_BITS, reference, NOT_CELL_MASK));
    if (reference->type & MAY_BE_FOREIGN)
        require(b, cast,
                compare_constant(b, COND_EQ, emit_load(b, WIDTH_U8, reference, offsetof(Cell, kind), ALIAS_IMMUTABLE),
                                 KIND_WASM_OBJECT));
    if (heap == HEAP_EQ) return;
    Node *actual = emit_load(b, WIDTH_64, reference, offsetof(WasmObject, type), ALIAS_IMMUTABLE);
    if (heap >= FIRST_TYPE_ID) {
        require_subtype(b, cast, actual, wasm_get_type(heap));
    } else {
        require(b, cast,
                compare_constant(b, COND_EQ, emit_load(b, WIDTH_U8, actual, offsetof(WasmType, kind), ALIAS_IMMUTABLE),
                                 heap));
    }
}

/* Continues where the reference has the type. */
static void emit_cast(WasmBuilder *b, Cast cast, Node *reference, ValueType type) {
    Join success = {};
    if ((reference->type & MAY_BE_NULL) && is_nullable_type(type)) {
        emit_jump_if(b, is_null_reference(b, reference), &success, nullptr, NODES(int_node(b, 1)));
    } else if (reference->type & MAY_BE_NULL) {
        require(b, cast, negate_comparison(is_null_reference(b, reference)));
    }
    require_heap_type(b, cast, reference, type_heap(type), &success);
    finish_join(b, &success, int_node(b, 1));
}

static Node *emit_type_test(WasmBuilder *b, Node *reference, ValueType type) {
    Join result = {};
    emit_cast(b, (Cast){&result}, reference, type);
    return finish_join(b, &result, int_node(b, 1));
}

/* ---- Structs and arrays */

static Node *emit_allocation(WasmBuilder *b, const WasmType *type, size_t size) {
    Node *object = node_new(&b->graph, IR_ALLOCATE, REP_WORD, 0);
    object->size = (uint16_t)align_up(size, GRANULE);
    object->type = IS_REFERENCE;
    b->has_allocations = true;
    memcpy(&object->bits, &(Cell){ref_of((void *)b->cx->wasm->object_shape.value), KIND_WASM_OBJECT, AGE_YOUNG},
           sizeof(Cell));
    graph_append(&b->graph, object);
    emit_store(b, WIDTH_64, object, offsetof(WasmObject, type), pointer_node(b, type), ALIAS_IMMUTABLE)
        ->is_initializing = true;
    return object;
}

static void initialize_member(WasmBuilder *b, Node *object, size_t offset, ValueType type, Node *value,
                              uint16_t alias) {
    bool is_zero = is_constant(value) && value->rep != REP_VECTOR && value->bits == 0;
    if (!is_zero) emit_store(b, get_type_width(type), object, offset, value, alias)->is_initializing = true;
}

static void build_struct_new(WasmBuilder *b, const WasmType *type, bool has_fields) {
    Node **fields = has_fields ? pop_operands(b, type->members.count) : nullptr;
    Node *object = type->size <= SMALL_LIMIT ? emit_allocation(b, type, type->size)
                                             : emit_throwing_helper(b, wasm_struct_new, reference_type(type->id, false),
                                                                    NODES(b->graph.context, pointer_node(b, type)));
    for (uint32_t i = 0; i < type->members.count; i++) {
        ValueType field = type->members.items[i];
        initialize_member(b, object, type->offsets[i], field, has_fields ? fields[i] : get_default_value(b, field),
                          ALIAS_STRUCT_FIELD);
    }
    push_operand(b, object);
}

static Width get_member_width(ValueType type, bool is_signed) {
    return get_type_width(type) + is_signed;
}

static void build_field_access(WasmBuilder *b, const Instruction *instruction) {
    const WasmType *type = get_module_type(b, instruction->index);
    uint32_t index = instruction->second_index;
    ValueType field = type->members.items[index];
    Node *value = instruction->opcode == WASM_STRUCT_SET ? pop_operand(b) : nullptr, *object = pop_object(b);
    Width width = get_member_width(field, instruction->opcode == WASM_STRUCT_GET_S);
    if (!value) {
        push_operand(b, set_value_type(emit_load(b, width, object, type->offsets[index],
                                                 type->is_mutable[index] ? ALIAS_STRUCT_FIELD : ALIAS_IMMUTABLE),
                                       field));
        return;
    }
    emit_store(b, width, object, type->offsets[index], value, ALIAS_STRUCT_FIELD);
    if (is_reference_type(field)) emit_barrier(b, object, value, nullptr, nullptr);
}

static Node *emit_array_length(WasmBuilder *b, Node *array) {
    return emit_load(b, WIDTH_32, array, offsetof(WasmArray, length), ALIAS_IMMUTABLE);
}

/* With a constant length that is small, the elements are not initialized, and `is_inline` is set. */
static Node *emit_array_allocation(WasmBuilder *b, const WasmType *type, Node *length, bool *is_inline) {
    size_t size = sizeof(WasmArray) + (length->bits << type_shift(type->members.items[0]));
    if (!(*is_inline = is_constant(length) && size <= SMALL_LIMIT))
        return emit_throwing_helper(b, wasm_array_new, reference_type(type->id, false),
                                    NODES(b->graph.context, pointer_node(b, type), length));
    Node *array = emit_allocation(b, type, size);
    emit_store(b, WIDTH_32, array, offsetof(WasmArray, length), length, ALIAS_IMMUTABLE)->is_initializing = true;
    return array;
}

static void emit_array_fill(WasmBuilder *b, Node *array, Node *start, Node *value, Node *count) {
    emit_transfer_store(b, 0, value);
    emit_helper(b, wasm_array_fill, TYPE_VOID, ALIAS_ARRAY_ELEMENT, NODES(b->graph.context, array, start, count));
}

static void build_array_new(WasmBuilder *b, const Instruction *instruction) {
    const WasmType *type = get_module_type(b, instruction->index);
    ValueType element = type->members.items[0];
    bool is_fixed = instruction->opcode == WASM_ARRAY_NEW_FIXED, is_inline;
    Node *length = is_fixed ? int_node(b, instruction->second_index) : pop_operand(b);
    Node **values = is_fixed ? pop_operands(b, instruction->second_index) : nullptr;
    Node *value = instruction->opcode == WASM_ARRAY_NEW ? pop_operand(b) : get_default_value(b, element);
    Node *array = emit_array_allocation(b, type, length, &is_inline);
    if (is_fixed || is_inline) {
        for (uint64_t i = 0; i < length->bits; i++)
            initialize_member(b, array, sizeof(WasmArray) + (i << type_shift(element)), element,
                              is_fixed ? values[i] : value, ALIAS_ARRAY_ELEMENT);
    } else if (value != get_default_value(b, element)) {
        emit_array_fill(b, array, int_node(b, 0), value, length);
    }
    push_operand(b, array);
}

static void build_element_access(WasmBuilder *b, const Instruction *instruction) {
    const WasmType *type = get_module_type(b, instruction->index);
    ValueType element = type->members.items[0];
    Node *value = instruction->opcode == WASM_ARRAY_SET ? pop_operand(b) : nullptr, *index = pop_operand(b),
         *array = pop_object(b);
    emit_check(b, compare_nodes(COND_BELOW, index, emit_array_length(b, array)), TRAP_ARRAY_BOUNDS);
    Node *scaled = element == TYPE_V128 ? emit_alu_constant(b, ALU_SHL, index, 4) : index;
    Width width = get_member_width(element, instruction->opcode == WASM_ARRAY_GET_S);
    Node *access = graph_append(&b->graph, access_new(&b->graph, width, array, scaled, sizeof(WasmArray), value,
                                                      type->is_mutable[0] ? ALIAS_ARRAY_ELEMENT : ALIAS_IMMUTABLE));
    if (!value) push_operand(b, set_value_type(access, element));
    if (value && is_reference_type(element))
        emit_barrier(b, array, value, array, emit_alu_constant(b, ALU_ADD, index, sizeof(WasmArray) / sizeof(Value)));
}

static void check_array_range(WasmBuilder *b, Node *array, Node *start, Node *count) {
    emit_range_check(b, start, count, emit_array_length(b, array), TRAP_ARRAY_BOUNDS);
}

static Node *emit_element_address(WasmBuilder *b, Node *array, Node *index, uint32_t shift) {
    return emit_alu(
        b, ALU_ADD, array,
        emit_widen(b, emit_alu_constant(b, ALU_ADD, emit_alu_constant(b, ALU_SHL, index, shift), sizeof(WasmArray))));
}

static void build_array_range(WasmBuilder *b, const Instruction *instruction) {
    Node *count = pop_operand(b), *from = pop_operand(b);
    Node *source = instruction->opcode == WASM_ARRAY_COPY ? pop_operand(b) : nullptr, *to = pop_operand(b),
         *array = pop_object(b);
    if (source) emit_null_check(b, source, TRAP_NULL);
    check_array_range(b, array, to, count);
    if (instruction->opcode == WASM_ARRAY_FILL) {
        emit_array_fill(b, array, to, from, count);
    } else if (!source) {
        emit_throwing_helper(b, wasm_array_init, TYPE_I8,
                             NODES(b->graph.context, int_node(b, instruction->second_index), array, to, from, count));
    } else {
        ValueType element = get_module_type(b, instruction->index)->members.items[0];
        uint32_t shift = type_shift(element);
        check_array_range(b, source, from, count);
        emit_helper(b, memmove, TYPE_VOID, ALIAS_ARRAY_ELEMENT,
                    NODES(emit_element_address(b, array, to, shift), emit_element_address(b, source, from, shift),
                          emit_alu_constant(b, ALU_SHL, count, shift)));
        if (is_reference_type(element)) emit_barrier(b, array, nullptr, nullptr, nullptr);
    }
}

/* ---- Other references */

static Node *emit_function_reference(WasmBuilder *b, uint32_t index) {
    Join result = {};
    Node *instance = emit_instance(b);
    Node *function = emit_load(b, WIDTH_64, instance,
                               offsetof(WasmInstance, slots) + (b->module->layout.functions + index) * sizeof(Value),
                               ALIAS_INSTANCE);
    emit_jump_if(b, compare_constant(b, COND_NE, function, VALUE_HOLE), &result, nullptr, &function, 1);
    mark_cold(b);
    function = emit_helper(b, wasm_get_function, TYPE_I64, 0, NODES(b->graph.context, instance, int_node(b, index)));
    return set_value_type(finish_join(b, &result, function), reference_type(HEAP_FUNC, false));
}

static Node *emit_internalize(WasmBuilder *b, Node *value) {
    Join result = {};
    emit_jump_if(b, compare_constant(b, COND_NO_BITS, value, INT_TAG), &result, nullptr, &value, 1);
    mark_cold(b);
    return finish_join(b, &result, emit_helper(b, wasm_internalize, reference_type(HEAP_ANY, false), 0, NODES(value)));
}

static Node *emit_i31(WasmBuilder *b, Node *number) {
    number = emit_alu_constant(b, ALU_SAR, emit_alu_constant(b, ALU_SHL, number, 1), 1);
    Node *reference = emit_alu_constant(b, ALU_OR, emit_widen(b, number), INT_TAG);
    return is_constant(reference) ? graph_constant(&b->graph, REP_WORD, reference->bits, IS_REFERENCE | MAY_BE_I31)
                                  : set_value_type(reference, reference_type(HEAP_I31, false));
}

bool build_reference(WasmBuilder *b, const Instruction *instruction) {
    uint32_t opcode = instruction->opcode, index = instruction->index;
    Node *top = b->stack.count ? b->stack.items[b->stack.count - 1] : nullptr, **operands;
    switch (opcode) {
    case WASM_REF_NULL: push_operand(b, get_default_value(b, instruction->type)); break;
    case WASM_REF_IS_NULL: push_operand(b, emit_compare(b, is_null_reference(b, pop_operand(b)))); break;
    case WASM_REF_FUNC: push_operand(b, emit_function_reference(b, index)); break;
    case WASM_REF_AS_NON_NULL: emit_null_check(b, top, TRAP_NULL); break;
    case WASM_REF_EQ:
        operands = pop_operands(b, 2);
        push_operand(b, emit_compare(b, compare_nodes(COND_EQ, operands[0], operands[1])));
        break;
    case WASM_BR_ON_NULL:
        branch_to_label_if(b, is_null_reference(b, pop_operand(b)), index);
        push_operand(b, top);
        break;
    case WASM_BR_ON_NON_NULL:
        branch_to_label_if(b, negate_comparison(is_null_reference(b, top)), index);
        pop_operand(b);
        break;
    case WASM_REF_TEST:
    case WASM_REF_TEST_NULL: push_operand(b, emit_type_test(b, pop_operand(b), instruction->type)); break;
    case WASM_REF_CAST:
    case WASM_REF_CAST_NULL: emit_cast(b, (Cast){.trap = TRAP_CAST}, top, instruction->type); break;
    case WASM_BR_ON_CAST:
    case WASM_BR_ON_CAST_FAIL:
        branch_to_label_if(b,
                           compare_constant(b, opcode == WASM_BR_ON_CAST ? COND_NE : COND_EQ,
                                            emit_type_test(b, top, instruction->type), 0),
                           index);
        break;
    case WASM_ANY_CONVERT_EXTERN: push_operand(b, emit_internalize(b, pop_operand(b))); break;
    case WASM_EXTERN_CONVERT_ANY: break;
    case WASM_REF_I31: push_operand(b, emit_i31(b, pop_operand(b))); break;
    case WASM_I31_GET_S: push_operand(b, emit_narrow(b, pop_object(b))); break;
    case WASM_I31_GET_U:
        push_operand(b, emit_alu_constant(b, ALU_AND, emit_narrow(b, pop_object(b)), INT32_MAX));
        break;
    case WASM_STRUCT_NEW:
    case WASM_STRUCT_NEW_DEFAULT: build_struct_new(b, get_module_type(b, index), opcode == WASM_STRUCT_NEW); break;
    case WASM_STRUCT_GET ... WASM_STRUCT_SET: build_field_access(b, instruction); break;
    case WASM_ARRAY_NEW ... WASM_ARRAY_NEW_FIXED: build_array_new(b, instruction); break;
    case WASM_ARRAY_NEW_DATA:
    case WASM_ARRAY_NEW_ELEM: {
        const WasmType *type = get_module_type(b, index);
        operands = pop_operands(b, 2);
        push_operand(b, emit_throwing_helper(b, wasm_array_from_segment, reference_type(type->id, false),
                                             NODES(b->graph.context, int_node(b, instruction->second_index),
                                                   pointer_node(b, type), operands[0], operands[1])));
        break;
    }
    case WASM_ARRAY_GET ... WASM_ARRAY_SET: build_element_access(b, instruction); break;
    case WASM_ARRAY_LEN: push_operand(b, emit_array_length(b, pop_object(b))); break;
    case WASM_ARRAY_FILL ... WASM_ARRAY_INIT_ELEM: build_array_range(b, instruction); break;
    default: return false;
    }
    return true;
}
