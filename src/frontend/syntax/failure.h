/* frontend/syntax/failure.h: why a source text could not be turned into something else. */
#pragma once

#include "base/base.h"

typedef enum SyntaxFailureKind {
    SYNTAX_OK,
    SYNTAX_INVALID,  /* a SyntaxError */
    SYNTAX_TOO_DEEP, /* a RangeError */
    SYNTAX_REFUSED,  /* valid, but a tool cannot handle it */
    SYNTAX_OUT_OF_MEMORY,
} SyntaxFailureKind;

typedef struct SyntaxFailure {
    SyntaxFailureKind kind;
    uint32_t start, end; /* in code units */
    /* The text has `import`, `export`, `import.meta` or a top-level `await`, and might parse as a module. */
    bool suggests_module;
    char message[256]; /* UTF-8 */
} SyntaxFailure;
