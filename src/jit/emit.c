/* jit/emit.c: the builder's vocabulary: see jit/builder.h. */
#include "jit/builder.h"

#include "runtime/object/watch.h"

enum { MAX_UNSEEN_RECOMPILATIONS = 4 };

Node **operand_list(Builder *b, uint32_t *count) {
    uint32_t size = opcode_info[b->at->pc->opcode].size;
    *count = b->at->pc[size - 1].index;
    Node **values = graph_alloc(b->graph, *count * sizeof *values);
    for (uint32_t i = 0; i < *count; i++) values[i] = operand(b, (int)(size + i));
    return values;
}

/* ---- Tests, guards and jumps */

static Node *test_node(Builder *b, NodeOp op, Test test) {
    Node *node = node_new(b->graph, op, op == IR_COMPARE ? REP_WORD : REP_NONE, 2);
    node->variant = test.condition;
    node->width = test.width;
    node->type = op == IR_COMPARE ? MAY_BOOLEAN : 0;
    node->bits = op == IR_COMPARE ? VALUE_FALSE : 0;
    node->inputs[0] = test.a;
    node->inputs[1] = test.b;
    return node;
}

static int evaluate(Builder *b, Test test) {
    return graph_evaluate(b->graph, test.condition, test.width, test.a, test.b);
}

Test test_kind(Builder *b, Node *cell, Condition condition, CellKind kind) {
    if (cell->type == MAY_OBJECT && kind <= KIND_OBJECT && (kind < KIND_OBJECT || condition == COND_ABOVE_EQ)) {
        return test_ints(integer(b, KIND_OBJECT), condition, integer(b, kind));
    }
    /* Only dense kinds are left or entered. An old answer of "plain" is still true of all but the elements. */
    uint16_t alias = kind >= KIND_ARRAY && kind <= KIND_SPARSE_ARGUMENTS ? ALIAS_HEADER : ALIAS_IMMUTABLE;
    return test_ints(load(b, WIDTH_U8, cell, FIELD(Cell, kind), alias), condition, integer(b, kind));
}

Test test_shape(Builder *b, Node *cell, Ref shape) {
    if (cell->type == MAY_STRING) return test_constant(b, shape == STRING_SHAPE);
    return test_ints(load(b, WIDTH_32, cell, FIELD(Cell, shape), ALIAS_HEADER), COND_EQ, integer(b, (int32_t)shape));
}

Test test_same_realm(Builder *b, Node *function_template) {
    Node *realm = load(b, WIDTH_64, function_template, FIELD(FunctionTemplate, realm), ALIAS_IMMUTABLE);
    return test_words(realm, COND_EQ, pointer(b, b->cx->realm));
}

Node *load_shape(Builder *b, Node *object) {
    Node *offset =
        graph_alu(b->graph, ALU_SHL, WIDTH_64, load(b, WIDTH_32, object, FIELD(Cell, shape), ALIAS_HEADER), word(b, 4));
    return alu(b, ALU_OR, offset, word(b, b->cx->heap.base & ~(REF_WINDOW - 1)));
}

static void guard_with(Builder *b, Test test, State *state, const char *reason) {
    Node *node = test_node(b, IR_CHECK, test);
    node->state = state;
    node->reason = reason;
    graph_append(b->graph, node);
}

void guard(Builder *b, Test test, const char *reason) {
    if (evaluate(b, test) != 1) guard_with(b, test, current_state(b), reason);
}

void guard_kind(Builder *b, Node *value, CellKind kind, const char *reason) {
    guard(b, test_cell(b, value), reason);
    guard(b, test_kind(b, value, COND_EQ, kind), reason);
}

void guard_shape(Builder *b, Node *value, Ref shape) {
    guard(b, test_cell(b, value), "not an object");
    guard(b, test_shape(b, value, shape), "another shape");
}

static State *state_of_kind(Builder *b, StateKind kind) {
    const State *retry = current_state(b);
    size_t size = sizeof(State) + retry->count * sizeof(StateEntry);
    State *state = graph_grow(b->graph, retry, size, size);
    state->kind = kind;
    return state;
}

bool exit_if_unseen(Builder *b, bool is_unseen) {
    if (!is_unseen || b->compilation->code->compile_count >= MAX_UNSEEN_RECOMPILATIONS) return false;
    if (is_reachable(b) && b->graph->current != b->graph->first) b->graph->current->is_cold = true;
    guard_with(b, test_constant(b, false), state_of_kind(b, STATE_UNSEEN), "a path that had not run");
    return true;
}

Node *boolean_of(Builder *b, Test test) {
    return graph_append(b->graph, test_node(b, IR_COMPARE, test));
}

/* Adds an edge from `from`. A value that is NULL is not needed there. */
static void arrive(Builder *b, BasicBlock *from, Target *target, Node *const *values, uint32_t count) {
    if (!target->block) {
        target->block = block_new(b->graph);
        target->block->is_cold = target->is_cold;
        target->count = count;
        target->values = graph_grow(b->graph, values, count * sizeof *values, count * sizeof *values);
    }
    BasicBlock *block = target->block;
    block_merge_values(b->graph, block, target->values, values, count);
    target->may_be_stale |= b->may_be_stale;
    block_connect(b->graph, from, block);
}

void jump_with(Builder *b, Target *target, Node *const *values, uint32_t count) {
    BasicBlock *from = b->graph->current;
    if (!from) return;
    graph_append(b->graph, node_new(b->graph, IR_JUMP, REP_NONE, 0));
    arrive(b, from, target, values, count);
}

void jump(Builder *b, Target *target) {
    jump_with(b, target, NULL, 0);
}

static void jump_with_if(Builder *b, Test test, Target *target, Node *const *values, uint32_t count) {
    BasicBlock *from = b->graph->current;
    int outcome = evaluate(b, test);
    if (outcome == 1) jump_with(b, target, values, count);
    if (!from || outcome >= 0) return;
    graph_append(b->graph, test_node(b, IR_BRANCH, test));
    arrive(b, from, target, values, count);
    BasicBlock *next = block_new(b->graph);
    block_connect(b->graph, from, next);
    block_start(b->graph, next);
}

void jump_if(Builder *b, Test test, Target *target) {
    jump_with_if(b, test, target, NULL, 0);
}

void jump_unless(Builder *b, Test test, Target *target) {
    jump_if(b, negated(test), target);
}

Node *land(Builder *b, Target *target) {
    if (!target->block) return undefined(b);
    assert(!is_reachable(b) || !target->count);
    jump(b, target);
    BasicBlock *block = target->block, *last = b->graph->last;
    b->may_be_stale = target->may_be_stale;
    if (block->predecessors.count == 1 && block->predecessors.items[0] == last && last->last->op == IR_JUMP &&
        !target->is_cold) {
        /* One block will do, which lets escape analysis see through an inlined call. */
        block_reopen(last);
        last->successors.count = 0;
        b->graph->current = last;
    } else {
        block_start(b->graph, block);
    }
    return target->count && target->values[0] ? target->values[0] : undefined(b);
}

static Target *target_at(Builder *b, int32_t distance, Node ***values) {
    Inlining *at = b->at;
    uint32_t offset = (uint32_t)(at->pc - at->code->words + distance);
    if (!at->targets[offset]) at->targets[offset] = graph_alloc(b->graph, sizeof(Target));
    Target *target = at->targets[offset];
    *values = target->block ? at->registers : live_registers(b, offset);
    return target;
}

void jump_to_offset_if(Builder *b, Test test, int32_t distance) {
    if (!is_reachable(b) || evaluate(b, test) == 0) return;
    Node **values;
    Target *target = target_at(b, distance, &values);
    jump_with_if(b, test, target, values, b->at->code->register_count);
}

void jump_to_offset(Builder *b, int32_t distance) {
    jump_to_offset_if(b, test_constant(b, true), distance);
}

void jump_by_table(Builder *b, Node *index, const Word *distances, uint32_t count) {
    BasicBlock *from = b->graph->current;
    if (!from) return;
    Node *node = node_new(b->graph, IR_SWITCH, REP_NONE, 1), **values;
    node->inputs[0] = index;
    graph_append(b->graph, node);
    for (uint32_t i = 0; i < count; i++) {
        Target *target = target_at(b, distances[i].operand, &values);
        arrive(b, from, target, values, b->at->code->register_count);
    }
}

void leave_function(Builder *b, Node *result) {
    if (b->at->caller) {
        jump_with(b, &b->at->returned, &result, 1);
    } else {
        return_now(b, result);
    }
}

void return_now(Builder *b, Node *result) {
    Node *node = node_new(b->graph, IR_RETURN, REP_NONE, 1);
    node->inputs[0] = result;
    graph_append(b->graph, node);
}

/* ---- Assumptions */

void check_validity(Builder *b) {
    if (!b->may_be_stale || !is_reachable(b)) return;
    b->may_be_stale = false;
    b->compilation->checks_validity = true;
    Node *flag = load(b, WIDTH_32, b->graph->stack, FIELD(CompiledFrame, is_invalid), ALIAS_VOLATILE);
    guard_with(b, test_ints(flag, COND_EQ, integer(b, 0)), state_of_kind(b, STATE_STALE), "invalidated");
}

bool assume_protectors(Builder *b, uint32_t bits) {
    if (!protectors_hold(b->cx, bits)) return false;
    b->compilation->protectors |= bits;
    check_validity(b);
    return true;
}

void assume_unchanged(Builder *b, const void *object, Key key) {
    check_validity(b);
    VECTOR_EACH (known, &b->compilation->assumptions) {
        if (known->object == object && known->key == key) return;
    }
    LIST_PUSH(b->graph, &b->compilation->assumptions, (Assumption){object, key});
}

Node *load_watched(Builder *b, Object *holder, Key key, Property property) {
    const Value *slot = object_slot(holder, (uint32_t)property.slot);
    assume_unchanged(b, holder, key);
    pointer(b, holder);
    if (!(property.attributes & MUTATED)) return constant(b, *slot);
    return load_value(b, pointer(b, slot), 0, ALIAS_PROPERTY,
                      property.attributes & ACCESSOR ? MAY_INTERNAL : MAY_VALUE);
}

bool assume_inherited(Builder *b, Ref shape, Key key, Object **holder, Property *property) {
    TRY(find_inherited(b->cx, shape, key, holder, property));
    for (Object *link = first_prototype(b->cx, shape); link;
         link = link == *holder ? NULL : object_shape(link)->prototype) {
        assume_unchanged(b, link, key);
    }
    return true;
}

Ref shape_constant(Builder *b, const Shape *shape) {
    pointer(b, shape);
    return ref_of(shape);
}

/* ---- Memory and arithmetic */

static Node *append_typed(Builder *b, Node *node, uint16_t type) {
    node->type = type;
    return graph_append(b->graph, node);
}

Node *load(Builder *b, Width width, Node *base, int32_t offset, uint16_t alias) {
    return append_typed(b, access_new(b->graph, width, base, NULL, offset, NULL, alias), 0);
}

Node *load_storage(Builder *b, Node *owner, int32_t offset, uint16_t alias) {
    Node *node = access_new(b->graph, WIDTH_64, owner, nullptr, offset, nullptr, alias);
    node->is_derived = true;
    return graph_append(b->graph, node);
}

Node *load_value(Builder *b, Node *base, int32_t offset, uint16_t alias, uint16_t type) {
    return append_typed(b, access_new(b->graph, WIDTH_64, base, NULL, offset, NULL, alias), type);
}

Node *load_indexed(Builder *b, Width width, Node *base, Node *index, uint16_t alias, uint16_t type) {
    return append_typed(b, access_new(b->graph, width, base, index, 0, NULL, alias), type);
}

void store_raw(Builder *b, Width width, Node *base, int32_t offset, Node *value, uint16_t alias) {
    graph_append(b->graph, access_new(b->graph, width, base, NULL, offset, value, alias));
}

void store_indexed(Builder *b, Width width, Node *base, Node *index, Node *value, uint16_t alias) {
    graph_append(b->graph, access_new(b->graph, width, base, index, 0, value, alias));
}

void barrier(Builder *b, Node *owner, Node *value, Node *items, Node *index) {
    Node *node = node_new(b->graph, IR_BARRIER, REP_NONE, 4);
    memcpy(node->inputs, (Node *[]){owner, value, items, index}, 4 * sizeof(Node *));
    graph_append(b->graph, node);
}

Node *allocate(Builder *b, size_t size, Ref shape, CellKind kind, uint16_t flags) {
    assert(size <= SMALL_LIMIT);
    Node *node = node_new(b->graph, IR_ALLOCATE, REP_WORD, 0);
    node->size = (uint16_t)align_up(size, GRANULE);
    memcpy(&node->bits, &(Cell){shape, kind, AGE_YOUNG, flags}, sizeof(Cell));
    return append_typed(b, node, kind >= KIND_OBJECT ? MAY_OBJECT : MAY_INTERNAL);
}

void initialize(Builder *b, Width width, Node *cell, int32_t offset, Node *value, uint16_t alias) {
    /* The cell is zeroed, but a length is stored anyway so that loads of it fold. */
    if (is_constant(value) && value->bits == 0 && alias != ALIAS_BOUNDS) return;
    Node *node = access_new(b->graph, width, cell, NULL, offset, value, alias);
    node->is_initializing = true;
    graph_append(b->graph, node);
}

Node *alu(Builder *b, Alu op, Node *left, Node *right) {
    return graph_alu(b->graph, op,
                     left->rep == REP_INT    ? WIDTH_32
                     : left->rep == REP_WORD ? WIDTH_64
                                             : WIDTH_F64,
                     left, right);
}

Node *convert(Builder *b, NodeOp op, Node *value) {
    bool can_fail = (op & REQUIRED) && value->op != IR_BOX_INT;
    return graph_convert(b->graph, op, value, can_fail ? current_state(b) : NULL);
}

Node *box_unsigned(Builder *b, Node *bits) {
    if (graph_evaluate(b->graph, COND_LT, WIDTH_32, bits, integer(b, 0)) == 0) return convert(b, IR_BOX_INT, bits);
    Node *node = node_new(b->graph, IR_INT_TO_FLOAT, REP_FLOAT, 1);
    node->width = WIDTH_64;
    node->inputs[0] = bits;
    return convert(b, IR_BOX_NUMBER, graph_append(b->graph, node));
}

Node *scalar(Builder *b, ScalarOp op, Node *value) {
    return graph_scalar(b->graph, op,
                        op == SCALAR_DEMOTE     ? WIDTH_F32
                        : value->rep == REP_INT ? WIDTH_32
                                                : WIDTH_F64,
                        value, nullptr);
}

/* ---- Calls to C */

static Node *call_node(Builder *b, Node *function, Width result, uint16_t effects, bool has_site, Node *const *values,
                       uint32_t count) {
    Node *node = node_new(b->graph, IR_CALL,
                          result < WIDTH_64    ? REP_INT
                          : result == WIDTH_64 ? REP_WORD
                                               : REP_FLOAT,
                          count + 1 + has_site);
    node->width = result;
    node->alias = effects;
    node->site = has_site ? current_site(b) : 0;
    node->inputs[0] = function;
    if (has_site) node->inputs[1] = b->graph->context;
    for (uint32_t i = 0; i < count; i++) node->inputs[1 + has_site + i] = values[i];
    b->may_be_stale |= effects == ALIAS_ALL;
    return append_typed(b, node, result == WIDTH_64 ? MAY_ANYTHING : 0);
}

Node *call_pure(Builder *b, const void *function, Width result, uint16_t effects, Node *const *values, uint32_t count) {
    return call_node(b, pointer(b, function), result, effects, false, values, count);
}

Node *call_unchecked(Builder *b, Node *function, Node *const *values, uint32_t count) {
    return call_node(b, function, WIDTH_64, ALIAS_ALL, true, values, count);
}

void restore_pinned_registers(Builder *b) {
    graph_set_fixed(b->graph, INT_TAG_REGISTER, word(b, INT_TAG));
    graph_set_fixed(b->graph, NOT_CELL_REGISTER, word(b, NOT_CELL_MASK));
}

Node *check_exception(Builder *b, Node *result) {
    Test test = result->rep == REP_INT ? test_ints(result, COND_NE, integer(b, 0))
                                       : test_words(result, COND_NE, word(b, EXCEPTION));
    guard_with(b, test, state_for_throw(b), "an exception");
    return result;
}

Node *call_throwing(Builder *b, const void *function, Width result, uint16_t effects, Node *const *values,
                    uint32_t count) {
    return check_exception(b, call_node(b, pointer(b, function), result, effects, true, values, count));
}

Node *call_value(Builder *b, const void *function, Node *const *values, uint32_t count) {
    return call_throwing(b, function, WIDTH_64, ALIAS_ALL, values, count);
}

void call_bool(Builder *b, const void *function, Node *const *values, uint32_t count) {
    call_throwing(b, function, WIDTH_U8, ALIAS_ALL, values, count);
}

static int32_t outgoing_offset(uint32_t index) {
    return (int32_t)(sizeof(CompiledFrame) + index * sizeof(Value));
}

Node *outgoing(Builder *b, Node *const *values, uint32_t count) {
    b->graph->outgoing_size = MAX(b->graph->outgoing_size, count * (uint32_t)sizeof(Value));
    for (uint32_t i = 0; i < count; i++) {
        if (values[i]) store_raw(b, WIDTH_64, b->graph->stack, outgoing_offset(i), values[i], ALIAS_VOLATILE);
    }
    return b->graph->outgoing;
}

Node *outgoing_value(Builder *b, uint32_t index) {
    return load_value(b, b->graph->stack, outgoing_offset(index), ALIAS_VOLATILE, MAY_ANYTHING);
}
