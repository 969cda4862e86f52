/* jit/build_elements.c: indexing arrays, typed arrays and strings. */
#include "jit/builder.h"

#include "runtime/interpreter/iterator.h"
#include "runtime/interpreter/operators.h"
#include "runtime/object/typed_array.h"

enum { ELEMENT_GUESSES = 3 };

/* A test that must hold on the fast path: with somewhere else to go it is a branch, and without it a guard. */
static void require(Builder *b, Test test, Target *otherwise, const char *reason) {
    if (otherwise) {
        jump_unless(b, test, otherwise);
    } else {
        guard(b, test, reason);
    }
}

static Node *require_index(Builder *b, Node *base, Node *key, CellKind kind, Target *otherwise) {
    require(b, test_cell(b, base), otherwise, "not an array");
    require(b, test_kind(b, base, COND_EQ, kind), otherwise, "another kind of array");
    if (otherwise) jump_unless(b, test_int(b, key), otherwise);
    return convert(b, IR_UNBOX_INT, key);
}

/* ---- Dense arrays */

static Node *array_length(Builder *b, Node *array) {
    return load(b, WIDTH_32, array, FIELD(Array, length), ALIAS_BOUNDS);
}

static Node *array_items(Builder *b, Node *array) {
    return load_storage(b, array, FIELD(Array, items), ALIAS_BOUNDS);
}

Node *load_present(Builder *b, Node *items, Node *index, Target *on_hole) {
    Node *item = load_indexed(b, WIDTH_64, items, index, ALIAS_ELEMENT, MAY_VALUE);
    require(b, test_words(item, COND_NE, word(b, VALUE_HOLE)), on_hole, "a hole");
    return item;
}

void guard_plain_array(Builder *b, Node *value) {
    guard_shape(b, value, shape_constant(b, common_shape(b->cx, SHAPE_ARRAY)));
    guard(b, test_kind(b, value, COND_EQ, KIND_ARRAY), "a sparse array");
}

/* Whether this realm's PROTECTOR_NO_INDEXES covers the prototype of `array`, whose kind is `kind`. */
static Test test_usual_prototype(Builder *b, Node *array, CellKind kind) {
    if (!assume_protectors(b, PROTECTOR_NO_INDEXES_ANYWHERE)) {
        Object *expected = kind == KIND_INDEXED ? INTRINSIC(b->cx, ObjectPrototype) : INTRINSIC(b->cx, ArrayPrototype);
        Node *prototype = load(b, WIDTH_64, load_shape(b, array), FIELD(Shape, prototype), ALIAS_HEADER);
        return test_words(prototype, COND_EQ, pointer(b, expected));
    }
    return test_ints(load(b, WIDTH_U16, array, FIELD(Cell, flags), ALIAS_HEADER), COND_NO_BITS,
                     integer(b, ARRAY_ODD_PROTOTYPE));
}

void guard_simple_array(Builder *b, Node *array) {
    guard_kind(b, array, KIND_ARRAY, "not a dense array");
    guard(b, test_usual_prototype(b, array, KIND_ARRAY), "an unusual prototype");
}

static void store_item(Builder *b, Node *array, Node *index, Node *value) {
    Node *items = array_items(b, array);
    store_indexed(b, WIDTH_64, items, index, value, ALIAS_ELEMENT);
    barrier(b, array, value, items, index);
}

void build_push(Builder *b, Node *array, Node *length, Node *value) {
    Target full = {.is_cold = true}, ready = {0};
    Node *grown = alu(b, ALU_ADD, length, integer(b, 1));
    jump_if(b, test_ints(length, COND_EQ, load(b, WIDTH_32, array, FIELD(Array, capacity), ALIAS_BOUNDS)), &full);
    jump(b, &ready);
    land(b, &full);
    call_throwing(b, array_reserve, WIDTH_U8, ALIAS_BOUNDS, NODES(array, grown));
    land(b, &ready);
    store_raw(b, WIDTH_32, array, FIELD(Array, length), grown, ALIAS_BOUNDS);
    store_item(b, array, length, value);
}

static bool expects_missing(Builder *b, CellKind kind) {
    return kind != KIND_ARGUMENTS && (b->at->pc->feedback & SEEN_MISSING) && assume_protectors(b, PROTECTOR_NO_INDEXES);
}

static Node *get_dense(Builder *b, Node *array, Node *key, CellKind kind, Target *otherwise) {
    Target missing = {0}, done = {0};
    Target *on_missing = expects_missing(b, kind) ? &missing : otherwise;
    Node *index = require_index(b, array, key, kind, otherwise);
    require(b, test_ints(index, COND_BELOW, array_length(b, array)), on_missing, "out of bounds");
    jump_with(b, &done, NODES(load_present(b, array_items(b, array), index, on_missing)));
    land(b, &missing);
    require(b, test_ints(index, COND_GE, integer(b, 0)), otherwise, "a negative index");
    require(b, test_usual_prototype(b, array, kind), otherwise, "an unusual prototype");
    jump_with(b, &done, NODES(undefined(b)));
    return land(b, &done);
}

static void set_dense(Builder *b, Node *array, Node *key, Node *value, Target *otherwise) {
    Target outside = {0}, done = {0};
    bool fills = expects_missing(b, KIND_ARRAY);
    Node *index = require_index(b, array, key, KIND_ARRAY, otherwise), *length = array_length(b, array);
    if (fills) require(b, test_usual_prototype(b, array, KIND_ARRAY), otherwise, "an unusual prototype");
    require(b, test_ints(index, COND_BELOW, length), fills ? &outside : otherwise, "out of bounds");
    if (!fills) load_present(b, array_items(b, array), index, otherwise);
    store_item(b, array, index, value);
    jump(b, &done);
    land(b, &outside);
    require(b, test_ints(index, COND_EQ, length), otherwise, "a gap");
    build_push(b, array, length, value);
    land(b, &done);
}

/* An indexed object grows on the slow path. */
static void set_indexed(Builder *b, Node *table, Node *key, Node *value, Target *otherwise) {
    Node *index = require_index(b, table, key, KIND_INDEXED, otherwise);
    require(b, test_ints(index, COND_BELOW, array_length(b, table)), otherwise, "out of bounds");
    if (expects_missing(b, KIND_INDEXED)) {
        require(b, test_usual_prototype(b, table, KIND_INDEXED), otherwise, "an unusual prototype");
    } else {
        load_present(b, array_items(b, table), index, otherwise);
    }
    store_item(b, table, index, value);
}

/* ---- Typed arrays */

static const Width element_widths[] = {WIDTH_I8, WIDTH_U8, WIDTH_U8,  WIDTH_I16, WIDTH_U16,
                                       WIDTH_32, WIDTH_32, WIDTH_F32, WIDTH_F64};

static Node *require_typed_index(Builder *b, Node *array, Node *key, CellKind kind, Target *otherwise) {
    Node *index = require_index(b, array, key, kind, otherwise);
    require(b, test_ints(index, COND_GE, integer(b, 0)), otherwise, "a negative index");
    require(b, test_words(index, COND_BELOW, load(b, WIDTH_64, array, FIELD(TypedArray, length), ALIAS_BOUNDS)),
            otherwise, "out of bounds");
    return index;
}

static Node *typed_data(Builder *b, Node *array) {
    return load_storage(b, array, FIELD(TypedArray, data), ALIAS_BOUNDS);
}

static Node *get_typed(Builder *b, Node *array, Node *key, CellKind kind, Target *otherwise) {
    Node *index = require_typed_index(b, array, key, kind, otherwise);
    Node *item = load_indexed(b, element_widths[kind - KIND_INT8_ARRAY], typed_data(b, array), index, ALIAS_BYTES, 0);
    if (kind == KIND_FLOAT32_ARRAY) item = scalar(b, SCALAR_PROMOTE, item);
    if (kind >= KIND_FLOAT32_ARRAY) return convert(b, IR_BOX_FLOAT, convert(b, IR_PURIFY, item));
    return kind == KIND_UINT32_ARRAY ? box_unsigned(b, item) : convert(b, IR_BOX_INT, item);
}

static int32_t clamp_to_byte(double number) {
    return number > 0 ? (int32_t)nearbyint(MIN(number, 255)) : 0;
}

static void set_typed(Builder *b, Node *array, Node *key, Node *value, CellKind kind, Target *otherwise) {
    Node *index = require_typed_index(b, array, key, kind, otherwise);
    if (otherwise) jump_unless(b, test_number(b, value), otherwise);
    Node *item = convert(
        b, kind >= KIND_FLOAT32_ARRAY || kind == KIND_UINT8_CLAMPED_ARRAY ? IR_UNBOX_FLOAT : IR_UNBOX_TRUNCATED, value);
    if (kind == KIND_FLOAT32_ARRAY) item = scalar(b, SCALAR_DEMOTE, item);
    if (kind == KIND_UINT8_CLAMPED_ARRAY) item = call_pure(b, clamp_to_byte, WIDTH_32, 0, NODES(item));
    store_indexed(b, element_widths[kind - KIND_INT8_ARRAY], typed_data(b, array), index, item, ALIAS_BYTES);
}

/* ---- Strings */

static Node *get_character(Builder *b, Node *string, Node *key, Target *otherwise) {
    Node *index = require_index(b, string, key, KIND_STRING, otherwise);
    require(b, test_ints(index, COND_BELOW, string_length(b, string)), otherwise, "out of bounds");
    return build_character(b, build_char_code(b, string, index));
}

/* ---- Choosing */

/* One case, which is a store if `value` is given. */
static Node *build_case(Builder *b, uint8_t seen, Node *base, Node *key, Node *value, const PropertyCache *cache,
                        Target *otherwise) {
    if (value) {
        if (seen == SEEN_DENSE) set_dense(b, base, key, value, otherwise);
        if (seen == SEEN_INDEXED) set_indexed(b, base, key, value, otherwise);
        if (seen == SEEN_TYPED) set_typed(b, base, key, value, cache->element_kind, otherwise);
        return value;
    }
    if (seen == SEEN_TYPED) return get_typed(b, base, key, cache->element_kind, otherwise);
    if (seen == SEEN_CHARACTER) return get_character(b, base, key, otherwise);
    CellKind kind = seen == SEEN_DENSE ? KIND_ARRAY : seen == SEEN_INDEXED ? KIND_INDEXED : KIND_ARGUMENTS;
    return get_dense(b, base, key, kind, otherwise);
}

static Node *build_element(Builder *b, Node *base, Node *key, Node *value) {
    const Word *pc = b->at->pc;
    PropertyCache *cache = &b->at->code->caches[pc[4].index];
    if (exit_if_unseen(b, !pc->feedback)) return undefined(b);
    if (pc->feedback == SEEN_NAMED && guard_cached_key(b, key, cache)) {
        if (value) build_named_set(b, base, value, cache);
        return value ? value : build_named_get(b, base, base, cache);
    }
    uint8_t possible = pc->opcode == OP_DEFINE_ELEM
                           ? SEEN_DENSE
                           : SEEN_DENSE | SEEN_INDEXED | SEEN_TYPED | (value ? 0 : SEEN_CHARACTER | SEEN_ARGUMENTS);
    uint8_t cases = pc->feedback & possible;
    /* The next object may not be indexed yet, or any more. */
    bool is_complete =
        !(pc->feedback & (SEEN_INDEXED | ~(possible | SEEN_MISSING))) && !has_given_up(b, ELEMENT_GUESSES);
    Target done = {0};
    if (!value) build_enumerated(b, base, key, true, &done);
    for (; cases; cases &= cases - 1) {
        bool is_last = !(cases & (cases - 1));
        Target otherwise = {0};
        jump_with(
            b, &done,
            NODES(build_case(b, cases & -cases, base, key, value, cache, is_last && is_complete ? NULL : &otherwise)));
        land(b, &otherwise);
    }
    if (value) call_bool(b, set_element, NODES(base, key, value, integer(b, store_kind(pc))));
    jump_with(b, &done, NODES(value ? value : call_value(b, get_element, NODES(base, key))));
    return land(b, &done);
}

static void build_indexed_has(Builder *b, Node *table, Node *key, Target *done) {
    Target otherwise = {0};
    Node *index = require_index(b, table, key, KIND_INDEXED, &otherwise);
    jump_unless(b, test_ints(index, COND_BELOW, array_length(b, table)), &otherwise);
    load_present(b, array_items(b, table), index, &otherwise);
    jump_with(b, done, NODES(constant(b, VALUE_TRUE)));
    land(b, &otherwise);
}

static Node *build_in(Builder *b, Node *key, Node *base) {
    Target general = {0}, done = {0};
    const PropertyCache *cache = &b->at->code->caches[b->at->pc[4].index];
    if (b->at->pc->feedback == SEEN_NAMED && cache->count && guard_cached_key(b, key, cache))
        build_named_has(b, base, cache, &done);
    if (b->at->pc->feedback & SEEN_DENSE) {
        Target *otherwise = b->at->pc->feedback == SEEN_DENSE && !has_given_up(b, 1) ? NULL : &general;
        Node *index = require_index(b, base, key, KIND_ARRAY, otherwise);
        require(b, test_ints(index, COND_BELOW, array_length(b, base)), otherwise, "out of bounds");
        load_present(b, array_items(b, base), index, otherwise);
        jump_with(b, &done, NODES(constant(b, VALUE_TRUE)));
    }
    land(b, &general);
    if (b->at->pc->feedback & SEEN_INDEXED) build_indexed_has(b, base, key, &done);
    Node *answer = call_value(b, operator_in, NODES(key, base));
    answer->type = MAY_BOOLEAN;
    jump_with(b, &done, &answer, 1);
    return land(b, &done);
}

static void build_spread(Builder *b, Node *list, Node *source) {
    enum { LONGEST_UNROLLED = 8 };
    bool is_short_array = source->op == IR_ALLOCATE &&
                          (uint8_t)(source->bits >> offsetof(Cell, kind) * 8) == KIND_ARRAY &&
                          source->likely_length <= LONGEST_UNROLLED;
    uint32_t count;
    Node **values =
        is_short_array && assume_protectors(b, PROTECTOR_ARRAY_ITERATOR) ? known_elements(b, source, &count) : NULL;
    if (!values) call_bool(b, iterate_into, NODES(list, source));
    for (uint32_t i = 0; values && i < count; i++) build_push(b, list, array_length(b, list), values[i]);
    if (list->op == IR_ALLOCATE)
        list->likely_length = values && list->likely_length ? (uint16_t)(list->likely_length + count) : 0;
}

bool build_element_access(Builder *b) {
    switch (b->at->pc->opcode) {
    case OP_GET_ELEM: set_result(b, build_element(b, operand(b, 2), operand(b, 3), NULL)); return true;
    case OP_SET_ELEM:
    case OP_DEFINE_ELEM: build_element(b, operand(b, 1), operand(b, 2), operand(b, 3)); return true;
    case OP_IN: set_result(b, build_in(b, operand(b, 2), operand(b, 3))); return true;
    case OP_ARRAY_SPREAD: build_spread(b, operand(b, 1), operand(b, 2)); return true;
    case OP_ARRAY_APPEND:
        build_push(b, operand(b, 1), array_length(b, operand(b, 1)), operand(b, 2));
        if (operand(b, 1)->likely_length) operand(b, 1)->likely_length++;
        return true;
    default: return false;
    }
}
