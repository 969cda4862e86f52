/* runtime/interpreter/source.c: source text, and turning its offsets into lines and columns. */
#include "runtime/interpreter/code.h"

static void source_trace(Heap *heap, void *cell) {
    Source *source = cell;
    heap_mark_cell(heap, source->text);
    heap_mark(heap, source->name);
    heap_mark(heap, source->referrer);
    heap_mark(heap, source->map);
    heap_mark(heap, source->eval_origin);
    heap_mark_storage(heap, source->units);
    heap_mark_storage(heap, source->line_starts);
}

static const CustomClass source_class = {source_trace};

Source *source_new(Context *cx, String *text, Value name) {
    Chars chars = string_chars(cx, text);
    Source *source = custom_new(cx, &source_class, sizeof(Source));
    source->text = text;
    source->units = chars.data;
    source->name = name;
    return source;
}

static bool is_terminator(uint16_t unit) {
    return unit == '\n' || unit == '\r' || unit == 0x2028 || unit == 0x2029;
}

/* Returns how many lines there are, and stores where each starts if `starts` is given. */
static uint32_t find_lines(Chars text, uint32_t *starts) {
    uint32_t count = 1;
    for (uint32_t i = 0; i < text.length; i++) {
        uint16_t unit = chars_at(text, i);
        if (LIKELY(!is_terminator(unit)) || (unit == '\r' && i + 1 < text.length && chars_at(text, i + 1) == '\n'))
            continue;
        if (starts) starts[count] = i + 1;
        count++;
    }
    return count;
}

static uint32_t line_index(Context *cx, Source *source, uint32_t offset) {
    if (!source->line_starts) {
        Chars text = string_chars(cx, source->text);
        uint32_t *starts = heap_alloc_storage(&cx->heap, find_lines(text, NULL) * sizeof(uint32_t));
        if (!starts) return 0;
        source->line_count = find_lines(text, starts);
        STORE(cx, source, line_starts, starts);
    }
    uint32_t low = 0, high = source->line_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(source->line_starts[middle] <= offset ? &low : &high) = middle;
    }
    return low;
}

Location source_locate(Context *cx, Source *source, uint32_t offset) {
    uint32_t line = line_index(cx, source, offset);
    uint32_t column = line ? offset - source->line_starts[line] : offset + (uint32_t)source->first_column;
    return (Location){line + 1 + (uint32_t)source->first_line, column + 1};
}

Chars source_line(Context *cx, Source *source, uint32_t offset) {
    Chars text = string_chars(cx, source->text);
    uint32_t line = line_index(cx, source, offset), start = line ? source->line_starts[line] : 0, end = start;
    while (end < text.length && !is_terminator(chars_at(text, end))) end++;
    return chars_slice(text, start, end);
}
