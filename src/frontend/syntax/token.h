/* frontend/syntax/token.h: the tokens of ECMAScript, and the words that mean something only in some places. */
#pragma once

#include "base/base.h"

/* Name, text, and precedence as a binary operator. Each compound assignment keeps the order of its operator. */
/* clang-format off */
#define TOKENS(X)                                                                                                      \
    X(END, "end of input", 0)                                                                                          \
    X(NUMBER, "number", 0) X(BIGINT, "number", 0) X(STRING, "string", 0) X(TEMPLATE, "template string", 0) X(          \
        REGEXP, "regular expression", 0) X(PRIVATE_NAME, "identifier", 0) X(LEFT_PAREN, "(", 0) X(RIGHT_PAREN, ")", 0) \
        X(LEFT_BRACKET, "[", 0) X(RIGHT_BRACKET, "]", 0) X(LEFT_BRACE, "{", 0) X(RIGHT_BRACE, "}", 0) X(DOT, ".", 0)   \
            X(ELLIPSIS, "...", 0) X(SEMICOLON, ";", 0) X(COMMA, ",", 0) X(COLON, ":", 0) X(QUESTION, "?", 0)           \
                X(QUESTION_DOT, "?.", 0) X(ARROW, "=>", 0) X(NOT, "!", 0) X(BIT_NOT, "~", 0) X(INCREMENT, "++", 0)     \
                    X(DECREMENT, "--", 0) X(EQ, "==", 7) X(NE, "!=", 7) X(STRICT_EQ, "===", 7) X(STRICT_NE, "!==", 7)  \
                        X(LT, "<", 8) X(GT, ">", 8) X(LE, "<=", 8) X(GE, ">=", 8) X(NULLISH, "??", 1) X(OR, "||", 2)   \
                            X(AND, "&&", 3) X(BIT_OR, "|", 4) X(BIT_XOR, "^", 5) X(BIT_AND, "&", 6) X(SHL, "<<", 9)    \
                                X(SAR, ">>", 9) X(SHR, ">>>", 9) X(ADD, "+", 10) X(SUB, "-", 10) X(MUL, "*", 11)       \
                                    X(DIV, "/", 11) X(MOD, "%", 11) X(POW, "**", 12) X(NULLISH_ASSIGN, "?\?=", 0)      \
                                        X(OR_ASSIGN, "||=", 0) X(AND_ASSIGN, "&&=", 0) X(BIT_OR_ASSIGN, "|=", 0)       \
                                            X(BIT_XOR_ASSIGN, "^=", 0) X(BIT_AND_ASSIGN, "&=", 0) X(                   \
                                                SHL_ASSIGN, "<<=", 0) X(SAR_ASSIGN, ">>=", 0) X(SHR_ASSIGN, ">>>=", 0) \
                                                X(ADD_ASSIGN, "+=", 0) X(SUB_ASSIGN, "-=", 0) X(MUL_ASSIGN, "*=", 0)   \
                                                    X(DIV_ASSIGN, "/=", 0) X(MOD_ASSIGN, "%=", 0)                      \
                                                        X(POW_ASSIGN, "**=", 0)                                        \
                                                            X(ASSIGN, "=",                                             \
                                                              0) /* Every token from here on is an IdentifierName. */  \
        X(IDENTIFIER, "identifier", 0) X(ESCAPED_KEYWORD, "keyword", 0) X(BREAK, "break", 0) X(CASE, "case", 0)        \
            X(CATCH, "catch", 0) X(CLASS, "class", 0) X(CONST, "const", 0) X(CONTINUE, "continue", 0)                  \
                X(DEBUGGER, "debugger", 0) X(DEFAULT, "default", 0) X(DELETE, "delete", 0) X(DO, "do", 0)              \
                    X(ELSE, "else", 0) X(ENUM, "enum", 0) X(EXPORT, "export", 0) X(EXTENDS, "extends", 0)              \
                        X(FALSE, "false", 0) X(FINALLY, "finally", 0) X(FOR, "for", 0) X(FUNCTION, "function", 0)      \
                            X(IF, "if", 0) X(IMPORT, "import", 0) X(IN, "in", 8) X(INSTANCEOF, "instanceof", 8)        \
                                X(NEW, "new", 0) X(NULL, "null", 0) X(RETURN, "return", 0) X(SUPER, "super", 0)        \
                                    X(SWITCH, "switch", 0) X(THIS, "this", 0) X(THROW, "throw", 0) X(TRUE, "true", 0)  \
                                        X(TRY, "try", 0) X(TYPEOF, "typeof", 0) X(VAR, "var", 0) X(VOID, "void", 0)    \
                                            X(WHILE, "while", 0) X(WITH, "with", 0)
/* clang-format on */

#define AS_TOKEN(name, text, precedence) TOKEN_##name,
typedef enum TokenKind : uint8_t { TOKENS(AS_TOKEN) TOKEN_COUNT, TOKEN_FIRST_KEYWORD = TOKEN_BREAK } TokenKind;
#undef AS_TOKEN

extern const char *const token_texts[TOKEN_COUNT];
extern const uint8_t token_precedences[TOKEN_COUNT];

static inline bool token_is_name(TokenKind kind) {
    return kind >= TOKEN_IDENTIFIER;
}

static inline bool token_is_assignment(TokenKind kind) {
    return kind >= TOKEN_NULLISH_ASSIGN && kind <= TOKEN_ASSIGN;
}

static inline bool token_is_logical(TokenKind kind) {
    return kind >= TOKEN_NULLISH && kind <= TOKEN_AND;
}

/* The operator of a compound assignment: `+` for `+=`. */
static inline TokenKind token_without_assignment(TokenKind kind) {
    return kind - TOKEN_NULLISH_ASSIGN + TOKEN_NULLISH;
}

/* The names of the bindings that no declaration makes come first, in the order of `Implicit`. */
/* clang-format off */
#define WORDS(X)                                                                                                      \
    X(THIS, "%this")                                                                                                  \
    X(NEW_TARGET, "%new.target") X(CALLEE, "%callee") X(ARGUMENTS, "arguments") X(HOME, "%home") X(OBJECT, "%object") \
        X(FIELDS, "%fields") X(BRAND, "%brand") X(STATIC_BRAND, "%static-brand") /* Reserved in strict code. */       \
        X(IMPLEMENTS, "implements") X(INTERFACE, "interface") X(LET, "let") X(PACKAGE, "package")                     \
            X(PRIVATE, "private") X(PROTECTED, "protected") X(PUBLIC, "public") X(STATIC, "static")                   \
                X(YIELD, "yield") /* The rest. */                                                                     \
        X(APPLY, "apply") X(AS, "as") X(ASYNC, "async") X(AWAIT, "await") X(CONSTRUCTOR, "constructor")               \
            X(DEFAULT, "default") X(DEFAULT_EXPORT, "*default*") X(EMPTY, "") X(EVAL, "eval") X(FROM, "from")         \
                X(GET, "get") X(KEY, "%key") X(LENGTH, "length") X(META, "meta") X(OF, "of")                          \
                    X(PRIVATE_CONSTRUCTOR, "#constructor") X(PROTO, "__proto__") X(PROTOTYPE, "prototype")            \
                        X(SET, "set") X(TARGET, "target") X(UNDEFINED, "undefined") X(USING, "using")
/* clang-format on */

#define AS_WORD(name, text) WORD_##name,
typedef enum WordId { WORD_NONE, WORDS(AS_WORD) WORD_COUNT } WordId;
#undef AS_WORD

static inline bool word_is_reserved_when_strict(WordId word) {
    return word >= WORD_IMPLEMENTS && word <= WORD_YIELD;
}
