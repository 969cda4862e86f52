#include "lower/js/source_map.h"

#include "base/unicode.h"

typedef struct MapWriter {
    Text *out;
    Chars source;
    VECTOR(uint32_t) line_starts;               /* of the source */
    int64_t column, source_line, source_column; /* of the previous mapping */
    bool line_has_mapping;
} MapWriter;

/* Writes the change from `*previous` as a base-64 variable-length quantity. */
static char *put_change(char *at, int64_t *previous, int64_t value) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint64_t bits = value < *previous ? (uint64_t)(*previous - value) << 1 | 1 : (uint64_t)(value - *previous) << 1;
    *previous = value;
    do {
        *at++ = digits[(bits & 31) | (bits > 31 ? 32 : 0)];
    } while (bits >>= 5);
    return at;
}

static uint32_t find_line(const MapWriter *writer, uint32_t position) {
    const uint32_t *starts = writer->line_starts.items;
    uint32_t low = 0, high = writer->line_starts.count, last = (uint32_t)writer->source_line;
    if (starts[last] <= position && last + 1 < high && position < starts[last + 1]) return last;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(starts[middle] <= position ? &low : &high) = middle;
    }
    return low;
}

static void put_mapping(MapWriter *writer, uint32_t column, uint32_t origin) {
    char text[32], *at = text;
    uint32_t line = find_line(writer, origin);
    if (writer->line_has_mapping) *at++ = ',';
    writer->line_has_mapping = true;
    at = put_change(at, &writer->column, column);
    *at++ = 'A';
    at = put_change(at, &writer->source_line, line);
    at = put_change(at, &writer->source_column, origin - writer->line_starts.items[line]);
    text_append(writer->out, text, (size_t)(at - text));
}

static bool ends_line(Chars text, uint32_t at) {
    uint16_t unit = chars_at(text, at);
    return unicode_is_line_terminator(unit) &&
           !(unit == '\r' && at + 1 < text.length && chars_at(text, at + 1) == '\n');
}

static bool is_word_unit(uint16_t unit) {
    return ascii_digit_value(unit) < 36 || unit == '_' || unit == '$' || unit > 127;
}

/* A stack trace may point at any token, so each word and each other sign gets a mapping. */
static void put_mappings(MapWriter *writer, Printed *passes, size_t count) {
    Chars text = count ? passes[count - 1].text : writer->source;
    uint32_t line_start = 0, last_origin = UINT32_MAX;
    for (uint32_t at = 0; at < text.length; at++) {
        uint16_t unit = chars_at(text, at);
        if (ends_line(text, at)) {
            text_append(writer->out, ";", 1);
            line_start = at + 1;
            writer->column = 0;
            writer->line_has_mapping = false;
        } else if (unit > ' ' && (!is_word_unit(unit) || !at || !is_word_unit(chars_at(text, at - 1)))) {
            uint32_t origin = at;
            for (size_t i = count; i-- > 0;) origin = printed_origin(&passes[i], origin);
            if (origin != last_origin || !writer->line_has_mapping) put_mapping(writer, at - line_start, origin);
            last_origin = origin;
        }
    }
}

void source_map_print(Text *out, const char *name, Chars source, Printed *passes, size_t count) {
    MapWriter writer = {.out = out, .source = source};
    for (uint32_t at = 0; at <= source.length && !out->failed; at++) {
        if ((!at || ends_line(source, at - 1)) && !VECTOR_PUSH(out->memory, &writer.line_starts, at))
            out->failed = true;
    }
    text_append_string(out, "{\"version\":3,\"sources\":[");
    text_append_json(out, name, strlen(name));
    text_append_string(out, "],\"sourcesContent\":[");
    Text content = {.memory = out->memory};
    text_append_chars(&content, source);
    text_append_json(out, text_string(&content), content.length);
    out->failed |= content.failed;
    text_free(&content);
    text_append_string(out, "],\"names\":[],\"mappings\":\"");
    if (!out->failed) put_mappings(&writer, passes, count);
    text_append_string(out, ";A;\"}\n");
    VECTOR_FREE(out->memory, &writer.line_starts);
}
