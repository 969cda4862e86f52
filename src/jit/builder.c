/* jit/builder.c: the walk over bytecode: control flow, loops, frame states and the three kinds of entry. */
#include "jit/builder.h"

#include "runtime/async/coroutine.h"

enum {
    MAX_FUNCTION = 40000, /* in words */
    MAX_GRAPH = 60000,    /* in nodes */
    MAX_PEELED_LOOP = 320,
    MAX_REGISTERS = 1500,
};

const Liveness *liveness_of(Builder *b, const Code *code) {
    VECTOR_EACH (known, &b->livenesses) {
        if ((*known)->code == code) return &(*known)->liveness;
    }
    KnownLiveness *known = graph_alloc(b->graph, sizeof *known);
    known->code = code;
    TRY(liveness_compute(&b->graph->arena, code->bytecode, &known->liveness));
    LIST_PUSH(b->graph, &b->livenesses, known);
    pointer(b, code);
    return &known->liveness;
}

static uint32_t current_offset(const Inlining *at) {
    return (uint32_t)(at->pc - at->code->words);
}

/* The VM reads this register though no instruction names it. */
static bool is_implied(const Inlining *at, uint32_t reg) {
    return reg == REG_NEW_TARGET && (at->code->function_template.cell.flags & (FUNCTION_GENERATOR | FUNCTION_ASYNC));
}

static bool is_live(const Inlining *at, uint32_t offset, uint32_t reg) {
    return is_implied(at, reg) ||
           (reg < at->code->bytecode->register_count && register_in(at->liveness->before[offset], reg));
}

Node **live_registers(Builder *b, uint32_t offset) {
    const Inlining *at = b->at;
    Node **values = graph_alloc(b->graph, at->code->register_count * sizeof *values);
    for (uint32_t reg = 0; reg < at->code->register_count; reg++)
        values[reg] = is_live(at, offset, reg) ? at->registers[reg] : NULL;
    return values;
}

/* ---- States */

/* Has the registers that are live at `offset`, but for `written`, and those that `handler` needs. Any may
 * be missing. */
static State *state_new(Builder *b, const Inlining *at, StateKind kind, const uint64_t *live, uint32_t written,
                        const Handler *handler) {
    StateEntry entries[MAX_REGISTERS];
    uint32_t count = 0;
    for (uint32_t word = 0; word < at->liveness->set_size; word++) {
        uint64_t bits = live ? live[word] & ~(written / 64 == word ? (uint64_t)1 << written % 64 : 0) : 0;
        uint32_t caught = handler ? handler->exception_register : 0;
        if (handler)
            bits |=
                at->liveness->before[handler->target][word] & ~(caught / 64 == word ? (uint64_t)1 << caught % 64 : 0);
        if (word == 0 && is_implied(at, REG_COROUTINE)) bits |= 1 << REG_COROUTINE;
        for (; bits; bits &= bits - 1) {
            uint32_t reg = word * 64 + (uint32_t)__builtin_ctzll(bits);
            if (at->registers[reg]) entries[count++] = (StateEntry){reg, at->registers[reg]};
        }
    }
    State *state = graph_alloc(b->graph, sizeof(State) + count * sizeof(StateEntry));
    *state = (State){at->outer_state, at->code, current_offset(at), count, kind};
    memcpy(state->entries, entries, count * sizeof *entries);
    return state;
}

static const Handler *current_handler(const Inlining *at) {
    return bytecode_find_handler(at->code->bytecode, current_offset(at));
}

State *current_state(Builder *b) {
    Inlining *at = b->at;
    if (!at->state)
        at->state = state_new(b, at, STATE_RETRY, at->liveness->before[current_offset(at)], UINT32_MAX, NULL);
    return at->state;
}

State *state_for_throw(Builder *b) {
    const Handler *handler = current_handler(b->at);
    return handler || b->at->caller_catches ? state_new(b, b->at, STATE_THROW, NULL, UINT32_MAX, handler) : NULL;
}

uint32_t current_site(Builder *b) {
    const Inlining *at = b->at;
    LIST_PUSH(b->graph, &b->compilation->sites,
              (Site){{at->code, current_offset(at), at->is_construct}, at->outer_site});
    return b->compilation->sites.count;
}

/* ---- Loops */

typedef struct OpenLoop {
    struct OpenLoop *outer;
    const Word *header;
    Target target;
} OpenLoop;

static const Word *find_loop_end(const Word *header, bool *is_innermost) {
    *is_innermost = true;
    const Word *pc = header + SIZE_LOOP;
    for (; pc->opcode != OP_LOOP_BACK || pc + pc[1].operand != header; pc += instruction_size(pc)) {
        *is_innermost &= pc->opcode != OP_LOOP && (opcode_info[pc->opcode].effects & SUSPENDS) != SUSPENDS;
    }
    return pc;
}

static void find_written(const Word *from, const Word *to, bool *is_written) {
    for (const Word *pc = from; pc < to; pc += instruction_size(pc)) {
        const OpcodeInfo *info = &opcode_info[pc->opcode];
        for (uint32_t i = 0; i + 1 < info->size; i++) {
            OperandKind kind = info->operands[i];
            if (kind == OPERAND_DST || kind == OPERAND_DST2) is_written[pc[i + 1].index] = true;
            if (kind == OPERAND_DST2 || kind == OPERAND_BOTH2) is_written[pc[i + 1].index + 1] = true;
        }
    }
}

static Value stop_for_interrupt(Context *cx) {
    return check_interrupt(cx) ? throw_stack_overflow(cx) : EXCEPTION;
}

/* No handler of this function can take what this throws: it is a termination, or the function has not begun. */
static void stop_if(Builder *b, Test test) {
    Target stop = {.is_cold = true}, go = {0};
    bool may_be_stale = b->may_be_stale;
    jump_if(b, test, &stop);
    jump(b, &go);
    land(b, &stop);
    return_now(b, call_unchecked(b, pointer(b, stop_for_interrupt), NULL, 0));
    land(b, &go);
    b->may_be_stale = may_be_stale;
}

static OpenLoop *open_loop(Builder *b, OpenLoop *outer, const Word *end) {
    Inlining *at = b->at;
    OpenLoop *loop = graph_alloc(b->graph, sizeof *loop);
    *loop = (OpenLoop){outer, at->pc};
    uint32_t count = at->code->register_count;
    bool *is_written = graph_alloc(b->graph, count + 1);
    find_written(at->pc, end, is_written);
    check_validity(b);
    jump_with(b, &loop->target, live_registers(b, current_offset(at)), count);
    BasicBlock *header = loop->target.block;
    if (!header) return loop;
    for (uint32_t reg = 0; reg < count; reg++) {
        Node **value = &loop->target.values[reg];
        if (!*value || !is_written[reg]) {
            *value = NULL;
            continue;
        }
        Node *phi = node_new(b->graph, IR_PHI, REP_WORD, 0);
        phi_add_input(b->graph, phi, *value);
        phi->type = MAY_ANYTHING;
        phi->block = header;
        phi->next = header->phis;
        at->registers[reg] = header->phis = *value = phi;
    }
    block_start(b->graph, header);
    return loop;
}

static void close_loop(Builder *b, OpenLoop *loop) {
    check_validity(b);
    stop_if(b, test_ints(load(b, WIDTH_32, b->graph->context, FIELD(Context, interrupt), ALIAS_VOLATILE), COND_NE,
                         integer(b, 0)));
    jump_with(b, &loop->target, b->at->registers, b->at->code->register_count);
}

/* ---- The walk */

static bool build_move(Builder *b) {
    const Word *pc = b->at->pc;
    switch (pc->opcode) {
    case OP_MOVE: set_result(b, operand(b, 2)); return true;
    case OP_LOAD_UNDEFINED: set_result(b, undefined(b)); return true;
    case OP_LOAD_NULL: set_result(b, constant(b, VALUE_NULL)); return true;
    case OP_LOAD_TRUE: set_result(b, constant(b, VALUE_TRUE)); return true;
    case OP_LOAD_FALSE: set_result(b, constant(b, VALUE_FALSE)); return true;
    case OP_LOAD_HOLE: set_result(b, constant(b, VALUE_HOLE)); return true;
    case OP_LOAD_INT: set_result(b, constant(b, int_value(pc[2].operand))); return true;
    case OP_LOAD_CONST: set_result(b, constant(b, b->at->code->constants[pc[2].index])); return true;
    case OP_JUMP: jump_to_offset(b, pc[1].operand); return true;
    case OP_RETURN: leave_function(b, operand(b, 1)); return true;
    default: return false;
    }
}

static void build_instruction(Builder *b) {
    bool is_built = build_move(b) || build_object_access(b) || build_call_instruction(b) || build_test(b) ||
                    build_operator(b) || build_element_access(b) || build_allocation(b) || build_iteration(b) ||
                    build_suspension(b);
    if (!is_built) UNREACHABLE();
}

static void take_jumps(Builder *b) {
    Inlining *at = b->at;
    Target *target = at->targets[current_offset(at)];
    if (!target) return;
    jump_to_offset(b, 0);
    at->targets[current_offset(at)] = NULL;
    land(b, target);
    memcpy(at->registers, target->values, target->count * sizeof(Node *));
}

/* The walk may be inside a loop that it has not opened: one that it started in the middle of, or whose first turn it is
 * peeling off. At the end of that turn it goes back and opens the loop. So each loop in the graph has one way in. */
static void walk(Builder *b, const Word *pc) {
    Inlining *at = b->at;
    const Word *end = at->code->words + at->code->bytecode->word_count;
    OpenLoop *loop = NULL;
    for (bool has_gone_back = false; pc < end && b->graph->node_count < MAX_GRAPH;) {
        at->pc = pc;
        at->state = NULL;
        take_jumps(b);
        bool closes = pc->opcode == OP_LOOP_BACK && loop && loop->header == pc + pc[1].operand;
        if (closes) {
            at->pc = loop->header;
            if (is_reachable(b)) close_loop(b, loop);
            loop = loop->outer;
        } else if (is_reachable(b) && pc->opcode == OP_LOOP_BACK) {
            pc += pc[1].operand;
            has_gone_back = true;
            continue;
        } else if (is_reachable(b) && pc->opcode == OP_LOOP) {
            bool is_innermost;
            const Word *last = find_loop_end(pc, &is_innermost);
            if (has_gone_back || !is_innermost || at->code->is_hidden || last - pc > MAX_PEELED_LOOP)
                loop = open_loop(b, loop, last);
        } else if (is_reachable(b)) {
            build_instruction(b);
        }
        has_gone_back = false;
        pc += instruction_size(pc);
    }
}

static Inlining *inlining_new(Builder *b, Code *code) {
    Inlining *at = graph_alloc(b->graph, sizeof *at);
    at->code = code;
    at->pc = code->words;
    at->liveness = TRY(liveness_of(b, code));
    at->registers = graph_alloc(b->graph, (code->register_count + 1) * sizeof(Node *));
    at->targets = graph_alloc(b->graph, code->bytecode->word_count * sizeof(Target *));
    for (uint32_t reg = 0; reg < code->register_count; reg++) at->registers[reg] = undefined(b);
    return at;
}

bool can_build(const Code *code) {
    return code->bytecode->word_count <= MAX_FUNCTION && code->register_count <= MAX_REGISTERS;
}

Node *build_inlined(Builder *b, Code *code, const Call *call, Node *scope) {
    Inlining *caller = b->at, *at = inlining_new(b, code);
    const Handler *handler = current_handler(caller);
    /* A step may go on in two places, so it keeps all that was live before it. */
    bool is_step = call->kind == STATE_STEP;
    const uint64_t *live =
        caller->liveness->before[current_offset(caller) + (is_step ? 0 : instruction_size(caller->pc))];
    uint32_t written = is_step || call->kind == STATE_SETTER ? UINT32_MAX : caller->pc[1].index;
    at->outer_state = state_new(b, caller, call->kind, live, written, handler);
    at->outer_state->object = call->object;
    at->outer_site = current_site(b);
    at->caller = caller;
    at->caller_catches = caller->caller_catches || handler || call->kind == STATE_EXECUTOR;
    at->depth = caller->depth + 1;
    at->frequency = call_frequency(b, call);
    at->is_construct = call->new_target;
    at->call = call;
    at->registers[REG_CALLEE] = call->callee;
    at->registers[REG_THIS] = call->receiver;
    at->registers[REG_SCOPE] = scope;
    if (call->new_target) at->registers[REG_NEW_TARGET] = call->new_target;
    for (uint32_t i = 0; i < MIN(call->count, code->parameter_count); i++)
        at->registers[REG_PARAMETERS + i] = call->values[i];
    b->inlined_words += code->bytecode->word_count;
    b->at = at;
    walk(b, code->words);
    b->at = caller;
    b->graph->current = NULL;
    return land(b, &at->returned);
}

/* ---- Entries */

static Node *entry_node(Builder *b, NodeOp op, uint32_t number, uint16_t type) {
    Node *node = node_new(b->graph, op, REP_WORD, op == IR_PARAMETER);
    if (op == IR_PARAMETER) node->inputs[0] = b->entry;
    static const Register arguments[] = ARGUMENT_REGISTERS;
    node->bits = op == IR_ARGUMENT ? arguments[number] : number;
    node->type = type;
    return graph_append(b->graph, node);
}

static void enter_by_call(Builder *b) {
    const Code *code = b->at->code;
    Node **registers = b->at->registers;
    registers[REG_CALLEE] = load_value(b, b->entry, FIELD(Args, callee), ALIAS_IMMUTABLE, MAY_OBJECT);
    registers[REG_THIS] = load_value(b, b->entry, FIELD(Args, receiver), ALIAS_IMMUTABLE, MAY_VALUE);
    registers[REG_SCOPE] =
        load_value(b, registers[REG_CALLEE], FIELD(Function, captured), ALIAS_IMMUTABLE, MAY_ANYTHING);
    if (code->function_template.cell.flags & FUNCTION_CONSTRUCTOR) {
        registers[REG_NEW_TARGET] =
            load_value(b, b->entry, FIELD(Args, new_target), ALIAS_IMMUTABLE, MAY_OBJECT | MAY_NULLISH);
    }
    for (uint32_t i = 0; i < code->parameter_count; i++)
        registers[REG_PARAMETERS + i] = entry_node(b, IR_PARAMETER, i, MAY_VALUE);
    b->at->is_construct = code->info->is_class;
    b->compilation->keeps_entry = code->bytecode->info.reads_arguments;
}

static void enter_by_loop(Builder *b) {
    for (uint32_t reg = 0; reg < b->at->code->register_count; reg++) {
        if (!is_live(b->at, b->compilation->entry_offset, reg)) continue;
        b->at->registers[reg] = load_value(b, b->entry, FIELD(Frame, registers) + (int32_t)(reg * sizeof(Value)),
                                           ALIAS_VOLATILE, MAY_ANYTHING);
    }
    b->compilation->keeps_entry = true;
}

static const ResumePoint *resumed_point(const Builder *b) {
    const Word *pc = b->at->pc;
    return &b->at->code->points[pc[pc->opcode == OP_GENERATOR_START ? 1 : 3].index];
}

static void enter_by_resume(Builder *b) {
    const ResumePoint *point = resumed_point(b);
    for (uint32_t i = 0; i < point->saved_count; i++) {
        b->at->registers[point->saved[i]] = load_value(
            b, b->entry, FIELD(Coroutine, saved) + (int32_t)(i * sizeof(Value)), ALIAS_VOLATILE, MAY_ANYTHING);
    }
    b->at->registers[REG_COROUTINE] = b->entry;
}

static const Word *deliver(Builder *b, Node *sent) {
    Inlining *at = b->at;
    const ResumePoint *point = b->resumed = resumed_point(b);
    b->restored = graph_alloc(b->graph, point->saved_count * sizeof(Node *));
    for (uint32_t i = 0; i < point->saved_count; i++) b->restored[i] = at->registers[point->saved[i]];
    if (at->pc->opcode == OP_AWAIT_STEP) {
        set_result(b, undefined(b));
        jump_to_offset_if(b, test_words(sent, COND_EQ, word(b, VALUE_DONE)), at->pc[4].operand);
    }
    if (at->pc->opcode != OP_GENERATOR_START) set_result(b, sent);
    return at->pc + instruction_size(at->pc);
}

/* A function that has had one closure gets its scope as a constant, and with that the `const`s and functions
 * around it. */
static void specialize(Builder *b) {
    Code *code = b->at->code;
    if (!code->only_closure) return;
    bool *is_written = graph_alloc(b->graph, code->register_count + 1);
    find_written(code->words, code->words + code->bytecode->word_count, is_written);
    assume_unchanged(b, code, 0);
    if (!is_written[REG_CALLEE]) b->at->registers[REG_CALLEE] = constant(b, cell_value(code->only_closure));
    if (!is_written[REG_SCOPE]) b->at->registers[REG_SCOPE] = constant(b, code->only_closure->captured[0]);
}

bool graph_build(Graph *graph) {
    TRY(can_build(compilation_of(graph)->code));
    Builder builder = {graph, compilation_of(graph), compilation_of(graph)->cx}, *b = &builder;
    b->at = TRY(inlining_new(b, compilation_of(graph)->code));
    /* A coroutine's entries are shared among its resume points. */
    b->at->frequency = (float)(compilation_of(graph)->code->bytecode->point_count + 1);
    const Word *pc = b->at->pc += compilation_of(graph)->entry_offset;
    bool is_resume = compilation_of(graph)->entry_kind == ENTRY_RESUME;
    b->entry = entry_node(b, IR_ARGUMENT, 1, is_resume ? MAY_OBJECT : 0);
    Node *sent = is_resume ? entry_node(b, IR_ARGUMENT, 2, MAY_VALUE) : NULL;
    stop_if(b, test_words(graph->stack, COND_BELOW,
                          load(b, WIDTH_64, graph->context, FIELD(Context, entry_limit), ALIAS_VOLATILE)));
    (is_resume ? enter_by_resume : compilation_of(graph)->entry_kind == ENTRY_LOOP ? enter_by_loop : enter_by_call)(b);
    specialize(b);
    walk(b, is_resume ? deliver(b, sent) : pc);
    return graph->node_count < MAX_GRAPH;
}
