/* runtime/object/format.c: text for messages, made without running script. */
#include "runtime/object/convert.h"
#include "runtime/object/function.h"

#include <stdio.h>

enum { LONGEST_QUOTE = 1000 };

static void describe_object(StringBuilder *builder, Object *object) {
    Context *cx = builder->cx;
    Value value = cell_value(object);
    if (is_callable(value)) {
        Value name = object_peek(cx, object, ATOM(name));
        builder_append_ascii(builder, "function ");
        if (name && is_string(name)) builder_append(builder, as_string(name));
        builder_append_ascii(builder, "()");
        return;
    }
    Value constructor = object_peek(cx, object, ATOM(constructor));
    Value name =
        constructor && is_object(constructor) ? object_peek(cx, as_object(constructor), ATOM(name)) : VALUE_HOLE;
    bool is_named = name && is_string(name) && as_string(name)->length && object_class(object) != &array_class;
    builder_append_ascii(builder, is_named ? "#<" : "[object ");
    builder_append(builder, is_named ? as_string(name) : string_from_c(cx, object_class(object)->name));
    builder_append_ascii(builder, is_named ? ">" : "]");
}

void describe_value(StringBuilder *builder, Value value) {
    if (is_object(value)) {
        describe_object(builder, as_object(value));
    } else if (is_symbol(value)) {
        Value description = as_symbol(value)->description;
        if (!is_private_key(value)) builder_append_ascii(builder, "Symbol(");
        if (is_string(description)) builder_append(builder, as_string(description));
        if (!is_private_key(value)) builder_append_ascii(builder, ")");
    } else {
        String *string = to_string(builder->cx, value);
        Chars chars = string_chars(builder->cx, string ? string : EMPTY_STRING);
        builder_append_chars(builder, chars_slice(chars, 0, MIN(chars.length, LONGEST_QUOTE)));
        if (chars.length > LONGEST_QUOTE) builder_append_ascii(builder, "...");
    }
}

static void append_utf8(StringBuilder *builder, const char *bytes, size_t size) {
    for (const uint8_t *cursor = (const uint8_t *)bytes, *end = cursor + size; cursor < end;) {
        builder_append_code_point(builder, utf8_decode(&cursor, end));
    }
}

String *string_vformat(Context *cx, const char *format, va_list arguments) {
    StringBuilder builder = {.cx = cx};
    for (;;) {
        size_t plain = strcspn(format, "%");
        append_utf8(&builder, format, plain);
        format += plain;
        if (!*format++) return builder_finish(&builder);
        size_t modifiers = strspn(format, ".*lz");
        bool is_long = modifiers > 0;
        char digits[24] = "";
        format += modifiers;
        switch (*format++) {
        case 's': {
            int limit = is_long ? va_arg(arguments, int) : 0;
            const char *text = va_arg(arguments, const char *);
            append_utf8(&builder, text, is_long ? (size_t)limit : strlen(text));
            break;
        }
        case 'd':
            snprintf(digits, sizeof digits, "%lld", is_long ? va_arg(arguments, long long) : va_arg(arguments, int));
            break;
        case 'u':
            snprintf(digits, sizeof digits, "%zu", is_long ? va_arg(arguments, size_t) : va_arg(arguments, unsigned));
            break;
        case 'g': builder_append(&builder, number_to_string(cx, va_arg(arguments, double))); break;
        case 'c': builder_append_code_point(&builder, (uint32_t)va_arg(arguments, int)); break;
        case 'V': describe_value(&builder, va_arg(arguments, Value)); break;
        default: builder_append_unit(&builder, '%');
        }
        builder_append_ascii(&builder, digits);
    }
}

String *string_format(Context *cx, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    String *string = string_vformat(cx, format, arguments);
    va_end(arguments);
    return string;
}

void context_printf(Context *cx, const char *format, ...) {
    Text text = {.memory = &cx->memory};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    if (cx->options.print) cx->options.print(cx->options.print_data, text_string(&text), text.length);
    text_free(&text);
}
