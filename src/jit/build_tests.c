/* jit/build_tests.c: comparisons and conditional jumps.
 * Each test is built as a function that may jump to `yes` or `no`, and returns the comparison that decides what is
 * left. */
#include "jit/builder.h"

#include "runtime/interpreter/operators.h"

typedef struct Outcomes {
    Target yes, no;
} Outcomes;

static Test test_true(Builder *b, Node *boolean) {
    return test_is(b, boolean, VALUE_TRUE);
}

static Test test_call(Builder *b, const void *function, Node *const *values, uint32_t count) {
    return test_ints(call_pure(b, function, WIDTH_U8, 0, values, count), COND_NE, integer(b, 0));
}

/* Decides by `test` here, so that another path can be built. */
static void decide(Builder *b, Test test, Outcomes *out) {
    jump_if(b, test, &out->yes);
    jump(b, &out->no);
}

static bool truth_of(Value value) {
    return to_boolean(value);
}

static Test test_truth(Builder *b, Node *value, uint8_t seen, Outcomes *out) {
    if (is_constant(value)) return test_constant(b, to_boolean(value->bits));
    if (value->type == MAY_BOOLEAN) return test_true(b, value);
    if (value->type == MAY_INT) return test_ints(convert(b, IR_UNBOX_INT, value), COND_NE, integer(b, 0));
    if (!seen && !has_given_up(b, 1)) {
        jump_if(b, test_true(b, value), &out->yes);
        guard(b, test_is(b, value, VALUE_FALSE), "not a boolean");
        return test_constant(b, false);
    }
    Target other = {.is_cold = true}, not_cell = {0};
    bool sees_objects = (seen & SEEN_REFERENCE) && assume_protectors(b, PROTECTOR_NO_HTML_DDA);
    if (sees_objects || (seen & SEEN_STRING)) {
        jump_unless(b, test_cell(b, value), &not_cell);
        if (sees_objects) jump_if(b, test_kind(b, value, COND_ABOVE_EQ, KIND_OBJECT), &out->yes);
        if (seen & SEEN_STRING) {
            jump_unless(b, test_kind(b, value, COND_EQ, KIND_STRING), &other);
            decide(b, test_ints(string_length(b, value), COND_NE, integer(b, 0)), out);
        }
        jump(b, &other);
        land(b, &not_cell);
    }
    if (seen & SEEN_INT) jump_if(b, test_words(value, COND_ABOVE, word(b, INT_TAG)), &out->yes);
    if (seen & SEEN_INT) jump_if(b, test_words(value, COND_EQ, word(b, INT_TAG)), &out->no);
    if (seen & SEEN_DOUBLE) {
        Target not_number = {0};
        jump_unless(b, test_number(b, value), &not_number);
        Node *size = scalar(b, SCALAR_ABS, convert(b, IR_UNBOX_FLOAT, value));
        decide(b, test_floats(size, COND_GT, graph_float(b->graph, 0)), out);
        land(b, &not_number);
    }
    jump_if(b, test_words(value, COND_ABOVE, word(b, VALUE_UNDEFINED)), &other);
    decide(b, test_true(b, value), out);
    land(b, &other);
    return test_call(b, truth_of, NODES(value));
}

static Test test_nullish(Builder *b, Node *value) {
    if (is_constant(value) || !(value->type & MAY_NULLISH))
        return test_constant(b, is_constant(value) && is_nullish(value->bits));
    return test_words(alu(b, ALU_AND, value, word(b, ~(VALUE_NULL ^ VALUE_UNDEFINED))), COND_EQ, word(b, VALUE_NULL));
}

static bool equals_null(Value value) {
    return is_loosely_null(value);
}

static Test test_type(Builder *b, Node *value, TypeName type, Outcomes *out) {
    if (is_constant(value)) return test_constant(b, type_name_of(value->bits) == type);
    if (!assume_protectors(b, PROTECTOR_NO_HTML_DDA))
        return test_ints(call_pure(b, type_name_of, WIDTH_32, 0, NODES(value)), COND_EQ, integer(b, type));
    if (type == TYPE_UNDEFINED) return test_is(b, value, VALUE_UNDEFINED);
    if (type == TYPE_NUMBER) return test_number(b, value);
    if (type == TYPE_BOOLEAN) return test_words(alu(b, ALU_OR, value, word(b, 1)), COND_EQ, word(b, VALUE_TRUE));
    if (type == TYPE_OBJECT) jump_if(b, test_is(b, value, VALUE_NULL), &out->yes);
    jump_unless(b, test_cell(b, value), &out->no);
    if (type == TYPE_FUNCTION) return test_kind(b, value, COND_ABOVE_EQ, KIND_CALLABLE_PROXY);
    if (type != TYPE_OBJECT)
        return test_kind(b, value, COND_EQ,
                         type == TYPE_STRING   ? KIND_STRING
                         : type == TYPE_SYMBOL ? KIND_SYMBOL
                                               : KIND_BIGINT);
    jump_if(b, test_kind(b, value, COND_ABOVE_EQ, KIND_CALLABLE_PROXY), &out->no);
    return test_kind(b, value, COND_ABOVE_EQ, KIND_OBJECT);
}

/* Whether the instruction has seen only numbers, and may go on expecting them. */
static bool expects_numbers(const Builder *b, const Node *left, const Node *right, uint8_t seen) {
    if (node_is(left, MAY_NUMBER) && node_is(right, MAY_NUMBER)) return true;
    return !(seen & ~(SEEN_INT | SEEN_DOUBLE)) && !has_given_up(b, 3) && (left->type & MAY_NUMBER) &&
           (right->type & MAY_NUMBER);
}

static Test compare_numbers(Builder *b, Node *left, Condition condition, Node *right, bool are_ints) {
    NodeOp unbox = are_ints ? IR_UNBOX_INT : IR_UNBOX_FLOAT;
    Node *x = convert(b, unbox, left), *y = convert(b, unbox, right);
    return (are_ints ? test_ints : test_floats)(x, condition, y);
}

static Test test_numbers(Builder *b, Node *left, Condition condition, Node *right) {
    bool are_ints = (left->type == MAY_INT && right->type == MAY_INT) ||
                    (!(b->at->pc->feedback & ~SEEN_INT) && !has_given_up(b, 2));
    return compare_numbers(b, left, condition, right, are_ints);
}

static Test test_order(Builder *b, Node *left, Opcode opcode, Node *right, Outcomes *out) {
    static const Condition conditions[] = {COND_LT, COND_LE, COND_GT, COND_GE};
    if (expects_numbers(b, left, right, b->at->pc->feedback))
        return test_numbers(b, left, conditions[opcode - OP_LT], right);
    if (b->at->pc->feedback == SEEN_STRING && !has_given_up(b, 2)) {
        guard_kind(b, left, KIND_STRING, "not a string");
        guard_kind(b, right, KIND_STRING, "not a string");
        return test_ints(build_string_order(b, left, right), conditions[opcode - OP_LT], integer(b, 0));
    }
    Target other = {0};
    Test (*test_operand)(Builder *, Node *) = b->at->pc->feedback & SEEN_DOUBLE ? test_number : test_int;
    jump_unless(b, test_operand(b, left), &other);
    jump_unless(b, test_operand(b, right), &other);
    decide(b, compare_numbers(b, left, conditions[opcode - OP_LT], right, test_operand == test_int), out);
    land(b, &other);
    return test_true(b, call_value(b, operator_compare, NODES(left, right, integer(b, opcode))));
}

static Test test_double(Builder *b, Node *value) {
    if (!(value->type & MAY_DOUBLE)) return test_constant(b, false);
    return test_words(alu(b, ALU_ADD, value, word(b, INT_TAG)), COND_BELOW, word(b, INT_TAG - DOUBLE_OFFSET));
}

static Node *string_flags(Builder *b, Node *string) {
    return is_constant(string) && is_string(string->bits)
               ? integer(b, as_cell(string->bits)->flags & STRING_ATOM)
               : load(b, WIDTH_U16, string, FIELD(Cell, flags), ALIAS_STRING);
}

static Test test_strictly_equal(Builder *b, Node *left, Node *right, Outcomes *out) {
    enum { COMPARED_BY_BITS = MAY_BOOLEAN | MAY_NULLISH | MAY_SYMBOL | MAY_OBJECT };
    uint8_t seen = b->at->pc->feedback;
    Test same_bits = test_words(left, COND_EQ, right);
    if (node_is(left, COMPARED_BY_BITS) || node_is(right, COMPARED_BY_BITS)) return same_bits;
    if (expects_numbers(b, left, right, seen ? seen : SEEN_OTHER)) return test_numbers(b, left, COND_EQ, right);
    if (is_constant(left))
        return is_constant(right) ? test_constant(b, strict_equal(b->cx, left->bits, right->bits))
                                  : test_strictly_equal(b, right, left, out);
    Target slow = {.is_cold = !(seen & (SEEN_STRING | SEEN_DOUBLE))}, not_cells = {0};
    jump_unless(b, test_cell(b, right), &not_cells);
    jump_unless(b, test_cell(b, left), &out->no);
    jump_if(b, same_bits, &out->yes);
    jump_if(b, test_kind(b, right, COND_ABOVE, KIND_BIGINT), &out->no);
    if (seen & SEEN_STRING) {
        jump_unless(b, test_kind(b, right, COND_EQ, KIND_STRING), &slow);
        jump_unless(b, test_kind(b, left, COND_EQ, KIND_STRING), &out->no);
        jump_if(b,
                test_ints(alu(b, ALU_AND, string_flags(b, left), string_flags(b, right)), COND_ANY_BITS,
                          integer(b, STRING_ATOM)),
                &out->no);
        Node *length = string_length(b, left);
        jump_if(b, test_ints(length, COND_NE, string_length(b, right)), &out->no);
        build_equals_constant(b, left, right, &out->yes, &out->no, &slow);
    }
    jump(b, &slow);
    land(b, &not_cells);
    jump_if(b, test_double(b, left), &slow);
    jump_if(b, test_double(b, right), &slow);
    decide(b, same_bits, out);
    land(b, &slow);
    return test_call(b, strict_equal, NODES(b->graph->context, left, right));
}

static void guard_object(Builder *b, Node *value) {
    guard(b, test_cell(b, value), "not an object");
    guard(b, test_kind(b, value, COND_ABOVE_EQ, KIND_OBJECT), "not an object");
}

static Test test_loosely_equal(Builder *b, Node *left, Node *right, Outcomes *out) {
    uint8_t seen = b->at->pc->feedback;
    if (expects_numbers(b, left, right, seen)) return test_numbers(b, left, COND_EQ, right);
    if (has_given_up(b, 3) || (seen != SEEN_REFERENCE && seen != SEEN_STRING)) {
        /* The same bits are equal, unless they are NaN's. */
        Target other = {0};
        jump_unless(b, test_words(left, COND_EQ, right), &other);
        jump_unless(b, test_double(b, left), &out->yes);
        land(b, &other);
        return test_true(b, call_value(b, loosely_equal, NODES(left, right)));
    }
    for (int i = 0; i < 2; i++) {
        if (seen == SEEN_STRING) guard_kind(b, i ? right : left, KIND_STRING, "not a string");
        if (seen == SEEN_REFERENCE) guard_object(b, i ? right : left);
    }
    return seen == SEEN_STRING ? test_strictly_equal(b, left, right, out) : test_words(left, COND_EQ, right);
}

/* True or false, or VALUE_AGAIN where a proxy would have to be asked. */
static Value inherits_from(Value value, const Object *prototype) {
    for (const Object *link = is_object(value) ? as_object(value) : NULL; link;) {
        if (is_proxy(cell_value(link))) return VALUE_AGAIN;
        link = object_shape(link)->prototype;
        if (link == prototype) return VALUE_TRUE;
    }
    return VALUE_FALSE;
}

/* The `prototype` of a function whose `instanceof` is the ordinary one, or NULL. */
static Node *instance_prototype(Builder *b, Node *function) {
    Node *prototype = TRY(constant_property(b, function, ATOM(prototype)));
    Object *object = as_object(function->bits), *holder;
    Property property = shape_find(b->cx, object_shape(object), SYMBOL(hasInstance));
    TRY(prototype->type == MAY_OBJECT && property.slot < 0 &&
        !(as_function(function->bits)->function_template->cell.flags & FUNCTION_BOUND));
    assume_unchanged(b, object, SYMBOL(hasInstance));
    TRY(assume_inherited(b, object->cell.shape, SYMBOL(hasInstance), &holder, &property) && holder);
    return !(property.attributes & (ACCESSOR | MUTATED)) &&
                   is_native(*object_slot(holder, property.slot), function_has_instance)
               ? prototype
               : NULL;
}

static Test test_instance(Builder *b, Node *value, Node *target, Outcomes *out) {
    enum { INLINE_LINKS = 2 };
    const CallSite *site = &b->at->code->calls[b->at->pc[4].index];
    Node *expected = is_constant(target) ? target : site->function ? constant(b, cell_value(site->function)) : NULL;
    Node *prototype = expected && !has_given_up(b, 2) ? instance_prototype(b, expected) : NULL;
    if (!prototype) return test_true(b, call_value(b, instance_of, NODES(value, target)));
    guard(b, test_words(target, COND_EQ, expected), "another class");
    Target further = {0};
    jump_unless(b, test_cell(b, value), &out->no);
    jump_unless(b, test_kind(b, value, COND_ABOVE_EQ, KIND_OBJECT), &out->no);
    Node *link = value;
    for (int i = 0; i < INLINE_LINKS; i++) {
        jump_if(b, test_kind(b, link, COND_ABOVE_EQ, KIND_PROXY), &further);
        link = load(b, WIDTH_64, load_shape(b, link), FIELD(Shape, prototype), ALIAS_HEADER);
        jump_if(b, test_words(link, COND_EQ, prototype), &out->yes);
        jump_if(b, test_words(link, COND_EQ, word(b, 0)), &out->no);
    }
    /* Its prototype is null for good. */
    jump_if(b, test_words(link, COND_EQ, pointer(b, INTRINSIC(b->cx, ObjectPrototype))), &out->no);
    land(b, &further);
    Node *outcome = call_pure(b, inherits_from, WIDTH_64, 0, NODES(value, prototype));
    guard(b, test_words(outcome, COND_NE, word(b, VALUE_AGAIN)), "a proxy");
    return test_true(b, outcome);
}

static Test test_for(Builder *b, Outcomes *out) {
    const Word *pc = b->at->pc;
    switch (pc->opcode) {
    case OP_LT ... OP_GE: return test_order(b, operand(b, 2), pc->opcode, operand(b, 3), out);
    case OP_EQ: return test_loosely_equal(b, operand(b, 2), operand(b, 3), out);
    case OP_STRICT_EQ: return test_strictly_equal(b, operand(b, 2), operand(b, 3), out);
    case OP_INSTANCE_OF: return test_instance(b, operand(b, 2), operand(b, 3), out);
    case OP_NOT: return test_truth(b, operand(b, 2), pc->feedback, out);
    case OP_JUMP_TRUE: return test_truth(b, operand(b, 1), pc->feedback, out);
    case OP_JUMP_UNDEFINED: return test_is(b, operand(b, 1), VALUE_UNDEFINED);
    case OP_JUMP_NULL: return test_is(b, operand(b, 1), VALUE_NULL);
    case OP_JUMP_HOLE: return test_is(b, operand(b, 1), VALUE_HOLE);
    case OP_JUMP_NULLISH: return test_nullish(b, operand(b, 1));
    case OP_JUMP_EQ_NULL:
        return assume_protectors(b, PROTECTOR_NO_HTML_DDA) ? test_nullish(b, operand(b, 1))
                                                           : test_call(b, equals_null, NODES(operand(b, 1)));
    case OP_JUMP_TYPEOF: return test_type(b, operand(b, 1), pc[2].index, out);
    default: break;
    }
    Opcode comparison = OP_LT + (pc->opcode - OP_JUMP_LT) / 2;
    Node *left = operand(b, 1),
         *right = (pc->opcode - OP_JUMP_LT) % 2 ? constant(b, int_value(pc[2].operand)) : operand(b, 2);
    if (comparison <= OP_GE) return test_order(b, left, comparison, right, out);
    return (comparison == OP_EQ ? test_loosely_equal : test_strictly_equal)(b, left, right, out);
}

static void build_switch(Builder *b) {
    const Word *pc = b->at->pc;
    Node *subject = operand(b, 1);
    int32_t onward = (int32_t)instruction_size(pc);
    if (pc->feedback || has_given_up(b, 1)) {
        jump_to_offset_if(b, negated(test_number(b, subject)), onward);
        /* Adding 0 turns -0 into 0. */
        subject =
            convert(b, IR_BOX_NUMBER, alu(b, ALU_ADD, convert(b, IR_UNBOX_FLOAT, subject), graph_float(b->graph, 0)));
        jump_to_offset_if(b, negated(test_int(b, subject)), onward);
    }
    Node *index = alu(b, ALU_SUB, convert(b, IR_UNBOX_INT, subject), integer(b, pc[2].operand));
    jump_to_offset_if(b, test_ints(index, COND_ABOVE_EQ, integer(b, pc[3].operand)), onward);
    if (!is_reachable(b)) return;
    if (is_constant(index)) jump_to_offset(b, pc[SIZE_SWITCH + index->bits].operand);
    jump_by_table(b, index, pc + SIZE_SWITCH, pc[3].index);
}

static Node *boolean_outcome(Builder *b, Test test, Target *yes, Target *no) {
    Target done = {0};
    jump_with(b, &done, NODES(boolean_of(b, test)));
    land(b, yes);
    jump_with(b, &done, NODES(constant(b, VALUE_TRUE)));
    land(b, no);
    jump_with(b, &done, NODES(constant(b, VALUE_FALSE)));
    return land(b, &done);
}

Node *build_truth(Builder *b, Node *value) {
    Outcomes out = {0};
    Test test = test_truth(b, value, SEEN_REFERENCE | SEEN_STRING | SEEN_INT, &out);
    return boolean_outcome(b, test, &out.yes, &out.no);
}

bool build_test(Builder *b) {
    const Word *pc = b->at->pc;
    if (pc->opcode == OP_SWITCH) {
        build_switch(b);
        return true;
    }
    bool is_jump = pc->opcode >= OP_JUMP_TRUE && pc->opcode <= OP_JUMP_STRICT_EQ_INT;
    if (!is_jump && pc->opcode != OP_NOT && (pc->opcode < OP_LT || pc->opcode > OP_INSTANCE_OF)) return false;
    Outcomes out = {0};
    Test test = test_for(b, &out);
    bool negates = pc->flag || pc->opcode == OP_NOT;
    Target *taken = negates ? &out.no : &out.yes, *other = negates ? &out.yes : &out.no;
    if (negates) test = negated(test);
    int32_t distance = pc[opcode_info[pc->opcode].size - 1].operand;
    if (is_jump) {
        jump_to_offset_if(b, test, distance);
        if (taken->block) {
            jump(b, other);
            land(b, taken);
            jump_to_offset(b, distance);
        }
        land(b, other);
        return true;
    }
    set_result(b, boolean_outcome(b, test, taken, other));
    return true;
}
