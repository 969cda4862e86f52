/* regexp/regexp.h: ECMAScript patterns. Knows nothing of values or the collected heap. */
#pragma once

#include "base/text.h"

#include <stdatomic.h>

/* In the order that `flags` prints them. */
#define REGEXP_FLAGS(X) /* name, letter, property */ \
    X(HAS_INDICES, 'd', hasIndices)                  \
    X(GLOBAL, 'g', global)                           \
    X(IGNORE_CASE, 'i', ignoreCase)                  \
    X(MULTILINE, 'm', multiline)                     \
    X(DOT_ALL, 's', dotAll)                          \
    X(UNICODE, 'u', unicode)                         \
    X(UNICODE_SETS, 'v', unicodeSets)                \
    X(STICKY, 'y', sticky)

#define AS_BIT(name, letter, property) REGEXP_BIT_##name,
#define AS_MASK(name, letter, property) REGEXP_##name = 1 << REGEXP_BIT_##name,
enum { REGEXP_FLAGS(AS_BIT) REGEXP_FLAG_COUNT };
enum { REGEXP_FLAGS(AS_MASK) REGEXP_EITHER_UNICODE = REGEXP_UNICODE | REGEXP_UNICODE_SETS };
#undef AS_BIT
#undef AS_MASK

/* False for an unknown or repeated letter, or `u` with `v`. */
bool regexp_parse_flags(Chars text, unsigned *flags);
size_t regexp_format_flags(unsigned flags, char out[REGEXP_FLAG_COUNT + 1]);

/* Errors are static strings such as "Unterminated group". These two, told apart by address, are not syntax errors. */
extern const char REGEXP_ERROR_MEMORY[], REGEXP_ERROR_STACK[];

/* Returns what is wrong with a literal, or NULL. Loads ICU only for what it cannot check without. */
const char *regexp_check(Memory *memory, uintptr_t stack_limit, Chars pattern, unsigned flags);

typedef struct RegExpProgram RegExpProgram;
typedef struct RegExpCodeSpace RegExpCodeSpace;

/* Returns NULL and sets `*error` on failure. The program does not refer to `pattern`. */
RegExpProgram *regexp_compile(Memory *memory, uintptr_t stack_limit, Chars pattern, unsigned flags, const char **error);
void regexp_free(RegExpProgram *program);

/* Counts the whole match, which is group 0. */
uint32_t regexp_group_count(const RegExpProgram *program);
bool regexp_has_group_names(const RegExpProgram *program);
/* Empty for a group without a name. */
Chars regexp_group_name(const RegExpProgram *program, uint32_t group);

/* What matching needs from its runtime. Starts zeroed but for the first three members. */
typedef struct RegExpMatcher {
    Memory *memory;
    const _Atomic uint32_t *interrupt; /* matching gives up soon after this is not 0 */
    uint32_t compile_after; /* how much work, in units of input, earns a program machine code; UINT32_MAX for never */
    RegExpCodeSpace *code_space;
    int32_t *registers, *stack;
    size_t register_capacity, stack_capacity;
} RegExpMatcher;

void regexp_matcher_free(RegExpMatcher *matcher);

typedef enum { REGEXP_NO_MATCH, REGEXP_MATCH, REGEXP_INTERRUPTED, REGEXP_OVERFLOW } RegExpResult;

/* Finds the first match at or after `start`, or only at `start` when `sticky`. After a match, `matcher->registers`
 * begins with the start and end of each group, or -1 twice for one that took no part. */
RegExpResult regexp_match(RegExpMatcher *matcher, RegExpProgram *program, Chars input, uint32_t start, bool sticky);
