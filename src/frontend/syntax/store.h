/* frontend/syntax/store.h: what is remembered about one source text between parses: its interned names, a summary of
 * each function that was checked and dropped, and the scopes around those functions. */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "frontend/syntax/token.h"

/* An identifier or the value of a string. Within one store, equal text means the same pointer. */
typedef struct Name {
    Chars text;
    uint32_t hash;
    uint8_t token;           /* TOKEN_IDENTIFIER, or the keyword */
    uint8_t word;            /* a WordId */
    struct Binding *binding; /* while parsing: the innermost declaration in an open scope */
    /* Scratch space for whoever holds the stamp (syntax_store_stamp): `note` counts only while `stamp` is theirs. */
    uint32_t stamp, note;
} Name;

typedef enum SyntaxKind : uint8_t {
    SYNTAX_SCRIPT,
    SYNTAX_MODULE,
    SYNTAX_EVAL,
    SYNTAX_FUNCTION,
    SYNTAX_ARROW,
    SYNTAX_METHOD,
    SYNTAX_GETTER,
    SYNTAX_SETTER,
    SYNTAX_BASE_CONSTRUCTOR,
    SYNTAX_DERIVED_CONSTRUCTOR,
    SYNTAX_INITIALIZER, /* the fields of a class, or its static fields and blocks */
} SyntaxKind;

/* All that the code around a function needs to know about it, and all that parsing it again needs. */
typedef struct FunctionSummary {
    uint32_t start, end;
    uint32_t parameters_start;
    uint32_t length; /* the value of its `length` property */
    SyntaxKind kind;
    bool is_async : 1, is_generator : 1, is_strict : 1;
    bool is_declaration : 1;
    bool binds_own_name : 1; /* a named function expression */
    bool excludes_in : 1;    /* an arrow in the head of a `for` */
    bool contains_eval : 1;  /* at any depth */
    bool uses_home : 1;
    uint32_t free_count;
    uintptr_t *free_names; /* each a Name, with bit 0 set if it is assigned to */
    Name *name;
} FunctionSummary;

static inline Name *summary_free_name(const FunctionSummary *summary, uint32_t index) {
    return (Name *)(summary->free_names[index] & ~(uintptr_t)1);
}

typedef struct SyntaxStore {
    Memory *memory;
    Chars source;
    bool is_module;
    bool reports_lines, names_saved; /* as the first ParseRequest asked */
    Arena arena;
    void **names; /* of Name */
    uint32_t name_count, name_mask;
    void **summaries; /* of FunctionSummary, by where the parameters start */
    uint32_t summary_count, summary_mask;
    uint32_t last_stamp;
    Name *words[WORD_COUNT];
} SyntaxStore;

/* `source` is borrowed for the life of the store. Everything here returns NULL or false when out of memory. */
SyntaxStore *syntax_store_new(Memory *memory, Chars source);
void syntax_store_free(SyntaxStore *store);

static inline uint32_t name_hash_step(uint32_t hash, uint32_t unit) {
    return hash * 33 + unit;
}

/* `text` outlives the store, and `hash` is name_hash_step folded over it from 0. */
Name *syntax_store_intern_hashed(SyntaxStore *store, Chars text, uint32_t hash);
Name *syntax_store_intern(SyntaxStore *store, Chars text);
/* For text that does not outlive the store. */
Name *syntax_store_intern_copy(SyntaxStore *store, Chars text);

static inline uint32_t syntax_store_stamp(SyntaxStore *store) {
    return ++store->last_stamp;
}

/* Keeps a copy of `summary`, and returns it. */
const FunctionSummary *syntax_store_add_summary(SyntaxStore *store, const FunctionSummary *summary);
const FunctionSummary *syntax_store_find_summary(const SyntaxStore *store, uint32_t parameters_start);

/* Spreads a hash over the bits that a table's mask keeps. */
static inline uint32_t hash_spread(uint32_t hash) {
    return (uint32_t)((hash * 0x9E3779B97F4A7C15u) >> 32);
}
