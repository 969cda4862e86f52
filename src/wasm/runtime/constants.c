#include "wasm/runtime/constants.h"

#include "wasm/decode/instructions.h"
#include "wasm/runtime/state.h"

typedef struct Evaluator {
    Context *cx;
    WasmInstance *instance;
    VECTOR(WasmValue) stack;
} Evaluator;

/* Returns the first of them. */
static const WasmValue *pop_values(Evaluator *e, uint32_t count) {
    return e->stack.items + (e->stack.count -= count);
}

static Value create_struct(Evaluator *e, const WasmType *type, bool has_fields) {
    char *object = (char *)TRY(wasm_struct_new(e->cx, type));
    uint32_t count = has_fields ? type->members.count : 0;
    const WasmValue *fields = pop_values(e, count);
    for (uint32_t i = 0; i < count; i++)
        memcpy(object + type->offsets[i], &fields[i], (size_t)1 << type_shift(type->members.items[i]));
    return cell_value(object);
}

static Value create_array(Evaluator *e, const WasmType *type, const Instruction *instruction) {
    bool is_fixed = instruction->opcode == WASM_ARRAY_NEW_FIXED;
    uint32_t length = is_fixed ? instruction->second_index : (uint32_t)pop_values(e, 1)->bits;
    WasmArray *array = TRY(wasm_array_new(e->cx, type, length));
    if (instruction->opcode == WASM_ARRAY_NEW_DEFAULT) return cell_value(array);
    const WasmValue *elements = pop_values(e, is_fixed ? length : 1);
    size_t size = (size_t)1 << type_shift(type->members.items[0]);
    for (uint32_t i = 0; i < length; i++) memcpy(array->elements + i * size, &elements[is_fixed ? i : 0], size);
    return cell_value(array);
}

static bool evaluate_instruction(Evaluator *e, const Instruction *instruction, WasmValue *out) {
    const InstructionInfo *info = instruction->info;
    const HeapType *types = e->instance->module->module->types.items;
    switch (instruction->opcode) {
    case WASM_GLOBAL_GET: *out = wasm_get_global(e->instance, instruction->index); return true;
    case WASM_REF_NULL: return (out->bits = VALUE_NULL) != EXCEPTION;
    case WASM_REF_FUNC:
        return (out->bits = cell_value(wasm_get_function(e->cx, e->instance, instruction->index))) != EXCEPTION;
    case WASM_REF_I31:
        return (out->bits = int_value((int32_t)((uint32_t)pop_values(e, 1)->bits << 1) >> 1)) != EXCEPTION;
    case WASM_ANY_CONVERT_EXTERN: return (out->bits = wasm_internalize(pop_values(e, 1)->bits)) != EXCEPTION;
    case WASM_EXTERN_CONVERT_ANY: return (out->bits = pop_values(e, 1)->bits) != EXCEPTION;
    case WASM_STRUCT_NEW:
    case WASM_STRUCT_NEW_DEFAULT:
        return (out->bits = create_struct(e, wasm_get_type(types[instruction->index]),
                                          instruction->opcode == WASM_STRUCT_NEW)) != EXCEPTION;
    case WASM_ARRAY_NEW:
    case WASM_ARRAY_NEW_DEFAULT:
    case WASM_ARRAY_NEW_FIXED:
        return (out->bits = create_array(e, wasm_get_type(types[instruction->index]), instruction)) != EXCEPTION;
    default: break;
    }
    if (info->form == FORM_CONSTANT) {
        *out = (WasmValue){instruction->bits, info->signature[0] == 'v' ? instruction->high_bits : 0};
        return true;
    }
    const WasmValue *operands = pop_values(e, 2);
    uint64_t a = operands[0].bits, b = operands[1].bits;
    out->bits = info->first == ALU_ADD ? a + b : info->first == ALU_SUB ? a - b : a * b;
    if (info->signature[0] == 'i') out->bits = (uint32_t)out->bits;
    return true;
}

bool wasm_evaluate(Context *cx, WasmInstance *instance, Reader *reader, WasmValue *out) {
    Evaluator e = {cx, instance};
    bool is_evaluated = true;
    /* The collector does not see the stack. */
    cx->heap.pause_depth++;
    for (Instruction instruction;
         is_evaluated && (read_instruction(reader, &instruction), instruction.opcode != WASM_END);) {
        *out = (WasmValue){};
        is_evaluated = evaluate_instruction(&e, &instruction, out) &&
                       (VECTOR_PUSH(&cx->memory, &e.stack, *out) || throw_out_of_memory(cx));
    }
    cx->heap.pause_depth--;
    VECTOR_FREE(&cx->memory, &e.stack);
    return is_evaluated;
}
