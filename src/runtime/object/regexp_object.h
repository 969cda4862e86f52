/* runtime/object/regexp_object.h: RegExp objects, and the compiled patterns that they share. */
#pragma once

#include "regexp/regexp.h"
#include "runtime/object/array.h"

/* A cell that never changes, but for being compiled on first use. */
typedef struct RegExpPattern {
    Custom custom;
    String *source;
    unsigned flags;
    RegExpProgram *program;
    /* These two are set with `program`. */
    uint32_t group_count;
    bool has_group_names;
} RegExpPattern;

/* `lastIndex` is always its first property. */
typedef struct RegExp {
    Object object;
    RegExpPattern *pattern;
    Realm *legacy_realm; /* where it was made, unless by a subclass */
} RegExp;

extern const ObjectClass regexp_class;

enum { PATTERN_CACHE_SIZE = 256 };

/* Each realm's. */
typedef struct RegExpState {
    Custom custom;
    Shape *regexp_shape, *match_shape;
    /* The last match, which RegExp.$1 and the like run again when they are read. */
    RegExpPattern *last_pattern;
    String *last_subject, *legacy_input;
    uint32_t last_start;
    bool legacy_invalid;
    RegExpMatcher matcher;
    RegExpPattern *cache[PATTERN_CACHE_SIZE]; /* in pairs, the more recent first */
} RegExpState;

RegExpState *regexp_state_create(Context *cx);

static inline RegExpState *regexp_state(Context *cx) {
    Value state = cx->realm->slots[REALM_REGEXP_STATE];
    return LIKELY(state) ? (RegExpState *)state : regexp_state_create(cx);
}

/* Checks nothing, so it suits a literal, which keeps the result as a constant. Never fails. */
RegExpPattern *regexp_pattern(Context *cx, String *source, unsigned flags);
/* Throws if the pattern is malformed. */
RegExpProgram *regexp_pattern_compile(Context *cx, RegExpPattern *pattern);
/* What a literal evaluates to. Never fails. */
RegExp *regexp_new(Context *cx, RegExpPattern *pattern);

static inline Value *regexp_last_index(RegExp *regexp) {
    return object_slot(&regexp->object, 0);
}

static inline bool has_regexp_shape(const Context *cx, Value value) {
    const RegExpState *state = (RegExpState *)cx->realm->slots[REALM_REGEXP_STATE];
    return state && has_shape(value, state->regexp_shape);
}

/* Whether the value is a RegExp whose own and inherited properties are as they were made, with an int32 lastIndex. */
static inline bool is_plain_regexp(const Context *cx, Value value) {
    return has_regexp_shape(cx, value) && protectors_hold(cx, PROTECTOR_REGEXP) &&
           is_int(*(Value *)((RegExp *)value + 1));
}
