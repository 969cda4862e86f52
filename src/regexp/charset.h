/* regexp/charset.h: sets of code points, and the Unicode data that fills them. Sets live in an arena. */
#pragma once

#include "base/arena.h"
#include "base/text.h"

typedef struct Range {
    uint32_t first, last;
} Range;

typedef struct SetString {
    struct SetString *next;
    uint32_t length;
    uint32_t points[];
} SetString;

/* Ranges are sorted and never touch. Running out of memory sets `failed`, which spreads to sets made from this one. */
typedef struct CharSet {
    Arena *arena;
    Range *ranges;
    uint32_t count, capacity;
    SetString *strings; /* members that are not one code point long; `v` mode only */
    bool failed;
} CharSet;

bool ranges_contain(const Range *ranges, uint32_t count, uint32_t code_point);

void charset_add_range(CharSet *set, uint32_t first, uint32_t last);
void charset_add_string(CharSet *set, const uint32_t *points, uint32_t length);
void charset_unite(CharSet *set, const CharSet *other);
void charset_intersect(CharSet *set, const CharSet *other);
void charset_subtract(CharSet *set, const CharSet *other);
/* Drops the strings. */
void charset_invert(CharSet *set);

/* Spec: Canonicalize, when case is ignored. */
uint32_t regexp_canonicalize(uint32_t code_point, bool unicode);
/* Adds whatever canonicalizes as a member does, and canonicalizes the strings. False if it needs ICU and cannot load
 * it. */
bool charset_close_over_case(CharSet *set, bool unicode);

typedef enum { PROPERTY_UNKNOWN, PROPERTY_OF_CODE_POINTS, PROPERTY_OF_STRINGS } PropertyKind;

/* Looks up \p{name=value}, or \p{value} if `name` is NULL, and adds its members unless `only_check`. ICU is loaded. */
PropertyKind charset_add_property(CharSet *set, const char *name, const char *value, bool only_check);
