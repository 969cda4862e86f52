/* jit/build_for_in.c: `for-in`. While the object keeps its shape a step is two loads, and so is reading the key's
 * value. */
#include "jit/builder.h"

#include "runtime/interpreter/for_in.h"

static Node *state_field(Builder *b, Node *state, Width width, int32_t offset) {
    return load(b, width, state, offset, ALIAS_VOLATILE);
}

static Test test_unchanged(Builder *b, Node *state, Node *object) {
    return test_ints(load(b, WIDTH_32, object, FIELD(Cell, shape), ALIAS_HEADER), COND_EQ,
                     state_field(b, state, WIDTH_32, FIELD(ForIn, shape)));
}

void build_for_in_step(Builder *b) {
    Node *state = operand(b, 2), *index = state_field(b, state, WIDTH_32, FIELD(ForIn, index));
    Node *keys = state_field(b, state, WIDTH_64, FIELD(ForIn, keys));
    Target general = {.is_cold = b->at->pc->feedback == SEEN_DENSE}, stepped = {0};
    leave_loop_if(b, test_ints(index, COND_ABOVE_EQ, load(b, WIDTH_32, keys, FIELD(Array, length), ALIAS_VOLATILE)));
    if (b->at->pc->feedback & SEEN_DENSE) {
        Test is_quick = test_unchanged(b, state, state_field(b, state, WIDTH_64, FIELD(ForIn, object)));
        jump_unless(b, is_quick, &general);
        store_raw(b, WIDTH_32, state, FIELD(ForIn, index), alu(b, ALU_ADD, index, integer(b, 1)), ALIAS_VOLATILE);
        jump_with(b, &stepped,
                  NODES(load_indexed(b, WIDTH_64, load_storage(b, keys, FIELD(Array, items), ALIAS_VOLATILE), index,
                                     ALIAS_VOLATILE, MAY_STRING)));
    }
    land(b, &general);
    Node *key = call_value(b, for_in_step, &state, 1);
    key->type = MAY_STRING;
    leave_loop_if(b, test_words(key, COND_EQ, word(b, VALUE_DONE)));
    jump_with(b, &stepped, &key, 1);
    b->for_in = (ForInStep){state, land(b, &stepped), index};
    set_result(b, b->for_in.key);
}

bool build_enumerated(Builder *b, Node *base, Node *key, bool wants_value, Target *found) {
    TRY(key == b->for_in.key && !is_constant(key));
    Node *state = b->for_in.state, *index = b->for_in.index;
    Target otherwise = {0}, outside = {0};
    jump_unless(b, test_words(base, COND_EQ, state_field(b, state, WIDTH_64, FIELD(ForIn, object))), &otherwise);
    jump_unless(b, test_unchanged(b, state, base), &otherwise);
    if (!wants_value) jump_with(b, found, NODES(constant(b, VALUE_TRUE)));
    /* A step that skipped a deleted key has moved on further. */
    jump_unless(
        b,
        test_ints(alu(b, ALU_ADD, index, integer(b, 1)), COND_EQ, state_field(b, state, WIDTH_32, FIELD(ForIn, index))),
        &otherwise);
    Node *inline_count = state_field(b, state, WIDTH_32, FIELD(ForIn, inline_count));
    jump_if(b, test_ints(inline_count, COND_LT, integer(b, 0)), &otherwise);
    jump_if(b, test_ints(index, COND_ABOVE_EQ, inline_count), &outside);
    jump_with(b, found,
              NODES(load_indexed(b, WIDTH_64, alu(b, ALU_ADD, base, word(b, sizeof(Object))), index, ALIAS_VOLATILE,
                                 MAY_VALUE)));
    land(b, &outside);
    Node *slots = load_storage(b, base, FIELD(Object, slots), ALIAS_SLOTS);
    jump_with(b, found,
              NODES(load_indexed(b, WIDTH_64, slots, alu(b, ALU_SUB, index, inline_count), ALIAS_VOLATILE, MAY_VALUE)));
    land(b, &otherwise);
    return true;
}
