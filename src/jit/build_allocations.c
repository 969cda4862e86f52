/* jit/build_allocations.c: literals, closures and scopes, made inline where they are small. */
#include "jit/builder.h"

#include "runtime/interpreter/operators.h"
#include "runtime/object/layout.h"
#include "runtime/object/regexp_object.h"

static int32_t nth(int32_t start, uint32_t index) {
    return start + (int32_t)(index * sizeof(Value));
}

static Node *as_object_node(Node *node) {
    node->type = MAY_OBJECT;
    return node;
}

Node *build_object(Builder *b, Shape *shape, Node *const *values) {
    if (shape->root->trial_left && shape->root->most_used) shape_end_trial(shape->root);
    /* While its root is on trial, the size of such objects has yet to be settled. */
    if (shape->root->trial_left || shape->count > shape->inline_count) {
        Node *list = values ? outgoing(b, values, shape->count) : word(b, 0);
        return as_object_node(
            call_pure(b, object_from_shape, WIDTH_64, 0, NODES(b->graph->context, pointer(b, shape), list)));
    }
    Node *object = allocate(b, sizeof(Object) + shape->root->inline_capacity * sizeof(Value), shape_constant(b, shape),
                            KIND_OBJECT, 0);
    object->likely_shape = ref_of(shape);
    for (uint32_t i = 0; i < shape->count; i++)
        initialize(b, WIDTH_64, object, nth(sizeof(Object), i), values[i], ALIAS_PROPERTY);
    return object;
}

Node *build_function(Builder *b, Shape *shape, FunctionTemplate *function_template, Node *captured) {
    Node *function = allocate(b, sizeof(Function) + sizeof(Value), shape_constant(b, shape), KIND_FUNCTION, 1);
    initialize(b, WIDTH_64, function, FIELD(Function, function_template), pointer(b, function_template),
               ALIAS_IMMUTABLE);
    initialize(b, WIDTH_64, function, FIELD(Function, captured), captured, ALIAS_IMMUTABLE);
    function->detail = function_template;
    function->captured = captured;
    return function;
}

/* The elements follow the first `head` bytes. */
static Node *allocate_dense(Builder *b, Shape *shape, size_t head, uint32_t capacity, Node *const *values,
                            uint32_t count) {
    CellKind kind = shape->class->kind;
    Node *array = allocate(b, head + capacity * sizeof(Value), shape_constant(b, shape), kind,
                           kind == KIND_ARRAY ? 0 : ARRAY_ODD_PROTOTYPE);
    Node *items = alu(b, ALU_ADD, array, word(b, head));
    initialize(b, WIDTH_64, array, FIELD(Array, items), items, ALIAS_BOUNDS);
    initialize(b, WIDTH_32, array, FIELD(Array, length), integer(b, (int32_t)count), ALIAS_BOUNDS);
    initialize(b, WIDTH_32, array, FIELD(Array, capacity), integer(b, (int32_t)capacity), ALIAS_BOUNDS);
    for (uint32_t i = 0; i < count; i++) initialize(b, WIDTH_64, items, nth(0, i), values[i], ALIAS_ELEMENT);
    array->likely_length = (uint16_t)(count + 1);
    return array;
}

Node *build_array(Builder *b, Node *const *values, uint32_t count) {
    /* For an empty literal, which is nearly always pushed to, and one that is about to be added to. */
    enum { SPARE = 4 };
    const Word *next = b->at->pc + instruction_size(b->at->pc);
    uint32_t capacity = (uint32_t)align_up(count, 2) + (!count || next->opcode == OP_ARRAY_SPREAD ? SPARE : 0);
    if (sizeof(Array) + capacity * sizeof(Value) <= SMALL_LIMIT)
        return allocate_dense(b, common_shape(b->cx, SHAPE_ARRAY), sizeof(Array), capacity, values, count);
    return as_object_node(
        call_pure(b, array_from, WIDTH_64, 0, NODES(b->graph->context, outgoing(b, values, count), word(b, count))));
}

static Node *build_known_arguments(Builder *b, const Call *call, bool is_strict) {
    Value properties[ARGUMENTS_PROPERTIES];
    Shape *shape = arguments_layout(b->cx, is_strict, VALUE_HOLE, call->count, properties);
    Node *object =
        allocate_dense(b, shape, ARGUMENTS_SIZE, (uint32_t)align_up(call->count + 1, 2), call->values, call->count);
    for (uint32_t i = 0; i < ARGUMENTS_PROPERTIES; i++) {
        initialize(b, WIDTH_64, object, nth(sizeof(Array), i),
                   properties[i] ? constant(b, properties[i]) : call->callee, ALIAS_PROPERTY);
    }
    return object;
}

Node **known_elements(Builder *b, Node *list, uint32_t *count) {
    TRY(list->op == IR_ALLOCATE && list->likely_length && !has_given_up(b, 1));
    Cell header;
    memcpy(&header, &list->bits, sizeof header);
    *count = list->likely_length - 1u;
    guard(b, test_shape(b, list, header.shape), "a changed list");
    guard(b, test_kind(b, list, COND_EQ, header.kind), "a changed list");
    guard(b,
          test_ints(load(b, WIDTH_32, list, FIELD(Array, length), ALIAS_BOUNDS), COND_EQ, integer(b, (int32_t)*count)),
          "a changed list");
    if (header.kind == KIND_ARGUMENTS) {
        guard(b, test_is(b, load_value(b, list, sizeof(Array), ALIAS_PROPERTY, MAY_VALUE), int_value((int32_t)*count)),
              "a changed length");
    }
    Node **values = graph_alloc(b->graph, *count * sizeof *values),
         *items = load_storage(b, list, FIELD(Array, items), ALIAS_BOUNDS);
    for (uint32_t i = 0; i < *count; i++) values[i] = load_present(b, items, integer(b, (int32_t)i), NULL);
    return values;
}

static Node *build_clone(Builder *b, Node *source, const PropertyCache *cache) {
    enum { MAX_SHAPES = 3, MAX_KEYS = 16 };
    Target done = {0};
    bool is_complete = !cache->is_megamorphic && cache->count <= MAX_SHAPES && !has_given_up(b, MAX_SHAPES);
    for (uint32_t i = 0; i < MIN(cache->count, MAX_SHAPES); i++) {
        Shape *shape = ref_cell(b->cx->realm, i ? cache->more[i - 1].shape : cache->first.shape);
        is_complete &= shape->count <= MAX_KEYS;
        if (shape->count > MAX_KEYS) continue;
        Target other = {0};
        if (is_complete && i + 1 == cache->count) {
            guard_shape(b, source, shape_constant(b, shape));
        } else {
            jump_unless(b, test_cell(b, source), &other);
            jump_unless(b, test_shape(b, source, shape_constant(b, shape)), &other);
        }
        Node *values[MAX_KEYS], *slots = load_storage(b, source, FIELD(Object, slots), ALIAS_SLOTS);
        for (uint32_t slot = 0; slot < shape->count; slot++) {
            values[slot] = slot < shape->inline_count
                               ? load_value(b, source, nth(sizeof(Object), slot), ALIAS_PROPERTY, MAY_VALUE)
                               : load_value(b, slots, nth(0, slot - shape->inline_count), ALIAS_PROPERTY, MAY_VALUE);
        }
        jump_with(b, &done, NODES(build_object(b, shape, values)));
        land(b, &other);
    }
    jump_with(b, &done, NODES(as_object_node(call_value(b, clone_object, &source, 1))));
    return land(b, &done);
}

Node *build_regexp_literal(Builder *b, Node *site) {
    RegExpPattern *pattern = (RegExpPattern *)TRY(is_constant(site) ? b->at->code->constants[as_int(site->bits)] : 0);
    const Shape *shape = regexp_state(b->cx)->regexp_shape;
    Node *regexp = allocate(b, sizeof(RegExp) + shape->root->inline_capacity * sizeof(Value), shape_constant(b, shape),
                            KIND_OTHER, 0);
    initialize(b, WIDTH_64, regexp, FIELD(RegExp, pattern), pointer(b, pattern), ALIAS_PROPERTY);
    initialize(b, WIDTH_64, regexp, FIELD(RegExp, legacy_realm), pointer(b, b->cx->realm), ALIAS_PROPERTY);
    initialize(b, WIDTH_64, regexp, sizeof(RegExp), constant(b, int_value(0)), ALIAS_PROPERTY);
    return regexp;
}

static Scope *new_scope(Context *cx, Value parent, uint32_t count) {
    return scope_new(cx, parent, count);
}

static Scope *copy_scope(Context *cx, const Scope *scope) {
    return scope_copy(cx, scope);
}

static Node *build_scope(Builder *b, Node *source, uint32_t count, bool copies) {
    size_t size = sizeof(Scope) + count * sizeof(Value);
    if (size > SMALL_LIMIT)
        return call_throwing(b, copies ? (void *)copy_scope : (void *)new_scope, WIDTH_64, 0,
                             NODES(source, integer(b, (int32_t)count)));
    Node *values[SMALL_LIMIT / sizeof(Value)];
    Node *parent = copies ? load_value(b, source, FIELD(Scope, parent), ALIAS_IMMUTABLE, MAY_ANYTHING) : source;
    for (uint32_t i = 0; copies && i < count; i++)
        values[i] = load_value(b, source, nth(FIELD(Scope, slots), i), ALIAS_SCOPE, MAY_ANYTHING);
    Node *scope = allocate(b, size, count, KIND_SCOPE, 0);
    initialize(b, WIDTH_64, scope, FIELD(Scope, parent), parent, ALIAS_IMMUTABLE);
    for (uint32_t i = 0; copies && i < count; i++)
        initialize(b, WIDTH_64, scope, nth(FIELD(Scope, slots), i), values[i], ALIAS_SCOPE);
    return scope;
}

static Node *build_closure(Builder *b) {
    Code *child = code_child(b->cx, b->at->code, b->at->pc[2].index);
    if (child->has_many_closures)
        return build_function(b, child->closure_shape, &child->function_template, operand(b, 3));
    /* The second closure invalidates code that was specialized for the first. */
    return as_object_node(
        call_pure(b, code_closure, WIDTH_64, ALIAS_ALL, NODES(b->graph->context, pointer(b, child), operand(b, 3))));
}

static Node *build_arguments(Builder *b) {
    const Word *pc = b->at->pc;
    const Call *call = b->at->call;
    if (pc->opcode == OP_NEW_ARGUMENTS) {
        if (call && ARGUMENTS_SIZE + (call->count + 2) * sizeof(Value) <= SMALL_LIMIT)
            return build_known_arguments(b, call, pc->flag);
        Node *args = call ? outgoing_args(b, call) : b->entry;
        return as_object_node(call_throwing(b, arguments_new, WIDTH_64, 0, NODES(args, integer(b, pc->flag))));
    }
    if (!call)
        return as_object_node(call_throwing(b, new_rest, WIDTH_64, 0, NODES(b->entry, integer(b, pc[2].operand))));
    uint32_t skipped = MIN(call->count, pc[2].index);
    return build_array(b, call->values + skipped, call->count - skipped);
}

bool build_allocation(Builder *b) {
    const Word *pc = b->at->pc;
    uint32_t count;
    Node *result, **values;
    switch (pc->opcode) {
    case OP_NEW_SCOPE:
    case OP_COPY_SCOPE: result = build_scope(b, operand(b, 2), pc[3].index, pc->opcode == OP_COPY_SCOPE); break;
    case OP_NEW_OBJECT: result = build_object(b, object_shape(new_object_for(b->cx, pc[2].index)), NULL); break;
    case OP_NEW_RECORD:
        result = build_object(b, code_record_shape(b->cx, b->at->code, pc[2].index), operand_list(b, &count));
        break;
    case OP_CLONE_OBJECT: result = build_clone(b, operand(b, 2), &b->at->code->caches[pc[3].index]); break;
    case OP_NEW_ARRAY:
        values = operand_list(b, &count);
        result = build_array(b, values, count);
        break;
    case OP_NEW_CLOSURE: result = build_closure(b); break;
    case OP_NEW_ARGUMENTS:
    case OP_NEW_REST: result = build_arguments(b); break;
    default: return false;
    }
    set_result(b, result);
    return true;
}
