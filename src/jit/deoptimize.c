/* jit/deoptimize.c: rebuilds interpreter frames from a compiled one, and has the interpreter finish them. Exceptions
 * that a compiled function must catch come this way too, so machine code has no handlers. */
#include "jit/compiled.h"
#include "runtime/async/promise.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/interpreter/iterator.h"

enum { UNSEEN_EXITS_BEFORE_RECOMPILING = 16, MAX_FRAMES = 32 };

typedef struct Reader {
    Context *cx;
    const CompiledFrame *frame;
    const uint64_t *registers;
    const uint32_t *next;
    Cell *virtuals[MAX_VIRTUALS];
    uint32_t virtual_count;
} Reader;

static uint64_t read_constant(Reader *reader) {
    return reader->frame->compiled->constants.items[*reader->next++];
}

static Value read_value(Reader *reader);

static Cell *read_virtual(Reader *reader, uint32_t size) {
    Cell *cell = reader->virtuals[reader->virtual_count++] = heap_alloc(&reader->cx->heap, size, KIND_TUPLE);
    memcpy(cell, &(uint64_t){read_constant(reader)}, sizeof *cell);
    for (uint32_t count = *reader->next++; count; count--) {
        uint32_t offset = *reader->next++, width = *reader->next++;
        bool is_inside = *reader->next % (1 << PLACE_REP_SHIFT) == IN_SAME_VIRTUAL;
        Value value = is_inside ? cell_value(cell) + (*reader->next++ >> PLACE_NUMBER_SHIFT) : read_value(reader);
        memcpy((char *)cell + offset, &value, width == WIDTH_64 ? 8 : width == WIDTH_32 ? 4 : 2);
    }
    return cell;
}

static Value read_value(Reader *reader) {
    uint32_t place = *reader->next++, number = place >> PLACE_NUMBER_SHIFT;
    uint64_t bits;
    switch ((PlaceKind)(place % (1 << PLACE_REP_SHIFT))) {
    case IN_NOWHERE: return VALUE_HOLE;
    case IN_REGISTER: bits = reader->registers[number]; break;
    case IN_SLOT: bits = ((const uint64_t *)reader->frame)[number]; break;
    case IN_CONSTANT: bits = reader->frame->compiled->constants.items[number]; break;
    case IN_NEW_VIRTUAL: return cell_value(read_virtual(reader, number));
    default: return cell_value(reader->virtuals[number]);
    }
    Rep rep = place >> PLACE_REP_SHIFT & 3;
    return rep == REP_INT     ? int_value((int32_t)bits)
           : rep == REP_FLOAT ? number_value(as_double(bits + DOUBLE_OFFSET))
                              : bits;
}

typedef struct Rebuilt {
    Frame *frame;
    StateKind kind;
    uint32_t deopts;
    Value object;
} Rebuilt;

static Rebuilt read_frame(Reader *reader, const Rebuilt *outer) {
    Context *cx = reader->cx;
    Code *code = (Code *)read_constant(reader);
    Frame *frame = (Frame *)cx->stack_top;
    if (!outer && reader->frame->compiled->entry_kind == ENTRY_LOOP) {
        frame = (Frame *)reader->frame->entry;
    } else {
        *frame = (Frame){.caller = cx->frame, .code = code};
        frame->registers[REG_NEW_TARGET] = VALUE_UNDEFINED;
        frame->registers[REG_CALLEE] = frame->registers[REG_THIS] =
            VALUE_HOLE; /* stack traces read them even if dead */
    }
    if (outer && outer->kind < STATE_EXECUTOR) {
        Frame *caller = outer->frame;
        frame->return_pc = caller->pc + instruction_size(caller->pc);
        frame->result = outer->kind == STATE_CALL ? &caller->registers[caller->pc[1].index] : &frame->constructed;
        frame->constructed = outer->object;
    }
    cx->frame = frame;
    cx->stack_top = frame->registers + code->frame_size;
    frame->pc = code->words + *reader->next++;
    Rebuilt rebuilt = {frame, *reader->next++};
    rebuilt.deopts = *reader->next++;
    rebuilt.object = read_value(reader);
    for (uint32_t count = *reader->next++; count; count--) {
        uint32_t reg = *reader->next++;
        frame->registers[reg] = read_value(reader);
    }
    return rebuilt;
}

static void blame(Context *cx, Compiled *compiled, const Rebuilt *innermost, const char *reason) {
    Word *pc = (Word *)innermost->frame->pc;
    /* A first visit often has others close behind, which one new compilation can take in together. */
    bool is_final = innermost->kind == STATE_RETRY ||
                    (innermost->kind == STATE_UNSEEN &&
                     ++compiled->unseen_exits > (cx->options.jit_eager ? 0 : UNSEEN_EXITS_BEFORE_RECOMPILING));
    if (!is_final || !compiled->is_installed) return;
    /* Code that is inlined in many places fails in each, but it is the same guess. */
    if (innermost->kind == STATE_RETRY && pc->deopts == innermost->deopts) pc->deopts += pc->deopts < UINT8_MAX;
    if (cx->options.log & LOG_DEOPT)
        compiled_log(cx, "deopt", innermost->frame->code, (uint32_t)(pc - innermost->frame->code->words), reason);
    compiled_uninstall(cx, compiled);
}

/* Does what is left of `new Promise` once its executor's frames have ended. False if the caller must throw. */
static bool finish_executor(Context *cx, const Rebuilt *caller, bool is_throwing) {
    Frame *frame = caller->frame;
    TRY(interpret(cx, NULL, is_throwing) || promise_reject_caught(cx, as_promise(caller->object)));
    frame->registers[frame->pc[1].index] = caller->object;
    frame->pc += instruction_size(frame->pc);
    return true;
}

/* The same for a step of a loop, and the frames of its iterator's `next`. */
static bool finish_step(Context *cx, const Rebuilt *caller, bool is_throwing) {
    Frame *frame = caller->frame;
    Value value = TRY(iterator_unpack(cx, TRY(interpret(cx, NULL, is_throwing))));
    frame->registers[frame->pc[1].index] = value == VALUE_DONE ? VALUE_UNDEFINED : value;
    frame->pc += value == VALUE_DONE ? frame->pc[4].operand : SIZE_ITER_STEP;
    return true;
}

Value deoptimize(Context *cx, CompiledFrame *frame, const uint64_t *registers, uint32_t exit) {
    Compiled *compiled = frame->compiled;
    Reader reader; /* not cleared, as it is large */
    reader.cx = cx;
    reader.frame = frame;
    reader.registers = registers;
    reader.next = compiled->exits.items + exit;
    reader.virtual_count = 0;
    if (cx->frame == (Frame *)frame) cx->frame = frame->caller;

    /* One rebuilding may reach into the slack past the end of the value stack, but not a second. */
    if (cx->stack_top > cx->stack_end) return throw_stack_overflow(cx);

    const char *reason = (const char *)read_constant(&reader);
    Rebuilt frames[MAX_FRAMES];
    uint32_t count = *reader.next++;
    assert(count > 0 && count <= MAX_FRAMES);
    /* A virtual cell is not whole until its last field is in. */
    cx->heap.pause_depth++;
    for (uint32_t i = 0; i < count; i++) frames[i] = read_frame(&reader, i ? &frames[i - 1] : NULL);
    cx->heap.pause_depth--;
    blame(cx, compiled, &frames[count - 1], reason);

    bool is_throwing = frames[count - 1].kind == STATE_THROW;
    for (uint32_t i = count - 1; i-- > 0;) {
        if (frames[i].kind < STATE_EXECUTOR) continue;
        is_throwing = !(frames[i].kind == STATE_STEP ? finish_step : finish_executor)(cx, &frames[i], is_throwing);
        cx->stack_top = frames[i].frame->registers + frames[i].frame->code->frame_size;
    }
    if (compiled->entry_kind == ENTRY_LOOP) return is_throwing ? EXCEPTION : VALUE_UNDEFINED;
    return interpret(cx, frame->entry, is_throwing);
}
