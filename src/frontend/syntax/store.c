#include "frontend/syntax/store.h"

#define AS_TEXT(name, text, precedence) text,
const char *const token_texts[TOKEN_COUNT] = {TOKENS(AS_TEXT)};
#define AS_PRECEDENCE(name, text, precedence) precedence,
const uint8_t token_precedences[TOKEN_COUNT] = {TOKENS(AS_PRECEDENCE)};
#define AS_WORD_TEXT(name, text) text,
static const char *const word_texts[WORD_COUNT] = {NULL, WORDS(AS_WORD_TEXT)};

enum { FIRST_NAME_CAPACITY = 256, FIRST_CAPACITY = 16 };

static bool intern_fixed_names(SyntaxStore *store) {
    for (TokenKind kind = TOKEN_FIRST_KEYWORD; kind < TOKEN_COUNT; kind++) {
        Name *name = syntax_store_intern(store, chars_from_ascii(token_texts[kind]));
        if (!name) return false;
        name->token = kind;
    }
    for (WordId word = WORD_NONE + 1; word < WORD_COUNT; word++) {
        Name *name = syntax_store_intern(store, chars_from_ascii(word_texts[word]));
        if (!name) return false;
        name->word = word;
        store->words[word] = name;
    }
    return true;
}

SyntaxStore *syntax_store_new(Memory *memory, Chars source) {
    SyntaxStore *store = memory_alloc(memory, sizeof *store);
    if (!store) return NULL;
    *store = (SyntaxStore){.memory = memory, .source = source, .arena = {.memory = memory}};
    store->names = memory_alloc_zeroed(memory, FIRST_NAME_CAPACITY * sizeof(void *));
    store->name_mask = FIRST_NAME_CAPACITY - 1;
    if (store->names && intern_fixed_names(store)) return store;
    syntax_store_free(store);
    return NULL;
}

void syntax_store_free(SyntaxStore *store) {
    if (!store) return;
    arena_free(&store->arena);
    memory_free(store->memory, store->names);
    memory_free(store->memory, store->summaries);
    memory_free(store->memory, store);
}

typedef uint32_t KeyOf(const void *entry);

ALWAYS_INLINE void place(void **table, uint32_t mask, void *entry, KeyOf *key_of) {
    uint32_t index = hash_spread(key_of(entry)) & mask;
    while (table[index]) index = (index + 1) & mask;
    table[index] = entry;
}

/* Moves the entries to a table twice the size. A table that is NULL gets its first. */
static bool grow(SyntaxStore *store, void ***table, uint32_t *mask, KeyOf *key_of) {
    uint32_t new_mask = *table ? *mask * 2 + 1 : FIRST_CAPACITY - 1;
    void **larger = memory_alloc_zeroed(store->memory, ((size_t)new_mask + 1) * sizeof(void *));
    if (!larger) return false;
    for (uint32_t i = 0; *table && i <= *mask; i++) {
        if ((*table)[i]) place(larger, new_mask, (*table)[i], key_of);
    }
    memory_free(store->memory, *table);
    *table = larger;
    *mask = new_mask;
    return true;
}

static uint32_t name_key(const void *name) {
    return ((const Name *)name)->hash;
}

static NOINLINE Name *add_name(SyntaxStore *store, Chars text, uint32_t hash) {
    if (store->name_count * 2 > store->name_mask && !grow(store, &store->names, &store->name_mask, name_key))
        return NULL;
    Name *name = ARENA_NEW(&store->arena, Name);
    if (!name) return NULL;
    *name = (Name){.text = text, .hash = hash, .token = TOKEN_IDENTIFIER};
    place(store->names, store->name_mask, name, name_key);
    store->name_count++;
    return name;
}

ALWAYS_INLINE Name *find_name(const SyntaxStore *store, Chars text, uint32_t hash) {
    for (uint32_t index = hash_spread(hash);; index++) {
        Name *name = store->names[index & store->name_mask];
        if (!name) return NULL;
        if (name->hash != hash || name->text.length != text.length) continue;
        if (name->text.wide != text.wide ? chars_equal(name->text, text)
                                         : !memcmp(name->text.data, text.data, (size_t)text.length << text.wide)) {
            return name;
        }
    }
}

static uint32_t hash_text(Chars text) {
    uint32_t hash = 0;
    for (uint32_t i = 0; i < text.length; i++) hash = name_hash_step(hash, chars_at(text, i));
    return hash;
}

Name *syntax_store_intern_hashed(SyntaxStore *store, Chars text, uint32_t hash) {
    Name *name = find_name(store, text, hash);
    return LIKELY(name) ? name : add_name(store, text, hash);
}

Name *syntax_store_intern(SyntaxStore *store, Chars text) {
    return syntax_store_intern_hashed(store, text, hash_text(text));
}

Name *syntax_store_intern_copy(SyntaxStore *store, Chars text) {
    if (!text.length) return store->words[WORD_EMPTY];
    uint32_t hash = hash_text(text);
    Name *name = find_name(store, text, hash);
    if (name) return name;
    size_t size = (size_t)text.length << text.wide;
    void *copy = arena_alloc(&store->arena, size);
    if (!copy) return NULL;
    text.data = memcpy(copy, text.data, size);
    return add_name(store, text, hash);
}

static uint32_t summary_key(const void *summary) {
    return ((const FunctionSummary *)summary)->parameters_start;
}

const FunctionSummary *syntax_store_add_summary(SyntaxStore *store, const FunctionSummary *summary) {
    bool is_full = store->summary_count * 2 >= store->summary_mask;
    if (is_full && !grow(store, &store->summaries, &store->summary_mask, summary_key)) return NULL;
    FunctionSummary *copy = ARENA_NEW(&store->arena, FunctionSummary);
    if (!copy) return NULL;
    *copy = *summary;
    place(store->summaries, store->summary_mask, copy, summary_key);
    store->summary_count++;
    return copy;
}

const FunctionSummary *syntax_store_find_summary(const SyntaxStore *store, uint32_t parameters_start) {
    if (!store->summaries) return NULL;
    for (uint32_t index = hash_spread(parameters_start);; index++) {
        const FunctionSummary *summary = store->summaries[index & store->summary_mask];
        if (!summary || summary->parameters_start == parameters_start) return summary;
    }
}
