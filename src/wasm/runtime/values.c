/* wasm/runtime/values.c: conversions between JavaScript and WebAssembly values. The stubs inline the common cases. */
#include "runtime/interpreter/iterator.h"
#include "runtime/object/bigint.h"
#include "wasm/runtime/state.h"

constexpr int32_t I31_LIMIT = 1 << 30;

Value wasm_internalize(Value value) {
    if (!is_number(value)) return value;
    value = number_value(as_number(value));
    return is_int(value) && (as_int(value) < -I31_LIMIT || as_int(value) >= I31_LIMIT) ? double_value(as_int(value))
                                                                                       : value;
}

bool is_js_compatible(ValueType type) {
    return is_reference_type(type) ? heap_type_top(type_heap(type)) != HEAP_EXN : type != TYPE_V128;
}

bool wasm_is_instance_of(Value reference, ValueType type) {
    if (is_null(reference)) return is_nullable_type(type);
    HeapType heap = type_heap(type), top = heap_type_top(heap);
    if (top == HEAP_FUNC)
        return as_wasm_function(reference) && is_heap_subtype(((WasmFunction *)reference)->type->id, heap);
    if (top != HEAP_ANY) return heap == top;
    return is_heap_subtype(is_int(reference)                       ? HEAP_I31
                           : has_kind(reference, KIND_WASM_OBJECT) ? ((WasmObject *)reference)->type->id
                                                                   : HEAP_ANY,
                           heap);
}

Value wasm_throw_incompatible(Context *cx) {
    return throw_type_error(cx, "type incompatibility when transforming from/to JS");
}

bool wasm_from_js(Context *cx, Value value, ValueType type, WasmValue *out) {
    uint32_t integer;
    double number;
    switch (type) {
    case TYPE_I32:
        TRY(to_uint32(cx, value, &integer));
        *out = (WasmValue){integer};
        return true;
    case TYPE_I64: *out = (WasmValue){bigint_to_uint64(TRY(to_bigint(cx, value)))}; return true;
    case TYPE_F32:
    case TYPE_F64:
        TRY(to_number(cx, value, &number));
        *out = (WasmValue){};
        memcpy(out, type == TYPE_F32 ? (void *)&(float){(float)number} : &number, (size_t)1 << type_shift(type));
        return true;
    default:
        if (!is_js_compatible(type)) return wasm_throw_incompatible(cx);
        if (heap_type_top(type_heap(type)) == HEAP_ANY) value = wasm_internalize(value);
        if (!wasm_is_instance_of(value, type)) return wasm_throw_incompatible(cx);
        *out = (WasmValue){value};
        return true;
    }
}

Value wasm_to_js(Context *cx, WasmValue value, ValueType type) {
    union {
        uint64_t bits;
        float single;
        double number;
    } view = {value.bits};
    switch (type) {
    case TYPE_I32: return int_value((int32_t)value.bits);
    case TYPE_I64: return cell_value(bigint_from_int64(cx, (int64_t)value.bits));
    case TYPE_F32: return number_value(view.single);
    case TYPE_F64: return number_value(view.number);
    default: return is_js_compatible(type) ? value.bits : wasm_throw_incompatible(cx);
    }
}

/* In these two the values are on the C stack, where the collector sees them and a nested call does not change them. */

bool wasm_unpack_results(Context *cx, Value iterable, const WasmType *type) {
    Array *list = array_new(cx, 0);
    TRY(iterate_into(cx, list, iterable));
    if (list->length != type->members.count) return throw_type_error(cx, "multi-return length mismatch");
    WasmValue results[type->members.count];
    for (uint32_t i = 0; i < list->length; i++)
        TRY(wasm_from_js(cx, list->items[i], type->members.items[i], &results[i]));
    memcpy(cx->wasm->transfer, results, sizeof results);
    return true;
}

Value wasm_pack_results(Context *cx, const WasmType *type) {
    WasmValue results[type->members.count];
    memcpy(results, cx->wasm->transfer, sizeof results);
    Array *list = array_new(cx, type->members.count);
    for (uint32_t i = 0; i < type->members.count; i++)
        TRY(array_push(cx, list, TRY(wasm_to_js(cx, results[i], type->members.items[i]))));
    return cell_value(list);
}
