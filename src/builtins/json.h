/* builtins/json.h: JSON for C callers. */
#pragma once

#include "runtime/object/object.h"

/* Spec: JSON.parse. `reviver` may be undefined. */
Value json_parse(Context *cx, String *text, Value reviver);
/* Spec: JSON.stringify. Gives a string or undefined. */
Value json_stringify(Context *cx, Value value, Value replacer, Value space);

/* What JSON.rawJSON makes. */
extern const ObjectClass raw_json_class;

/* How many leading units need no escape, and are not surrogates. */
uint32_t json_plain_length(Chars text);
