/* runtime/object/atom.c: interned strings, symbols and property keys. */
#include "base/hash.h"
#include "runtime/object/convert.h"

#include <pthread.h>

enum { FIRST_ATOM_CAPACITY = 4096 };

/* Written by cmake/atoms.awk; ends with NULL. */
extern String *const static_atoms[];

#define AS_DESCRIPTION(name) static const String name##_description = CONSTANT_STRING("Symbol." #name);
#define AS_SYMBOL(name) {{0, KIND_SYMBOL, AGE_OLD, 0}, (Value) & name##_description},
WELL_KNOWN_SYMBOLS(AS_DESCRIPTION)
const Symbol well_known_symbols[WELL_KNOWN_SYMBOL_COUNT] = {WELL_KNOWN_SYMBOLS(AS_SYMBOL)};

/* The only write to a static atom. */
static void hash_static_atoms(void) {
    hash_init();
    for (String *const *atom = static_atoms; *atom; atom++) (*atom)->hash = hash_chars(string_chars(nullptr, *atom));
}

bool atoms_init(Context *cx) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hash_static_atoms);
    TRY(weak_table_init(&cx->heap, &cx->atoms, FIRST_ATOM_CAPACITY));
    for (String *const *atom = static_atoms; *atom; atom++) weak_table_add(&cx->heap, &cx->atoms, *atom);
    return true;
}

uint32_t string_compute_hash(Context *cx, String *string) {
    uint32_t hash = hash_chars(string_chars(cx, string));
    /* A CONSTANT_STRING is read-only. */
    if (heap_contains(&cx->heap, cell_value(string))) string->hash = hash;
    return hash;
}

/* The number that `chars` spells in its shortest form, if below 10^10; else -1. */
static int64_t parse_index(Chars chars) {
    if (chars.length == 0 || chars.length > 10 || (chars.length > 1 && chars_at(chars, 0) == '0')) return -1;
    int64_t index = 0;
    for (uint32_t i = 0; i < chars.length; i++) {
        uint32_t digit = (uint32_t)chars_at(chars, i) - '0';
        if (digit > 9) return -1;
        index = index * 10 + digit;
    }
    return index;
}

static bool is_int_key(int64_t index) {
    return index >= 0 && index <= INT32_MAX;
}

/* `string` has these units, or is NULL. It becomes the atom itself if it can. */
static String *intern(Context *cx, Chars chars, uint32_t hash, String *string) {
    uint32_t probe = weak_table_start(hash);
    for (String *atom; (atom = weak_table_next(&cx->atoms, hash, &probe));) {
        if (atom->hash == hash && chars_equal(string_chars(cx, atom), chars)) return atom;
    }
    if (!string || string->data != string->units) string = TRY(string_new(cx, chars));
    string->hash = hash;
    string->cell.flags |= STRING_ATOM | (is_int_key(parse_index(chars)) ? STRING_INDEX : 0);
    weak_table_add(&cx->heap, &cx->atoms, string);
    return string;
}

String *atom_from_chars(Context *cx, Chars chars) {
    return intern(cx, chars, hash_chars(chars), NULL);
}

Key key_from_chars(Context *cx, Chars chars) {
    int64_t index = parse_index(chars);
    return is_int_key(index) ? int_value((int32_t)index) : cell_value(atom_from_chars(cx, chars));
}

Key key_from_string_slow(Context *cx, String *string) {
    if (string->cell.flags & STRING_FORWARDED) return cell_value(CONTAINER_OF(string->data, String, units));
    Chars chars = string_chars(cx, string);
    int64_t index = parse_index(chars);
    if (is_int_key(index)) return int_value((int32_t)index);
    String *atom = TRY(intern(cx, chars, string_hash(cx, string), string));
    bool can_forward = atom != string && atom->data == atom->units && heap_contains(&cx->heap, cell_value(string));
    if (can_forward && !((atom->cell.flags ^ string->cell.flags) & STRING_WIDE)) {
        STORE(cx, string, data, atom->data);
        string->cell.flags = (atom->cell.flags & STRING_WIDE) | STRING_FORWARDED;
    }
    return cell_value(atom);
}

Key well_known_symbol(const char *name) {
    for (size_t i = 0; name[0] == '@' && name[1] == '@' && i < WELL_KNOWN_SYMBOL_COUNT; i++) {
        const char *description = as_string(well_known_symbols[i].description)->data;
        if (strcmp(description + strlen("Symbol."), name + 2) == 0) return cell_value(&well_known_symbols[i]);
    }
    return 0;
}

Key key_from_c(Context *cx, const char *name) {
    Key symbol = well_known_symbol(name);
    if (symbol) return symbol;
    size_t size = strlen(name);
    if (ascii_prefix_length((const uint8_t *)name, size) == size) return key_from_chars(cx, chars_from_ascii(name));
    return key_from_string(cx, TRY(string_from_utf8(cx, name, size)));
}

Key key_from_large_index(Context *cx, int64_t index) {
    return key_from_string(cx, number_to_string(cx, (double)index));
}

bool key_to_index(Key key, uint32_t *index) {
    int64_t number = is_int(key) ? as_int(key) : -1;
    if (is_string(key) && as_string(key)->length == 10) number = parse_index(string_chars(NULL, as_string(key)));
    *index = (uint32_t)number;
    return number >= 0 && number < UINT32_MAX;
}

Value key_to_value(Context *cx, Key key) {
    return is_int(key) ? cell_value(int_to_string(cx, as_int(key))) : key;
}

Symbol *symbol_new(Context *cx, Value description, uint16_t flags) {
    Symbol *symbol = heap_alloc(&cx->heap, sizeof(Symbol), KIND_SYMBOL);
    symbol->cell.flags = flags;
    symbol->description = description;
    return symbol;
}

Symbol *symbol_for(Context *cx, String *name) {
    if (!cx->symbol_registry) cx->symbol_registry = object_create(cx, &plain_class, NULL);
    Key key = TRY(key_from_string(cx, name));
    Value symbol = object_peek(cx, cx->symbol_registry, key);
    if (symbol) return as_symbol(symbol);
    symbol = cell_value(symbol_new(cx, cell_value(name), SYMBOL_REGISTERED));
    TRY(object_add(cx, cx->symbol_registry, key, symbol, PLAIN));
    return as_symbol(symbol);
}
