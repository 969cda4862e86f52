/* Bytecode to machine code, a step at a time, for one width of input. The stack holds 64-bit words, and a frame ends
 * with the address of the code that backtracks into it. Rare steps call back into the interpreter's routines. */
#include "asm/assembler.h"
#include "asm/code_space.h"
#include "regexp/program.h"

enum { WORD = 8, INLINE_RANGES_MAX = 12, MACHINE_STEPS_MAX = 1 << 15 };

/* Shared by a matcher and the programs that it has compiled, since any of them may be freed last. */
struct RegExpCodeSpace {
    CodeSpace space;
    size_t references;
};

typedef struct Generator {
    Assembler as;
    const RegExpProgram *program;
    const Step *steps;
    Label *labels; /* for each step that is jumped to; else 0 */
    bool wide;
    Register at, input, length, top, registers, attempt; /* preserved across calls */
    Register arguments[3], unit, table, end, shortest;
    Label backtrack, next_start, overflow, interrupted, done;
    Label fail;        /* `backtrack`, or where that is known to lead */
    Label joined_fail; /* the same, at a step that is jumped to */
} Generator;

#define FIELD(g, name) address_at((g)->attempt, offsetof(Attempt, name))

static Address register_address(Generator *g, int32_t reg) {
    return address_at(g->registers, reg * (int32_t)sizeof(int32_t));
}

static void add(Generator *g, Register to, Register from, int32_t amount) {
    asm_load_address(&g->as, to, address_at(from, amount));
}

static void load_unit(Generator *g, int32_t offset) {
    asm_load(&g->as, g->wide ? WIDTH_U16 : WIDTH_U8, g->unit,
             (Address){g->input, g->at, g->wide, offset * (1 << g->wide)});
}

/* Starts writing the cold section, and gives the label for that place. */
static Label begin_cold(Generator *g) {
    Label label = asm_label(&g->as);
    g->as.is_cold = true;
    asm_bind(&g->as, label);
    return label;
}

static void call(Generator *g, uintptr_t function) {
    asm_move_immediate(&g->as, SCRATCH_REGISTER, function);
    asm_call_register(&g->as, SCRATCH_REGISTER);
}

static void check_interrupt(Generator *g) {
    asm_load(&g->as, WIDTH_64, g->table, FIELD(g, interrupt));
    asm_branch_memory(&g->as, COND_NE, WIDTH_32, address_at(g->table, 0), 0, g->interrupted);
}

/* `second` may be NO_REGISTER. */
static void push_frame(Generator *g, Register first, Register second, Label handler) {
    Assembler *as = &g->as;
    int32_t count = second == NO_REGISTER ? 1 : 2;
    asm_store(as, WIDTH_64, address_at(g->top, 0), first);
    if (count == 2) asm_store(as, WIDTH_64, address_at(g->top, WORD), second);
    asm_label_address(as, g->table, handler);
    asm_store(as, WIDTH_64, address_at(g->top, count * WORD), g->table);
    add(g, g->top, g->top, (count + 1) * WORD);
    asm_load(as, WIDTH_64, g->table, FIELD(g, stack_limit));
    asm_branch(as, COND_ABOVE, WIDTH_64, g->top, g->table, g->overflow);
    g->fail = handler;
}

/* ---- Tests of the unit in `g->unit` */

static void branch_on_range(Generator *g, bool if_inside, uint32_t first, uint32_t last, Label target) {
    if (first == last) {
        asm_branch_immediate(&g->as, if_inside ? COND_EQ : COND_NE, WIDTH_32, g->unit, (int32_t)first, target);
        return;
    }
    add(g, SCRATCH_REGISTER, g->unit, -(int32_t)first);
    asm_branch_immediate(&g->as, if_inside ? COND_BELOW_EQ : COND_ABOVE, WIDTH_32, SCRATCH_REGISTER,
                         (int32_t)(last - first), target);
}

/* Whether the Latin-1 units that have `value` in the table are one run. */
static bool find_single_run(const CharClass *class, uint8_t value, Range *run) {
    const uint8_t *first = memchr(class->latin1, value, 256), *last = memrchr(class->latin1, value, 256);
    if (!first || memchr(first, !value, (size_t)(last - first))) return false;
    *run = (Range){(uint32_t)(first - class->latin1), (uint32_t)(last - class->latin1)};
    return true;
}

static void branch_on_class(Generator *g, const CharClass *class, bool if_member, Label target) {
    Assembler *as = &g->as;
    Label after = asm_label(as), member = if_member ? target : after, other = if_member ? after : target;
    if (g->wide) {
        assert(!as->is_cold);
        Label high = begin_cold(g);
        for (uint32_t i = 0; i < class->range_count; i++)
            branch_on_range(g, true, class->ranges[i].first, class->ranges[i].last, member);
        asm_jump(as, other);
        as->is_cold = false;
        asm_branch_immediate(as, COND_ABOVE, WIDTH_32, g->unit, 255, high);
    }
    Range run;
    if (find_single_run(class, 1, &run)) {
        branch_on_range(g, if_member, run.first, run.last, target);
    } else if (find_single_run(class, 0, &run)) {
        branch_on_range(g, !if_member, run.first, run.last, target);
    } else {
        asm_move_immediate(as, g->table, (uintptr_t)class->latin1);
        asm_branch_memory(as, if_member ? COND_NE : COND_EQ, WIDTH_U8, (Address){g->table, g->unit, 0, 0}, 0, target);
    }
    asm_bind(as, after);
}

static void branch_unless_guard(Generator *g, const Step *step, Label target) {
    if (!step->guard) return;
    Label allowed = asm_label(&g->as);
    asm_branch(&g->as, COND_EQ, WIDTH_64, g->at, g->length, step->guard_allows_end ? allowed : target);
    load_unit(g, 0);
    branch_on_class(g, step->guard, false, target);
    asm_bind(&g->as, allowed);
}

/* Whether the step reads forward a unit at a time, with a test that is short enough to write out. */
static bool is_inline(const Generator *g, const Step *step) {
    return !step->backward && (step->kind == STEP_CHAR || !g->wide ||
                               (!step->by_code_point && step->class->range_count <= INLINE_RANGES_MAX));
}

/* How many steps from `index` on each read one unit, with no way in but the first. */
static int32_t literal_length(const Generator *g, int32_t index) {
    int32_t count = 0;
    for (const Step *step = g->steps + index; step->kind <= STEP_CLASS && is_inline(g, step); step++, count++) {
        if (count && g->labels[index + count]) break;
    }
    return count;
}

/* Tests them with one bounds check, and leaves the position alone. */
static void test_literal(Generator *g, const Step *steps, int32_t count, Label mismatch) {
    Assembler *as = &g->as;
    if (count > 1) add(g, g->end, g->at, count - 1);
    asm_branch(as, COND_GE, WIDTH_64, count > 1 ? g->end : g->at, g->length, mismatch);
    for (int32_t i = 0; i < count; i++) {
        load_unit(g, i);
        if (steps[i].kind == STEP_CLASS) {
            branch_on_class(g, steps[i].class, false, mismatch);
            continue;
        }
        if (steps[i].mask) asm_alu_immediate(as, ALU_OR, WIDTH_32, g->unit, g->unit, steps[i].mask);
        asm_branch_immediate(as, COND_NE, WIDTH_32, g->unit, steps[i].value, mismatch);
    }
}

/* ---- Steps */

static void call_template(Generator *g, int32_t (*function_template)(Attempt *, const Step *, int32_t),
                          const Step *step) {
    asm_move(&g->as, g->arguments[0], g->attempt);
    asm_move_immediate(&g->as, g->arguments[1], (uintptr_t)step);
    asm_move(&g->as, g->arguments[2], g->at);
    call(g, (uintptr_t)function_template);
    asm_move32(&g->as, g->at, RESULT_REGISTER);
}

static void emit_slow_step(Generator *g, const Step *step) {
    call_template(g, attempt_step, step);
    asm_branch_immediate(&g->as, COND_LT, WIDTH_32, g->at, 0, g->fail);
}

static void emit_scan(Generator *g, const Step *step) {
    Assembler *as = &g->as;
    Label loop = asm_label(as), stop = asm_label(as);
    Register end = g->length;
    add(g, g->shortest, g->at, step->min);
    if (step->max != REPEAT_FOREVER) {
        Label fits = asm_label(as);
        add(g, end = g->end, g->at, step->max);
        asm_branch(as, COND_LE, WIDTH_64, end, g->length, fits);
        asm_move(as, end, g->length);
        asm_bind(as, fits);
    }
    asm_branch(as, COND_EQ, WIDTH_64, g->at, end, stop);
    asm_bind(as, loop);
    load_unit(g, 0);
    branch_on_class(g, step->class, false, stop);
    add(g, g->at, g->at, 1);
    asm_branch(as, COND_NE, WIDTH_64, g->at, end, loop);
    asm_bind(as, stop);
    if (step->min) asm_branch(as, COND_LT, WIDTH_64, g->at, g->shortest, g->fail);
}

/* The frame stays until the run has nothing left to give back, so failing always leads here first. */
static void emit_run(Generator *g, const Step *step) {
    Assembler *as = &g->as;
    if (is_inline(g, step)) {
        emit_scan(g, step);
    } else {
        emit_slow_step(g, step);
        asm_load(as, WIDTH_32, g->shortest, FIELD(g, shortest));
    }
    if (step->final) return;
    Label beneath = g->fail, exhausted = begin_cold(g), handler = asm_label(as), shorten = asm_label(as),
          resume = asm_label(as);
    add(g, g->top, g->top, -3 * WORD);
    asm_jump(as, beneath == g->next_start ? beneath : g->backtrack);
    as->is_cold = false;
    push_frame(g, g->shortest, g->at, handler);
    asm_jump(as, resume);

    asm_bind(as, handler);
    asm_load(as, WIDTH_64, g->at, address_at(g->top, -2 * WORD));
    asm_bind(as, shorten);
    asm_load(as, WIDTH_64, g->shortest, address_at(g->top, -3 * WORD));
    asm_branch(as, COND_EQ, WIDTH_64, g->at, g->shortest, exhausted);
    if (g->wide && step->by_code_point) {
        call_template(g, attempt_give_back, step);
    } else {
        add(g, g->at, g->at, step->backward ? 1 : -1);
    }
    asm_bind(as, resume);
    branch_unless_guard(g, step, shorten);
    asm_store(as, WIDTH_64, address_at(g->top, -2 * WORD), g->at);
}

/* Returns how many of the following steps it took care of: text that is tested before anything is pushed. */
static int32_t emit_fork(Generator *g, int32_t index) {
    const Step *step = &g->steps[index];
    Label target = g->labels[step->target];
    int32_t count = g->labels[index + 1] ? 0 : literal_length(g, index + 1);
    if (count) {
        test_literal(g, step + 1, count, target);
    } else {
        branch_unless_guard(g, step, target);
    }
    if (!step->final) {
        Label handler = begin_cold(g);
        add(g, g->top, g->top, -2 * WORD);
        asm_load(&g->as, WIDTH_64, g->at, address_at(g->top, 0));
        asm_jump(&g->as, target);
        g->as.is_cold = false;
        push_frame(g, g->at, NO_REGISTER, handler);
    }
    if (count) add(g, g->at, g->at, count);
    return count;
}

static void emit_register_change(Generator *g, const Step *step) {
    Assembler *as = &g->as;
    Address address = register_address(g, step->reg);
    if (!step->final) {
        Label handler = begin_cold(g);
        add(g, g->top, g->top, -2 * WORD);
        asm_load(as, WIDTH_32, g->unit, address_at(g->top, 0));
        asm_store(as, WIDTH_32, address, g->unit);
        asm_jump(as, g->fail);
        as->is_cold = false;
        asm_load(as, WIDTH_32, g->unit, address);
        push_frame(g, g->unit, NO_REGISTER, handler);
    }
    if (step->kind == STEP_INCREMENT) add(g, g->unit, g->unit, 1);
    if (step->kind == STEP_SET) asm_store_immediate(as, WIDTH_32, address, step->value);
    if (step->kind == STEP_SAVE || step->kind == STEP_INCREMENT)
        asm_store(as, WIDTH_32, address, step->kind == STEP_SAVE ? g->at : g->unit);
}

/* Sets `to` to whether the unit before or after the position is a word character. */
static void load_is_word(Generator *g, Register to, bool is_before) {
    static const uint8_t words[256] = {['0' ... '9'] = 1, ['A' ... 'Z'] = 1, ['_'] = 1, ['a' ... 'z'] = 1};
    Assembler *as = &g->as;
    Label known = asm_label(as);
    asm_move_immediate(as, to, 0);
    if (is_before) {
        asm_branch_immediate(as, COND_EQ, WIDTH_64, g->at, 0, known);
    } else {
        asm_branch(as, COND_EQ, WIDTH_64, g->at, g->length, known);
    }
    load_unit(g, -is_before);
    if (g->wide) asm_branch_immediate(as, COND_ABOVE, WIDTH_32, g->unit, 255, known);
    asm_move_immediate(as, g->table, (uintptr_t)words);
    asm_load(as, WIDTH_U8, to, (Address){g->table, g->unit, 0, 0});
    asm_bind(as, known);
}

static void emit_assertion(Generator *g, const Step *step) {
    Assembler *as = &g->as;
    if (step->value >= ASSERT_BOUNDARY && g->wide && step->ignore_case) {
        emit_slow_step(g, step);
        return;
    }
    if (step->value >= ASSERT_BOUNDARY) {
        load_is_word(g, g->end, true);
        load_is_word(g, g->shortest, false);
        asm_branch(as, step->value == ASSERT_BOUNDARY ? COND_EQ : COND_NE, WIDTH_32, g->end, g->shortest, g->fail);
        return;
    }
    bool at_start = step->value == ASSERT_START || step->value == ASSERT_LINE_START,
         by_line = step->value >= ASSERT_LINE_START;
    Label holds = asm_label(as), target = by_line ? holds : g->fail;
    if (at_start) {
        asm_branch_immediate(as, by_line ? COND_EQ : COND_NE, WIDTH_64, g->at, 0, target);
    } else {
        asm_branch(as, by_line ? COND_EQ : COND_NE, WIDTH_64, g->at, g->length, target);
    }
    if (by_line) {
        load_unit(g, -at_start);
        branch_on_range(g, true, '\n', '\n', holds);
        if (g->wide) branch_on_range(g, true, 0x2028, 0x2029, holds);
        branch_on_range(g, false, '\r', '\r', g->fail);
    }
    asm_bind(as, holds);
}

static void emit_result(Generator *g, RegExpResult result) {
    asm_move_immediate(&g->as, RESULT_REGISTER, result);
    asm_jump(&g->as, g->done);
}

/* Returns how many steps it took care of. */
static int32_t emit_step(Generator *g, int32_t index) {
    Assembler *as = &g->as;
    const Step *step = &g->steps[index];
    int32_t count = literal_length(g, index);
    if (count) {
        test_literal(g, step, count, g->fail);
        add(g, g->at, g->at, count);
        return count;
    }
    switch ((StepKind)step->kind) {
    case STEP_CHAR:
    case STEP_CLASS: emit_slow_step(g, step); break;
    case STEP_REFERENCE:
    case STEP_RUN:
        /* Either can be long, and is tried again for each character that an earlier run gives back. */
        if (g->fail != g->next_start) check_interrupt(g);
        (step->kind == STEP_RUN ? emit_run : emit_slow_step)(g, step);
        break;
    case STEP_FORK: return 1 + emit_fork(g, index);
    case STEP_JUMP: asm_jump(as, g->labels[step->target]); break;
    case STEP_SAVE:
    case STEP_SET:
    case STEP_KEEP:
    case STEP_INCREMENT: emit_register_change(g, step); break;
    case STEP_JUMP_IF_BELOW:
        asm_branch_memory(as, COND_LT, WIDTH_32, register_address(g, step->reg), step->value, g->labels[step->target]);
        break;
    case STEP_PROGRESS:
        asm_load(as, WIDTH_32, g->unit, register_address(g, step->reg));
        asm_branch(as, COND_EQ, WIDTH_32, g->unit, g->at, g->fail);
        break;
    case STEP_LOOK:
        /* The stack is far smaller than 4 GB, so the low half of an address is enough to come back to it. */
        asm_store(as, WIDTH_32, register_address(g, step->reg), g->top);
        asm_store(as, WIDTH_32, register_address(g, step->reg + 1), g->at);
        break;
    case STEP_LOOK_END:
        asm_load(as, WIDTH_32, g->unit, register_address(g, step->reg));
        asm_alu(as, ALU_SUB, WIDTH_32, g->unit, g->top, g->unit);
        asm_alu(as, ALU_SUB, WIDTH_64, g->top, g->top, g->unit);
        asm_load(as, WIDTH_32, g->at, register_address(g, step->reg + 1));
        g->fail = g->joined_fail;
        break;
    case STEP_ASSERT: emit_assertion(g, step); break;
    case STEP_FAIL: asm_jump(as, g->fail); break;
    case STEP_MATCH:
        asm_store(as, WIDTH_32, register_address(g, 1), g->at);
        emit_result(g, REGEXP_MATCH);
        break;
    }
    return 1;
}

/* Tries each start in turn, keeping the current one in register 0. Falls through to the first step. */
static void emit_search(Generator *g) {
    Assembler *as = &g->as;
    const RegExpProgram *program = g->program;
    Label advance = asm_label(as), search = asm_label(as), no_match = begin_cold(g);
    emit_result(g, REGEXP_NO_MATCH);
    as->is_cold = false;
    asm_label_address(as, g->table, g->next_start);
    asm_store(as, WIDTH_64, address_at(g->top, 0), g->table);
    add(g, g->top, g->top, WORD);
    asm_load(as, WIDTH_32, g->end, FIELD(g, last));
    asm_jump(as, search);

    asm_bind(as, g->next_start);
    check_interrupt(g);
    asm_load(as, WIDTH_32, g->at, register_address(g, 0));
    asm_load(as, WIDTH_32, g->end, FIELD(g, last));
    asm_bind(as, advance);
    asm_branch(as, COND_GE, WIDTH_64, g->at, g->end, no_match);
    add(g, g->at, g->at, 1);
    asm_bind(as, search);
    if (program->first) {
        Label skip = advance;
        if (!g->wide && program->only_first >= 0) {
            skip = begin_cold(g);
            call_template(g, attempt_find_start, NULL);
            asm_load(as, WIDTH_32, g->end, FIELD(g, last));
            asm_branch(as, COND_LE, WIDTH_64, g->at, g->end, search);
            asm_jump(as, no_match);
            as->is_cold = false;
        }
        load_unit(g, 0);
        branch_on_class(g, program->first, false, skip);
    }
    if (g->wide && program->unicode) {
        Label whole = asm_label(as);
        asm_branch(as, COND_EQ, WIDTH_64, g->at, g->length, whole);
        asm_branch_immediate(as, COND_EQ, WIDTH_64, g->at, 0, whole);
        load_unit(g, 0);
        branch_on_range(g, false, 0xDC00, 0xDFFF, whole);
        load_unit(g, -1);
        branch_on_range(g, true, 0xD800, 0xDBFF, advance);
        asm_bind(as, whole);
    }
    asm_store(as, WIDTH_32, register_address(g, 0), g->at);
}

/* Returns the registers that the code must save. */
static RegisterSet assign_registers(Generator *g) {
    static const Register arguments[] = ARGUMENT_REGISTERS;
    Register *const preserved[] = {&g->at, &g->input, &g->length, &g->top, &g->registers, &g->attempt};
    RegisterSet available = (RegisterSet)PRESERVED_REGISTERS, used = 0;
    for (size_t i = 0; i < COUNT_OF(preserved); i++) {
        *preserved[i] = (Register)__builtin_ctzll(available & ~used);
        used |= register_bit(*preserved[i]);
    }
    memcpy(g->arguments, arguments, sizeof g->arguments);
    g->unit = arguments[2];
    g->table = arguments[3];
    g->end = arguments[4];
    g->shortest = arguments[5];
    return used;
}

static void make_labels(Generator *g) {
    Label *const shared[] = {&g->backtrack, &g->next_start, &g->overflow, &g->interrupted, &g->done};
    for (size_t i = 0; i < COUNT_OF(shared); i++) *shared[i] = asm_label(&g->as);
    g->fail = g->joined_fail = g->next_start;
    for (const Step *step = g->steps; step < g->steps + g->program->steps.count; step++) {
        bool jumps = step->kind == STEP_FORK || step->kind == STEP_JUMP || step->kind == STEP_JUMP_IF_BELOW;
        if (jumps && !g->labels[step->target]) g->labels[step->target] = asm_label(&g->as);
        if (step->kind >= STEP_RUN && step->kind <= STEP_INCREMENT && step->kind != STEP_JUMP && !step->final)
            g->joined_fail = g->backtrack;
    }
}

static void generate(Generator *g) {
    Assembler *as = &g->as;
    RegisterSet saved = assign_registers(g);
    make_labels(g);
    asm_move(as, g->attempt, g->arguments[0]);
    asm_move32(as, g->at, g->arguments[1]);
    asm_load(as, WIDTH_64, g->input, FIELD(g, input.data));
    asm_load(as, WIDTH_32, g->length, FIELD(g, input.length));
    asm_load(as, WIDTH_64, g->top, FIELD(g, stack));
    asm_load(as, WIDTH_64, g->registers, FIELD(g, registers));
    emit_search(g);
    for (int32_t index = 0; index < (int32_t)g->program->steps.count; index += emit_step(g, index)) {
        if (!g->labels[index]) continue;
        asm_bind(as, g->labels[index]);
        g->fail = g->joined_fail;
    }
    asm_bind(as, g->backtrack);
    check_interrupt(g);
    asm_load(as, WIDTH_64, g->table, address_at(g->top, -WORD));
    asm_jump_register(as, g->table);
    asm_bind(as, g->overflow);
    emit_result(g, REGEXP_OVERFLOW);
    asm_bind(as, g->interrupted);
    asm_move_immediate(as, RESULT_REGISTER, REGEXP_INTERRUPTED);
    asm_bind(as, g->done);
    asm_epilogue(as, saved, 0);
    asm_prologue(as, saved, 0);
}

void regexp_code_space_release(RegExpCodeSpace *shared) {
    if (!shared || --shared->references) return;
    Memory *memory = shared->space.memory;
    code_space_free(&shared->space);
    memory_free(memory, shared);
}

void program_generate_code(RegExpMatcher *matcher, RegExpProgram *program, bool wide) {
    if (!asm_is_supported() || program->steps.count > MACHINE_STEPS_MAX) return;
    if (!matcher->code_space) {
        if (!(matcher->code_space = memory_alloc(matcher->memory, sizeof *matcher->code_space))) return;
        *matcher->code_space = (RegExpCodeSpace){{.memory = matcher->memory}, 1};
    }
    if (!program->code_space) (program->code_space = matcher->code_space)->references++;
    Generator g = {.program = program, .steps = program->steps.items, .wide = wide};
    if (!(g.labels = memory_alloc_zeroed(program->memory, program->steps.count * sizeof(Label)))) return;
    asm_init(&g.as, program->memory);
    generate(&g);
    MachineCode code;
    if (asm_finish(&g.as, &program->code_space->space, &code))
        program->code[wide] = (RegExpCode){code.entry, code.start, code.size};
    asm_free(&g.as);
    memory_free(program->memory, g.labels);
}

void program_free_code(RegExpProgram *program) {
    for (size_t i = 0; i < COUNT_OF(program->code); i++) {
        if (program->code[i].entry)
            code_space_remove(&program->code_space->space, program->code[i].start, program->code[i].size);
    }
    regexp_code_space_release(program->code_space);
}
