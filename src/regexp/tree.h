/* regexp/tree.h: a parsed pattern. Flags and modifiers are already applied: sets are closed over case. */
#pragma once

#include "regexp/charset.h"
#include "regexp/regexp.h"

enum { REPEAT_FOREVER = INT32_MAX };

typedef enum {
    ASSERT_START,
    ASSERT_END,
    ASSERT_LINE_START,
    ASSERT_LINE_END,
    ASSERT_BOUNDARY,
    ASSERT_NO_BOUNDARY,
} Assertion;

typedef enum {
    TERM_SET,
    TERM_SEQUENCE,
    TERM_ALTERNATION,
    TERM_GROUP,
    TERM_REPEAT,
    TERM_LOOK,
    TERM_REFERENCE,
    TERM_ASSERTION,
} TermKind;

typedef struct Term Term;
struct Term {
    TermKind kind;
    bool ignore_case;
    uint32_t first_group, end_group; /* the groups within; a group's own comes first */
    Term *previous, *next, *first, *last;
    union {
        CharSet set; /* without strings */
        Assertion assertion;
        struct {
            int32_t min, max;
            bool greedy;
        } repeat;
        struct {
            bool behind, negated;
        } look;
        struct {
            uint32_t group; /* 0 if named */
            Chars name;
            Term *earlier; /* the named reference before this one */
        } reference;
    };
};

typedef struct Pattern {
    Term *root;
    unsigned flags;
    uint32_t group_count; /* with group 0 */
    Chars *names;         /* by group, UTF-16; NULL if no group has a name */
    bool has_references;
} Pattern;

/* Returns an error, or NULL. With `only_check` the sets in the tree are not to be trusted. */
const char *regexp_parse(Arena *arena, uintptr_t stack_limit, Chars source, unsigned flags, bool only_check,
                         Pattern *out);
