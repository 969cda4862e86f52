/* The grammar of patterns, with Annex B's. Functions return NULL or false once `error` is set. */
#include "base/icu.h"
#include "base/unicode.h"
#include "regexp/tree.h"

const char REGEXP_ERROR_MEMORY[] = "Out of memory";
const char REGEXP_ERROR_STACK[] = "Stack overflow";

enum { END = UNICODE_MAX + 1, GROUPS_MAX = 32767, TREE_BYTES_MAX = 128 << 20 };

/* A disjunction that is being read. Groups in [first_group, alternative_group) are in its earlier alternatives. */
typedef struct Disjunction {
    struct Disjunction *outer;
    uint32_t first_group, alternative_group;
} Disjunction;

typedef struct Parser {
    Arena *arena;
    uintptr_t stack_limit;
    Chars source;
    uint32_t at;
    unsigned flags; /* with modifiers applied */
    bool unicode, unicode_sets, only_check;
    uint32_t next_group;
    size_t memory_before; /* in use when parsing began */
    Disjunction *disjunction;
    Term *last_named_reference;
    Pattern *pattern;
    const char *error;
} Parser;

/* One member or operand of a class. */
typedef struct ClassAtom {
    CharSet set;
    uint32_t character; /* END unless it is a single character */
    bool may_have_strings;
} ClassAtom;

static void *fail(Parser *p, const char *error) {
    if (!p->error) p->error = error;
    return NULL;
}

static void *allocate(Parser *p, size_t size) {
    void *block = arena_alloc(p->arena, size);
    return block ? block : fail(p, REGEXP_ERROR_MEMORY);
}

static uint32_t peek_at(Parser *p, uint32_t offset) {
    return p->at + offset < p->source.length ? chars_at(p->source, p->at + offset) : END;
}

static uint32_t peek(Parser *p) {
    return peek_at(p, 0);
}

static bool accept(Parser *p, const char *text) {
    uint32_t length = 0;
    for (; text[length]; length++) {
        if (peek_at(p, length) != (uint8_t)text[length]) return false;
    }
    p->at += length;
    return true;
}

static uint32_t take(Parser *p) {
    if (p->at == p->source.length) return END;
    return p->unicode ? chars_next_code_point(p->source, &p->at) : chars_at(p->source, p->at++);
}

static bool is_one_of(uint32_t c, const char *choices) {
    return c && c < 0x80 && strchr(choices, (int)c);
}

static Term *new_term(Parser *p, TermKind kind) {
    Term *term = allocate(p, sizeof(Term));
    if (!term) return NULL;
    term->kind = kind;
    term->ignore_case = p->flags & REGEXP_IGNORE_CASE;
    term->first_group = term->end_group = p->next_group;
    return term;
}

/* Fails if either is NULL. */
static Term *append(Parser *p, Term *parent, Term *child) {
    if (!parent || !child) return NULL;
    child->previous = parent->last;
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->last = child;
    parent->end_group = p->next_group;
    return parent;
}

/* Characters and sets */

static bool fold_case(Parser *p, CharSet *set) {
    if (!(p->flags & REGEXP_IGNORE_CASE) || p->only_check) return true;
    return charset_close_over_case(set, p->unicode) || fail(p, icu.library.error);
}

static Term *set_term(Parser *p, const CharSet *set) {
    Term *term = set->failed ? fail(p, REGEXP_ERROR_MEMORY) : new_term(p, TERM_SET);
    if (term) term->set = *set;
    return term;
}

static Term *character_term(Parser *p, uint32_t c) {
    CharSet set = {.arena = p->arena};
    if (!p->only_check) charset_add_range(&set, c, c);
    return fold_case(p, &set) ? set_term(p, &set) : NULL;
}

/* A set with strings is an alternation that tries the longest first. */
static Term *class_term(Parser *p, const CharSet *set) {
    if (!set->strings || p->only_check) return set_term(p, set);
    Term *choice = new_term(p, TERM_ALTERNATION);
    for (int64_t length = UINT32_MAX, shorter; length >= 0; length = shorter) {
        shorter = length > 1 ? 1 : -1;
        if (length == 1 && !append(p, choice, set_term(p, set))) return NULL;
        for (SetString *string = set->strings; string; string = string->next) {
            if (string->length < length) shorter = MAX(shorter, string->length);
            if (string->length != length) continue;
            Term *sequence = new_term(p, TERM_SEQUENCE);
            for (uint32_t i = 0; i < length; i++) sequence = append(p, sequence, character_term(p, string->points[i]));
            if (!append(p, choice, sequence)) return NULL;
        }
    }
    return choice;
}

static bool parse_hex(Parser *p, uint32_t count, uint32_t *out) {
    *out = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t digit = ascii_digit_value(peek_at(p, i));
        if (digit >= 16) return false;
        *out = *out * 16 + digit;
    }
    p->at += count;
    return true;
}

/* After `\u`. Sets no error. */
static bool parse_unicode_escape(Parser *p, bool unicode, uint32_t *out) {
    if (unicode && accept(p, "{")) {
        uint32_t digit, start = p->at;
        for (*out = 0; *out <= UNICODE_MAX && parse_hex(p, 1, &digit);) *out = *out * 16 + digit;
        return p->at > start && *out <= UNICODE_MAX && accept(p, "}");
    }
    if (!parse_hex(p, 4, out)) return false;
    uint32_t trail, after = p->at;
    if (unicode && is_lead_surrogate(*out) && accept(p, "\\u") && parse_hex(p, 4, &trail) &&
        is_trail_surrogate(trail)) {
        *out = join_surrogates(*out, trail);
    } else {
        p->at = after;
    }
    return true;
}

/* Spec: CharacterEscape and the single characters of ClassEscape. The backslash has been read. */
static bool parse_character_escape(Parser *p, bool in_class, uint32_t *out) {
    static const char letters[] = "btnvfr";
    uint32_t c = *out = take(p), value;
    if (c == END) return fail(p, "\\ at end of pattern");
    if (is_one_of(c, letters)) {
        *out = '\b' + (uint32_t)(strchr(letters, (int)c) - letters);
    } else if (c == 'c') {
        uint32_t letter = peek(p);
        if (is_ascii_letter(letter) || (in_class && !p->unicode && (is_ascii_digit(letter) || letter == '_'))) {
            *out = take(p) % 32;
            return true;
        }
        if (p->unicode) return fail(p, "Invalid unicode escape");
        p->at--;
        *out = '\\';
    } else if (c == '0' && !is_ascii_digit(peek(p))) {
        *out = 0;
    } else if (c >= '0' && c <= '7') {
        if (p->unicode) return fail(p, in_class ? "Invalid class escape" : "Invalid decimal escape");
        *out = c - '0';
        for (int i = 0; i < 2 && *out < 32 && peek(p) - '0' < 8; i++) *out = *out * 8 + take(p) - '0';
    } else if ((c == 'x' && parse_hex(p, 2, &value)) || (c == 'u' && parse_unicode_escape(p, p->unicode, &value))) {
        *out = value;
    } else if (p->unicode) {
        const char *in_classes = p->unicode_sets ? "&-!#%,:;<=>@`~" : "-";
        if (!is_one_of(c, "^$\\.*+?()[]{}|/") && !(in_class && is_one_of(c, in_classes)))
            return fail(p, c == 'u' ? "Invalid Unicode escape" : "Invalid escape");
    } else if (c == 'k' && p->pattern->names) {
        return fail(p, "Invalid escape");
    }
    return true;
}

static bool parse_property_word(Parser *p, char word[64]) {
    size_t length = 0;
    while (length < 63 && (ascii_digit_value(peek(p)) < 36 || peek(p) == '_')) word[length++] = (char)take(p);
    word[length] = 0;
    return length;
}

static bool parse_property(Parser *p, bool negated, ClassAtom *atom) {
    char first[64], second[64];
    if (!accept(p, "{") || !parse_property_word(p, first)) return fail(p, "Invalid property name");
    bool has_name = accept(p, "=");
    if ((has_name && !parse_property_word(p, second)) || !accept(p, "}")) return fail(p, "Invalid property name");
    if (!LIBRARY_LOAD(icu)) return fail(p, icu.library.error);
    /* A few characters can name a large set. */
    if (p->arena->memory->used - p->memory_before > TREE_BYTES_MAX) return fail(p, "Regular expression too large");
    PropertyKind kind =
        charset_add_property(&atom->set, has_name ? first : NULL, has_name ? second : first, p->only_check);
    atom->may_have_strings = kind == PROPERTY_OF_STRINGS;
    if (!kind || (atom->may_have_strings && (negated || !p->unicode_sets))) return fail(p, "Invalid property name");
    /* `v` folds case before taking the complement, and `u` after. */
    if (negated && !p->unicode_sets) charset_invert(&atom->set);
    if (!fold_case(p, &atom->set)) return false;
    if (negated && p->unicode_sets) charset_invert(&atom->set);
    return true;
}

static void add_ranges(CharSet *set, const Range *ranges, size_t count) {
    for (size_t i = 0; i < count; i++) charset_add_range(set, ranges[i].first, ranges[i].last);
}

/* An escape that stands for a character or a set, which comes back closed over case. The backslash has been read. */
static bool parse_escape(Parser *p, bool in_class, ClassAtom *atom) {
    static const Range word[] = {{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}};
    static const Range space[] = {{'\t', '\r'},     {' ', ' '},       {0xA0, 0xA0},     {0x1680, 0x1680},
                                  {0x2000, 0x200A}, {0x2028, 0x2029}, {0x202F, 0x202F}, {0x205F, 0x205F},
                                  {0x3000, 0x3000}, {0xFEFF, 0xFEFF}};
    *atom = (ClassAtom){.set.arena = p->arena, .character = END};
    if (!is_one_of(peek(p), p->unicode ? "dDsSwWpP" : "dDsSwW"))
        return parse_character_escape(p, in_class, &atom->character);
    uint32_t letter = take(p);
    switch (letter | 0x20) {
    case 'p': return parse_property(p, letter == 'P', atom);
    case 'd': add_ranges(&atom->set, word, 1); break;
    case 's': add_ranges(&atom->set, space, COUNT_OF(space)); break;
    default:
        add_ranges(&atom->set, word, COUNT_OF(word));
        if (!fold_case(p, &atom->set)) return false;
    }
    if (letter < 'a') charset_invert(&atom->set);
    return true;
}

static bool parse_class(Parser *p, ClassAtom *out);
static bool parse_class_atom(Parser *p, ClassAtom *atom);

/* After `\q{`. */
static bool parse_class_strings(Parser *p, ClassAtom *out) {
    uint32_t *points = NULL, length = 0, capacity = 0;
    for (;;) {
        if (peek(p) == '|' || peek(p) == '}') {
            charset_add_string(&out->set, points, length);
            out->may_have_strings |= length != 1;
            length = 0;
            if (take(p) == '}') return fold_case(p, &out->set);
            continue;
        }
        ClassAtom atom;
        if (!parse_class_atom(p, &atom)) return false;
        if (atom.character == END) return fail(p, "Invalid escape");
        if (length == capacity) {
            capacity = capacity * 2 + 8;
            uint32_t *grown = allocate(p, capacity * sizeof *points);
            if (!grown) return false;
            if (length) memcpy(grown, points, length * sizeof *points);
            points = grown;
        }
        points[length++] = atom.character;
    }
}

static bool parse_class_atom(Parser *p, ClassAtom *atom) {
    *atom = (ClassAtom){.set.arena = p->arena, .character = END};
    if (STACK_EXHAUSTED(p->stack_limit)) return fail(p, REGEXP_ERROR_STACK);
    if (p->unicode_sets) {
        if (accept(p, "[")) return parse_class(p, atom);
        if (accept(p, "\\q{")) return parse_class_strings(p, atom);
        if (is_one_of(peek(p), "()]{}/-|")) return fail(p, "Invalid character in character class");
        if (is_one_of(peek(p), "&!#$%*+,.:;<=>?@^`~") && peek_at(p, 1) == peek(p))
            return fail(p, "Invalid set operation in character class");
    }
    if (accept(p, "\\")) return parse_escape(p, true, atom);
    atom->character = take(p);
    return atom->character != END || fail(p, "Unterminated character class");
}

static bool make_operand(Parser *p, ClassAtom *atom) {
    if (atom->character == END) return true;
    charset_add_range(&atom->set, atom->character, atom->character);
    atom->character = END;
    return fold_case(p, &atom->set);
}

/* Spec: ClassIntersection and ClassSubtraction. `result` starts as the first operand. */
static bool parse_class_operation(Parser *p, ClassAtom *result) {
    bool intersects = peek(p) == '&';
    if (!make_operand(p, result)) return false;
    while (!accept(p, "]")) {
        if (!accept(p, intersects ? "&&" : "--") || (intersects && peek(p) == '&'))
            return fail(p, "Invalid set operation in character class");
        ClassAtom operand;
        if (!parse_class_atom(p, &operand) || !make_operand(p, &operand)) return false;
        (intersects ? charset_intersect : charset_subtract)(&result->set, &operand.set);
        if (intersects) result->may_have_strings &= operand.may_have_strings;
    }
    return true;
}

static bool parse_class_contents(Parser *p, ClassAtom *out) {
    /* Kept apart from escapes such as \S, which are closed already and would load ICU for nothing. */
    CharSet characters = {.arena = p->arena};
    for (bool is_first = true; !accept(p, "]"); is_first = false) {
        ClassAtom atoms[2];
        int count = 1;
        if (!parse_class_atom(p, &atoms[0])) return false;
        if (p->unicode_sets && is_first && is_one_of(peek(p), "&-") && peek_at(p, 1) == peek(p)) {
            *out = atoms[0];
            return parse_class_operation(p, out);
        }
        if (peek(p) == '-' && peek_at(p, 1) != ']') {
            p->at++;
            if (!parse_class_atom(p, &atoms[count++])) return false;
            if (atoms[0].character != END && atoms[1].character != END) {
                if (atoms[0].character > atoms[1].character) return fail(p, "Range out of order in character class");
                charset_add_range(&characters, atoms[0].character, atoms[1].character);
                continue;
            }
            if (p->unicode) return fail(p, "Invalid character class");
            charset_add_range(&characters, '-', '-');
        }
        for (ClassAtom *atom = atoms; atom < atoms + count; atom++) {
            if (atom->character != END) charset_add_range(&characters, atom->character, atom->character);
            charset_unite(&out->set, &atom->set);
            out->may_have_strings |= atom->may_have_strings;
        }
    }
    if (!fold_case(p, &characters)) return false;
    charset_unite(&out->set, &characters);
    return true;
}

/* After `[`. */
static bool parse_class(Parser *p, ClassAtom *out) {
    *out = (ClassAtom){.set.arena = p->arena, .character = END};
    bool negated = accept(p, "^");
    if (!parse_class_contents(p, out)) return false;
    if (negated && out->may_have_strings) return fail(p, "Negated character class may contain strings");
    if (negated) charset_invert(&out->set);
    return true;
}

/* Groups and references */

/* After `<`. */
static bool parse_group_name(Parser *p, Chars *out) {
    uint32_t room = 0, length = 0;
    while (peek_at(p, room) != '>' && peek_at(p, room) != END) room++;
    uint16_t *units = allocate(p, (room + 1) * sizeof *units);
    if (!units) return false;
    do {
        uint32_t c = peek(p) == END ? END : chars_next_code_point(p->source, &p->at);
        if (c == '\\' && !(accept(p, "u") && parse_unicode_escape(p, true, &c)))
            return fail(p, "Invalid Unicode escape");
        if (c == END || !(length ? unicode_is_id_continue(c) : unicode_is_id_start(c)))
            return fail(p, "Invalid capture group name");
        U16_APPEND_UNSAFE(units, length, c);
    } while (!accept(p, ">"));
    *out = (Chars){.utf16 = units, .length = length, .wide = true};
    return true;
}

/* A name may repeat only in different alternatives. */
static bool name_group(Parser *p, uint32_t group) {
    Chars *names = p->pattern->names;
    if (!names) return fail(p, "Invalid capture group name");
    if (!parse_group_name(p, &names[group])) return false;
    for (uint32_t other = 1; other < group; other++) {
        if (!chars_equal(names[other], names[group])) continue;
        Disjunction *open = p->disjunction;
        while (open && !(other >= open->first_group && other < open->alternative_group)) open = open->outer;
        if (!open) return fail(p, "Duplicate capture group name");
    }
    return true;
}

/* After `(?`, up to and with the colon. */
static bool parse_modifiers(Parser *p) {
    unsigned seen = 0;
    bool removing = false;
    for (uint32_t c; (c = take(p)) != ':';) {
        unsigned flag = c == 'i' ? REGEXP_IGNORE_CASE : c == 'm' ? REGEXP_MULTILINE : c == 's' ? REGEXP_DOT_ALL : 0;
        if (!flag && (c != '-' || removing)) return fail(p, "Invalid group");
        if (seen & flag) return fail(p, "Repeated flag in flag group");
        seen |= flag;
        removing |= !flag;
        p->flags = removing ? p->flags & ~flag : p->flags | flag;
    }
    return seen || !removing || fail(p, "Invalid flag group");
}

static Term *parse_disjunction(Parser *p);

/* After `(`. */
static Term *parse_group(Parser *p, bool *quantifiable) {
    unsigned flags = p->flags;
    Term *term = new_term(p, TERM_GROUP);
    if (!term) return NULL;
    bool behind = peek_at(p, 1) == '<';
    if (peek(p) == '?' && is_one_of(peek_at(p, 1 + behind), "=!")) {
        p->at += 1 + behind;
        term->kind = TERM_LOOK;
        term->look.behind = behind;
        term->look.negated = take(p) == '!';
        *quantifiable = !behind && !p->unicode;
    } else if (accept(p, "?<")) {
        if (!name_group(p, p->next_group++)) return NULL;
    } else if (accept(p, "?")) {
        term->kind = TERM_SEQUENCE;
        if (!parse_modifiers(p)) return NULL;
    } else {
        p->next_group++;
    }
    if (!append(p, term, parse_disjunction(p))) return NULL;
    p->flags = flags;
    if (!accept(p, ")")) return fail(p, "Unterminated group");
    return term->kind == TERM_SEQUENCE ? term->first : term;
}

/* Saturates. */
static int32_t parse_decimal(Parser *p) {
    int64_t number = 0;
    while (is_ascii_digit(peek(p))) {
        number = number * 10 + take(p) - '0';
        number = MIN(number, REPEAT_FOREVER);
    }
    return (int32_t)number;
}

static Term *reference_term(Parser *p, uint32_t group) {
    Term *term = new_term(p, TERM_REFERENCE);
    if (term) term->reference.group = group;
    p->pattern->has_references = true;
    return term;
}

/* Spec: AtomEscape. The backslash has been read. */
static Term *parse_atom_escape(Parser *p) {
    if (peek(p) >= '1' && peek(p) <= '9') {
        uint32_t start = p->at, group = (uint32_t)parse_decimal(p);
        if (group < p->pattern->group_count) return reference_term(p, group);
        if (p->unicode) return fail(p, "Invalid escape");
        p->at = start;
    } else if ((p->unicode || p->pattern->names) && accept(p, "k")) {
        Term *term = accept(p, "<") ? reference_term(p, 0) : fail(p, "Invalid named reference");
        if (!term || !parse_group_name(p, &term->reference.name)) return NULL;
        term->reference.earlier = p->last_named_reference;
        return p->last_named_reference = term;
    }
    ClassAtom atom;
    if (!parse_escape(p, false, &atom)) return NULL;
    return atom.character == END ? class_term(p, &atom.set) : character_term(p, atom.character);
}

/* Terms */

/* Reads nothing unless a whole quantifier is there. */
static bool parse_quantifier(Parser *p, int32_t *min, int32_t *max) {
    uint32_t start = p->at, c = take(p);
    *min = c == '+';
    *max = c == '?' ? 1 : REPEAT_FOREVER;
    if (c == '*' || c == '+' || c == '?') return true;
    if (c == '{' && is_ascii_digit(peek(p))) {
        *min = *max = parse_decimal(p);
        if (accept(p, ",")) *max = is_ascii_digit(peek(p)) ? parse_decimal(p) : REPEAT_FOREVER;
        if (accept(p, "}")) return true;
    }
    p->at = start;
    return false;
}

static Term *assertion_term(Parser *p, Assertion assertion, bool *quantifiable) {
    Term *term = new_term(p, TERM_ASSERTION);
    if (term) term->assertion = assertion;
    *quantifiable = false;
    return term;
}

static Term *parse_atom(Parser *p, bool *quantifiable) {
    static const Range line_terminators[] = {{'\n', '\n'}, {'\r', '\r'}, {0x2028, 0x2029}};
    bool multiline = p->flags & REGEXP_MULTILINE;
    int32_t min, max;
    if (parse_quantifier(p, &min, &max)) return fail(p, "Nothing to repeat");
    ClassAtom atom = {.set.arena = p->arena};
    uint32_t c = take(p);
    switch (c) {
    case '^': return assertion_term(p, multiline ? ASSERT_LINE_START : ASSERT_START, quantifiable);
    case '$': return assertion_term(p, multiline ? ASSERT_LINE_END : ASSERT_END, quantifiable);
    case '(': return parse_group(p, quantifiable);
    case '[': return parse_class(p, &atom) ? class_term(p, &atom.set) : NULL;
    case '.':
        if (!(p->flags & REGEXP_DOT_ALL)) add_ranges(&atom.set, line_terminators, COUNT_OF(line_terminators));
        charset_invert(&atom.set);
        return set_term(p, &atom.set);
    case '\\':
        if (accept(p, "b")) return assertion_term(p, ASSERT_BOUNDARY, quantifiable);
        if (accept(p, "B")) return assertion_term(p, ASSERT_NO_BOUNDARY, quantifiable);
        return parse_atom_escape(p);
    default: return p->unicode && is_one_of(c, "{}]") ? fail(p, "Lone quantifier brackets") : character_term(p, c);
    }
}

static Term *parse_term(Parser *p) {
    bool quantifiable = true;
    Term *atom = parse_atom(p, &quantifiable);
    int32_t min, max;
    if (!atom) return NULL;
    if (!parse_quantifier(p, &min, &max)) return p->unicode && peek(p) == '{' ? fail(p, "Incomplete quantifier") : atom;
    if (!quantifiable) return fail(p, "Nothing to repeat");
    if (min > max) return fail(p, "numbers out of order in {} quantifier");
    Term *term = append(p, new_term(p, TERM_REPEAT), atom);
    if (!term) return NULL;
    term->first_group = atom->first_group;
    term->repeat.min = min;
    term->repeat.max = max;
    term->repeat.greedy = !accept(p, "?");
    return term;
}

static Term *only_child_or_self(Term *term) {
    return term && term->first && term->first == term->last ? term->first : term;
}

/* `a|[bc]` is `[a-c]`, which leaves nothing to backtrack into. */
static Term *add_alternative(Parser *p, Term *choice, Term *alternative) {
    if (!alternative || alternative->kind != TERM_SET || !choice->last || choice->last->kind != TERM_SET)
        return append(p, choice, alternative);
    charset_unite(&choice->last->set, &alternative->set);
    return choice->last->set.failed ? fail(p, REGEXP_ERROR_MEMORY) : choice;
}

static Term *parse_disjunction(Parser *p) {
    if (STACK_EXHAUSTED(p->stack_limit)) return fail(p, REGEXP_ERROR_STACK);
    Disjunction open = {.outer = p->disjunction, .first_group = p->next_group};
    Term *choice = new_term(p, TERM_ALTERNATION);
    p->disjunction = &open;
    while (choice) {
        open.alternative_group = p->next_group;
        Term *sequence = new_term(p, TERM_SEQUENCE);
        while (sequence && peek(p) != END && peek(p) != '|' && peek(p) != ')')
            sequence = append(p, sequence, parse_term(p));
        choice = add_alternative(p, choice, only_child_or_self(sequence));
        if (!accept(p, "|")) break;
    }
    p->disjunction = open.outer;
    return only_child_or_self(choice);
}

/* What `\1` and `\k` mean depends on groups that may come later. */
static bool count_groups(Parser *p) {
    bool in_class = false, named = false;
    uint32_t count = 1;
    for (uint32_t c; (c = take(p)) != END;) {
        if (c == '\\') take(p);
        if (c == '[' || c == ']') in_class = c == '[';
        if (c != '(' || in_class) continue;
        bool has_name = peek(p) == '?' && peek_at(p, 1) == '<' && !is_one_of(peek_at(p, 2), "=!");
        count += has_name || peek(p) != '?';
        named |= has_name;
    }
    p->at = 0;
    p->pattern->group_count = count;
    if (count > GROUPS_MAX) return fail(p, "Too many captures");
    if (named) p->pattern->names = allocate(p, count * sizeof(Chars));
    return !p->error;
}

static bool has_group_named(const Pattern *pattern, Chars name) {
    for (uint32_t group = 1; pattern->names && group < pattern->group_count; group++) {
        if (chars_equal(pattern->names[group], name)) return true;
    }
    return false;
}

const char *regexp_parse(Arena *arena, uintptr_t stack_limit, Chars source, unsigned flags, bool only_check,
                         Pattern *out) {
    *out = (Pattern){.flags = flags};
    Parser p = {.arena = arena,
                .memory_before = arena->memory->used,
                .stack_limit = stack_limit,
                .source = source,
                .flags = flags,
                .unicode = flags & REGEXP_EITHER_UNICODE,
                .unicode_sets = flags & REGEXP_UNICODE_SETS,
                .only_check = only_check,
                .next_group = 1,
                .pattern = out};
    if (!count_groups(&p)) return p.error;
    out->root = parse_disjunction(&p);
    if (p.error) return p.error;
    if (peek(&p) != END) return "Unmatched ')'";
    for (Term *term = p.last_named_reference; term; term = term->reference.earlier) {
        if (!has_group_named(out, term->reference.name)) return "Invalid named capture referenced";
    }
    return NULL;
}

const char *regexp_check(Memory *memory, uintptr_t stack_limit, Chars pattern, unsigned flags) {
    Arena arena = {.memory = memory};
    Pattern parsed;
    const char *error = regexp_parse(&arena, stack_limit, pattern, flags, true, &parsed);
    arena_free(&arena);
    return error;
}

#define AS_LETTER(name, letter, property) letter,
static const char flag_letters[] = {REGEXP_FLAGS(AS_LETTER) 0};

bool regexp_parse_flags(Chars text, unsigned *flags) {
    *flags = 0;
    for (uint32_t i = 0; i < text.length; i++) {
        if (!is_one_of(chars_at(text, i), flag_letters)) return false;
        unsigned flag = 1u << (strchr(flag_letters, chars_at(text, i)) - flag_letters);
        if (*flags & flag) return false;
        *flags |= flag;
    }
    return (*flags & REGEXP_EITHER_UNICODE) != REGEXP_EITHER_UNICODE;
}

size_t regexp_format_flags(unsigned flags, char out[REGEXP_FLAG_COUNT + 1]) {
    size_t length = 0;
    for (int bit = 0; bit < REGEXP_FLAG_COUNT; bit++) {
        if (flags >> bit & 1) out[length++] = flag_letters[bit];
    }
    out[length] = 0;
    return length;
}
