/* jit/build_calls.c: calls and constructions, and which of them to inline. */
#include "jit/builder.h"

#include "frontend/bytecode/runtime.h"
#include "runtime/interpreter/call.h"
#include "runtime/interpreter/error.h"
#include "runtime/interpreter/operators.h"

/* Sizes are in words of bytecode. */
enum {
    TINY_CALLEE = 60,
    MAX_CALLEE = 400,
    INLINING_BUDGET = 1600,
    TINY_INLINING_BUDGET = 4000,
    DEEPEST_INLINING = 7,
    MAX_TARGETS = 4,
    CALL_GUESSES = 3,
};

/* How often a call must be made, for each entry into the machine code, to be worth inlining. */
constexpr float TINY_FREQUENCY = 0.05f;
constexpr float LARGE_FREQUENCY = 0.4f;

FunctionTemplate *known_template(const Node *callee) {
    if (is_constant(callee))
        return callee->type == MAY_OBJECT && has_kind(callee->bits, KIND_FUNCTION)
                   ? as_function(callee->bits)->function_template
                   : NULL;
    return callee->op == IR_ALLOCATE ? callee->detail : NULL;
}

Node *captured_value(Builder *b, Node *function) {
    if (function->op == IR_ALLOCATE && function->detail) return function->captured;
    return load_value(b, function, FIELD(Function, captured), ALIAS_IMMUTABLE, MAY_ANYTHING);
}

Node *outgoing_args(Builder *b, const Call *call) {
    enum { HEAD = sizeof(Args) / sizeof(Value) };
    Node **record = graph_alloc(b->graph, (HEAD + call->count) * sizeof *record);
    memcpy(record,
           (Node *[HEAD]){call->callee, call->receiver, call->new_target ? call->new_target : undefined(b),
                          word(b, call->count)},
           HEAD * sizeof *record);
    for (uint32_t i = 0; i < call->count; i++) record[HEAD + i] = call->values[i];
    /* The callee may well add properties. */
    for (uint32_t i = 0; i < HEAD + call->count; i++) record[i]->likely_shape = 0;
    return outgoing(b, record, HEAD + call->count);
}

/* See reads_arguments_at_once. */
static bool may_exit(const Builder *b) {
    return !has_given_up(b, 1) && !(b->at->caller && b->at->code->bytecode->info.reads_arguments);
}

void throw_if(Builder *b, Test test, const void *thrower, Node *detail) {
    if (may_exit(b)) {
        guard(b, negated(test), "it throws");
        return;
    }
    Target fails = {.is_cold = true}, holds = {0};
    jump_if(b, test, &fails);
    jump(b, &holds);
    land(b, &fails);
    build_throw(b, thrower, detail);
    land(b, &holds);
}

void build_throw(Builder *b, const void *thrower, Node *detail) {
    call_unchecked(b, pointer(b, thrower), &detail, 1);
    check_exception(b, word(b, EXCEPTION));
}

/* ---- Inlining */

/* The interpreter cannot read the arguments of a frame that it did not enter, so nothing may exit before they
 * are read. */
static bool reads_arguments_at_once(const Code *code) {
    bool may_have_exited = false;
    for (const Word *pc = code->words; pc < code->words + code->bytecode->word_count; pc += instruction_size(pc)) {
        bool reads = pc->opcode == OP_NEW_ARGUMENTS || pc->opcode == OP_NEW_REST;
        if (reads && may_have_exited) return false;
        may_have_exited |=
            !reads && pc->opcode > OP_SET_SCOPED && pc->opcode != OP_COERCE_THIS && pc->opcode != OP_CHECK_CONSTRUCT;
    }
    return true;
}

float call_frequency(const Builder *b, const Call *call) {
    const Inlining *at = b->at;
    if (!call->site || b->cx->options.jit_eager) return at->frequency;
    return at->frequency * (float)call->site->count / (float)MAX(at->code->entry_count, 1);
}

bool should_inline(Builder *b, const Code *code, const Call *call) {
    if (b->compilation->cx->options.is_profiled) return false;
    if (!code->words || code->function_template.realm != b->cx->realm || !can_build(code) ||
        b->at->depth >= DEEPEST_INLINING)
        return false;
    uint32_t size = code->bytecode->word_count, recursions = 0;
    for (const Inlining *at = b->at; at; at = at->caller) recursions += at->code == code;
    float frequency = !is_reachable(b) || b->graph->current->is_cold ? 0 : call_frequency(b, call);
    bool fits = size <= TINY_CALLEE
                    ? frequency >= TINY_FREQUENCY && b->inlined_words < TINY_INLINING_BUDGET
                    : frequency >= LARGE_FREQUENCY && size <= MAX_CALLEE && b->inlined_words + size < INLINING_BUDGET;
    return fits && recursions <= 1 && (!code->bytecode->info.reads_arguments || reads_arguments_at_once(code)) &&
           liveness_of(b, code);
}

static Node *call_entry(Builder *b, Node *function_template, const Call *call) {
    Node *args = outgoing_args(b, call);
    Node *result = call_unchecked(
        b, load(b, WIDTH_64, function_template, FIELD(FunctionTemplate, entry), ALIAS_VOLATILE), &args, 1);
    result->type = MAY_VALUE;
    return check_exception(b, result);
}

/* The callee is known to have this routine. */
static Node *call_template(Builder *b, FunctionTemplate *function_template, Call *call) {
    if (function_template->realm != b->cx->realm)
        return call_value(b, call_in_other_realm, NODES(outgoing_args(b, call)));
    if (function_template->cell.kind == KIND_CODE) {
        Code *code = (Code *)function_template;
        return should_inline(b, code, call) ? build_inlined(b, code, call, captured_value(b, call->callee))
                                            : call_entry(b, pointer(b, function_template), call);
    }
    Node *result = has_given_up(b, CALL_GUESSES) ? NULL : build_builtin(b, function_template, call);
    if (result) return result;
    result = call_value(b, function_template->entry, NODES(outgoing_args(b, call)));
    result->type = MAY_VALUE;
    return result;
}

/* ---- Constructing */

static Node *build_this(Builder *b, Node *new_target) {
    Node *prototype = constant_property(b, new_target, ATOM(prototype));
    if (prototype && prototype->type == MAY_OBJECT)
        return build_object(b, shape_root(b->cx, &plain_class, as_object(prototype->bits), LEARN_INLINE_SLOTS), NULL);
    return NULL;
}

static Node *object_or(Builder *b, Node *result, Node *fallback) {
    Target other = {0}, done = {0};
    jump_unless(b, test_cell(b, result), &other);
    jump_unless(b, test_kind(b, result, COND_ABOVE_EQ, KIND_OBJECT), &other);
    jump_with(b, &done, &result, 1);
    land(b, &other);
    jump_with(b, &done, &fallback, 1);
    return land(b, &done);
}

static Node *construct_template(Builder *b, FunctionTemplate *function_template, Call *call) {
    if (!(function_template->cell.flags & FUNCTION_NEEDS_THIS)) return call_template(b, function_template, call);
    /* Where the prototype has to be fetched, script could run before the constructor's guards, so nothing
     * is inlined. */
    call->object = TRY(build_this(b, call->new_target));
    call->receiver = call->object;
    return object_or(b, call_template(b, function_template, call), call->object);
}

/* ---- Finding the callee */

void guard_callable(Builder *b, Node *value) {
    guard(b, test_cell(b, value), "not a function");
    guard(b, test_kind(b, value, COND_ABOVE_EQ, KIND_CALLABLE_PROXY), "not a function");
}

static FunctionTemplate *guess_template(Builder *b, Call *call) {
    const CallSite *site = call->site;
    /* A wrong guess here changes the feedback, so it is never made twice. */
    if (!site || !site->function_template) return NULL;
    if (site->function) {
        if (site->function->object.cell.kind != KIND_FUNCTION) return NULL;
        Node *expected = constant(b, cell_value(site->function));
        guard(b, test_words(call->callee, COND_EQ, expected), "another function");
        if (call->new_target == call->callee) call->new_target = expected;
        call->callee = expected;
        return site->function_template;
    }
    guard_callable(b, call->callee);
    guard(b,
          test_words(load(b, WIDTH_64, call->callee, FIELD(Function, function_template), ALIAS_IMMUTABLE), COND_EQ,
                     pointer(b, site->function_template)),
          "another function");
    return site->function_template;
}

/* A method found through a few shapes is one of a few constants, each of which gets its own call. */
static Node *build_polymorphic(Builder *b, const Call *call) {
    const Node *phi = call->callee;
    if (phi->op != IR_PHI || phi->type != MAY_OBJECT || phi->input_count > MAX_TARGETS || call->new_target) return NULL;
    for (uint32_t i = 0; i < phi->input_count; i++) TRY(is_constant(phi->inputs[i]) && known_template(phi->inputs[i]));
    Target done = {0};
    for (uint32_t i = 0; i < phi->input_count; i++) {
        Target next = {0};
        Call one = *call;
        one.callee = phi->inputs[i];
        if (i + 1 < phi->input_count) jump_unless(b, test_words(call->callee, COND_EQ, one.callee), &next);
        jump_with(b, &done, NODES(call_template(b, known_template(one.callee), &one)));
        land(b, &next);
    }
    return land(b, &done);
}

static Node *call_unknown(Builder *b, const Call *call) {
    if (call->new_target) return call_value(b, construct_checked, NODES(outgoing_args(b, call)));
    if (has_given_up(b, CALL_GUESSES + 1)) return call_value(b, call_checked, NODES(outgoing_args(b, call)));
    guard_callable(b, call->callee);
    Node *function_template = load(b, WIDTH_64, call->callee, FIELD(Function, function_template), ALIAS_IMMUTABLE);
    Target other_realm = {.is_cold = true}, done = {0};
    if (!assume_protectors(b, PROTECTOR_ONE_REALM)) jump_unless(b, test_same_realm(b, function_template), &other_realm);
    jump_with(b, &done, NODES(call_entry(b, function_template, call)));
    land(b, &other_realm);
    if (is_reachable(b)) jump_with(b, &done, NODES(call_value(b, call_checked, NODES(outgoing_args(b, call)))));
    return land(b, &done);
}

Node *build_call(Builder *b, Call *call) {
    if (!is_reachable(b)) return undefined(b);
    FunctionTemplate *function_template = known_template(call->callee);
    Node *result = function_template ? NULL : build_polymorphic(b, call);
    if (result) return result;
    if (!function_template) function_template = guess_template(b, call);
    if (function_template && !call->new_target) return call_template(b, function_template, call);
    result = function_template && (function_template->cell.flags & FUNCTION_CONSTRUCTOR)
                 ? construct_template(b, function_template, call)
                 : NULL;
    return result ? result : call_unknown(b, call);
}

static Node *build_call_with_list(Builder *b) {
    const Word *pc = b->at->pc;
    Call call = {operand(b, 2), pc->opcode == OP_CALL_METHOD ? operand(b, 3) : undefined(b), .kind = STATE_CALL};
    call.new_target = pc->opcode == OP_CONSTRUCT ? operand(b, 3) : NULL;
    call.values = operand_list(b, &call.count);
    call.site = &b->at->code->calls[pc[opcode_info[pc->opcode].size - 2].index];
    return exit_if_unseen(b, !call.site->count && !call.site->is_polymorphic) ? undefined(b) : build_call(b, &call);
}

static Node *build_call_with_array(Builder *b, bool constructs) {
    Call call = {operand(b, 2), constructs ? undefined(b) : operand(b, 3), constructs ? operand(b, 3) : NULL,
                 .kind = STATE_CALL};
    call.values = known_elements(b, operand(b, 4), &call.count);
    if (call.values) return build_call(b, &call);
    return call_value(b, constructs ? construct_spread : call_spread,
                      NODES(operand(b, 2), operand(b, 3), operand(b, 4)));
}

static Node *build_coerce_this(Builder *b, Node *value) {
    if (value->type == MAY_OBJECT) return value;
    if (value->type == MAY_NULLISH) return constant(b, cell_value(b->cx->realm->global));
    if (b->at->pc->feedback == SEEN_REFERENCE && may_exit(b)) {
        guard(b, test_cell(b, value), "not an object");
        guard(b, test_kind(b, value, COND_ABOVE_EQ, KIND_OBJECT), "not an object");
        return value;
    }
    Node *object = call_pure(b, coerce_this, WIDTH_64, 0, NODES(b->graph->context, value));
    object->type = MAY_OBJECT;
    return object;
}

static Node *build_derived_result(Builder *b, Node *result, Node *receiver) {
    if (result != undefined(b)) return call_throwing(b, derived_result, WIDTH_64, 0, NODES(result, receiver));
    throw_if(b, test_is(b, receiver, VALUE_HOLE), throw_unbound, constant(b, ATOM(this)));
    return receiver;
}

bool build_call_instruction(Builder *b) {
    const Word *pc = b->at->pc;
    uint32_t count;
    Node *result, **values;
    switch (pc->opcode) {
    case OP_CALL ... OP_CONSTRUCT: result = build_call_with_list(b); break;
    case OP_CALL_SPREAD:
    case OP_CONSTRUCT_SPREAD: result = build_call_with_array(b, pc->opcode == OP_CONSTRUCT_SPREAD); break;
    case OP_RUNTIME:
        values = operand_list(b, &count);
        result = pc[2].index == RUNTIME_REGEXP ? build_regexp_literal(b, values[1]) : NULL;
        if (result) break;
        result = call_value(b, runtime_operations[pc[2].index],
                            NODES(outgoing(b, values, count), integer(b, (int32_t)count)));
        break;
    case OP_COERCE_THIS: result = build_coerce_this(b, operand(b, 2)); break;
    case OP_DERIVED_RESULT: result = build_derived_result(b, operand(b, 2), operand(b, 3)); break;
    case OP_CHECK_CONSTRUCT:
        throw_if(b, test_is(b, operand(b, 1), VALUE_UNDEFINED), throw_class_call, pointer(b, b->at->code));
        return true;
    case OP_THROW: build_throw(b, throw_from, operand(b, 1)); return true;
    default: return false;
    }
    set_result(b, result);
    return true;
}
