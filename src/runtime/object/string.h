/* runtime/object/string.h: strings, symbols and property keys.
 * A string is flat (Latin-1 or UTF-16 units, inline or borrowed) or a rope. A wide string may hold only Latin-1. */
#pragma once

#include "runtime/object/context.h"

enum {
    STRING_MAX_LENGTH = (1 << 29) - 24,
    STRING_SHAPE = 1, /* in every string's header, so that caches treat it as they do an object */
};

enum {
    STRING_WIDE = 1 << 0,
    STRING_ROPE = 1 << 1,
    STRING_ATOM = 1 << 2,       /* interned; its units are inline */
    STRING_FORWARDED = 1 << 3,  /* `data` points at the units of the equal atom */
    STRING_EXTENSIBLE = 1 << 4, /* `capacity` units are allocated, and no other string uses the spare ones */
    STRING_INDEX = 1 << 5,      /* an atom that spells an int32 key */
    STRING_REPAIRED = 1 << 6,   /* decoded from bytes that were not UTF-8 */
};

struct String {
    Cell cell;
    uint32_t length;
    uint32_t hash; /* 0 until known */
    union {
        const void *data;
        String *left;
    };
    union {
        String *right;
        size_t capacity;
        uint8_t units[8]; /* and on past the end */
    };
};

enum { SYMBOL_PRIVATE = 1 << 0, SYMBOL_REGISTERED = 1 << 1 };

/* A private symbol is never inherited, listed or shown to a proxy. */
struct Symbol {
    Cell cell;
    Value description; /* a string or undefined */
};

/* ATOM(length) is the key "length", and a string value too. The build gathers these into a static table. */
/* clang-format off */
#define ATOM(name) __extension__({ extern String atom_##name; (Key)&atom_##name; })
/* clang-format on */

/* clang-format off */
#define WELL_KNOWN_SYMBOLS(X) \
    X(asyncDispose) X(asyncIterator) X(dispose) X(hasInstance) X(isConcatSpreadable) X(iterator) X(match) \
    X(matchAll) X(replace) X(search) X(species) X(split) X(toPrimitive) X(toStringTag) X(unscopables)
/* clang-format on */

#define AS_SYMBOL_ID(name) SYMBOL_ID_##name,
enum { WELL_KNOWN_SYMBOLS(AS_SYMBOL_ID) WELL_KNOWN_SYMBOL_COUNT };
extern const Symbol well_known_symbols[WELL_KNOWN_SYMBOL_COUNT];
#define SYMBOL(name) ((Key) & well_known_symbols[SYMBOL_ID_##name])

/* Initializes a const String outside the heap, from an ASCII literal. */
#define CONSTANT_STRING(text)                                           \
    {                                                                   \
        {STRING_SHAPE, KIND_STRING, AGE_OLD, 0}, sizeof(text) - 1, 0, { \
            text                                                        \
        }                                                               \
    }

/* Defines a private symbol for C's own use, outside the heap. Its key is `cell_value(&name)`. */
#define PRIVATE_SYMBOL(name) const Symbol name = {{0, KIND_SYMBOL, AGE_OLD, SYMBOL_PRIVATE}, VALUE_UNDEFINED}

extern String empty_atom;
extern const String *const character_atoms[256];
#define EMPTY_STRING (&empty_atom)

/* ---- Making strings. These fail only for a length past the limit, or when a long one finds no memory. */

/* The caller fills string_units() before anything else sees it. */
String *string_alloc(Context *cx, size_t length, bool wide);
/* Narrows UTF-16 where it can. */
String *string_new(Context *cx, Chars chars);
String *string_from_latin1(Context *cx, const void *bytes, size_t length);
String *string_from_utf8(Context *cx, const void *bytes, size_t size);
/* The same for the contents of a file, which may start with a byte order mark. */
String *string_from_file(Context *cx, const char *bytes, size_t size);
/* From terminated UTF-8. */
String *string_from_c(Context *cx, const char *text);
/* Frees `text`, and reports its failure if it had one. */
String *string_from_text(Context *cx, Text *text);
String *string_from_code_point(Context *cx, uint32_t code_point);
/* Formats as throw_error does. */
String *string_format(Context *cx, const char *format, ...);
String *string_vformat(Context *cx, const char *format, va_list arguments);
String *string_concat(Context *cx, String *left, String *right);
/* Each part is a string or an int32. */
String *string_concat_all(Context *cx, const Value *parts, size_t count);
String *string_slice(Context *cx, String *string, uint32_t from, uint32_t to);

static inline void *string_units(String *string) {
    return (void *)string->data;
}

static inline String *string_from_unit(Context *cx, uint16_t unit) {
    return LIKELY(unit < 256) ? (String *)character_atoms[unit] : string_from_code_point(cx, unit);
}

/* ---- Reading strings */

/* If there is no memory for it, a termination is asked for and the string becomes empty. */
void string_flatten(Context *cx, String *rope);

/* Flattens a rope, so read the length from the result. The units never move, and a pointer into them keeps them. */
static inline Chars string_chars(Context *cx, String *string) {
    if (UNLIKELY(string->cell.flags & STRING_ROPE)) string_flatten(cx, string);
    return (Chars){.data = string->data, .length = string->length, .wide = string->cell.flags & STRING_WIDE};
}

uint32_t string_compute_hash(Context *cx, String *string);

static inline uint32_t string_hash(Context *cx, String *string) {
    return string->hash ? string->hash : string_compute_hash(cx, string);
}

static inline bool string_equal(Context *cx, String *a, String *b) {
    if (a == b) return true;
    if (a->length != b->length || (a->cell.flags & b->cell.flags & STRING_ATOM)) return false;
    return chars_equal(string_chars(cx, a), string_chars(cx, b));
}

/* Terminated UTF-8 in the collected heap: it lasts while a C local points at it. `size` may be NULL. */
const char *string_to_utf8(Context *cx, String *string, size_t *size);

/* ---- Building strings. Starts as `(StringBuilder){.cx = cx}`, lives on the C stack and needs no freeing.
 * After a failure appends do nothing, and builder_finish reports it. */

typedef struct StringBuilder {
    Context *cx;
    void *data;
    uint32_t length, capacity;
    bool wide, failed;
} StringBuilder;

/* Makes room for `extra` more units, widening first if asked. The caller may then write them and add to `length`. */
bool builder_reserve(StringBuilder *builder, size_t extra, bool wide);
void builder_append_chars(StringBuilder *builder, Chars chars);
void builder_append(StringBuilder *builder, String *string);
void builder_append_ascii(StringBuilder *builder, const char *text);
void builder_append_code_point(StringBuilder *builder, uint32_t code_point);
String *builder_finish(StringBuilder *builder);

ALWAYS_INLINE void put_unit(void *units, bool wide, size_t index, uint32_t unit) {
    if (wide) {
        ((uint16_t *)units)[index] = (uint16_t)unit;
    } else {
        ((uint8_t *)units)[index] = (uint8_t)unit;
    }
}

static inline void builder_append_unit(StringBuilder *builder, uint16_t unit) {
    bool fits = builder->length < builder->capacity && (unit < 256 || builder->wide);
    if (UNLIKELY(!fits) && !builder_reserve(builder, 1, unit > 255)) return;
    put_unit(builder->data, builder->wide, builder->length++, unit);
}

/* ---- Symbols and keys */

Symbol *symbol_new(Context *cx, Value description, uint16_t flags);
static inline bool is_well_known_symbol(Value value) {
    return value - cell_value(well_known_symbols) < WELL_KNOWN_SYMBOL_COUNT * sizeof(Symbol);
}

/* Spec: Symbol.for */
Symbol *symbol_for(Context *cx, String *name);

static inline bool is_private_key(Key key) {
    return is_symbol(key) && (as_cell(key)->flags & SYMBOL_PRIVATE);
}

String *atom_from_chars(Context *cx, Chars chars);
Key key_from_chars(Context *cx, Chars chars);
Key key_from_string_slow(Context *cx, String *string);
/* From terminated UTF-8; "@@iterator" is that symbol. */
Key key_from_c(Context *cx, const char *name);
/* The symbol for a name like "@@iterator", or 0. */
Key well_known_symbol(const char *name);
/* For 0 <= index <= 2^53. */
Key key_from_large_index(Context *cx, int64_t index);
/* Whether the key is an array index, up to 2^32 - 2. */
bool key_to_index(Key key, uint32_t *index);
/* The string or symbol that a script sees. */
Value key_to_value(Context *cx, Key key);

static inline Key key_from_string(Context *cx, String *string) {
    bool is_key = (string->cell.flags & (STRING_ATOM | STRING_INDEX)) == STRING_ATOM;
    return LIKELY(is_key) ? cell_value(string) : key_from_string_slow(cx, string);
}

static inline Key key_from_index(Context *cx, int64_t index) {
    return LIKELY(index <= INT32_MAX) ? int_value((int32_t)index) : key_from_large_index(cx, index);
}

static inline uint32_t key_hash(Key key) {
    return (uint32_t)((key ^ key >> 17) * 0x9E3779B97F4A7C15u >> 32);
}

[[nodiscard]] bool atoms_init(Context *cx);
void string_trace(Heap *heap, String *string);
