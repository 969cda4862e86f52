/* jit/build_strings.c: reading strings, and the reducers for the builtins of String and RegExp. */
#include "jit/reducers.h"

#include "base/number.h"
#include "builtins/regexp.h"

Node *string_length(Builder *b, Node *string) {
    return load(b, WIDTH_32, string, FIELD(String, length), ALIAS_IMMUTABLE);
}

static Node *as_string_node(Node *node) {
    node->type = MAY_STRING;
    return node;
}

static void flatten(Context *cx, String *string) {
    string_chars(cx, string);
}

/* The string is not empty. Jumps to `wide` if its units are. */
static Node *load_units(Builder *b, Node *string, Target *wide) {
    Target rope = {.is_cold = true}, flat = {0};
    Node *flags = load(b, WIDTH_U16, string, FIELD(Cell, flags), ALIAS_STRING);
    jump_if(b, test_ints(flags, COND_ANY_BITS, integer(b, STRING_ROPE)), &rope);
    jump(b, &flat);
    land(b, &rope);
    call_pure(b, flatten, WIDTH_64, 0, NODES(b->graph->context, string));
    /* Flattening empties the string if there is no memory for it. */
    guard(b, test_ints(load(b, WIDTH_32, string, FIELD(String, length), ALIAS_VOLATILE), COND_NE, integer(b, 0)),
          "no memory");
    land(b, &flat);
    Node *units = load_storage(b, string, FIELD(String, data), ALIAS_STRING);
    jump_if(b, test_ints(flags, COND_ANY_BITS, integer(b, STRING_WIDE)), wide);
    return units;
}

Node *build_char_code(Builder *b, Node *string, Node *index) {
    Target wide = {0}, done = {0};
    Node *units = load_units(b, string, &wide);
    jump_with(b, &done, NODES(load_indexed(b, WIDTH_U8, units, index, ALIAS_STRING, 0)));
    land(b, &wide);
    jump_with(b, &done, NODES(load_indexed(b, WIDTH_U16, units, index, ALIAS_STRING, 0)));
    return done.block ? land(b, &done) : integer(b, 0);
}

Node *build_character(Builder *b, Node *code) {
    Target wide = {.is_cold = true}, done = {0};
    jump_if(b, test_ints(code, COND_ABOVE, integer(b, UINT8_MAX)), &wide);
    jump_with(b, &done, NODES(load_indexed(b, WIDTH_64, pointer(b, character_atoms), code, ALIAS_STRING, MAY_STRING)));
    land(b, &wide);
    jump_with(b, &done,
              NODES(as_string_node(call_pure(b, string_from_code_point, WIDTH_64, 0, NODES(b->graph->context, code)))));
    return land(b, &done);
}

/* The units of a constant that is short, narrow and not empty; or none. */
static Chars short_constant(Builder *b, const Node *node) {
    enum { LONGEST = 16 };
    bool is_short = is_constant(node) && node->type == MAY_STRING && as_string(node->bits)->length <= LONGEST;
    Chars chars = is_short ? string_chars(b->cx, as_string(node->bits)) : (Chars){0};
    return chars.wide ? (Chars){0} : chars;
}

/* Goes on if the string has `text` at `start`, where it is known to have room. */
static void match_text(Builder *b, Node *string, Node *start, Chars text, Target *differs, Target *wide) {
    Node *units = alu(b, ALU_ADD, load_units(b, string, wide), start);
    uint32_t size = text.length >= 4 ? 4 : text.length >= 2 ? 2 : 1;
    for (uint32_t done = 0; done < text.length; done += size) {
        uint32_t at = MIN(done, text.length - size), expected = 0;
        memcpy(&expected, text.latin1 + at, size);
        Node *found = load(b,
                           size == 4   ? WIDTH_32
                           : size == 2 ? WIDTH_U16
                                       : WIDTH_U8,
                           units, (int32_t)at, ALIAS_VOLATILE);
        jump_if(b, test_ints(found, COND_NE, integer(b, (int32_t)expected)), differs);
    }
}

void build_equals_constant(Builder *b, Node *string, Node *other, Target *yes, Target *no, Target *wide) {
    Chars text = short_constant(b, other);
    if (!text.length) return;
    match_text(b, string, word(b, 0), text, no, wide);
    jump(b, yes);
}

Node *build_string_order(Builder *b, Node *left, Node *right) {
    Chars text = short_constant(b, right);
    if (text.length != 1) return call_pure(b, string_compare, WIDTH_32, 0, NODES(b->graph->context, left, right));
    Target same_start = {0}, done = {0};
    jump_if(b, test_ints(string_length(b, left), COND_EQ, integer(b, 0)), &same_start);
    Node *order = alu(b, ALU_SUB, build_char_code(b, left, integer(b, 0)), integer(b, text.latin1[0]));
    jump_if(b, test_ints(order, COND_EQ, integer(b, 0)), &same_start);
    jump_with(b, &done, &order, 1);
    land(b, &same_start);
    jump_with(b, &done, NODES(alu(b, ALU_SUB, string_length(b, left), integer(b, 1))));
    return done.block ? land(b, &done) : integer(b, 0);
}

/* ---- Reducers */

static Node *string_receiver(Builder *b, const Call *call) {
    guard_kind(b, call->receiver, KIND_STRING, "not a string");
    return call->receiver;
}

static Node *string_char(Builder *b, const Call *call, int wants_string) {
    Node *string = string_receiver(b, call);
    Node *index = call->count ? convert(b, IR_UNBOX_INT, call->values[0]) : integer(b, 0);
    Test is_inside = test_ints(index, COND_BELOW, string_length(b, string));
    Target outside = {.is_cold = true}, done = {0};
    if (has_given_up(b, 1)) jump_unless(b, is_inside, &outside);
    if (!has_given_up(b, 1)) guard(b, is_inside, "out of bounds");
    Node *code = build_char_code(b, string, index);
    jump_with(b, &done, NODES(wants_string ? build_character(b, code) : convert(b, IR_BOX_INT, code)));
    land(b, &outside);
    /* As a load, a NaN keeps the phi boxed, so the usual case stays an int32. */
    static const Value not_a_number = VALUE_NAN;
    jump_with(b, &done,
              NODES(wants_string ? constant(b, cell_value(EMPTY_STRING))
                                 : load_value(b, pointer(b, &not_a_number), 0, ALIAS_VOLATILE, MAY_DOUBLE)));
    return land(b, &done);
}

static Node *string_at(Builder *b, const Call *call, int unused) {
    TRY(!has_given_up(b, 1));
    Node *string = string_receiver(b, call), *length = string_length(b, string);
    Node *index = relative_index(b, argument(b, call, 0), length);
    guard(b, test_ints(index, COND_BELOW, length), "out of bounds");
    return build_character(b, build_char_code(b, string, index));
}

static Node *string_code_point_at(Builder *b, const Call *call, int unused) {
    TRY(!has_given_up(b, 1));
    Node *code = string_char(b, call, false), *unit = convert(b, IR_UNBOX_INT, code);
    guard(b, test_ints(alu(b, ALU_SUB, unit, integer(b, 0xD800)), COND_ABOVE_EQ, integer(b, 0x400)), "a surrogate");
    return code;
}

static Node *string_from_char_code(Builder *b, const Call *call, int unused) {
    if (call->count != 1) return NULL;
    return build_character(b, alu(b, ALU_AND, convert(b, IR_UNBOX_TRUNCATED, call->values[0]), integer(b, UINT16_MAX)));
}

/* `slice` and `substring` agree while their bounds are in order and inside. */
static Node *string_part(Builder *b, const Call *call, int is_slice) {
    TRY(call->count && !has_given_up(b, 1));
    Node *string = string_receiver(b, call), *length = string_length(b, string), *bounds[] = {NULL, length};
    for (uint32_t i = 0; i < MIN(call->count, 2); i++)
        bounds[i] = is_slice ? relative_index(b, call->values[i], length) : convert(b, IR_UNBOX_INT, call->values[i]);
    guard(b, test_ints(bounds[1], COND_BELOW_EQ, length), "out of bounds");
    guard(b, test_ints(bounds[0], COND_BELOW_EQ, bounds[1]), "out of bounds");
    return as_string_node(call_throwing(b, string_slice, WIDTH_64, 0, NODES(string, bounds[0], bounds[1])));
}

static bool has_text_at(Context *cx, String *string, uint32_t start, String *text) {
    return chars_equal(chars_slice(string_chars(cx, string), start, start + text->length), string_chars(cx, text));
}

static Node *string_has_edge(Builder *b, const Call *call, int at_end) {
    Chars text = call->count == 1 ? short_constant(b, call->values[0]) : (Chars){0};
    TRY(text.length && !has_given_up(b, 1));
    Target no = {0}, wide = {.is_cold = true}, done = {0};
    Node *string = string_receiver(b, call);
    Node *spare = alu(b, ALU_SUB, string_length(b, string), integer(b, (int32_t)text.length));
    Node *start = at_end ? spare : integer(b, 0);
    jump_if(b, test_ints(spare, COND_LT, integer(b, 0)), &no);
    match_text(b, string, start, text, &no, &wide);
    jump_with(b, &done, NODES(constant(b, VALUE_TRUE)));
    land(b, &no);
    jump_with(b, &done, NODES(constant(b, VALUE_FALSE)));
    land(b, &wide);
    Node *outcome = call_pure(b, has_text_at, WIDTH_U8, 0, NODES(b->graph->context, string, start, call->values[0]));
    jump_with(b, &done, NODES(boolean_of(b, test_ints(outcome, COND_NE, integer(b, 0)))));
    return land(b, &done);
}

static int32_t find_string(Context *cx, String *string, String *wanted) {
    Chars text = string_chars(cx, string);
    return string_find(cx, text, string_chars(cx, wanted), 0);
}

static Node *string_search(Builder *b, const Call *call, int wants_index) {
    TRY(call->count == 1 && !has_given_up(b, 1));
    Node *string = string_receiver(b, call);
    guard_kind(b, call->values[0], KIND_STRING, "not a string");
    Node *index = call_pure(b, find_string, WIDTH_32, 0, NODES(b->graph->context, string, call->values[0]));
    return wants_index ? convert(b, IR_BOX_INT, index) : boolean_of(b, test_ints(index, COND_GE, integer(b, 0)));
}

static Node *string_conversion(Builder *b, const Call *call, int unused) {
    TRY(call->count && !has_given_up(b, 1));
    Target other = {0}, done = {0};
    Node *value = call->values[0];
    jump_unless(b, test_int(b, value), &other);
    jump_with(b, &done,
              NODES(as_string_node(call_pure(b, int_to_string, WIDTH_64, 0,
                                             NODES(b->graph->context, convert(b, IR_UNBOX_INT, value))))));
    land(b, &other);
    guard_kind(b, value, KIND_STRING, "not a string");
    jump_with(b, &done, &value, 1);
    return land(b, &done);
}

/* The object of a literal that is only tested is never made. */
static Node *regexp_test(Builder *b, const Call *call, int unused) {
    TRY(!has_given_up(b, 1) && assume_protectors(b, PROTECTOR_REGEXP));
    Node *regexp = call->receiver, *subject = argument(b, call, 0);
    guard_shape(b, regexp, shape_constant(b, regexp_state(b->cx)->regexp_shape));
    guard_kind(b, subject, KIND_STRING, "not a string");
    guard(b, test_int(b, load_value(b, regexp, sizeof(RegExp), ALIAS_PROPERTY, MAY_VALUE)), "an odd lastIndex");
    Node *pattern = load(b, WIDTH_64, regexp, FIELD(RegExp, pattern), ALIAS_PROPERTY);
    Node *flags = load(b, WIDTH_32, pattern, FIELD(RegExpPattern, flags), ALIAS_IMMUTABLE);
    Node *realm = load(b, WIDTH_64, regexp, FIELD(RegExp, legacy_realm), ALIAS_PROPERTY);
    Target stateful = {0}, done = {0};
    jump_if(b, test_ints(flags, COND_ANY_BITS, integer(b, REGEXP_GLOBAL | REGEXP_STICKY)), &stateful);
    jump_with(b, &done, NODES(call_throwing(b, regexp_search, WIDTH_64, 0, NODES(pattern, realm, subject))));
    land(b, &stateful);
    jump_with(b, &done, NODES(call_throwing(b, regexp_advance, WIDTH_64, ALIAS_PROPERTY, NODES(regexp, subject))));
    return land(b, &done);
}

const Reducer string_reducers[] = {
    {INTRINSIC_String, NULL, string_conversion},
    {INTRINSIC_String, "fromCharCode", string_from_char_code},
    {INTRINSIC_StringPrototype, "charCodeAt", string_char, false},
    {INTRINSIC_StringPrototype, "charAt", string_char, true},
    {INTRINSIC_StringPrototype, "at", string_at},
    {INTRINSIC_StringPrototype, "codePointAt", string_code_point_at},
    {INTRINSIC_StringPrototype, "slice", string_part, true},
    {INTRINSIC_StringPrototype, "substring", string_part, false},
    {INTRINSIC_StringPrototype, "startsWith", string_has_edge, false},
    {INTRINSIC_StringPrototype, "endsWith", string_has_edge, true},
    {INTRINSIC_StringPrototype, "indexOf", string_search, true},
    {INTRINSIC_StringPrototype, "includes", string_search, false},
    {INTRINSIC_RegExpPrototype, "test", regexp_test},
    {0},
};
