#include "frontend/syntax/lexer.h"

#include "base/number.h"
#include "base/unicode.h"

#include <stdio.h>

enum { NO_UNIT = 0x110000, INVALID_ESCAPE, LINE_CONTINUATION };

static const char INVALID_TOKEN[] = "Invalid or unexpected token";

static void stop(Lexer *lexer) {
    lexer->failed = true;
    lexer->token = (Token){.kind = TOKEN_END, .start = lexer->source.length, .end = lexer->source.length};
}

void lexer_fail(Lexer *lexer, uint32_t start, uint32_t end, const char *format, ...) {
    if (!lexer->failed) {
        *lexer->failure =
            (SyntaxFailure){.kind = SYNTAX_INVALID, .start = start, .end = MIN(end, lexer->source.length)};
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(lexer->failure->message, sizeof lexer->failure->message, format, arguments);
        va_end(arguments);
    }
    stop(lexer);
}

void lexer_fail_with(Lexer *lexer, SyntaxFailureKind kind) {
    if (lexer->failed) return;
    lexer_fail(lexer, lexer->token.start, lexer->token.end, "%s",
               kind == SYNTAX_TOO_DEEP ? "Maximum call stack size exceeded" : "Out of memory");
    lexer->failure->kind = kind;
}

const char *lexer_quote(Lexer *lexer, Chars text) {
    size_t size = 0;
    for (uint32_t i = 0; i < text.length && size + 5 < sizeof lexer->quoted;) {
        size += utf8_encode(chars_next_code_point(text, &i), (uint8_t *)lexer->quoted + size);
    }
    lexer->quoted[size] = 0;
    return lexer->quoted;
}

/* The hot loops are compiled once for each width. */
ALWAYS_INLINE uint32_t unit_of(Chars source, bool wide, uint32_t at) {
    if (UNLIKELY(at >= source.length)) return NO_UNIT;
    return wide ? source.utf16[at] : source.latin1[at];
}

static inline uint32_t unit_at(Chars source, uint32_t at) {
    return unit_of(source, source.wide, at);
}

static const bool ascii_name_units[128] = {
    ['$'] = 1, ['0' ... '9'] = 1, ['A' ... 'Z'] = 1, ['_'] = 1, ['a' ... 'z'] = 1};

static bool is_name_start(uint32_t code_point) {
    if (code_point < 128) return ascii_name_units[code_point] && !is_ascii_digit(code_point);
    return code_point < NO_UNIT && unicode_is_id_start(code_point);
}

static bool is_name_part(uint32_t code_point) {
    if (code_point < 128) return ascii_name_units[code_point];
    return code_point < NO_UNIT && unicode_is_id_continue(code_point);
}

static uint32_t put_code_point(uint16_t *out, uint32_t code_point) {
    if (code_point < 0x10000) {
        out[0] = (uint16_t)code_point;
        return 1;
    }
    out[0] = (uint16_t)(0xD7C0 + (code_point >> 10));
    out[1] = 0xDC00 | (code_point & 0x3FF);
    return 2;
}

static uint32_t read_hex(Chars source, uint32_t *at, int count) {
    uint32_t value = 0;
    for (; count > 0; count--, (*at)++) {
        uint32_t digit = ascii_digit_value(unit_at(source, *at));
        if (digit >= 16) return INVALID_ESCAPE;
        value = value * 16 + digit;
    }
    return value;
}

/* Reads what follows `\u`. */
static uint32_t read_unicode_escape(Chars source, uint32_t *at) {
    if (unit_at(source, *at) != '{') return read_hex(source, at, 4);
    (*at)++;
    uint32_t value = 0;
    do {
        uint32_t digit = read_hex(source, at, 1);
        value = value * 16 + digit;
        if (value > 0x10FFFF) return INVALID_ESCAPE;
    } while (unit_at(source, *at) != '}');
    (*at)++;
    return value;
}

/* Reads what follows a backslash in a string or template. */
static uint32_t read_escape(Chars source, uint32_t *at, bool *is_legacy_octal) {
    uint32_t unit = unit_at(source, *at);
    if (unit == NO_UNIT) return INVALID_ESCAPE;
    (*at)++;
    switch (unit) {
    case 'b': return '\b';
    case 'f': return '\f';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case 'v': return '\v';
    case 'x': return read_hex(source, at, 2);
    case 'u': return read_unicode_escape(source, at);
    case '\r': *at += unit_at(source, *at) == '\n'; [[fallthrough]];
    case '\n':
    case 0x2028:
    case 0x2029: return LINE_CONTINUATION;
    case '8':
    case '9': *is_legacy_octal = true; return unit;
    case '0' ... '7': {
        uint32_t value = unit - '0';
        if (value || is_ascii_digit(unit_at(source, *at))) *is_legacy_octal = true;
        for (int more = value < 4 ? 2 : 1; more && unit_at(source, *at) - '0' < 8; more--) {
            value = value * 8 + unit_at(source, (*at)++) - '0';
        }
        return value;
    }
    default: return unit;
    }
}

Name *lexer_string_value(SyntaxStore *store, uint32_t start, uint32_t end, bool raw) {
    Chars source = store->source;
    uint32_t at = start;
    while (at < end && chars_at(source, at) != '\\' && chars_at(source, at) != '\r') at++;
    if (at == end) return syntax_store_intern(store, chars_slice(source, start, end));

    uint16_t *units = memory_alloc(store->memory, (size_t)(end - start) * sizeof *units);
    if (!units) return NULL;
    uint32_t length = 0;
    for (at = start; at < end;) {
        uint32_t value = chars_at(source, at++);
        bool is_legacy_octal;
        if (value == '\r') {
            at += unit_at(source, at) == '\n';
            value = '\n';
        } else if (value == '\\' && !raw) {
            value = read_escape(source, &at, &is_legacy_octal);
        }
        if (value < NO_UNIT) length += put_code_point(units + length, value);
    }
    Name *name = syntax_store_intern_copy(store, (Chars){.utf16 = units, .length = length, .wide = true});
    memory_free(store->memory, units);
    return name;
}

static void finish_name(Lexer *lexer, Name *name, uint32_t end) {
    if (UNLIKELY(!name)) {
        lexer_fail_with(lexer, SYNTAX_OUT_OF_MEMORY);
        return;
    }
    lexer->token.kind = name->token;
    lexer->token.word = name->word;
    lexer->token.name = name;
    lexer->token.end = end;
}

/* A name that has escapes or is not ASCII, or a private name. `first` is past any `#`. */
static NOINLINE void scan_unusual_name(Lexer *lexer, uint32_t first) {
    Chars source = lexer->source;
    uint32_t start = lexer->token.start, end = first;
    bool has_escape = false;
    while (end < source.length) {
        uint32_t next = end, code_point = chars_next_code_point(source, &next);
        bool is_escape = code_point == '\\';
        if (is_escape) code_point = unit_at(source, next++) == 'u' ? read_unicode_escape(source, &next) : NO_UNIT;
        if (!(end == first ? is_name_start(code_point) : is_name_part(code_point))) {
            if (is_escape) lexer_fail(lexer, end, next, "Invalid Unicode escape sequence");
            break;
        }
        has_escape |= is_escape;
        end = next;
    }
    if (end == first || lexer->failed) {
        lexer_fail(lexer, start, start + 1, INVALID_TOKEN);
        return;
    }
    finish_name(lexer, lexer_string_value(lexer->store, start, end, false), end);
    if (lexer->failed) return;
    if (first != start) {
        lexer->token.kind = TOKEN_PRIVATE_NAME;
    } else if (has_escape) {
        lexer->token.word = WORD_NONE;
        if (lexer->token.kind != TOKEN_IDENTIFIER) lexer->token.kind = TOKEN_ESCAPED_KEYWORD;
    }
}

/* Steps over digits, with single separators between them if `allows_separators`. */
static uint32_t skip_digits(Lexer *lexer, uint32_t at, uint32_t radix, bool allows_separators) {
    for (uint32_t first = at;; at++) {
        uint32_t unit = unit_at(lexer->source, at);
        if (ascii_digit_value(unit) < radix) continue;
        if (unit != '_' || at == first || !allows_separators) return at;
        if (ascii_digit_value(unit_at(lexer->source, at + 1)) >= radix) {
            lexer_fail(lexer, at, at + 1, "Numeric separators are not allowed at the end of numeric literals");
            return at;
        }
    }
}

static double decimal_value(Lexer *lexer, Chars digits) {
    char small[64];
    char *text = digits.length < sizeof small ? small : memory_alloc(lexer->store->memory, digits.length + 1);
    if (!text) {
        lexer_fail_with(lexer, SYNTAX_OUT_OF_MEMORY);
        return 0;
    }
    for (uint32_t i = 0; i < digits.length; i++) text[i] = (char)chars_at(digits, i);
    text[digits.length] = 0;
    double value = number_parse_decimal(text, digits.length);
    if (text != small) memory_free(lexer->store->memory, text);
    return value;
}

static NOINLINE void scan_unusual_number(Lexer *lexer) {
    Chars source = lexer->source;
    Token token = lexer->token;
    uint32_t start = token.start, at;
    bool leading_zero = unit_at(source, start) == '0', is_integer = true, is_valid = true;
    uint32_t prefix = leading_zero ? unit_at(source, start + 1) | 0x20 : 0;
    int bits = prefix == 'x' ? 4 : prefix == 'o' ? 3 : prefix == 'b' ? 1 : 0;
    if (bits) {
        at = skip_digits(lexer, start + 2, 1u << bits, true);
        is_valid = at > start + 2;
    } else {
        at = skip_digits(lexer, start, 10, !leading_zero);
        token.is_legacy_octal = leading_zero && at > start + 1;
        if (token.is_legacy_octal && skip_digits(lexer, start, 8, false) == at) bits = 3;
    }
    if (!bits && unit_at(source, at) == '.') {
        at = skip_digits(lexer, at + 1, 10, true);
        is_integer = false;
    }
    if (!bits && (unit_at(source, at) | 0x20) == 'e') {
        uint32_t digits = at + 1 + (unit_at(source, at + 1) == '+' || unit_at(source, at + 1) == '-');
        at = skip_digits(lexer, digits, 10, true);
        is_valid = at > digits;
        is_integer = false;
    }
    if (is_integer && !token.is_legacy_octal && unit_at(source, at) == 'n') {
        token.kind = TOKEN_BIGINT;
        at++;
    } else if (is_valid) {
        token.kind = TOKEN_NUMBER;
        token.number =
            bits ? number_parse_integer(chars_slice(source, start + (token.is_legacy_octal ? 1 : 2), at), 1u << bits)
                 : decimal_value(lexer, chars_slice(source, start, at));
    }
    token.end = at;
    uint32_t next = at < source.length ? chars_next_code_point(source, &at) : NO_UNIT;
    if (!is_valid || lexer->failed || is_ascii_digit(next) || next == '\\' || is_name_start(next)) {
        lexer_fail(lexer, start, token.end, INVALID_TOKEN);
    } else {
        lexer->token = token;
    }
}

ALWAYS_INLINE void scan_number(Lexer *lexer, bool wide, uint32_t start) {
    uint32_t at = start, value = 0, unit;
    for (; is_ascii_digit(unit = unit_of(lexer->source, wide, at)); at++) value = value * 10 + unit - '0';
    bool is_plain = unit < 128 && !ascii_name_units[unit] && unit != '.' && unit != '\\' && at - start < 10;
    if (!is_plain || (at - start > 1 && unit_of(lexer->source, wide, start) == '0')) {
        scan_unusual_number(lexer);
        return;
    }
    lexer->token.kind = TOKEN_NUMBER;
    lexer->token.number = value;
    lexer->token.end = at;
}

ALWAYS_INLINE void scan_string(Lexer *lexer, bool wide, uint32_t at, uint32_t quote) {
    Chars source = lexer->source;
    for (uint32_t unit; (unit = unit_of(source, wide, at++)) != quote;) {
        if (unit == '\\') {
            uint32_t end = at;
            if (read_escape(source, &end, &lexer->token.is_legacy_octal) == INVALID_ESCAPE) {
                uint32_t letter = unit_at(source, at);
                bool is_too_large =
                    unit_at(source, at + 1) == '{' && ascii_digit_value(unit_at(source, end - 1)) < 16 && end - at > 7;
                lexer_fail(lexer, at - 1, end, "%s",
                           letter == 'x' ? "Invalid hexadecimal escape sequence"
                           : letter == 'u'
                               ? (is_too_large ? "Undefined Unicode code-point" : "Invalid Unicode escape sequence")
                               : INVALID_TOKEN);
                return;
            }
            at = end;
        } else if (UNLIKELY(unit == '\n' || unit == '\r' || unit == NO_UNIT)) {
            lexer_fail(lexer, lexer->token.start, at - 1, INVALID_TOKEN);
            return;
        }
    }
    lexer->token.kind = TOKEN_STRING;
    lexer->token.end = at;
}

void lexer_rescan_template(Lexer *lexer) {
    Chars source = lexer->source;
    Token *token = &lexer->token;
    for (uint32_t at = token->start + 1; at < source.length;) {
        uint32_t unit = chars_at(source, at++);
        if (unit == '\\') {
            bool is_legacy_octal = false;
            if (read_escape(source, &at, &is_legacy_octal) == INVALID_ESCAPE || is_legacy_octal) {
                token->has_invalid_escape = true;
            }
        } else if (unit == '`' || (unit == '$' && unit_at(source, at) == '{')) {
            token->kind = TOKEN_TEMPLATE;
            token->is_template_tail = unit == '`';
            token->end = at + !token->is_template_tail;
            return;
        }
    }
    lexer_fail(lexer, source.length, source.length, "Unexpected end of input");
}

void lexer_rescan_regexp(Lexer *lexer) {
    Chars source = lexer->source;
    uint32_t start = lexer->token.start, at = start + 1;
    for (bool in_class = false, is_escaped = false;;) {
        uint32_t unit = unit_at(source, at++);
        if (unit == NO_UNIT || unicode_is_line_terminator(unit)) {
            lexer_fail(lexer, start, start + 1, "Invalid regular expression: missing /");
            return;
        }
        if (!is_escaped) {
            if (unit == '/' && !in_class) break;
            if (unit == '[' || unit == ']') in_class = unit == '[';
        }
        is_escaped = !is_escaped && unit == '\\';
    }
    lexer->token.flags_start = at;
    while (is_name_part(unit_at(source, at))) at++;
    lexer->token.kind = TOKEN_REGEXP;
    lexer->token.end = at;
}

ALWAYS_INLINE uint32_t skip_line(Chars source, bool wide, uint32_t at) {
    while (at < source.length && !unicode_is_line_terminator(unit_of(source, wide, at))) at++;
    return at;
}

/* `at` is just inside the comment. */
ALWAYS_INLINE uint32_t skip_block_comment(Lexer *lexer, bool wide, uint32_t at) {
    Chars source = lexer->source;
    for (uint32_t start = at - 2;;) {
        uint32_t unit = unit_of(source, wide, at++);
        if (unit == '*') {
            if (unit_of(source, wide, at) == '/') return at + 1;
        } else if (unicode_is_line_terminator(unit)) {
            lexer->token.newline_before = true;
        } else if (unit == NO_UNIT) {
            lexer_fail(lexer, start, source.length, INVALID_TOKEN);
            return source.length;
        }
    }
}

static bool follows(Chars source, uint32_t at, const char *text) {
    for (; *text; text++) {
        if (unit_at(source, at++) != (uint32_t)*text) return false;
    }
    return true;
}

ALWAYS_INLINE void scan(Lexer *lexer, bool wide, uint32_t at) {
    Chars source = lexer->source;
    Token *token = &lexer->token;
    *token = (Token){0};
    TokenKind kind;
#define EAT(expected) (unit_of(source, wide, at) == (expected) && ++at)
#define OR_ASSIGNING(name) (EAT('=') ? TOKEN_##name##_ASSIGN : TOKEN_##name)
    for (;;) {
        uint32_t unit;
        while ((unit = unit_of(source, wide, at)) == ' ') at++;
        uint32_t start = token->start = at++;
        switch (unit) {
        case '\n':
        case '\r':
        case 0x2028:
        case 0x2029: token->newline_before = true; continue;
        case '\t':
        case '\v':
        case '\f': continue;
        case '$':
        case '_':
        case 'A' ... 'Z':
        case 'a' ... 'z': {
            uint32_t hash = unit;
            for (; (unit = unit_of(source, wide, at)) < 128 && ascii_name_units[unit]; at++) {
                hash = name_hash_step(hash, unit);
            }
            if (UNLIKELY(unit >= 128 || unit == '\\')) {
                scan_unusual_name(lexer, start);
            } else {
                finish_name(lexer, syntax_store_intern_hashed(lexer->store, chars_slice(source, start, at), hash), at);
            }
            return;
        }
        case '0' ... '9': scan_number(lexer, wide, start); return;
        case '"':
        case '\'': scan_string(lexer, wide, at, unit); return;
        case '`': lexer_rescan_template(lexer); return;
        case '#':
            if (start == 0 && EAT('!')) {
                at = skip_line(source, wide, at);
                continue;
            }
            scan_unusual_name(lexer, at);
            return;
        case '(': kind = TOKEN_LEFT_PAREN; break;
        case ')': kind = TOKEN_RIGHT_PAREN; break;
        case '[': kind = TOKEN_LEFT_BRACKET; break;
        case ']': kind = TOKEN_RIGHT_BRACKET; break;
        case '{': kind = TOKEN_LEFT_BRACE; break;
        case '}': kind = TOKEN_RIGHT_BRACE; break;
        case ';': kind = TOKEN_SEMICOLON; break;
        case ',': kind = TOKEN_COMMA; break;
        case ':': kind = TOKEN_COLON; break;
        case '~': kind = TOKEN_BIT_NOT; break;
        case '.':
            if (is_ascii_digit(unit_of(source, wide, at))) {
                scan_unusual_number(lexer);
                return;
            }
            kind = follows(source, at, "..") ? (at += 2, TOKEN_ELLIPSIS) : TOKEN_DOT;
            break;
        case '?':
            if (EAT('?')) {
                kind = OR_ASSIGNING(NULLISH);
            } else {
                kind = !is_ascii_digit(unit_of(source, wide, at + 1)) && EAT('.') ? TOKEN_QUESTION_DOT : TOKEN_QUESTION;
            }
            break;
        case '=':
            kind = EAT('=') ? (EAT('=') ? TOKEN_STRICT_EQ : TOKEN_EQ) : EAT('>') ? TOKEN_ARROW : TOKEN_ASSIGN;
            break;
        case '!': kind = EAT('=') ? (EAT('=') ? TOKEN_STRICT_NE : TOKEN_NE) : TOKEN_NOT; break;
        case '+': kind = EAT('+') ? TOKEN_INCREMENT : OR_ASSIGNING(ADD); break;
        case '-':
            if (UNLIKELY(follows(source, at, "->")) && !lexer->store->is_module &&
                (token->newline_before || !lexer->previous_end)) {
                at = skip_line(source, wide, at);
                continue;
            }
            kind = EAT('-') ? TOKEN_DECREMENT : OR_ASSIGNING(SUB);
            break;
        case '*': kind = EAT('*') ? OR_ASSIGNING(POW) : OR_ASSIGNING(MUL); break;
        case '%': kind = OR_ASSIGNING(MOD); break;
        case '^': kind = OR_ASSIGNING(BIT_XOR); break;
        case '&': kind = EAT('&') ? OR_ASSIGNING(AND) : OR_ASSIGNING(BIT_AND); break;
        case '|': kind = EAT('|') ? OR_ASSIGNING(OR) : OR_ASSIGNING(BIT_OR); break;
        case '<':
            if (UNLIKELY(follows(source, at, "!--")) && !lexer->store->is_module) {
                at = skip_line(source, wide, at);
                continue;
            }
            kind = EAT('<') ? OR_ASSIGNING(SHL) : EAT('=') ? TOKEN_LE : TOKEN_LT;
            break;
        case '>':
            kind = EAT('>') ? (EAT('>') ? OR_ASSIGNING(SHR) : OR_ASSIGNING(SAR)) : EAT('=') ? TOKEN_GE : TOKEN_GT;
            break;
        case '/':
            if (EAT('/')) {
                at = skip_line(source, wide, at);
                continue;
            }
            if (EAT('*')) {
                at = skip_block_comment(lexer, wide, at);
                continue;
            }
            kind = OR_ASSIGNING(DIV);
            break;
        case NO_UNIT:
            kind = TOKEN_END;
            token->start = at = source.length;
            break;
        default:
            if (unicode_is_space(unit)) continue;
            scan_unusual_name(lexer, start);
            return;
        }
        token->kind = kind;
        token->end = at;
        return;
    }
#undef EAT
#undef OR_ASSIGNING
}

static NOINLINE void scan_wide(Lexer *lexer, uint32_t at) {
    scan(lexer, true, at);
}

void lexer_next(Lexer *lexer) {
    uint32_t at = lexer->previous_end = lexer->token.end;
    if (lexer->source.wide) {
        scan_wide(lexer, at);
    } else {
        scan(lexer, false, at);
    }
}

void lexer_seek(Lexer *lexer, uint32_t position) {
    if (lexer->failed) return;
    lexer->token.end = position;
    lexer_next(lexer);
}

Token lexer_peek(Lexer *lexer) {
    Token current = lexer->token;
    uint32_t previous_end = lexer->previous_end;
    lexer_next(lexer);
    Token next = lexer->token;
    if (!lexer->failed) {
        lexer->token = current;
        lexer->previous_end = previous_end;
    }
    return next;
}
