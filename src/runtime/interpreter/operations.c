/* runtime/interpreter/operations.c: the table of RUNTIME operations, and those for errors and literals. */
#include "runtime/interpreter/operations.h"

#include "runtime/object/regexp_object.h"

#define AS_ENTRY(name, function) runtime_##function,
const RuntimeOperation runtime_operations[] = {RUNTIME_OPERATIONS(AS_ENTRY)};

Value runtime_throw_error(Context *cx, const Value *operands, uint32_t count) {
#define AS_ERROR(name, constructor, message) {INTRINSIC_##constructor, message},
    static const struct {
        Intrinsic type;
        const char *format;
    } errors[] = {RUNTIME_ERRORS(AS_ERROR)};
    return throw_error(cx, errors[as_int(operands[0])].type, errors[as_int(operands[0])].format, operands[1]);
}

Value runtime_check_result(Context *cx, const Value *operands, uint32_t count) {
    return is_object(operands[0]) ? VALUE_UNDEFINED
                                  : throw_type_error(cx, "Iterator result %V is not an object", operands[0]);
}

Value runtime_line(Context *cx, const Value *operands, uint32_t count) {
    OBSERVE(cx, EVENT_LINE, 0, 0);
    return VALUE_UNDEFINED;
}

Value runtime_regexp(Context *cx, const Value *operands, uint32_t count) {
    Code *code = function_code(operands[0]);
    int32_t site = as_int(operands[1]);
    if (UNLIKELY(!code->constants[site])) {
        unsigned flags = 0;
        regexp_parse_flags(string_chars(cx, as_string(operands[3])), &flags);
        STORE(cx, code, constants[site], cell_value(regexp_pattern(cx, as_string(operands[2]), flags)));
    }
    return cell_value(regexp_new(cx, (RegExpPattern *)code->constants[site]));
}

/* Spec: GetTemplateObject */
Value runtime_template_object(Context *cx, const Value *operands, uint32_t count) {
    Code *code = function_code(operands[0]);
    int32_t index = as_int(operands[1]);
    if (LIKELY(code->constants[index])) return code->constants[index];
    const TemplateSite *site = site_data(operands);
    Array *cooked = TRY(array_new(cx, site->count)), *raw = TRY(array_new(cx, site->count));
    for (uint32_t i = 0; i < site->count; i++) {
        Chars value = site->chunks[i].cooked;
        TRY(array_push(cx, cooked, value.data ? cell_value(TRY(string_new(cx, value))) : VALUE_UNDEFINED));
        TRY(array_push(cx, raw, cell_value(TRY(string_new(cx, site->chunks[i].raw)))));
    }
    TRY(object_set_integrity(cx, &raw->object, true));
    TRY(object_define_value(cx, &cooked->object, ATOM(raw), cell_value(raw), 0));
    TRY(object_set_integrity(cx, &cooked->object, true));
    STORE(cx, code, constants[index], cell_value(cooked));
    return cell_value(cooked);
}

Value runtime_copy_properties(Context *cx, const Value *operands, uint32_t count) {
    Tuple *excluded = count > 2 ? TRY(tuple_new(cx, count - 2)) : NULL;
    for (uint32_t i = 2; i < count; i++) STORE(cx, excluded, items[i - 2], TRY(to_key(cx, operands[i])));
    TRY(copy_data_properties(cx, as_object(operands[0]), operands[1], excluded ? excluded->items : NULL, count - 2));
    return operands[0];
}

Value runtime_set_prototype(Context *cx, const Value *operands, uint32_t count) {
    Value prototype = operands[1];
    if (!is_object(prototype) && !is_null(prototype)) return VALUE_UNDEFINED;
    return object_set_prototype(cx, as_object(operands[0]), is_null(prototype) ? NULL : as_object(prototype));
}

Value runtime_define_method(Context *cx, const Value *operands, uint32_t count) {
    MethodFlags flags = as_int(operands[3]);
    uint8_t enumerable = flags & METHOD_ENUMERABLE ? ENUMERABLE : 0;
    Descriptor descriptor = data_descriptor(operands[2], HIDDEN | enumerable);
    if (flags & (METHOD_GETTER | METHOD_SETTER)) {
        bool is_getter = flags & METHOD_GETTER;
        descriptor = accessor_descriptor(is_getter ? operands[2] : VALUE_UNDEFINED,
                                         is_getter ? VALUE_UNDEFINED : operands[2], CONFIGURABLE | enumerable);
        descriptor.has &= is_getter ? ~HAS_SETTER : ~HAS_GETTER;
    }
    TRY(object_define(cx, as_object(operands[0]), TRY(to_key(cx, operands[1])), &descriptor));
    return VALUE_UNDEFINED;
}

/* `[Symbol.iterator]() {}` has the same name each time, so its code can keep that. */
static bool is_named_by_code(Context *cx, Function *function, Value key) {
    if (!is_well_known_symbol(key) || !shape_is(object_shape(&function->object), SHAPE_FRESH)) return false;
    FunctionTemplate *function_template = function->function_template;
    if (!as_string(function_template->name)->length)
        store(cx, function_template, &function_template->name, cell_value(function_name_for_key(cx, key, NULL)));
    Chars name = string_chars(cx, as_string(function_template->name));
    return name.length > 2 &&
           chars_equal(chars_slice(name, 1, name.length - 1), string_chars(cx, as_string(as_symbol(key)->description)));
}

/* Spec: SetFunctionName */
Value runtime_name_function(Context *cx, const Value *operands, uint32_t count) {
    MethodFlags flags = as_int(operands[2]);
    const char *prefix = flags & METHOD_GETTER ? "get" : flags & METHOD_SETTER ? "set" : NULL;
    if (!prefix && is_named_by_code(cx, as_function(operands[0]), operands[1])) return VALUE_UNDEFINED;
    String *name = TRY(function_name_for_key(cx, TRY(to_key(cx, operands[1])), prefix));
    TRY(object_define_value(cx, as_object(operands[0]), ATOM(name), cell_value(name), CONFIGURABLE));
    return VALUE_UNDEFINED;
}
