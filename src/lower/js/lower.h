/* lower/js/lower.h: rewrites async code as generators, and generators as state machines, with the same behaviour.
 *
 * Each of those is one pass from text to text, which copies by range whatever it need not change. The first also
 * spells out the `for`-`of` loops and `using` declarations that the second could not suspend in. */
#pragma once

#include "base/text.h"
#include "frontend/syntax/failure.h"

typedef enum { LOWER_DETECT, LOWER_SCRIPT, LOWER_MODULE } LowerSourceKind;

typedef struct LowerOptions {
    bool keeps_generators; /* stop after the first pass */
    bool lowers_for_of;
    LowerSourceKind kind;
    const char *source_name; /* if not NULL, a source map is made, which calls the source this */
    uintptr_t stack_limit;
} LowerOptions;

/* Takes and gives UTF-8; bytes that are not valid pass through. A failure's place is in UTF-16 units of the source,
 * past any byte order mark. */
[[nodiscard]] bool lower_source(const char *source, size_t size, const LowerOptions *options, Text *code, Text *map,
                                SyntaxFailure *failure);
