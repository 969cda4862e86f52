/* builtins/regexp.h: running a RegExp object. */
#pragma once

#include "builtins/string.h"
#include "runtime/object/regexp_object.h"

/* Matches at or after `start`, or only there when `sticky`, and leaves lastIndex alone. Gives true or false. After
 * true, regexp_bounds has the groups, until the next match. */
Value regexp_run(Context *cx, RegExp *regexp, String *subject, uint32_t start, bool sticky);
/* The same from lastIndex, which it updates: RegExpBuiltinExec without the array. */
Value regexp_advance(Context *cx, RegExp *regexp, String *subject);
/* The same for the fields of a RegExp that is neither global nor sticky. */
Value regexp_search(Context *cx, RegExpPattern *pattern, const Realm *legacy_realm, String *subject);

static inline const int32_t *regexp_bounds(Context *cx) {
    return regexp_state(cx)->matcher.registers;
}

/* The match that was just made. */
static inline Match regexp_last_match(Context *cx, RegExpPattern *pattern, String *subject) {
    const int32_t *bounds = regexp_bounds(cx);
    return (Match){subject, (uint32_t)bounds[0], (uint32_t)bounds[1], pattern->group_count, bounds,
                   NULL,    VALUE_UNDEFINED};
}

/* Its `groups` object, or undefined. `values` has one for each group; if NULL, the captured text is used. */
Value regexp_groups(Context *cx, RegExpPattern *pattern, const Match *match, const Value *values);
/* Spec: RegExpExec */
Value regexp_exec(Context *cx, Object *regexp, String *subject);
bool regexp_set_last_index(Context *cx, Object *regexp, Value index);
/* Spec: EscapeRegExpPattern */
String *regexp_escaped_source(Context *cx, RegExp *regexp);
