/* runtime/object/string.c: making, joining, slicing and flattening strings. */
#include "runtime/object/string.h"

#include "base/number.h"
#include "runtime/object/convert.h"

enum {
    HEADER_SIZE = offsetof(String, units),
    SHORTEST_ROPE = 25,  /* anything shorter is copied */
    SHORTEST_SLICE = 41, /* the same, so that a short piece does not hold a long string */
};

static bool check_length(Context *cx, size_t length) {
    return LIKELY(length <= STRING_MAX_LENGTH) || throw_range_error(cx, "Invalid string length");
}

static bool is_wide(const String *string) {
    return string->cell.flags & STRING_WIDE;
}

ALWAYS_INLINE String *allocate(Context *cx, size_t size) {
    String *string = TRY(heap_alloc(&cx->heap, size, KIND_STRING));
    string->cell.shape = STRING_SHAPE;
    return string;
}

ALWAYS_INLINE String *allocate_flat(Context *cx, size_t length, bool wide) {
    TRY(check_length(cx, length));
    String *string = allocate(cx, HEADER_SIZE + (length << wide));
    if (UNLIKELY(!string)) FAIL(throw_out_of_memory(cx));
    string->cell.flags = wide ? STRING_WIDE : 0;
    string->length = (uint32_t)length;
    string->data = string->units;
    return string;
}

String *string_alloc(Context *cx, size_t length, bool wide) {
    return allocate_flat(cx, length, wide);
}

/* A string whose units belong to some other allocation. */
static String *string_borrow(Context *cx, Chars chars) {
    String *string = allocate(cx, sizeof(String));
    string->cell.flags = chars.wide ? STRING_WIDE : 0;
    string->length = chars.length;
    string->data = chars.data;
    return string;
}

/* Most pieces are a few bytes, for which a call of memcpy costs more than the copy. */
ALWAYS_INLINE void copy_bytes(uint8_t *to, const uint8_t *from, size_t size) {
    if (size > 16) {
        memcpy(to, from, size);
    } else if (size >= 8) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    }
}

/* A narrow destination is given only units that fit it. */
ALWAYS_INLINE void copy_units(void *to, bool wide, size_t at, Chars from) {
    if (wide == from.wide) {
        copy_bytes((uint8_t *)to + (at << wide), from.data, (size_t)from.length << wide);
    } else if (wide) {
        for (uint32_t i = 0; i < from.length; i++) ((uint16_t *)to)[at + i] = from.latin1[i];
    } else {
        for (uint32_t i = 0; i < from.length; i++) ((uint8_t *)to)[at + i] = (uint8_t)from.utf16[i];
    }
}

static bool needs_wide(Chars chars) {
    uint16_t all = 0;
    for (uint32_t i = 0; chars.wide && i < chars.length && all < 256; i++) all |= chars.utf16[i];
    return all >= 256;
}

ALWAYS_INLINE String *copy_of(Context *cx, Chars chars) {
    if (chars.length == 0) return EMPTY_STRING;
    if (chars.length == 1 && chars_at(chars, 0) < 256) return (String *)character_atoms[chars_at(chars, 0)];
    bool wide = needs_wide(chars);
    String *string = TRY(allocate_flat(cx, chars.length, wide));
    copy_units(string->units, wide, 0, chars);
    return string;
}

String *string_new(Context *cx, Chars chars) {
    return LIKELY(!chars.wide) ? copy_of(cx, (Chars){.data = chars.data, .length = chars.length}) : copy_of(cx, chars);
}

String *string_from_latin1(Context *cx, const void *bytes, size_t length) {
    TRY(check_length(cx, length));
    return string_new(cx, (Chars){.data = bytes, .length = (uint32_t)length});
}

static bool has_byte_above(const uint8_t *bytes, size_t size, uint8_t limit) {
    enum { BLOCK = 64 }; /* without an exit inside, so that it is vectorized */
    uint8_t most = 0;
    size_t i = 0;
    for (; i + BLOCK <= size && most <= limit; i += BLOCK) {
        for (size_t k = 0; k < BLOCK; k++) most = MAX(most, bytes[i + k]);
    }
    for (; i < size && most <= limit; i++) most = bytes[i];
    return most > limit;
}

/* Decodes what is well formed and fits in one unit, into room that `builder` already has. */
ALWAYS_INLINE const uint8_t *append_simple_utf8(StringBuilder *builder, const uint8_t *at, const uint8_t *end,
                                                bool wide) {
    enum { STEP = 8 };
    void *units = builder->data;
    uint32_t length = builder->length, last = builder->capacity - STEP;
    while (end - at >= STEP && length <= last) {
        uint64_t word;
        memcpy(&word, at, STEP);
        uint32_t unit;
        if (!(word & 0x80)) {
            /* Copies a whole step, and keeps the ASCII at its start. */
            uint8_t bytes[STEP];
            memcpy(bytes, at, STEP);
            for (int i = 0; i < STEP; i++) put_unit(units, wide, (size_t)length + i, bytes[i]);
            uint64_t high_bits = word & 0x8080808080808080u;
            uint32_t count = high_bits ? (uint32_t)__builtin_ctzll(high_bits) / 8 : STEP;
            at += count;
            length += count;
            continue;
        } else if ((word & 0xC0E0) == 0x80C0) {
            unit = (word & 0x1F) << 6 | (word >> 8 & 0x3F);
            if (unit < 0x80 || (!wide && unit > 0xFF)) break;
            at += 2;
        } else {
            unit = (word & 0xF) << 12 | (word >> 2 & 0xFC0) | (word >> 16 & 0x3F);
            if (!wide || (word & 0xC0C0F0) != 0x8080E0 || unit < 0x800 || (unit & 0xF800) == 0xD800) break;
            at += 3;
        }
        put_unit(units, wide, length++, unit);
    }
    builder->length = length;
    return at;
}

String *string_from_utf8(Context *cx, const void *bytes, size_t size) {
    const uint8_t *cursor = bytes, *end = cursor + size;
    size_t plain = ascii_prefix_length(cursor, size);
    if (plain == size) return string_from_latin1(cx, bytes, size);
    /* Only a first byte above 0xC3 can start a code point past Latin-1; a malformed sequence widens it later. */
    bool wide = has_byte_above(cursor + plain, size - plain, 0xC3), is_repaired = false;
    StringBuilder builder = {.cx = cx};
    builder_reserve(&builder, MIN(size, STRING_MAX_LENGTH), wide);
    while (cursor < end && !builder.failed) {
        const uint8_t *start = cursor = builder.wide ? append_simple_utf8(&builder, cursor, end, true)
                                                     : append_simple_utf8(&builder, cursor, end, false);
        if (cursor == end) break;
        uint32_t code_point = utf8_decode(&cursor, end);
        is_repaired |= code_point == 0xFFFD && cursor - start < 3;
        builder_append_code_point(&builder, code_point);
    }
    String *string = TRY(builder_finish(&builder));
    if (is_repaired) string->cell.flags |= STRING_REPAIRED;
    return string;
}

String *string_from_file(Context *cx, const char *bytes, size_t size) {
    size_t mark = size >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    return string_from_utf8(cx, bytes + mark, size - mark);
}

String *string_from_c(Context *cx, const char *text) {
    return string_from_utf8(cx, text, strlen(text));
}

String *string_from_text(Context *cx, Text *text) {
    String *string =
        text->failed ? as_string(throw_out_of_memory(cx)) : string_from_utf8(cx, text_string(text), text->length);
    text_free(text);
    return string;
}

static Chars encode_utf16(uint32_t code_point, uint16_t units[2]) {
    bool is_pair = code_point > 0xFFFF;
    units[0] = (uint16_t)(is_pair ? 0xD7C0 + (code_point >> 10) : code_point);
    units[1] = 0xDC00 | (code_point & 0x3FF);
    return (Chars){.utf16 = units, .length = 1 + is_pair, .wide = true};
}

String *string_from_code_point(Context *cx, uint32_t code_point) {
    uint16_t units[2];
    return string_new(cx, encode_utf16(code_point, units));
}

String *string_concat(Context *cx, String *left, String *right) {
    if (left->length == 0) return right;
    if (right->length == 0) return left;
    size_t length = (size_t)left->length + right->length;
    bool wide = is_wide(left) || is_wide(right);
    if (length < SHORTEST_ROPE) {
        String *string = allocate_flat(cx, length, wide);
        copy_units(string->units, wide, 0, string_chars(cx, left));
        copy_units(string->units, wide, left->length, string_chars(cx, right));
        return string;
    }
    TRY(check_length(cx, length));
    String *rope = allocate(cx, sizeof(String));
    rope->cell.flags = STRING_ROPE | (wide ? STRING_WIDE : 0);
    rope->length = (uint32_t)length;
    rope->left = left;
    rope->right = right;
    return rope;
}

NOINLINE static String *concat_in_turn(Context *cx, const Value *parts, size_t count) {
    String *result = EMPTY_STRING;
    for (size_t i = 0; i < count; i++) result = TRY(string_concat(cx, result, to_string(cx, parts[i])));
    return result;
}

String *string_concat_all(Context *cx, const Value *parts, size_t count) {
    size_t length = 0;
    uint16_t flags = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_int(parts[i])) {
            length += decimal_length((uint32_t)as_int(parts[i]));
            flags |= as_int(parts[i]) < 0 ? STRING_ROPE : 0;
        } else {
            length += as_string(parts[i])->length;
            flags |= as_cell(parts[i])->flags;
        }
    }
    /* Copying a long piece would make `s = `${s}x`` quadratic. */
    if (length > SMALL_LIMIT - HEADER_SIZE || length < 2 || (flags & (STRING_ROPE | STRING_WIDE)))
        return concat_in_turn(cx, parts, count);
    String *result = allocate_flat(cx, length, false);
    uint8_t *end = result->units;
    for (size_t i = 0; i < count; i++) {
        if (is_int(parts[i])) {
            end += decimal_length((uint32_t)as_int(parts[i]));
            decimal_write((uint32_t)as_int(parts[i]), (char *)end);
        } else {
            copy_bytes(end, as_string(parts[i])->data, as_string(parts[i])->length);
            end += as_string(parts[i])->length;
        }
    }
    return result;
}

String *string_slice(Context *cx, String *string, uint32_t from, uint32_t to) {
    if (to - from == string->length) return string;
    Chars whole = string_chars(cx, string);
    if (to > whole.length) FAIL(throw_out_of_memory(cx));
    Chars chars = chars_slice(whole, from, to);
    return chars.length < SHORTEST_SLICE ? string_new(cx, chars) : string_borrow(cx, chars);
}

static bool is_rope(const String *string) {
    return string->cell.flags & STRING_ROPE;
}

/* Copies the leaves of `rope` to `at`, but for `placed`, a leftmost leaf that is already there. It recurses only into
 * the shorter side, so no deeper than the logarithm of the length. */
static void copy_leaves(Context *cx, void *units, bool wide, size_t at, String *rope, const String *placed) {
    while (is_rope(rope)) {
        size_t middle = at + rope->left->length;
        if (rope->left->length >= rope->right->length) {
            copy_leaves(cx, units, wide, middle, rope->right, placed);
            rope = rope->left;
        } else {
            copy_leaves(cx, units, wide, at, rope->left, placed);
            rope = rope->right;
            at = middle;
        }
    }
    if (rope != placed || at != 0) copy_units(units, wide, at, string_chars(cx, rope));
}

/* A loop that appends and then reads would copy everything each time. So a flattened string may own spare room, which
 * the next rope that starts with it takes over. */
void string_flatten(Context *cx, String *rope) {
    bool wide = is_wide(rope);
    String *first = rope->left;
    while (is_rope(first)) first = first->left;
    bool is_growing = (first->cell.flags & STRING_EXTENSIBLE) && is_wide(first) == wide;
    bool extends = is_growing && first->capacity >= rope->length;
    size_t capacity = first->capacity;
    void *units = string_units(first);
    if (extends) {
        first->cell.flags &= ~STRING_EXTENSIBLE;
    } else {
        /* One unit is left over, so that a pointer to the end is still inside. */
        size_t wanted = (size_t)rope->length + (is_growing ? rope->length / 2 : 0) + 1;
        capacity = (heap_rounded_size(wanted << wide) >> wide) - 1;
        units = heap_alloc_storage(&cx->heap, wanted << wide);
    }
    if (units) {
        copy_leaves(cx, units, wide, 0, rope, extends ? first : NULL);
    } else {
        rope->length = 0;
        capacity = 0;
    }
    rope->cell.flags = STRING_EXTENSIBLE | (wide ? STRING_WIDE : 0);
    rope->data = units ? units : EMPTY_STRING->data;
    rope->capacity = capacity;
    heap_barrier_all(&cx->heap, rope);
}

void string_trace(Heap *heap, String *string) {
    if (is_rope(string)) {
        heap_mark_cell(heap, string->left);
        heap_mark_cell(heap, string->right);
    } else if (string->data != string->units) {
        heap_mark_storage(heap, string->data);
    }
}

const char *string_to_utf8(Context *cx, String *string, size_t *size) {
    Text text = {.memory = &cx->memory};
    Chars chars = string_chars(cx, string);
    bool is_ascii = !chars.wide && ascii_prefix_length(chars.latin1, chars.length) == chars.length;
    if (!is_ascii) text_append_chars(&text, chars);
    size_t length = is_ascii ? chars.length : text.length;
    char *bytes = text.failed ? NULL : heap_alloc_storage(&cx->heap, length + 1);
    if (bytes) memcpy(bytes, is_ascii ? chars.data : text_string(&text), length);
    text_free(&text);
    if (!bytes) FAIL(throw_out_of_memory(cx));
    if (size) *size = length;
    return bytes;
}

/* ---- Building */

static Chars builder_chars(const StringBuilder *builder) {
    return (Chars){.data = builder->data, .length = builder->length, .wide = builder->wide};
}

bool builder_reserve(StringBuilder *builder, size_t extra, bool wide) {
    enum { LONG_BUILD = 1 << 16 };
    if (builder->failed) return false;
    wide |= builder->wide;
    size_t needed = builder->length + MIN(extra, (size_t)UINT32_MAX);
    if (needed <= builder->capacity && wide == builder->wide) return true;
    Context *cx = builder->cx;
    size_t wanted = needed <= builder->capacity ? builder->capacity : MAX(needed, (size_t)builder->capacity * 2 + 112);
    size_t capacity = MIN(wanted, STRING_MAX_LENGTH);
    bool may_grow = check_length(cx, needed) && (capacity < LONG_BUILD || check_interrupt(cx));
    void *data = may_grow ? heap_alloc_storage(&cx->heap, capacity << wide) : NULL;
    if (!data) {
        *builder = (StringBuilder){.cx = cx, .failed = true};
        return false;
    }
    copy_units(data, wide, 0, builder_chars(builder));
    builder->data = data;
    builder->capacity = (uint32_t)capacity;
    builder->wide = wide;
    return true;
}

void builder_append_chars(StringBuilder *builder, Chars chars) {
    bool widens = chars.wide && !builder->wide && needs_wide(chars);
    bool fits = !widens && chars.length <= builder->capacity - builder->length;
    if (!chars.length || (!fits && !builder_reserve(builder, chars.length, widens))) return;
    copy_units(builder->data, builder->wide, builder->length, chars);
    builder->length += chars.length;
}

void builder_append(StringBuilder *builder, String *string) {
    builder_append_chars(builder, string_chars(builder->cx, string));
}

void builder_append_ascii(StringBuilder *builder, const char *text) {
    builder_append_chars(builder, chars_from_ascii(text));
}

void builder_append_code_point(StringBuilder *builder, uint32_t code_point) {
    uint16_t units[2];
    uint32_t length = encode_utf16(code_point, units).length;
    for (uint32_t i = 0; i < length; i++) builder_append_unit(builder, units[i]);
}

String *builder_finish(StringBuilder *builder) {
    TRY(!builder->failed);
    bool is_snug = builder->length > SMALL_LIMIT && builder->length >= builder->capacity / 2;
    return (is_snug ? string_borrow : string_new)(builder->cx, builder_chars(builder));
}
