/* api/values.c: making, converting and reading values. */
#include "api/api.h"
#include "host/scripts.h"
#include "runtime/object/bigint.h"
#include "runtime/object/typed_array.h"

#include <stdlib.h>

bide_type bide_type_of(bide_value value) {
    if (!value) return BIDE_TYPE_EXCEPTION;
    if (is_number(value)) return BIDE_TYPE_NUMBER;
    if (!is_cell(value))
        return is_boolean(value) ? BIDE_TYPE_BOOLEAN : is_null(value) ? BIDE_TYPE_NULL : BIDE_TYPE_UNDEFINED;
    switch (as_cell(value)->kind) {
    case KIND_STRING: return BIDE_TYPE_STRING;
    case KIND_SYMBOL: return BIDE_TYPE_SYMBOL;
    case KIND_BIGINT: return BIDE_TYPE_BIGINT;
    case KIND_ARRAY:
    case KIND_SPARSE_ARRAY: return BIDE_TYPE_ARRAY;
    case KIND_PROMISE: return BIDE_TYPE_PROMISE;
    default: return is_callable(value) ? BIDE_TYPE_FUNCTION : is_object(value) ? BIDE_TYPE_OBJECT : BIDE_TYPE_INTERNAL;
    }
}

bide_value bide_boolean(bool truth) {
    return boolean_value(truth);
}

bide_value bide_number(double number) {
    return number_value(number);
}

bide_value bide_bigint(bide_runtime *runtime, int64_t number) {
    ENTER(runtime);
    return cell_value(bigint_from_int64(cx, number));
}

bide_value bide_string(bide_runtime *runtime, const char *text, size_t size) {
    ENTER(runtime);
    return cell_value(string_from_utf8(cx, text, api_size(text, size)));
}

bide_value bide_object(bide_runtime *runtime) {
    ENTER(runtime);
    return cell_value(object_new(cx));
}

bide_value bide_array(bide_runtime *runtime, const bide_value *items, size_t count) {
    ENTER(runtime);
    for (size_t i = 0; i < count; i++) TRY(api_check(cx, items[i]));
    return cell_value(count ? array_from(cx, items, count) : array_new(cx, 0));
}

bool bide_to_boolean(bide_value value) {
    return value && to_boolean(value);
}

bool bide_to_number(bide_runtime *runtime, bide_value value, double *out) {
    if (is_number(value)) {
        *out = as_number(value);
        return true;
    }
    ENTER(runtime);
    return to_number(cx, TRY(api_check(cx, value)), out);
}

bool bide_to_int64(bide_runtime *runtime, bide_value value, int64_t *out) {
    if (value && is_bigint(value)) {
        *out = (int64_t)bigint_to_uint64(as_bigint(value));
        return true;
    }
    double number;
    TRY(bide_to_number(runtime, value, &number));
    *out = isnan(number) ? 0 : number >= 0x1p63 ? INT64_MAX : number <= -0x1p63 ? INT64_MIN : (int64_t)number;
    return true;
}

const char *bide_to_string(bide_runtime *runtime, bide_value value, size_t *size) {
    ENTER(runtime);
    return string_to_utf8(cx, TRY(to_string(cx, TRY(api_check(cx, value)))), size);
}

const char *bide_inspect(bide_runtime *runtime, bide_value value, bool colors) {
    ENTER(runtime);
    TRY(api_check(cx, value));
    Object *options = object_new(cx);
    TRY(put(cx, options, ATOM(colors), boolean_value(colors)));
    return bide_to_string(
        runtime, script_call(cx, "modules/util/inspect", ATOM(inspect), VALUES(value, cell_value(options))), NULL);
}

bide_value bide_get_key(bide_runtime *runtime, bide_value object, bide_value key) {
    ENTER(runtime);
    return value_get(cx, TRY(api_check(cx, object)), TRY(to_key(cx, TRY(api_check(cx, key)))));
}

bool bide_set_key(bide_runtime *runtime, bide_value object, bide_value key, bide_value value) {
    ENTER(runtime);
    TRY(api_check(cx, object) && api_check(cx, key) && api_check(cx, value));
    return value_set(cx, object, TRY(to_key(cx, key)), value, true);
}

bide_value bide_get(bide_runtime *runtime, bide_value object, const char *name) {
    return bide_get_key(runtime, object, bide_string(runtime, name, BIDE_TERMINATED));
}

bool bide_set(bide_runtime *runtime, bide_value object, const char *name, bide_value value) {
    return bide_set_key(runtime, object, bide_string(runtime, name, BIDE_TERMINATED), value);
}

typedef struct Lender {
    void (*release)(void *data);
    void *data;
    size_t size;
} Lender;

static void return_to_lender(Context *cx, void *opaque) {
    Lender *lender = opaque;
    if (lender->release) lender->release(lender->data);
    memory_refund(&cx->memory, lender->size);
    free(lender);
}

bide_value bide_buffer(bide_runtime *runtime, void *bytes, size_t size, void (*release)(void *data), void *data) {
    ENTER(runtime);
    bool is_valid = bytes && size <= BUFFER_MAX_LENGTH;
    Lender *lender = is_valid ? malloc(sizeof *lender) : NULL;
    if (!lender) {
        if (release) release(data);
        return is_valid ? throw_out_of_memory(cx) : throw_range_error(cx, "Invalid memory for an ArrayBuffer");
    }
    *lender = (Lender){release, data, size};
    heap_charge(&cx->heap, size);
    Value buffer = cell_value(array_buffer_wrap(cx, bytes, size, return_to_lender, lender));
    return cx->termination ? EXCEPTION : buffer;
}

void *bide_bytes(bide_runtime *runtime, bide_value value, size_t *size) {
    ENTER(runtime);
    uint8_t *bytes;
    if (buffer_source_bytes(TRY(api_check(cx, value)), &bytes, size)) return bytes;
    FAIL(throw_type_error(cx, "%V is not an ArrayBuffer or a view of one", value));
}
