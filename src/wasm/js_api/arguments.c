/* wasm/js_api/arguments.c: the Web IDL conversions of the interface's arguments. */
#include "runtime/object/bigint.h"
#include "wasm/js_api/js_api.h"

void *require_argument(Context *cx, const Args *args, size_t index, const ObjectClass *class) {
    void *instance = as_instance(arg(args, index), class);
    if (!instance) throw_type_error(cx, "%V(): Argument %zu must be a %s", callee_name(args), index, class->name);
    return instance;
}

Object *get_instance_prototype(Context *cx, const Args *args, Intrinsic fallback) {
    if (is_undefined(args->new_target))
        FAIL(throw_type_error(cx, "WebAssembly.%V(): WebAssembly.%V must be invoked with 'new'", callee_name(args),
                              callee_name(args)));
    return prototype_from_constructor(cx, args->new_target, fallback);
}

bool to_address(Context *cx, Value value, bool is_64, const char *name, uint64_t *out) {
    if (is_64) {
        const BigInt *integer = TRY(to_bigint(cx, value));
        *out = bigint_to_uint64(integer);
        return integer->size == 0 || integer->size == 1 || throw_type_error(cx, "%s must be in u64 range", name);
    }
    double number;
    TRY(to_number(cx, value, &number));
    if (!(number > -1 && number < 0x1p32))
        return throw_type_error(cx, "%s must be convertible to a valid number in the unsigned long range", name);
    *out = (uint64_t)(int64_t)number;
    return true;
}

Value from_address(Context *cx, uint64_t address, bool is_64) {
    return is_64 ? cell_value(bigint_from_uint64(cx, address)) : int64_value((int64_t)address);
}

ValueType to_value_type(Context *cx, Value name) {
    static const char *const numeric_names[] = {"i32", "i64", "f32", "f64", "v128"};
    static const char *const reference_names[] = {"anyfunc", "nullfuncref", "externref", "nullexternref",
                                                  "exnref",  "nullexnref",  "anyref",    "nullref",
                                                  "eqref",   "i31ref",      "structref", "arrayref"};
    name = cell_value(TRY(to_string(cx, name)));
    for (uint32_t i = 0; i < COUNT_OF(numeric_names); i++) {
        if (string_is(cx, name, numeric_names[i])) return TYPE_I32 + i;
    }
    for (HeapType heap = 0; heap < COUNT_OF(reference_names); heap++) {
        if (string_is(cx, name, reference_names[heap])) return reference_type(heap, true);
    }
    FAIL(throw_type_error(cx, "'%V' is not a WebAssembly value type", name));
}

bool to_initial_value(Context *cx, const Args *args, size_t index, ValueType type, WasmValue *out) {
    if (index >= args->count && type_kind(type) == TYPE_REF)
        return throw_type_error(cx, "%V(): Argument %zu is required for a non-nullable type", callee_name(args), index);
    if (!is_undefined(arg(args, index)) || !is_js_compatible(type) || type == reference_type(HEAP_EXTERN, true))
        return wasm_from_js(cx, arg(args, index), type, out);
    *out = (WasmValue){is_reference_type(type) ? VALUE_NULL : 0};
    return true;
}

const WasmType *register_function_type(Context *cx, TypeList parameters, TypeList results) {
    uint32_t count = GROUP_HEADER_SIZE, words[GROUP_HEADER_SIZE + parameters.count + 2 * results.count];
    memcpy(words, (uint32_t[]){HEAP_FUNC, true, 0, parameters.count, results.count}, GROUP_HEADER_SIZE * sizeof *words);
    for (uint32_t i = 0; i < parameters.count; i++) words[count++] = parameters.items[i];
    for (uint32_t i = 0; i < 2 * results.count; i++) words[count++] = i % 2 ? false : results.items[i / 2];
    HeapType id = wasm_register_group(words, count, 1);
    if (!id) FAIL(throw_out_of_memory(cx));
    return wasm_get_type(id);
}
