/* builtins/icu_text.h: strings to and from ICU. */
#pragma once

#include "base/icu.h"
#include "runtime/object/string.h"

/* Loads a library, or throws an Error that names its package. */
#define REQUIRE_LIBRARY(cx, name) (LIBRARY_LOAD(name) || throw_error(cx, INTRINSIC_Error, "%s", (name).library.error))

/* The string's units as UTF-16, in the collected heap if they had to be widened. */
const UChar *string_utf16(Context *cx, String *string);

/* Calls an ICU function that writes to `out` and `capacity` and reports to `status`, again if it needs more room.
 * Yields a string, or NULL with an exception. */
#define ICU_STRING(cx, expected_length, ...)                               \
    __extension__({                                                        \
        IcuOutput output_ = {.capacity = (int32_t)(expected_length) + 32}; \
        while (icu_output_prepare(cx, &output_)) {                         \
            UChar *out = output_.units;                                    \
            int32_t capacity = output_.capacity;                           \
            UErrorCode *status = &output_.status;                          \
            output_.length = (__VA_ARGS__);                                \
        }                                                                  \
        output_.result;                                                    \
    })

typedef struct IcuOutput {
    UChar *units;
    int32_t capacity, length;
    UErrorCode status;
    String *result;
} IcuOutput;

/* Whether the function should be called, for the first time or again. */
bool icu_output_prepare(Context *cx, IcuOutput *output);
/* Throws if `status` is a failure. */
[[nodiscard]] bool icu_check(Context *cx, UErrorCode status);
