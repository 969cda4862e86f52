/* frontend/syntax/lexer.h: source text to tokens, one at a time.
 * The first failure is kept, and every token after it is TOKEN_END, so a parser unwinds without checking each call. */
#pragma once

#include "frontend/syntax/failure.h"
#include "frontend/syntax/store.h"

typedef struct Token {
    TokenKind kind;
    uint8_t word; /* a WordId, for an identifier written without escapes */
    bool newline_before;
    bool is_legacy_octal;    /* a number or string that strict code forbids */
    bool has_invalid_escape; /* a template chunk that only a tagged template allows */
    bool is_template_tail;
    uint32_t start, end;
    uint32_t flags_start; /* of a regular expression */
    union {
        Name *name;
        double number;
    };
} Token;

typedef struct Lexer {
    Token token;
    uint32_t previous_end; /* of the token before `token` */
    Chars source;
    SyntaxStore *store;
    SyntaxFailure *failure;
    bool failed;
    char quoted[128];
} Lexer;

/* Reads the first token at or after `position`. */
void lexer_seek(Lexer *lexer, uint32_t position);
void lexer_next(Lexer *lexer);
/* The token after the current one. */
Token lexer_peek(Lexer *lexer);
/* Only the parser knows when `/` starts a regular expression, and when `}` continues a template. */
void lexer_rescan_regexp(Lexer *lexer);
void lexer_rescan_template(Lexer *lexer);

COLD PRINTF_LIKE(4, 5) void lexer_fail(Lexer *lexer, uint32_t start, uint32_t end, const char *format, ...);
COLD void lexer_fail_with(Lexer *lexer, SyntaxFailureKind kind);
/* `text` as UTF-8 for a message, cut short if long. Good until the next call. */
const char *lexer_quote(Lexer *lexer, Chars text);

/* The value of the valid string or template text in [start, end), which leaves out the delimiters. With `raw`, only
 * line endings are normalized. NULL when out of memory. */
Name *lexer_string_value(SyntaxStore *store, uint32_t start, uint32_t end, bool raw);
