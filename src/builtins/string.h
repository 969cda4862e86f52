/* builtins/string.h: what String and RegExp share. */
#pragma once

#include "builtins/builtins.h"

/* Spec: RequireObjectCoercible of the receiver. */
[[nodiscard]] bool require_string_receiver(Context *cx, const Args *args);

/* Spec: the same, then ToString. */
static inline String *this_string(Context *cx, const Args *args) {
    if (LIKELY(is_string(args->receiver))) return as_string(args->receiver);
    return require_string_receiver(cx, args) ? to_string(cx, args->receiver) : NULL;
}

/* Spec: StringIndexOf, in linear time. Gives -1 for none. */
int32_t string_find(Context *cx, Chars text, Chars wanted, uint32_t from);
/* Spec: SymbolDescriptiveString */
String *symbol_descriptive_string(Context *cx, Symbol *symbol);
/* Spec: IsRegExp */
Value is_regexp(Context *cx, Value value);
/* Spec: RegExpCreate */
Value regexp_create(Context *cx, Value pattern, Value flags);

/* The methods that String.prototype's hand over to, for a receiver that is an object. */
Value regexp_symbol_match(Context *cx, Object *regexp, Value subject);
Value regexp_symbol_search(Context *cx, Object *regexp, Value subject);
Value regexp_symbol_match_all(Context *cx, Object *regexp, Value subject);
Value regexp_symbol_replace(Context *cx, Object *regexp, Value subject, Value replacement);
Value regexp_symbol_split(Context *cx, Object *regexp, Value subject, Value limit);

/* One match, for `replace`. The groups are either bounds in the subject or values. */
typedef struct Match {
    String *subject;
    uint32_t start, end;
    uint32_t group_count;  /* with the whole match */
    const int32_t *bounds; /* two for each group */
    const Value *captures; /* used when `bounds` is NULL */
    Value named;           /* the `groups` object, or undefined */
} Match;

/* A group's text, or undefined. */
Value match_capture(Context *cx, const Match *match, uint32_t group);
/* Appends what a replacer function returns, or what a template expands to. Spec: GetSubstitution. */
bool append_replacement(Context *cx, StringBuilder *builder, const Match *match, Value replacement);

/* clang-format off */
#define STRING_NATIVES(X) \
    X(index_of) X(last_index_of) X(includes) X(starts_or_ends_with) X(match) X(match_all) X(search) X(replace) X(split) \
    X(change_case) X(normalize) X(locale_compare) X(char_at) X(char_code_at)
/* clang-format on */
#define AS_STRING_NATIVE(name) Value string_method_##name(Context *cx, const Args *args);
STRING_NATIVES(AS_STRING_NATIVE)

/* Bits of a variant. */
enum { AT_START = 1, AT_END = 2, TO_UPPER = 1, BY_LOCALE = 2, EVERY_MATCH = 1 };

/* Spec: ToIntegerOrInfinity, clamped to 0 .. length. */
[[nodiscard]] bool to_position(Context *cx, Value value, uint32_t length, uint32_t if_undefined, uint32_t *out);
