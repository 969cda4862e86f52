/* wasm/js_api/string_builtins.c: the imports of "wasm:js-string", and imported string constants. Each builtin is a
 * native function, which an import stub calls like any other. */
#include "wasm/js_api/js_api.h"
#include "wasm/runtime/state.h"

static String *require_string(Context *cx, Value value) {
    if (!is_string(value)) FAIL(wasm_trap(cx, TRAP_CAST));
    return as_string(value);
}

static WasmArray *require_array(Context *cx, Value value) {
    if (is_null(value)) FAIL(wasm_trap(cx, TRAP_NULL));
    return (WasmArray *)value;
}

static uint32_t get_index(const Args *args, size_t index) {
    return (uint32_t)as_int(args->values[index]);
}

static Value cast(Context *cx, const Args *args) {
    return cell_value(require_string(cx, args->values[0]));
}

static Value test(Context *cx, const Args *args) {
    return int_value(is_string(args->values[0]));
}

static Value from_char_code_array(Context *cx, const Args *args) {
    const WasmArray *array = TRY(require_array(cx, args->values[0]));
    uint32_t start = get_index(args, 1), end = get_index(args, 2);
    if (start > end || end > array->length) return wasm_trap(cx, TRAP_ARRAY_BOUNDS);
    return cell_value(string_new(cx, (Chars){.utf16 = (const uint16_t *)array->elements + start, end - start, true}));
}

static Value into_char_code_array(Context *cx, const Args *args) {
    Chars chars = string_chars(cx, TRY(require_string(cx, args->values[0])));
    WasmArray *array = TRY(require_array(cx, args->values[1]));
    uint32_t start = get_index(args, 2);
    if (!is_in_bounds(start, chars.length, array->length)) return wasm_trap(cx, TRAP_ARRAY_BOUNDS);
    for (uint32_t i = 0; i < chars.length; i++) ((uint16_t *)array->elements)[start + i] = chars_at(chars, i);
    return int_value((int32_t)chars.length);
}

static Value from_char_code(Context *cx, const Args *args) {
    return cell_value(string_from_unit(cx, (uint16_t)get_index(args, 0)));
}

static Value from_code_point(Context *cx, const Args *args) {
    return get_index(args, 0) > 0x10FFFF ? wasm_trap(cx, TRAP_CODE_POINT)
                                         : cell_value(string_from_code_point(cx, get_index(args, 0)));
}

static Value read_character(Context *cx, const Args *args, bool is_code_point) {
    Chars chars = string_chars(cx, TRY(require_string(cx, args->values[0])));
    uint32_t index = get_index(args, 1);
    if (index >= chars.length) return wasm_trap(cx, TRAP_STRING_BOUNDS);
    return int_value((int32_t)(is_code_point ? chars_next_code_point(chars, &index) : chars_at(chars, index)));
}

static Value char_code_at(Context *cx, const Args *args) {
    return read_character(cx, args, false);
}

static Value code_point_at(Context *cx, const Args *args) {
    return read_character(cx, args, true);
}

static Value get_length(Context *cx, const Args *args) {
    return int_value((int32_t)TRY(require_string(cx, args->values[0]))->length);
}

static Value concat(Context *cx, const Args *args) {
    String *left = TRY(require_string(cx, args->values[0]));
    return cell_value(string_concat(cx, left, TRY(require_string(cx, args->values[1]))));
}

static Value substring(Context *cx, const Args *args) {
    String *string = TRY(require_string(cx, args->values[0]));
    uint32_t start = get_index(args, 1), end = MIN(get_index(args, 2), string->length);
    return cell_value(start < end ? string_slice(cx, string, start, end) : EMPTY_STRING);
}

static Value equals(Context *cx, const Args *args) {
    for (int i = 0; i < 2; i++) TRY(is_null(args->values[i]) || require_string(cx, args->values[i]));
    return int_value(strict_equal(cx, args->values[0], args->values[1]));
}

static Value compare(Context *cx, const Args *args) {
    String *left = TRY(require_string(cx, args->values[0]));
    int order = string_compare(cx, left, TRY(require_string(cx, args->values[1])));
    return int_value((order > 0) - (order < 0));
}

typedef struct StringBuiltin {
    const char *name;
    /* The result and then the parameters: i32, externref, (s) one that is not null, or an array of code units. */
    const char *signature;
    Native native;
} StringBuiltin;

static const StringBuiltin builtins[] = {
    {"cast", "se", cast},
    {"test", "ie", test},
    {"fromCharCodeArray", "saii", from_char_code_array},
    {"intoCharCodeArray", "ieai", into_char_code_array},
    {"fromCharCode", "si", from_char_code},
    {"fromCodePoint", "si", from_code_point},
    {"charCodeAt", "iei", char_code_at},
    {"codePointAt", "iei", code_point_at},
    {"length", "ie", get_length},
    {"concat", "see", concat},
    {"substring", "seii", substring},
    {"equals", "iee", equals},
    {"compare", "iee", compare},
};

static bool is_string_constant(const WasmModule *module, const ImportEntry *import) {
    return module->string_constants && is_module_string(module, import->module, module->string_constants);
}

static const StringBuiltin *find_builtin(const WasmModule *module, const ImportEntry *import) {
    TRY(module->has_string_builtins && is_module_string(module, import->module, "wasm:js-string"));
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (is_module_string(module, import->name, builtins[i].name)) return &builtins[i];
    }
    return nullptr;
}

bool is_builtin_import(const WasmModule *module, const ImportEntry *import) {
    return is_string_constant(module, import) || find_builtin(module, import);
}

static const WasmType *get_builtin_type(Context *cx, const StringBuiltin *builtin) {
    const uint32_t array[] = {HEAP_ARRAY, true, 0, 0, 1, TYPE_I16, true};
    ValueType types[4];
    uint32_t count = 0;
    for (const char *letter = builtin->signature; *letter; letter++)
        types[count++] = *letter == 'i' ? TYPE_I32
                                        : reference_type(*letter == 'a' ? wasm_register_group(array, COUNT_OF(array), 1)
                                                                        : HEAP_EXTERN,
                                                         *letter != 's');
    return register_function_type(cx, (TypeList){types + 1, count - 1}, (TypeList){types, 1});
}

bool check_builtin_import(Context *cx, const char *caller, const WasmModule *module, const ImportEntry *import) {
    bool is_valid;
    if (is_string_constant(module, import)) {
        const GlobalEntry *global = import->kind == EXTERN_GLOBAL ? &module->globals.items[import->index] : nullptr;
        is_valid = global && !global->is_mutable && is_subtype(reference_type(HEAP_EXTERN, false), global->type);
    } else {
        is_valid = import->kind == EXTERN_FUNCTION && module->functions.items[import->index].type ==
                                                          TRY(get_builtin_type(cx, find_builtin(module, import)));
    }
    return is_valid ||
           throw_error(cx, INTRINSIC_CompileError, "%s(): Imported builtin \"%.*s\" has the wrong type @+%u", caller,
                       (int)import->name.size, module->bytes + import->name.offset, import->name.offset);
}

Value get_builtin_import(Context *cx, const WasmModule *module, const ImportEntry *import) {
    if (is_string_constant(module, import)) return cell_value(get_module_string(cx, module, import->name));
    const StringBuiltin *builtin = find_builtin(module, import);
    return cell_value(function_new(cx, builtin->native, builtin->name, 0));
}
