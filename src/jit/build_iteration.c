/* jit/build_iteration.c: `for-of` and destructuring, and stepping a generator by a direct call. */
#include "jit/builder.h"

#include "runtime/async/generator.h"
#include "runtime/interpreter/collection_iterator.h"
#include "runtime/interpreter/for_in.h"

enum { ITERATION_GUESSES = 2 };

static Node **pair_at(Builder *b, int n) {
    return &b->at->registers[b->at->pc[n].index];
}

static Test test_suspended(Builder *b, Node *flags) {
    return test_ints(flags, COND_NO_BITS, integer(b, GENERATOR_STATE_MASK));
}

/* With `slowly`, gives the value that was yielded, and jumps there with what generator_step gives in any other case.
 * Without, gives a result object. */
Node *build_generator_resume(Builder *b, Node *generator, Node *sent, Target *slowly) {
    bool has_one_realm = assume_protectors(b, PROTECTOR_ONE_REALM);
    Target not_suspended = {.is_cold = true}, not_yielded = {.is_cold = true}, done = {0};
    Node *flags = load(b, WIDTH_U16, generator, FIELD(Cell, flags), ALIAS_VOLATILE);
    jump_unless(b, test_suspended(b, flags), &not_suspended);
    Node *point = load(b, WIDTH_64, generator, FIELD(Coroutine, point), ALIAS_VOLATILE);
    if (!has_one_realm)
        jump_unless(b, test_same_realm(b, load(b, WIDTH_64, point, FIELD(ResumePoint, code), ALIAS_VOLATILE)),
                    &not_suspended);
    store_raw(b, WIDTH_U16, generator, FIELD(Cell, flags), integer(b, GENERATOR_RUNNING), ALIAS_VOLATILE);
    Node *outcome =
        call_unchecked(b, load(b, WIDTH_64, point, FIELD(ResumePoint, entry), ALIAS_VOLATILE), NODES(generator, sent));
    jump_unless(b, test_suspended(b, load(b, WIDTH_U16, generator, FIELD(Cell, flags), ALIAS_VOLATILE)), &not_yielded);
    jump_with(b, &done,
              NODES(slowly ? outcome
                           : build_object(b, common_shape(b->cx, SHAPE_ITERATOR_RESULT),
                                          (Node *[]){outcome, constant(b, VALUE_FALSE)})));
    land(b, &not_yielded);
    jump_with(
        b, slowly ? slowly : &done,
        NODES(call_value(b, slowly ? generator_step_onward : generator_resume_onward, NODES(generator, outcome))));
    land(b, &not_suspended);
    Node *result = slowly ? call_value(b, generator_step, NODES(generator))
                          : call_value(b, generator_resume, NODES(generator, sent, integer(b, RESUME_NEXT)));
    jump_with(b, slowly ? slowly : &done, &result, 1);
    return land(b, &done);
}

static void build_open(Builder *b) {
    const Word *pc = b->at->pc;
    Node *iterable = operand(b, 2), **pair = pair_at(b, 1);
    if (exit_if_unseen(b, !pc->feedback)) return;
    if (pc->feedback == STEP_BY_INDEX && !has_given_up(b, ITERATION_GUESSES) &&
        assume_protectors(b, PROTECTOR_ARRAY_ITERATOR)) {
        guard_plain_array(b, iterable);
        pair[0] = iterable;
        pair[1] = constant(b, int_value(0));
        return;
    }
    call_bool(b, pc->opcode == OP_ITER_OPEN ? iterator_open : async_iterator_open,
              NODES(iterable, outgoing(b, NODES(NULL, NULL))));
    pair[0] = outgoing_value(b, 0);
    pair[1] = outgoing_value(b, 1);
}

void leave_loop_if(Builder *b, Test is_done) {
    Node *before = operand(b, 1);
    set_result(b, undefined(b));
    jump_to_offset_if(b, is_done, b->at->pc[opcode_info[b->at->pc->opcode].size - 1].operand);
    set_result(b, before);
}

/* `value` is an item, or VALUE_DONE. */
static void leave_if_done(Builder *b, Node *value) {
    leave_loop_if(b, test_words(value, COND_EQ, word(b, VALUE_DONE)));
}

/* Each of these takes a step in one way. It leaves the loop, or gives the value. */

static Node *step_array(Builder *b, Node *array, Node *index) {
    guard(b, test_kind(b, array, COND_EQ, KIND_ARRAY), "a sparse array");
    leave_loop_if(b, test_ints(index, COND_ABOVE_EQ, load(b, WIDTH_32, array, FIELD(Array, length), ALIAS_BOUNDS)));
    return load_present(b, load_storage(b, array, FIELD(Array, items), ALIAS_BOUNDS), index, NULL);
}

static Node *step_generator(Builder *b, Node *generator) {
    Target slowly = {.is_cold = true}, stepped = {0};
    jump_with(b, &stepped, NODES(build_generator_resume(b, generator, undefined(b), &slowly)));
    Node *value = land(b, &slowly);
    leave_if_done(b, value);
    jump_with(b, &stepped, &value, 1);
    return land(b, &stepped);
}

static Node *step_builtin(Builder *b, Node *iterator) {
    Node *class = load(b, WIDTH_64, load_shape(b, iterator), FIELD(Shape, class), ALIAS_IMMUTABLE);
    Node *value = check_exception(
        b, call_unchecked(b, load(b, WIDTH_64, class, FIELD(ObjectClass, step), ALIAS_IMMUTABLE), &iterator, 1));
    leave_if_done(b, value);
    return value;
}

static Node *step_collection(Builder *b, Node *iterator, bool gives_entries) {
    Node *entry = call_pure(b, collection_iterator_advance, WIDTH_64, 0, &iterator, 1);
    entry->type = 0;
    leave_loop_if(b, test_words(entry, COND_EQ, word(b, 0)));
    Node *offset = load(b, WIDTH_32, iterator, FIELD(CollectionIterator, value_offset), ALIAS_IMMUTABLE);
    Node *value = load_value(b, alu(b, ALU_ADD, entry, offset), 0, ALIAS_VOLATILE, MAY_VALUE);
    if (!gives_entries) return value;
    return build_array(b, NODES(load_value(b, entry, FIELD(CollectionEntry, key), ALIAS_VOLATILE, MAY_VALUE), value));
}

static Node *step_array_iterator(Builder *b, Node *iterator, bool gives_entries) {
    Target inside = {0};
    Node *array = load_value(b, iterator, FIELD(ArrayIterator, array), ALIAS_VOLATILE, MAY_OBJECT | MAY_HOLE);
    guard(b, test_words(array, COND_NE, word(b, 0)), "an iterator that has ended");
    guard(b, test_kind(b, array, COND_EQ, KIND_ARRAY), "a sparse array");
    Node *index = load(b, WIDTH_32, iterator, FIELD(ArrayIterator, index), ALIAS_VOLATILE);
    jump_if(b, test_ints(index, COND_BELOW, load(b, WIDTH_32, array, FIELD(Array, length), ALIAS_BOUNDS)), &inside);
    store_raw(b, WIDTH_64, iterator, FIELD(ArrayIterator, array), word(b, 0), ALIAS_VOLATILE);
    leave_loop_if(b, test_constant(b, true));
    land(b, &inside);
    Node *items = load_storage(b, array, FIELD(Array, items), ALIAS_BOUNDS), *key = convert(b, IR_BOX_INT, index);
    Node *item = gives_entries ? load_present(b, items, index, NULL) : NULL;
    store_raw(b, WIDTH_32, iterator, FIELD(ArrayIterator, index), alu(b, ALU_ADD, index, integer(b, 1)),
              ALIAS_VOLATILE);
    return item ? build_array(b, NODES(key, item)) : key;
}

/* As iterator_unpack, with `value` and `done` in either order. Nothing here may exit, since `next` has been called. */
static Node *unpack_result(Builder *b, Node *result) {
    Target general = {.is_cold = true}, unpacked = {0};
    Shape *shapes[] = {common_shape(b->cx, SHAPE_ITERATOR_RESULT),
                       shape_for_keys(b->cx, VALUES(ATOM(done), ATOM(value)))};
    jump_unless(b, test_cell(b, result), &general);
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        Target other = {0};
        jump_unless(b, test_shape(b, result, shape_constant(b, shapes[i])), &other);
        Node *done = load_value(b, result, (int32_t)(sizeof(Object) + !i * sizeof(Value)), ALIAS_PROPERTY, MAY_VALUE);
        leave_loop_if(b, test_is(b, done, VALUE_TRUE));
        jump_unless(b, test_is(b, done, VALUE_FALSE), &general);
        jump_with(
            b, &unpacked,
            NODES(load_value(b, result, (int32_t)(sizeof(Object) + i * sizeof(Value)), ALIAS_PROPERTY, MAY_VALUE)));
        land(b, &other);
    }
    jump(b, &general);
    land(b, &general);
    Node *value = call_value(b, iterator_unpack, &result, 1);
    leave_if_done(b, value);
    jump_with(b, &unpacked, &value, 1);
    return land(b, &unpacked);
}

static const CallSite *site_of_next(const Builder *b) {
    return &b->at->code->calls[b->at->pc[3].index];
}

static Node *build_way(Builder *b, StepWay way, Node *object, Node *next) {
    switch (way) {
    case STEP_BY_INDEX: return step_array(b, object, convert(b, IR_UNBOX_INT, next));
    case STEP_BY_CALL:
        return unpack_result(b, build_call(b, &(Call){next, object, .site = site_of_next(b), .kind = STATE_STEP}));
    case STEP_GENERATOR: return step_generator(b, object);
    case STEP_BUILTIN: return step_builtin(b, object);
    case STEP_COLLECTION:
    case STEP_COLLECTION_ENTRIES: return step_collection(b, object, way == STEP_COLLECTION_ENTRIES);
    default: return step_array_iterator(b, object, way == STEP_ARRAY_ENTRIES);
    }
}

static uint8_t usable_ways(Builder *b) {
    const Word *pc = b->at->pc;
    uint8_t ways = has_given_up(b, ITERATION_GUESSES) ? 0 : pc->feedback;
    if (pc->flag || !site_of_next(b)->function_template) ways &= ~STEP_BY_CALL;
    if (pc->flag) ways &= ~STEP_GENERATOR;
    return ways;
}

static void build_step(Builder *b) {
    const Word *pc = b->at->pc;
    Node **pair = pair_at(b, 2), *object = pair[0], *next = pair[1];
    if (exit_if_unseen(b, !pc->feedback)) return;
    current_state(b);
    Target stepped = {0};
    for (uint8_t ways = usable_ways(b); ways; ways &= ways - 1) {
        StepWay way = ways & -ways;
        Target other = {0};
        Test test = way == STEP_BY_INDEX  ? test_int(b, next)
                    : way == STEP_BY_CALL ? test_cell(b, next)
                                          : test_words(next, COND_EQ, word(b, STEP_MARKER(way)));
        if (way == pc->feedback) {
            guard(b, test, "another kind of iterator");
        } else {
            jump_unless(b, test, &other);
        }
        Node *advanced = way == STEP_BY_INDEX
                             ? convert(b, IR_BOX_INT, alu(b, ALU_ADD, convert(b, IR_UNBOX_INT, next), integer(b, 1)))
                             : next;
        jump_with(b, &stepped, NODES(build_way(b, way, object, next), advanced));
        land(b, &other);
    }
    if (is_reachable(b)) {
        Node *value = call_value(b, pc->flag ? iterator_skip : iterator_step, NODES(outgoing(b, pair, 2)));
        Node *advanced = outgoing_value(b, 1);
        leave_if_done(b, value);
        jump_with(b, &stepped, NODES(value, advanced));
    }
    set_result(b, land(b, &stepped));
    if (stepped.count) pair[1] = stepped.values[1];
}

static void build_close(Builder *b) {
    Node **pair = pair_at(b, 1);
    Target done = {0};
    if (assume_protectors(b, PROTECTOR_ARRAY_ITERATOR)) jump_if(b, test_int(b, pair[1]), &done);
    call_bool(b, b->at->pc->flag ? iterator_close_quietly : iterator_close, NODES(outgoing(b, pair, 2)));
    land(b, &done);
}

bool build_iteration(Builder *b) {
    switch (b->at->pc->opcode) {
    case OP_FOR_IN_OPEN: set_result(b, call_value(b, for_in_open, NODES(operand(b, 2)))); return true;
    case OP_FOR_IN_STEP: build_for_in_step(b); return true;
    case OP_ITER_OPEN:
    case OP_ASYNC_ITER_OPEN: build_open(b); return true;
    case OP_ITER_STEP: build_step(b); return true;
    case OP_ITER_CLOSE: build_close(b); return true;
    default: return false;
    }
}
