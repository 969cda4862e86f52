#include "runtime/interpreter/call_site.h"

#include "base/unicode.h"
#include "runtime/async/aggregate.h"

#include <ctype.h>
#include <stdio.h>

constexpr uint32_t MAX_EVAL_NESTING = 16;

static void trace_call_site(Heap *heap, Object *object) {
    trace_entry_mark(heap, &((CallSiteObject *)object)->entry);
}

const ObjectClass call_site_class = {.name = "CallSite", .size = sizeof(CallSiteObject), .trace = trace_call_site};

static Value create_name(Context *cx, Chars name) {
    String *string = name.length ? string_new(cx, name) : nullptr;
    return string ? cell_value(string) : VALUE_NULL;
}

static Value peek_string(Context *cx, Value object, Key key) {
    Value value = object && is_object(object) ? object_peek(cx, as_object(object), key) : VALUE_HOLE;
    return value && is_string(value) && as_string(value)->length ? value : VALUE_NULL;
}

static bool starts_with(Chars text, uint32_t index, Chars prefix) {
    return text.length - index >= prefix.length && chars_equal(chars_slice(text, index, index + prefix.length), prefix);
}

/* Without a receiver, the name that the compiler inferred stands in: "Class.method". This is the index after its last
 * dot, or 0. */
static uint32_t find_member_start(Chars name) {
    uint32_t index = name.length;
    while (index && chars_at(name, index - 1) != '.') index--;
    return index;
}

bool call_site_is_method(Context *cx, const TraceEntry *entry) {
    if (entry->is_construct || entry->code->source->is_wasm) return false;
    if (!entry->receiver) return find_member_start(code_display_name(entry->code));
    return !is_nullish(entry->receiver) && entry->receiver != cell_value(cx->realm->global);
}

Value call_site_get_function_name(Context *cx, const TraceEntry *entry) {
    const FunctionInfo *info = entry->code->info;
    bool is_eval = entry->code->source->is_eval;
    if (entry->code->source->is_wasm) return create_name(cx, info->name);
    if (is_eval && info->start == 0 && chars_equal(info->name, chars_from_ascii("anonymous"))) return ATOM(eval);
    Value name = peek_string(cx, entry->callee, ATOM(name));
    if (is_null(name)) name = create_name(cx, info->name.length ? info->name : info->inferred_name);
    return is_null(name) && is_eval ? ATOM(eval) : name;
}

static Value get_class_name(Context *cx, Value value) {
    if (is_string(value)) return ATOM(String);
    if (is_number(value)) return ATOM(Number);
    if (is_symbol(value)) return ATOM(Symbol);
    if (!is_object(value)) return value == VALUE_TRUE || value == VALUE_FALSE ? ATOM(Boolean) : ATOM(BigInt);
    if (is_proxy(value)) return ATOM(Proxy);
    const Code *code = function_code(value);
    Value name = code && code->info->is_class ? peek_string(cx, value, ATOM(name)) : VALUE_NULL;
    if (is_null(name)) name = peek_string(cx, value, SYMBOL(toStringTag));
    if (is_null(name)) name = peek_string(cx, object_peek(cx, as_object(value), ATOM(constructor)), ATOM(name));
    return is_null(name) ? ATOM(Object) : name;
}

Value call_site_get_type_name(Context *cx, const TraceEntry *entry) {
    if (!call_site_is_method(cx, entry)) return VALUE_NULL;
    if (entry->receiver) return get_class_name(cx, entry->receiver);
    Chars name = code_display_name(entry->code);
    return create_name(cx, chars_slice(name, 0, find_member_start(name) - 1));
}

/* Objects with indexed properties are skipped, since listing their keys takes time in proportion to their length. */
static bool is_searchable(Object *object) {
    return object_class(object) == &plain_class || function_code(cell_value(object));
}

static bool has_function(Context *cx, Object *object, Key key, const Code *code, uint32_t attributes) {
    Descriptor property = {};
    if (object_get_own(cx, object, key, &property) != VALUE_TRUE) return false;
    if ((property.attributes & attributes) != attributes) return false;
    const Value candidates[] = {property.value, property.getter, property.setter};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (candidates[i] && function_code(candidates[i]) == code) return true;
    }
    return false;
}

/* The function's own name if the receiver has it under that key, or else the only enumerable key that it has it under.
 */
static Value find_method_key(Context *cx, Object *receiver, const Code *code) {
    Chars name = code->info->name;
    if (starts_with(name, 0, chars_from_ascii("get ")) || starts_with(name, 0, chars_from_ascii("set ")))
        name = chars_slice(name, strlen("get "), name.length);
    Value own_name = create_name(cx, name), found = VALUE_NULL;
    for (Object *object = receiver; object && is_string(own_name); object = object_shape(object)->prototype) {
        if (is_searchable(object) && has_function(cx, object, key_from_string(cx, as_string(own_name)), code, 0))
            return own_name;
    }
    for (Object *object = receiver; object; object = object_shape(object)->prototype) {
        if (!is_searchable(object) || object == INTRINSIC(cx, ObjectPrototype)) continue;
        Array *keys = ordinary_own_keys(cx, object);
        for (uint32_t i = 0; keys && i < keys->length; i++) {
            Key key = keys->items[i];
            if (!is_string(key) || key == found || !has_function(cx, object, key, code, ENUMERABLE)) continue;
            if (!is_null(found)) return VALUE_NULL;
            found = key;
        }
    }
    return found;
}

Value call_site_get_method_name(Context *cx, const TraceEntry *entry) {
    if (!call_site_is_method(cx, entry)) return VALUE_NULL;
    if (entry->receiver)
        return is_object(entry->receiver) ? find_method_key(cx, as_object(entry->receiver), entry->code) : VALUE_NULL;
    Chars name = code_display_name(entry->code);
    return create_name(cx, chars_slice(name, find_member_start(name), name.length));
}

static Value find_source_url(Context *cx, const Source *source) {
    Chars text = string_chars(cx, source->text), marker = chars_from_ascii("//# sourceURL=");
    for (uint32_t index = text.length; index--;) {
        if (chars_at(text, index) != '/' || !starts_with(text, index, marker)) continue;
        uint32_t start = index + marker.length, end = start;
        for (; end < text.length; end++) {
            uint16_t unit = chars_at(text, end);
            if (unit == '"' || unit == '\'') return VALUE_UNDEFINED;
            if (unicode_is_space(unit) || unicode_is_line_terminator(unit)) break;
        }
        Value url = create_name(cx, chars_slice(text, start, end));
        return is_null(url) ? VALUE_UNDEFINED : url;
    }
    return VALUE_UNDEFINED;
}

Value call_site_get_source_url(Context *cx, const Source *source) {
    if (!source->is_eval) return source->name;
    Trace *origin = (Trace *)source->eval_origin; /* it is never a `stack`, so `formatted` can cache the result */
    if (!origin->formatted) store(cx, origin, &origin->formatted, find_source_url(cx, source));
    return origin->formatted;
}

static void append_name(StringBuilder *builder, Value name) {
    if (is_string(name)) {
        builder_append(builder, as_string(name));
    } else {
        builder_append_ascii(builder, "<anonymous>");
    }
}

static void append_location(StringBuilder *builder, const TraceEntry *entry, Value file) {
    Context *cx = builder->cx;
    Source *source = entry->code->source;
    if (source->is_wasm) {
        char location[48];
        snprintf(location, sizeof location, ":wasm-function[%u]:0x%x", entry->code->info->length, entry->offset);
        builder_append(builder, string_format(cx, "%V%s", file, location));
        return;
    }
    Location at = source_locate(cx, source, trace_source_offset(entry));
    if (cx->vm->map_location) cx->vm->map_location(cx, source, &file, &at);
    append_name(builder, file);
    builder_append(builder, string_format(cx, ":%u:%u", at.line, at.column));
}

void call_site_append_eval_origin(StringBuilder *builder, const Source *source) {
    uint32_t depth = 0;
    while (source->is_eval && depth < MAX_EVAL_NESTING) {
        Value url = call_site_get_source_url(builder->cx, source);
        const Trace *origin = (const Trace *)source->eval_origin;
        if (!is_string(url)) builder_append_ascii(builder, "eval at ");
        if (is_string(url) || !origin->count) {
            append_name(builder, url);
            break;
        }
        const TraceEntry *caller = origin->entries;
        const FunctionInfo *info = caller->code->info;
        append_name(builder, create_name(builder->cx, info->name.length ? info->name : info->inferred_name));
        builder_append_ascii(builder, " (");
        depth++;
        source = caller->code->source;
        if (!source->is_eval) append_location(builder, caller, source->name);
    }
    while (depth--) builder_append_ascii(builder, ")");
}

static bool is_identifier(Chars name) {
    for (uint32_t i = 0; i < name.length; i++) {
        uint16_t unit = chars_at(name, i);
        if (unit < 0x80 && !isalnum(unit) && unit != '_' && unit != '$') return false;
    }
    return true;
}

/* Whether `name` is `key`, or ends with it after a dot or a space. */
static bool ends_with_key(Chars name, Chars key) {
    if (key.length > name.length) return false;
    uint32_t start = name.length - key.length;
    return starts_with(name, start, key) &&
           (!start || chars_at(name, start - 1) == '.' || chars_at(name, start - 1) == ' ');
}

static void append_method_call(StringBuilder *builder, const TraceEntry *entry, Value name) {
    Context *cx = builder->cx;
    Value type = call_site_get_type_name(cx, entry), key = call_site_get_method_name(cx, entry);
    if (is_null(name) || (is_identifier(string_chars(cx, as_string(name))) && !strict_equal(cx, name, type))) {
        append_name(builder, type);
        builder_append_ascii(builder, ".");
    }
    append_name(builder, is_null(name) ? key : name);
    if (is_null(name) || is_null(key)) return;
    if (ends_with_key(string_chars(cx, as_string(name)), string_chars(cx, as_string(key)))) return;
    builder_append(builder, string_format(cx, " [as %V]", key));
}

void call_site_describe(StringBuilder *builder, const TraceEntry *entry) {
    Context *cx = builder->cx;
    Value name = call_site_get_function_name(cx, entry);
    bool is_method = call_site_is_method(cx, entry), has_name = is_method || entry->is_construct || !is_null(name);
    builder_append_ascii(builder, entry->is_async ? "async " : entry->is_construct ? "new " : "");
    if (is_method) {
        append_method_call(builder, entry, name);
    } else if (has_name) {
        append_name(builder, name);
    }
    if (has_name) builder_append_ascii(builder, " (");
    Value file = call_site_get_source_url(cx, entry->code->source);
    if (is_undefined(file)) {
        call_site_append_eval_origin(builder, entry->code->source);
        builder_append_ascii(builder, ", ");
    }
    append_location(builder, entry, file);
    if (has_name) builder_append_ascii(builder, ")");
}

void call_site_describe_combinator(StringBuilder *builder, const TraceEntry *entry) {
    static const char *const names[] = {
        [COMBINE_ALL] = "all", [COMBINE_ALL_SETTLED] = "allSettled", [COMBINE_ANY] = "any"};
    builder_append(builder, string_format(builder->cx, "async Promise.%s (index %u)", names[entry->combinator - 1],
                                          entry->element_index));
}
