#include "base/text.h"

#include <stdio.h>

bool chars_equal(Chars a, Chars b) {
    if (a.length != b.length) return false;
    if (a.wide != b.wide) return chars_compare(a, b) == 0;
    size_t size = (size_t)a.length << a.wide;
    /* Most texts are short, and two overlapping words cover them sooner than a call would. */
    if (size > 16) return memcmp(a.data, b.data, size) == 0;
    if (size >= 8) return !memcmp(a.data, b.data, 8) && !memcmp(a.latin1 + size - 8, b.latin1 + size - 8, 8);
    if (size >= 4) return !memcmp(a.data, b.data, 4) && !memcmp(a.latin1 + size - 4, b.latin1 + size - 4, 4);
    return !size || (a.latin1[0] == b.latin1[0] && a.latin1[size / 2] == b.latin1[size / 2] &&
                     a.latin1[size - 1] == b.latin1[size - 1]);
}

int chars_compare(Chars a, Chars b) {
    uint32_t shared = MIN(a.length, b.length);
    if (shared && !a.wide && !b.wide) {
        int order = memcmp(a.data, b.data, shared);
        if (order) return order;
    } else {
        for (uint32_t i = 0; i < shared; i++) {
            int order = chars_at(a, i) - chars_at(b, i);
            if (order) return order;
        }
    }
    return (a.length > b.length) - (a.length < b.length);
}

size_t ascii_prefix_length(const uint8_t *bytes, size_t size) {
    size_t i = 0;
    for (uint64_t words[4]; i + sizeof words <= size; i += sizeof words) {
        memcpy(words, bytes + i, sizeof words);
        if ((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080u) break;
    }
    for (uint64_t word; i + sizeof word <= size; i += sizeof word) {
        memcpy(&word, bytes + i, sizeof word);
        if (word & 0x8080808080808080u) return i + (size_t)__builtin_ctzll(word & 0x8080808080808080u) / 8;
    }
    while (i < size && bytes[i] < 0x80) i++;
    return i;
}

uint32_t utf8_decode(const uint8_t **cursor, const uint8_t *end) {
    uint32_t first = *(*cursor)++;
    if (first < 0x80) return first;
    if (first < 0xC2 || first > 0xF4) return REPLACEMENT_CHARACTER;
    int following = first < 0xE0 ? 1 : first < 0xF0 ? 2 : 3;
    /* The second byte's range rules out overlong forms, surrogates and values past U+10FFFF. */
    uint8_t lowest = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
    uint8_t highest = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;
    uint32_t code_point = first & (0x3Fu >> following);
    for (; following > 0; following--, lowest = 0x80, highest = 0xBF) {
        if (*cursor == end || **cursor < lowest || **cursor > highest) return REPLACEMENT_CHARACTER;
        code_point = code_point << 6 | (*(*cursor)++ & 0x3F);
    }
    return code_point;
}

/* Makes room for `extra` bytes and a terminator. */
static bool reserve(Text *text, size_t extra) {
    if (text->failed) return false;
    if (extra < text->capacity - text->length) return true;
    size_t capacity = MAX(text->capacity * 2, text->length + extra + 64);
    char *bytes = memory_resize(text->memory, text->bytes, capacity);
    text->failed = !bytes;
    if (!bytes) return false;
    text->bytes = bytes;
    text->capacity = capacity;
    return true;
}

void text_append(Text *text, const void *bytes, size_t size) {
    if (!size || !reserve(text, size)) return;
    memcpy(text->bytes + text->length, bytes, size);
    text->length += size;
    text->bytes[text->length] = '\0';
}

void text_append_string(Text *text, const char *string) {
    text_append(text, string, strlen(string));
}

void text_append_chars(Text *text, Chars chars) {
    uint32_t index = chars.wide ? 0 : (uint32_t)ascii_prefix_length(chars.latin1, chars.length);
    text_append(text, chars.data, index);
    if (index == chars.length || !reserve(text, (size_t)(chars.length - index) * (chars.wide ? 3 : 2))) return;
    while (index < chars.length) {
        text->length += utf8_encode(chars_next_code_point(chars, &index), (uint8_t *)text->bytes + text->length);
    }
    text->bytes[text->length] = '\0';
}

void text_printf(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

void text_vprintf(Text *text, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    int size = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (size <= 0 || !reserve(text, (size_t)size)) return;
    vsnprintf(text->bytes + text->length, (size_t)size + 1, format, arguments);
    text->length += (size_t)size;
}

const char *text_string(const Text *text) {
    return text->length ? text->bytes : "";
}

void text_free(Text *text) {
    memory_free(text->memory, text->bytes);
    *text = (Text){.memory = text->memory};
}

void text_append_json(Text *text, const char *bytes, size_t size) {
    text_append_string(text, "\"");
    for (const uint8_t *at = (const uint8_t *)bytes, *end = at + size; at < end;) {
        const uint8_t *start = at;
        while (at < end && *at >= ' ' && *at < 128 && *at != '"' && *at != '\\' && *at != '<') at++;
        text_append(text, start, (size_t)(at - start));
        if (at == end) break;
        uint8_t encoded[4] = {'\\', *at == '\n' ? 'n' : *at};
        uint32_t code_point = utf8_decode(&at, end);
        if (code_point >= 128) {
            text_append(text, encoded, utf8_encode(code_point, encoded));
        } else if (code_point == '\n' || code_point == '"' || code_point == '\\') {
            text_append(text, encoded, 2);
        } else {
            text_printf(text, "\\u%04x", code_point);
        }
    }
    text_append_string(text, "\"");
}
