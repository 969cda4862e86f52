#include "lower/js/code.h"

#include "base/number.h"
#include "lower/js/helpers.h"

#include <stdio.h>

void lowering_fail(LoweringContext *shop, SyntaxFailureKind kind, uint32_t position, const char *message) {
    if (lowering_failed(shop)) return;
    *shop->failure = (SyntaxFailure){.kind = kind, .start = position, .end = position};
    if (message) snprintf(shop->failure->message, sizeof shop->failure->message, "Cannot lower %s", message);
}

void *lowering_alloc(LoweringContext *shop, size_t size) {
    void *memory = lowering_failed(shop) ? NULL : arena_alloc(&shop->arena, size);
    if (!memory) lowering_fail(shop, SYNTAX_OUT_OF_MEMORY, 0, NULL);
    return memory;
}

/* The spare piece may be written to, as nothing is printed after a failure. */
static Code *code_new(LoweringContext *shop, const Code *fields) {
    Code *code = lowering_alloc(shop, sizeof *code);
    if (!code) return &shop->spare;
    *code = *fields;
    return code;
}

const Code *code_format(LoweringContext *shop, const char *format, const Code *const *pieces, size_t count) {
    Code *code = lowering_alloc(shop, sizeof *code + count * sizeof(Code *));
    if (!code) return &shop->spare;
    code->kind = CODE_FORMAT;
    code->format = format;
    for (size_t i = 0; i < count; i++) code->pieces[i] = pieces[i];
    return code;
}

const Code *code_source(LoweringContext *shop, uint32_t start, uint32_t end) {
    return code_new(shop, &(Code){CODE_SOURCE, start, .end = end});
}

const Code *code_name(LoweringContext *shop, Chars name) {
    return code_new(shop, &(Code){CODE_NAME, .name = name});
}

Code *code_number(LoweringContext *shop, uint32_t number) {
    return code_new(shop, &(Code){CODE_NUMBER, number});
}

const Code *code_at(LoweringContext *shop, CodeKind kind, uint32_t position, const Code *inner) {
    return code_new(shop, &(Code){kind, position, .inner = inner});
}

Code *code_list(LoweringContext *shop) {
    return code_new(shop, &(Code){CODE_LIST, .first = NULL});
}

void code_append(LoweringContext *shop, Code *list, const Code *code) {
    CodeLink *link = code ? lowering_alloc(shop, sizeof *link) : NULL;
    if (!link) return;
    link->code = code;
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
}

void code_append_item(LoweringContext *shop, Code *list, const char *separator, const Code *code) {
    if (list->first) code_append(shop, list, code_format(shop, separator, NULL, 0));
    code_append(shop, list, code);
}

uint16_t code_first_unit(const Code *code, Chars source) {
    while (code) {
        if (code->kind == CODE_SOURCE) return code->number < code->end ? chars_at(source, code->number) : 0;
        if (code->kind == CODE_FORMAT && code->format[0] != '%') return (uint16_t)code->format[0];
        code = code->kind == CODE_FORMAT   ? code->pieces[0]
               : code->kind == CODE_LIST   ? code->first ? code->first->code : NULL
               : code->kind >= CODE_ORIGIN ? code->inner
                                           : NULL;
    }
    return 0;
}

typedef struct Printer {
    LoweringContext *shop;
    Chars source;
    Printed *out;
    Chars margin;
    int depth;
    int shift; /* spaces added to each line */
} Printer;

static void put_units(Printer *printer, Chars units) {
    Printed *out = printer->out;
    size_t size = (size_t)units.length << out->text.wide;
    if (!VECTOR_RESERVE(printer->shop->memory, &out->bytes, out->bytes.count + size + 1)) {
        lowering_fail(printer->shop, SYNTAX_OUT_OF_MEMORY, 0, NULL);
        return;
    }
    uint8_t *end = out->bytes.items + out->bytes.count;
    if (units.wide == out->text.wide) {
        memcpy(end, units.data, size);
    } else {
        for (uint32_t i = 0; i < units.length; i++) ((uint16_t *)end)[i] = units.latin1[i];
    }
    out->bytes.count += size;
    out->text.length += units.length;
}

static void put_ascii(Printer *printer, const char *text) {
    put_units(printer, chars_from_ascii(text));
}

static void put_origin(Printer *printer, uint32_t input, uint32_t length) {
    Printed *out = printer->out;
    if (!VECTOR_PUSH(printer->shop->memory, &out->segments, (Segment){out->text.length, input, length})) {
        lowering_fail(printer->shop, SYNTAX_OUT_OF_MEMORY, 0, NULL);
    }
}

/* Escapes are valid both in an identifier and in a string. */
static void put_name(Printer *printer, Chars name) {
    for (uint32_t i = 0; i < name.length;) {
        uint32_t unit = chars_next_code_point(name, &i);
        char text[16] = {(char)unit};
        bool is_plain = unit >= ' ' && unit < 127 && unit != '"' && unit != '\\';
        if (!is_plain) snprintf(text, sizeof text, unit > 0xFFFF ? "\\u{%X}" : "\\u%04X", unit);
        put_ascii(printer, text);
    }
}

static Chars margin_at(Chars source, uint32_t position) {
    enum { LONGEST_LINE_SEARCHED = 400 };
    uint32_t start = position, end;
    while (start > 0 && position - start < LONGEST_LINE_SEARCHED && chars_at(source, start - 1) != '\n') start--;
    for (end = start; end < position && (chars_at(source, end) == ' ' || chars_at(source, end) == '\t');) end++;
    return chars_slice(source, start, end);
}

static void put_spaces(Printer *printer, int count) {
    static const char spaces[] = "                                ";
    for (int most = (int)strlen(spaces); count > 0; count -= most)
        put_units(printer, (Chars){.data = spaces, .length = MIN(count, most)});
}

static void print_source(Printer *printer, uint32_t start, uint32_t end) {
    while (start < end) {
        uint32_t stop = printer->shift ? start + 1 : end;
        while (stop < end && chars_at(printer->source, stop - 1) != '\n') stop++;
        put_origin(printer, start, stop - start);
        put_units(printer, chars_slice(printer->source, start, stop));
        if (chars_at(printer->source, stop - 1) == '\n') put_spaces(printer, printer->shift);
        start = stop;
    }
}

static void print(Printer *printer, const Code *code);

static void print_format(Printer *printer, const Code *code) {
    const Code *const *pieces = code->pieces;
    for (const char *at = code->format; *at; at++) {
        size_t plain = strcspn(at, "%$\n" INDENT DEDENT);
        put_units(printer, (Chars){.data = at, .length = (uint32_t)plain});
        at += plain;
        if (*at == '%') {
            print(printer, *pieces++);
        } else if (*at == '$') {
            put_ascii(printer, printer->shop->prefix);
            printer->shop->used_helpers |= helper_bit(at + 1);
        } else if (*at == '\n') {
            put_ascii(printer, printer->shop->newline);
            put_units(printer, printer->margin);
            put_spaces(printer, printer->shift + 2 * printer->depth);
        } else if (*at) {
            printer->depth += *at == INDENT[0] ? 1 : -1;
        } else {
            break;
        }
    }
}

static void print(Printer *printer, const Code *code) {
    if (STACK_EXHAUSTED(printer->shop->stack_limit)) lowering_fail(printer->shop, SYNTAX_TOO_DEEP, 0, NULL);
    if (!code || lowering_failed(printer->shop)) return;
    switch (code->kind) {
    case CODE_SOURCE: print_source(printer, code->number, code->end); break;
    case CODE_FORMAT: print_format(printer, code); break;
    case CODE_NAME: put_name(printer, code->name); break;
    case CODE_LIST:
        for (const CodeLink *link = code->first; link; link = link->next) print(printer, link->code);
        break;
    case CODE_NUMBER: {
        char digits[32];
        number_format_unsigned(code->number, digits);
        put_ascii(printer, digits);
        break;
    }
    case CODE_ORIGIN:
        put_origin(printer, code->number, 0);
        print(printer, code->inner);
        break;
    case CODE_ALIGNED:
    case CODE_SHIFTED: {
        Printer inner = {printer->shop, printer->source, printer->out, margin_at(printer->source, code->number), 0,
                         printer->shift};
        int moved = (int)printer->margin.length + 2 * printer->depth - (int)inner.margin.length;
        if (code->kind == CODE_SHIFTED) inner.shift += MAX(moved, 0);
        print(&inner, code->inner);
        break;
    }
    }
}

void code_print(LoweringContext *shop, const Code *code, Chars source, Printed *out) {
    out->text.wide = source.wide;
    print(&(Printer){shop, source, out, chars_slice(source, 0, 0)}, code);
    out->text.data = out->bytes.items;
}

uint32_t printed_origin(Printed *printed, uint32_t position) {
    uint32_t low = 0, high = printed->segments.count;
    if (!high) return 0;
    enum { NEARBY = 8 };
    uint32_t near = printed->last_found;
    if (printed->segments.items[near].output <= position) low = near;
    if (near + NEARBY < high && printed->segments.items[near + NEARBY].output > position) high = near + NEARBY;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(printed->segments.items[middle].output <= position ? &low : &high) = middle;
    }
    Segment segment = printed->segments.items[printed->last_found = low];
    return segment.input + (position < segment.output ? 0 : MIN(position - segment.output, segment.length));
}

void printed_free(Memory *memory, Printed *printed) {
    VECTOR_FREE(memory, &printed->bytes);
    VECTOR_FREE(memory, &printed->segments);
}
