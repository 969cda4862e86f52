/* lower/js/code.h: output text as a tree of pieces, which remember where in the input they came from. */
#pragma once

#include "base/vector.h"
#include "frontend/syntax/failure.h"
#include "frontend/syntax/store.h"

typedef enum CodeKind {
    CODE_SOURCE, /* a range of the input */
    CODE_FORMAT, /* text with pieces in it */
    CODE_LIST,
    CODE_NAME,
    CODE_NUMBER,  /* may be set until it is printed */
    CODE_ORIGIN,  /* a piece that stands for a place in the input */
    CODE_ALIGNED, /* a piece whose lines are indented as the line of a place in the input is */
    CODE_SHIFTED, /* a piece that started such a line, whose later lines move right as far as it has */
} CodeKind;

typedef struct CodeLink {
    const struct Code *code;
    struct CodeLink *next;
} CodeLink;

typedef struct Code {
    CodeKind kind;
    uint32_t number; /* or a position */
    union {
        uint32_t end;
        const char *format;
        const struct Code *inner;
        Chars name;
        struct {
            CodeLink *first, *last;
        };
    };
    const struct Code *pieces[];
} Code;

/* What lasts through both passes. After a failure every function here gives an empty piece. */
typedef struct LoweringContext {
    Memory *memory;
    Arena arena;
    SyntaxFailure *failure;
    uintptr_t stack_limit;
    const char *newline;
    char prefix[32];       /* of helpers and new variables; no name in the source starts with it and one of theirs */
    uint64_t used_helpers; /* a bit for each */
    Code spare;
} LoweringContext;

/* Out of memory, too deep, or the refusal `message` at `position`. Only the first counts. */
COLD void lowering_fail(LoweringContext *shop, SyntaxFailureKind kind, uint32_t position, const char *message);
void *lowering_alloc(LoweringContext *shop, size_t size);

static inline bool lowering_failed(const LoweringContext *shop) {
    return shop->failure->kind != SYNTAX_OK;
}

/* In a format, `%` is the next piece (NULL is empty), `$` is the prefix, and a helper that follows it is noted as used.
 * A newline is followed by the indentation, which these two change. */
#define INDENT "\1"
#define DEDENT "\2"
const Code *code_format(LoweringContext *shop, const char *format, const Code *const *pieces, size_t count);
const Code *code_source(LoweringContext *shop, uint32_t start, uint32_t end);
const Code *code_name(LoweringContext *shop, Chars name);
Code *code_number(LoweringContext *shop, uint32_t number);
/* `kind` is CODE_ORIGIN, CODE_ALIGNED or CODE_SHIFTED. */
const Code *code_at(LoweringContext *shop, CodeKind kind, uint32_t position, const Code *inner);
Code *code_list(LoweringContext *shop);
void code_append(LoweringContext *shop, Code *list, const Code *code);
/* The same, with `separator` before all but the first. */
void code_append_item(LoweringContext *shop, Code *list, const char *separator, const Code *code);
/* The first character, or 0 if that is part of a name or a number or there is none. */
uint16_t code_first_unit(const Code *code, Chars source);

/* From `output` on, the text came from `input`: unit for unit over `length` units, and as a whole if that is 0. */
typedef struct Segment {
    uint32_t output, input, length;
} Segment;

/* Starts zeroed. */
typedef struct Printed {
    VECTOR(uint8_t) bytes; /* code units as wide as the input's */
    VECTOR(Segment) segments;
    Chars text;
    uint32_t last_found; /* a segment; the next search is likely to end there or soon after */
} Printed;

void code_print(LoweringContext *shop, const Code *code, Chars source, Printed *out);
/* The place in the input that a place in the output came from. */
uint32_t printed_origin(Printed *printed, uint32_t position);
void printed_free(Memory *memory, Printed *printed);
