/* runtime/interpreter/interpreter.c: the threaded interpreter. Calls between interpreted functions push a frame and use
 * no C stack. Each instruction handles its common case here, notes what it saw, and leaves the rest to a function that
 * compiled code calls too. */
#include "runtime/interpreter/interpreter.h"

#include "runtime/async/async_generator.h"
#include "runtime/async/generator.h"
#include "runtime/interpreter/call.h"
#include "runtime/interpreter/error.h"
#include "runtime/interpreter/for_in.h"
#include "runtime/interpreter/iterator.h"
#include "runtime/interpreter/operators.h"
#include "runtime/interpreter/tier.h"
#include "runtime/object/layout.h"

/* ---- Entering */

Frame *frame_push(Context *cx, Code *code) {
    Frame *frame = (Frame *)cx->stack_top;
    if (UNLIKELY(frame->registers + code->frame_size > cx->stack_end)) FAIL(throw_stack_overflow(cx));
    *frame = (Frame){.caller = cx->frame, .code = code, .pc = code->words};
    code->entry_count++;
    atomic_signal_fence(memory_order_release); /* for the profiler */
    cx->frame = frame;
    cx->stack_top = frame->registers + code->frame_size;
    return frame;
}

/* Each time a budget runs out is also a time to look for interrupts. */
static bool renew_budget(Context *cx, int32_t *budget) {
    *budget = FULL_BUDGET;
    return check_interrupt(cx);
}

NOINLINE Value interpreter_entry_hot(Context *cx, const Args *args) {
    Code *code = (Code *)args->callee->function_template;
    code->function_template.entry = interpreter_entry_for(code);
    TRY(renew_budget(cx, &code->budget));
    if (!cx->options.jitless) jit_compile_function(cx, code);
    code->budget = MAX(code->budget, CALL_COST);
    return code->function_template.entry(cx, args);
}

ALWAYS_INLINE Value enter(Context *cx, const Args *args) {
    Code *code = (Code *)args->callee->function_template;
    if (UNLIKELY((code->budget -= CALL_COST) < 0)) return interpreter_entry_hot(cx, args);
    TRY(check_stack(cx));
    Value *registers = TRY(frame_push(cx, code))->registers;
    registers[REG_CALLEE] = cell_value(args->callee);
    registers[REG_THIS] = args->receiver;
    registers[REG_NEW_TARGET] = args->new_target;
    registers[REG_SCOPE] = args->callee->captured[0];
    for (uint32_t i = 0; i < code->parameter_count; i++) registers[REG_PARAMETERS + i] = arg(args, i);
    return interpret(cx, args, false);
}

/* The interpreter calls a function with this entry by turning the record of the call into its registers. */
static Value entry_plain(Context *cx, const Args *args) {
    return enter(cx, args);
}

/* That would overwrite the extra arguments, so a function that reads them has an entry with another address. */
static Value entry_reading_arguments(Context *cx, const Args *args) {
    return enter(cx, args);
}

Native interpreter_entry_for(const Code *code) {
    return code->bytecode->info.reads_arguments ? entry_reading_arguments : entry_plain;
}

Value interpreter_entry_lazy(Context *cx, const Args *args) {
    Code *code = (Code *)args->callee->function_template;
    TRY(code_compile(cx, code));
    return code->function_template.entry(cx, args);
}

Value interpreter_resume_abruptly(Context *cx, Coroutine *coroutine, Value sent, ResumeMode mode) {
    const ResumePoint *point = coroutine->point;
    TRY(check_stack(cx));
    Frame *frame = TRY(frame_push(cx, point->code));
    frame->registers[REG_CALLEE] = frame->registers[REG_THIS] = VALUE_HOLE; /* stack traces read them even if dead */
    for (uint32_t i = 0; i < point->saved_count; i++) frame->registers[point->saved[i]] = coroutine->saved[i];
    frame->registers[REG_COROUTINE] = cell_value(coroutine);
    const Word *pc = frame->pc += point->offset;
    if (mode == RESUME_THROW) {
        throw_value(cx, sent);
        return interpret(cx, NULL, true);
    }
    bool is_done = sent == VALUE_DONE;
    if (pc->opcode != OP_GENERATOR_START) frame->registers[pc[1].index] = is_done ? VALUE_UNDEFINED : sent;
    frame->pc += mode == RESUME_RETURN || is_done ? pc[4].operand : opcode_info[pc->opcode].size;
    return interpret(cx, NULL, false);
}

Value interpreter_resume(Context *cx, Coroutine *coroutine, Value sent) {
    ResumePoint *point = coroutine->point;
    if (LIKELY((point->budget -= CALL_COST) >= 0)) return interpreter_resume_abruptly(cx, coroutine, sent, RESUME_NEXT);
    TRY(renew_budget(cx, &point->budget));
    if (!cx->options.jitless) jit_compile_resume(cx, point);
    point->budget = MAX(point->budget, CALL_COST);
    return point->entry(cx, coroutine, sent);
}

/* ---- Feedback */

static uint8_t classify_operands(Value a, Value b) {
    if (is_number(a) && is_number(b)) return is_int(a) && is_int(b) ? SEEN_INT : SEEN_DOUBLE;
    return is_string(a) && is_string(b) ? SEEN_STRING : SEEN_OTHER;
}

static uint8_t classify_arithmetic(Value a, Value b) {
    uint8_t seen = classify_operands(is_boolean(a) ? int_value(0) : a, is_boolean(b) ? int_value(0) : b);
    return seen | (is_boolean(a) || is_boolean(b) ? SEEN_BOOLEAN : 0);
}

NOINLINE static Value binary_noting(Context *cx, Word *pc, Value a, Value b) {
    Value result = operator_binary(cx, a, b, arithmetic_of(pc->opcode));
    pc->feedback |= classify_arithmetic(a, b) | (is_double(result) ? SEEN_DOUBLE : 0);
    return result;
}

NOINLINE static Value unary_noting(Context *cx, Word *pc, Value value) {
    pc->feedback |= is_number(value) ? SEEN_DOUBLE : is_boolean(value) ? SEEN_BOOLEAN : SEEN_OTHER;
    return operator_unary(cx, value, pc->opcode);
}

NOINLINE static Value compare_noting(Context *cx, Word *pc, Value a, Value b, Opcode opcode) {
    pc->feedback |= classify_operands(a, b);
    return operator_compare(cx, a, b, opcode);
}

/* Whether a value is equal only to one with the same bits. */
ALWAYS_INLINE bool is_reference(Value value) {
    return is_cell(value) ? as_cell(value)->kind != KIND_STRING && as_cell(value)->kind != KIND_BIGINT
                          : !is_number(value);
}

ALWAYS_INLINE bool strict_equal_noting(Context *cx, Word *pc, Value a, Value b) {
    if (is_int(a & b)) {
        pc->feedback |= SEEN_INT;
        return a == b;
    }
    if (is_reference(b) || is_reference(a)) {
        pc->feedback |= SEEN_REFERENCE;
        return a == b;
    }
    pc->feedback |= classify_operands(a, b);
    return strict_equal(cx, a, b);
}

NOINLINE static Value loosely_equal_noting(Context *cx, Word *pc, Value a, Value b) {
    pc->feedback |= is_object(a) && is_object(b) ? SEEN_REFERENCE : classify_operands(a, b);
    return loosely_equal(cx, a, b);
}

/* A boolean leaves no feedback. */
ALWAYS_INLINE bool to_boolean_noting(Word *pc, Value value) {
    if (LIKELY(is_boolean(value))) return value == VALUE_TRUE;
    pc->feedback |= is_int(value)      ? SEEN_INT
                    : is_number(value) ? SEEN_DOUBLE
                    : is_string(value) ? SEEN_STRING
                                       : SEEN_REFERENCE;
    return to_boolean(value);
}

static uint8_t classify_awaited(Context *cx, Value value) {
    return !is_object(value)                  ? SEEN_PRIMITIVE
           : is_plain_promise(cx, value)      ? SEEN_PROMISE
           : lacks_then(cx, as_object(value)) ? SEEN_PLAIN_OBJECT
                                              : SEEN_OTHER;
}

/* ---- The loop */

#define R(n) registers[pc[n].index]
#define INT(n) int_value(pc[n].operand)
#define CACHE(n) (&code->caches[pc[n].index])
#define DISPATCH() goto *handlers[pc->opcode]
#define ADVANCE(distance) \
    do {                  \
        pc += (distance); \
        DISPATCH();       \
    } while (0)
#define NEXT(name) ADVANCE(SIZE_##name)
#define BRANCH(name, test)                                                  \
    do {                                                                    \
        if ((bool)(test) != pc->flag) ADVANCE(pc[SIZE_##name - 1].operand); \
        NEXT(name);                                                         \
    } while (0)

/* Evaluates something that may throw or look at the stack, and yields its result. */
#define CHECKED(...)                          \
    __extension__({                           \
        frame->pc = pc;                       \
        auto checked_ = (__VA_ARGS__);        \
        if (UNLIKELY(!checked_)) goto thrown; \
        checked_;                             \
    })
#define RESULT(name, ...)                            \
    do {                                             \
        Value result_ = (Value)CHECKED(__VA_ARGS__); \
        R(1) = result_;                              \
        NEXT(name);                                  \
    } while (0)
#define LEAVE(...)              \
    do {                        \
        result = (__VA_ARGS__); \
        goto leave;             \
    } while (0)

#define LOAD_FRAME(new_frame) (frame = (new_frame), registers = frame->registers, code = frame->code)

/* `on_ints` sets z from the int32 x and y, and says whether that is the whole answer. */
#define BINARY_WITH(name, right, on_ints, on_doubles)            \
    op_##name : {                                                \
        Value a = R(2), b = right;                               \
        int32_t x = as_int(a), y = as_int(b), z;                 \
        if (LIKELY(is_int(a) && is_int(b)) && LIKELY(on_ints)) { \
            R(1) = int_value(z);                                 \
            NEXT(name);                                          \
        }                                                        \
        on_doubles;                                              \
        RESULT(name, binary_noting(cx, pc, a, b));               \
    }
#define BINARY(name, on_ints, on_doubles) \
    BINARY_WITH(name, R(3), on_ints, on_doubles) BINARY_WITH(name##_INT, INT(3), on_ints, on_doubles)
#define ON_DOUBLES(operator)                                     \
    if (is_number(a) && is_number(b)) {                          \
        pc->feedback |= SEEN_DOUBLE;                             \
        R(1) = number_value(as_number(a) operator as_number(b)); \
        NEXT(ADD);                                               \
    }

#define UNARY(name, is_quick, on_int)                                                   \
    op_##name : {                                                                       \
        Value a = R(2);                                                                 \
        int32_t x = as_int(a);                                                          \
        if (UNLIKELY(!is_int(a) || !(is_quick))) RESULT(name, unary_noting(cx, pc, a)); \
        R(1) = int_value(on_int);                                                       \
        NEXT(name);                                                                     \
    }

#define ORDERED(name, operator, left, right)                                                               \
    __extension__({                                                                                        \
        Value a = left, b = right;                                                                         \
        LIKELY(is_int(a) && is_int(b)) ? as_int(a) operator as_int(b)                                      \
        : is_number(a) && is_number(b) ? (pc->feedback |= SEEN_DOUBLE, as_number(a) operator as_number(b)) \
                                       : CHECKED(compare_noting(cx, pc, a, b, OP_##name)) == VALUE_TRUE;   \
    })
#define ORDERING(name, operator)                                               \
    op_##name : R(1) = boolean_value(ORDERED(name, operator, R(2), R(3)));     \
    NEXT(name);                                                                \
    op_JUMP_##name : BRANCH(JUMP_##name, ORDERED(name, operator, R(1), R(2))); \
    op_JUMP_##name##_INT : BRANCH(JUMP_##name, ORDERED(name, operator, R(1), INT(2)));

#define LOOSELY_EQUAL(left, right)                                                 \
    __extension__({                                                                \
        Value a = left, b = right;                                                 \
        is_int(a & b) ? (pc->feedback |= SEEN_INT, a == b)                         \
                      : CHECKED(loosely_equal_noting(cx, pc, a, b)) == VALUE_TRUE; \
    })

/* Gathers the trailing list of an instruction of `size` words in the free space after the registers. */
ALWAYS_INLINE Args *gather(const Code *code, Value *registers, const Word *pc, uint32_t size) {
    Args *args = (Args *)((Frame *)(registers + code->register_count))->registers;
    args->count = pc[size - 1].index;
    for (size_t i = 0, count = args->count; i < count; i++) args->values[i] = R(size + i);
    return args;
}

ALWAYS_INLINE Scope *scope_at(Value scope, uint32_t depth) {
    for (; depth; depth--) scope = ((Scope *)scope)->parent;
    return (Scope *)scope;
}

ALWAYS_INLINE void save_registers(Context *cx, Coroutine *coroutine, ResumePoint *point, const Value *registers) {
    for (uint32_t i = 0; i < point->saved_count; i++) coroutine->saved[i] = registers[point->saved[i]];
    coroutine->point = point;
    heap_barrier_all(&cx->heap, coroutine);
}

Value interpret(Context *cx, const Args *entry_args, bool is_throwing) {
#define AS_HANDLER(name, a, b, c, d, e, effects) &&op_##name,
    static const void *const handlers[OP_COUNT] = {OPCODES(AS_HANDLER)};
    Frame *frame;
    Value *registers, result;
    Code *code;
    Args *args;
    uint32_t size; /* of the instruction that is making a call */
    Word *pc;

reload:
    LOAD_FRAME(cx->frame);
    pc = (Word *)frame->pc;
    if (is_throwing) goto thrown;
    DISPATCH();

    /* clang-format off */
op_MOVE:           R(1) = R(2);                          NEXT(MOVE);
op_LOAD_UNDEFINED: R(1) = VALUE_UNDEFINED;               NEXT(LOAD_UNDEFINED);
op_LOAD_NULL:      R(1) = VALUE_NULL;                    NEXT(LOAD_NULL);
op_LOAD_TRUE:      R(1) = VALUE_TRUE;                    NEXT(LOAD_TRUE);
op_LOAD_FALSE:     R(1) = VALUE_FALSE;                   NEXT(LOAD_FALSE);
op_LOAD_HOLE:      R(1) = VALUE_HOLE;                    NEXT(LOAD_HOLE);
op_LOAD_INT:       R(1) = INT(2);                        NEXT(LOAD_INT);
op_LOAD_CONST:     R(1) = code->constants[pc[2].index];  NEXT(LOAD_CONST);

    /* ---- Operators */

    BINARY(ADD,     !ckd_add(&z, x, y), ON_DOUBLES(+))
    BINARY(SUB,     !ckd_sub(&z, x, y), ON_DOUBLES(-))
    BINARY(MUL,     !ckd_mul(&z, x, y) && (z || (x | y) >= 0), ON_DOUBLES(*))
    BINARY(DIV,     x >= 0 && y > 0 && (z = x / y, z * y == x), ON_DOUBLES(/))
    BINARY(MOD,     x >= 0 && y > 0 && (z = x % y, true), )
    BINARY(POW,     y == 2 && !ckd_mul(&z, x, x), )
    BINARY(BIT_AND, (z = x & y, true), )
    BINARY(BIT_OR,  (z = x | y, true), )
    BINARY(BIT_XOR, (z = x ^ y, true), )
    BINARY(SHL,     (z = (int32_t)((uint32_t)x << (y & 31)), true), )
    BINARY(SHR,     (z = x >> (y & 31), true), )
    BINARY(USHR,    (z = (int32_t)((uint32_t)x >> (y & 31))) >= 0, )

    UNARY(INC,        x != INT32_MAX,           x + 1)
    UNARY(DEC,        x != INT32_MIN,           x - 1)
    UNARY(NEGATE,     x != 0 && x != INT32_MIN, -x)
    UNARY(BIT_NOT,    true,                     ~x)
    UNARY(TO_NUMBER,  true,                     x)
    UNARY(TO_NUMERIC, true,                     x)

    ORDERING(LT, <)
    ORDERING(LE, <=)
    ORDERING(GT, >)
    ORDERING(GE, >=)

op_EQ:        R(1) = boolean_value(LOOSELY_EQUAL(R(2), R(3)) != pc->flag);               NEXT(EQ);
op_STRICT_EQ: R(1) = boolean_value(strict_equal_noting(cx, pc, R(2), R(3)) != pc->flag); NEXT(STRICT_EQ);
op_NOT:       R(1) = boolean_value(!to_boolean_noting(pc, R(2)));                         NEXT(NOT);
op_TYPEOF:    R(1) = type_of(R(2));                                                      NEXT(TYPEOF);
op_TO_TEXT:   RESULT(TO_TEXT, is_int(R(2)) ? R(2) : cell_value(to_string(cx, R(2))));
op_TO_KEY:    RESULT(TO_KEY, to_key(cx, R(2)));
op_DELETE:    RESULT(DELETE, operator_delete(cx, R(2), R(3), pc->flag));

    /* ---- Control */

op_JUMP:               ADVANCE(pc[1].operand);
op_LOOP:               NEXT(LOOP);
op_JUMP_TRUE:          BRANCH(JUMP_TRUE, to_boolean_noting(pc, R(1)));
op_JUMP_UNDEFINED:     BRANCH(JUMP_UNDEFINED, is_undefined(R(1)));
op_JUMP_NULL:          BRANCH(JUMP_NULL, is_null(R(1)));
op_JUMP_HOLE:          BRANCH(JUMP_HOLE, R(1) == VALUE_HOLE);
op_JUMP_NULLISH:       BRANCH(JUMP_NULLISH, is_nullish(R(1)));
op_JUMP_EQ_NULL:       BRANCH(JUMP_EQ_NULL, is_loosely_null(R(1)));
op_JUMP_TYPEOF:        BRANCH(JUMP_TYPEOF, type_name_of(R(1)) == pc[2].index);
op_JUMP_EQ:            BRANCH(JUMP_EQ, LOOSELY_EQUAL(R(1), R(2)));
op_JUMP_EQ_INT:        BRANCH(JUMP_EQ, LOOSELY_EQUAL(R(1), INT(2)));
op_JUMP_STRICT_EQ:     BRANCH(JUMP_STRICT_EQ, strict_equal_noting(cx, pc, R(1), R(2)));
op_JUMP_STRICT_EQ_INT: BRANCH(JUMP_STRICT_EQ, strict_equal_noting(cx, pc, R(1), INT(2)));
    /* clang-format on */

op_LOOP_BACK:
    pc += pc[1].operand;
    if (LIKELY((code->budget -= LOOP_COST) >= 0 && !atomic_load_explicit(&cx->interrupt, memory_order_relaxed)))
        NEXT(LOOP);
    CHECKED(renew_budget(cx, &code->budget));
    if (cx->options.jitless) NEXT(LOOP);
    result = jit_enter_loop(cx);
    if (cx->frame == frame->caller) goto leave_or_unwind;
    is_throwing = is_exception(result);
    goto reload;

op_SWITCH: {
    Value subject = R(1);
    if (UNLIKELY(!is_int(subject))) {
        pc->feedback |= SEEN_OTHER;
        if (is_number(subject)) subject = number_value(as_double(subject) + 0.0);
    }
    uint32_t index = (uint32_t)as_int(subject) - pc[2].index, count = pc[3].index;
    ADVANCE(is_int(subject) && index < count ? pc[SIZE_SWITCH + index].operand : (int32_t)(SIZE_SWITCH + count));
}

op_THROW:
    frame->pc = pc;
    throw_from(cx, R(1));
    goto thrown;

op_IN:
    RESULT(IN, operator_in_noting(cx, code, pc, R(2), R(3)));

op_INSTANCE_OF:
    if (is_callable(R(3))) call_site_note(cx, code, &code->calls[pc[4].index], as_function(R(3)));
    RESULT(INSTANCE_OF, instance_of(cx, R(2), R(3)));

op_CONCAT:
    args = gather(code, registers, pc, SIZE_CONCAT);
    result = cell_value(CHECKED(string_concat_all(cx, args->values, args->count)));
    R(1) = result;
    ADVANCE(SIZE_CONCAT + args->count);

    /* ---- Bindings */

op_NEW_SCOPE:
    RESULT(NEW_SCOPE, scope_new(cx, R(2), pc[3].index));

op_COPY_SCOPE:
    RESULT(COPY_SCOPE, scope_copy(cx, (Scope *)R(2)));

op_GET_SCOPED:
op_GET_SCOPED_FIXED:
    R(1) = scope_at(R(2), pc[3].index)->slots[pc[4].index];
    NEXT(GET_SCOPED);

op_SET_SCOPED: {
    Scope *scope = scope_at(R(1), pc[2].index);
    heap_barrier(&cx->heap, scope, scope->slots[pc[3].index] = R(4));
    NEXT(SET_SCOPED);
}

op_CHECK_BOUND:
    if (UNLIKELY(R(1) == VALUE_HOLE)) CHECKED(throw_unbound(cx, code->constants[pc[2].index]));
    NEXT(CHECK_BOUND);

op_GET_GLOBAL: {
    PropertyCache *cache = CACHE(2);
    if (UNLIKELY(!entry_is_current(cx, &cache->first))) RESULT(GET_GLOBAL, cache_get_global(cx, cache, pc->flag));
    R(1) = *cache->first.address;
    NEXT(GET_GLOBAL);
}

op_SET_GLOBAL: {
    PropertyCache *cache = CACHE(2);
    if (LIKELY(entry_is_current(cx, &cache->first))) {
        store(cx, cache->first.offset ? cx->realm->lexicals : cx->realm->global, cache->first.address, R(1));
    } else {
        CHECKED(cache_set_global(cx, cache, R(1), pc->flag));
    }
    NEXT(SET_GLOBAL);
}

    /* ---- Objects */

op_NEW_OBJECT:
    R(1) = cell_value(new_object_for(cx, pc[2].index));
    NEXT(NEW_OBJECT);

op_NEW_RECORD:
    args = gather(code, registers, pc, SIZE_NEW_RECORD);
    R(1) = cell_value(object_from_shape(cx, code_record_shape(cx, code, pc[2].index), args->values));
    ADVANCE(SIZE_NEW_RECORD + args->count);

op_CLONE_OBJECT:
    cache_note_shape(cx, code, CACHE(3), is_cloneable(cx, R(2)) ? as_cell(R(2))->shape : 0);
    RESULT(CLONE_OBJECT, clone_object(cx, R(2)));

op_NEW_ARRAY:
    args = gather(code, registers, pc, SIZE_NEW_ARRAY);
    R(1) = cell_value(array_from(cx, args->values, args->count));
    ADVANCE(SIZE_NEW_ARRAY + args->count);

op_ARRAY_APPEND:
    CHECKED(array_push(cx, as_array(R(1)), R(2)));
    NEXT(ARRAY_APPEND);

op_ARRAY_SPREAD:
    CHECKED(iterate_into(cx, as_array(R(1)), R(2)));
    NEXT(ARRAY_SPREAD);

op_NEW_CLOSURE:
    frame->pc = pc;
    R(1) = cell_value(code_closure(cx, code_child(cx, code, pc[2].index), R(3)));
    NEXT(NEW_CLOSURE);

op_GET_PROP: {
    Value base = R(2);
    PropertyCache *cache = CACHE(3);
    const CacheEntry *entry = &cache->first;
    if (LIKELY(is_cell(base) && as_cell(base)->shape == entry->shape)) {
        if (LIKELY(entry->place == PLACE_INLINE)) {
            R(1) = *inline_slot(base, entry->offset);
            NEXT(GET_PROP);
        }
        if (entry->place == PLACE_ADDRESS && entry_is_current(cx, entry)) {
            R(1) = *entry->address;
            NEXT(GET_PROP);
        }
        if (entry->place == PLACE_OUTSIDE) {
            R(1) = *outside_slot(base, entry->offset);
            NEXT(GET_PROP);
        }
        if (entry->place == PLACE_LENGTH && as_cell(base)->kind == KIND_ARRAY) {
            R(1) = int_value((int32_t)as_array(base)->length);
            NEXT(GET_PROP);
        }
    }
    RESULT(GET_PROP, cache_get(cx, code, cache, base));
}

op_SET_PROP:
op_DEFINE_PROP: {
    Value base = R(1), value = R(2);
    PropertyCache *cache = CACHE(3);
    const CacheEntry *entry = &cache->first;
    if (LIKELY(is_cell(base) && as_cell(base)->shape == entry->shape)) {
        bool adds = entry->place == PLACE_ADD_INLINE && entry_is_current(cx, entry);
        if (adds) layout_set_shape(cx, as_object(base), entry->next_shape);
        if (LIKELY(adds || entry->place == PLACE_INLINE)) {
            store(cx, as_cell(base), inline_slot(base, entry->offset), value);
            NEXT(SET_PROP);
        }
    }
    CHECKED(cache_set(cx, code, cache, base, value, store_kind(pc)));
    NEXT(SET_PROP);
}

op_GET_ELEM: {
    Value base = R(2), key = R(3);
    if (LIKELY(is_int(key) && has_kind(base, KIND_ARRAY) && (uint32_t)key < as_array(base)->length)) {
        Value item = as_array(base)->items[(uint32_t)key];
        if (LIKELY(item)) {
            pc->feedback |= SEEN_DENSE;
            R(1) = item;
            NEXT(GET_ELEM);
        }
    }
    RESULT(GET_ELEM, get_element_noting(cx, code, pc, base, key));
}

op_SET_ELEM:
op_DEFINE_ELEM: {
    Value base = R(1), key = R(2);
    if (LIKELY(is_int(key) && has_kind(base, KIND_ARRAY) && (uint32_t)key < as_array(base)->length)) {
        Value *item = &as_array(base)->items[(uint32_t)key];
        if (LIKELY(*item)) {
            pc->feedback |= SEEN_DENSE;
            store(cx, as_cell(base), item, R(3));
            NEXT(SET_ELEM);
        }
    }
    CHECKED(set_element_noting(cx, code, pc, base, key, R(3), store_kind(pc)));
    NEXT(SET_ELEM);
}

op_GET_PRIVATE: {
    PropertyCache *cache = CACHE(4);
    bool is_cached = LIKELY(cache->key == R(3)) || cache_adopt_key(cx, code, cache, R(3));
    RESULT(GET_PRIVATE, is_cached ? cache_get(cx, code, cache, R(2)) : shared_get(cx, R(2), R(3)));
}

op_SET_PRIVATE:
op_DEFINE_PRIVATE: {
    PropertyCache *cache = CACHE(4);
    bool is_cached = LIKELY(cache->key == R(2)) || cache_adopt_key(cx, code, cache, R(2));
    CHECKED(is_cached ? cache_set(cx, code, cache, R(1), R(3), store_kind(pc))
                      : shared_set(cx, R(1), R(2), R(3), store_kind(pc)));
    NEXT(SET_PRIVATE);
}

op_GET_PROTOTYPE:
    R(1) = object_get_prototype(cx, as_object(R(2)));
    NEXT(GET_PROTOTYPE);

op_GET_SUPER:
    RESULT(GET_SUPER, cache_get_super(cx, code, CACHE(4), R(2), R(3)));

    /* ---- Calls */

op_CALL:
    args = gather(code, registers, pc, size = SIZE_CALL);
    args->receiver = VALUE_UNDEFINED;
    goto call;

op_CALL_METHOD:
    args = gather(code, registers, pc, size = SIZE_CALL_METHOD);
    args->receiver = R(3);
call:
    args->callee = as_function(R(2));
    args->new_target = VALUE_UNDEFINED;
    result = VALUE_HOLE;
    if (UNLIKELY(!is_callable(R(2)))) {
        code->calls[pc[size - 2].index].is_polymorphic = true;
        CHECKED(call_checked(cx, args));
    }
    /* `result` is the object under construction, if any. */
enter_callee: {
    call_site_note(cx, code, &code->calls[pc[size - 2].index], args->callee);
    Code *callee = (Code *)args->callee->function_template;
    size += (uint32_t)args->count;
    frame->pc = pc;
    if (callee->function_template.entry != entry_plain ||
        UNLIKELY(callee->function_template.realm != cx->realm || callee->budget < CALL_COST)) {
        Value returned = CHECKED(call_args(cx, args));
        R(1) = result && !is_object(returned) ? result : returned;
        ADVANCE(size);
    }
    callee->budget -= CALL_COST;
    callee->entry_count++;
    Frame *inner = CONTAINER_OF(args, Frame, registers);
    if (UNLIKELY(inner->registers + callee->frame_size > cx->stack_end)) CHECKED(throw_stack_overflow(cx));
    for (size_t i = args->count; i < callee->parameter_count; i++) args->values[i] = VALUE_UNDEFINED;
    inner->registers[REG_SCOPE] = args->callee->captured[0];
    *inner = (Frame){frame, callee, callee->words, pc + size, &R(1), result};
    atomic_signal_fence(memory_order_release);
    LOAD_FRAME(cx->frame = inner);
    cx->stack_top = registers + callee->frame_size;
    pc = callee->words;
    DISPATCH();
}

op_CONSTRUCT:
    args = gather(code, registers, pc, size = SIZE_CONSTRUCT);
    args->callee = as_function(R(2));
    args->receiver = VALUE_UNDEFINED;
    args->new_target = R(3);
    result = VALUE_HOLE;
    if (UNLIKELY(!is_constructor(R(2)))) {
        code->calls[pc[4].index].is_polymorphic = true;
        CHECKED(construct_checked(cx, args));
    }
    if (args->callee->function_template->cell.flags & FUNCTION_NEEDS_THIS) {
        args->receiver = result = cell_value(CHECKED(create_this(cx, (Code *)args->callee->function_template, R(3))));
    }
    goto enter_callee;

op_RETURN:
    result = R(1);
leave:
    cx->frame = frame->caller;
    if (!frame->result) {
        cx->stack_top = (Value *)frame;
        return result;
    }
    *frame->result = UNLIKELY(frame->constructed) && !is_object(result) ? frame->constructed : result;
    pc = (Word *)frame->return_pc;
    LOAD_FRAME(frame->caller);
    cx->stack_top = registers + code->frame_size;
    DISPATCH();

op_CALL_SPREAD:
    RESULT(CALL_SPREAD, call_spread(cx, R(2), R(3), R(4)));

op_CONSTRUCT_SPREAD:
    RESULT(CONSTRUCT_SPREAD, construct_spread(cx, R(2), R(3), R(4)));

op_RUNTIME:
    args = gather(code, registers, pc, SIZE_RUNTIME);
    result = CHECKED(runtime_operations[pc[2].index](cx, args->values, (uint32_t)args->count));
    R(1) = result;
    ADVANCE(SIZE_RUNTIME + args->count);

op_COERCE_THIS:
    pc->feedback |= is_object(R(2)) ? SEEN_REFERENCE : SEEN_OTHER;
    R(1) = LIKELY(is_object(R(2))) ? R(2) : coerce_this(cx, R(2));
    NEXT(COERCE_THIS);

op_CHECK_CONSTRUCT:
    if (UNLIKELY(is_undefined(R(1)))) CHECKED(throw_class_call(cx, code));
    NEXT(CHECK_CONSTRUCT);

op_DERIVED_RESULT:
    RESULT(DERIVED_RESULT, derived_result(cx, R(2), R(3)));

op_NEW_ARGUMENTS:
    RESULT(NEW_ARGUMENTS, arguments_new(cx, entry_args, pc->flag));

op_NEW_REST:
    RESULT(NEW_REST, new_rest(cx, entry_args, pc[2].index));

    /* ---- Iteration */

#define STEPPED(name)                                       \
    R(1) = result == VALUE_DONE ? VALUE_UNDEFINED : result; \
    ADVANCE(result == VALUE_DONE ? pc[SIZE_##name - 1].operand : SIZE_##name)

op_FOR_IN_OPEN:
    RESULT(FOR_IN_OPEN, for_in_open(cx, R(2)));

op_FOR_IN_STEP:
    pc->feedback |= ((ForIn *)R(2))->shape ? SEEN_DENSE : SEEN_OTHER;
    result = CHECKED(for_in_step(cx, (ForIn *)R(2)));
    STEPPED(FOR_IN_STEP);

op_ITER_OPEN:
op_ASYNC_ITER_OPEN: {
    Iterator iterator;
    CHECKED((pc->opcode == OP_ITER_OPEN ? iterator_open : async_iterator_open)(cx, R(2), &iterator));
    pc->feedback |= step_way(iterator.next);
    *(Iterator *)&R(1) = iterator;
    NEXT(ITER_OPEN);
}

op_ITER_STEP: {
    Iterator *iterator = (Iterator *)&R(2);
    pc->feedback |= step_way(iterator->next);
    if (is_callable(iterator->next)) call_site_note(cx, code, &code->calls[pc[3].index], as_function(iterator->next));
    result = CHECKED(pc->flag ? iterator_skip(cx, iterator) : iterator_step(cx, iterator));
    STEPPED(ITER_STEP);
}

op_ITER_CLOSE:
    CHECKED((pc->flag ? iterator_close_quietly : iterator_close)(cx, (Iterator *)&R(1)));
    NEXT(ITER_CLOSE);

    /* ---- Coroutines */

#define COROUTINE ((Coroutine *)registers[REG_COROUTINE])
#define SUSPEND(n) save_registers(cx, COROUTINE, &code->points[pc[n].index], registers)

op_GENERATOR_START:
    registers[REG_COROUTINE] = cell_value(CHECKED(generator_new(cx, as_function(registers[REG_CALLEE]))));
    SUSPEND(1);
    LEAVE(registers[REG_COROUTINE]);

op_YIELD:
    SUSPEND(3);
    OBSERVE(cx, EVENT_YIELD, registers[REG_COROUTINE], 0);
    generator_set_state(COROUTINE, GENERATOR_SUSPENDED);
    LEAVE(R(2));

op_DELEGATE:
    CHECKED(generator_delegate(cx, COROUTINE, R(2)));
    SUSPEND(3);
    OBSERVE(cx, EVENT_YIELD, registers[REG_COROUTINE], 0);
    LEAVE(VALUE_AGAIN);

op_GENERATOR_RETURN:
    generator_finish(COROUTINE);
    LEAVE(R(1));

op_AWAIT:
op_AWAIT_STEP:
    if (is_undefined(registers[REG_COROUTINE]))
        registers[REG_COROUTINE] = cell_value(CHECKED(async_function_new(cx, code)));
    SUSPEND(3);
    if (pc->opcode == OP_AWAIT) {
        pc->feedback |= classify_awaited(cx, R(2));
        CHECKED(coroutine_await(cx, COROUTINE, R(2)));
    } else {
        pc->feedback |= SEEN_OTHER;
        CHECKED(coroutine_await_step(cx, COROUTINE, R(2), (&R(2))[1]));
    }
    LEAVE(registers[REG_COROUTINE]);

op_ASYNC_YIELD:
    SUSPEND(3);
    OBSERVE(cx, EVENT_YIELD, registers[REG_COROUTINE], 0);
    frame->pc = pc;
    result = async_generator_yield(cx, COROUTINE, R(2));
    goto leave_or_unwind;

op_ASYNC_RETURN:
    frame->pc = pc;
    pc->feedback |= classify_awaited(cx, R(1));
    result = async_return(cx, registers[REG_COROUTINE], R(1));
    goto leave_or_unwind;

op_ASYNC_THROW:
    frame->pc = pc;
    result = async_throw(cx, registers[REG_COROUTINE], R(1));

leave_or_unwind:
    if (LIKELY(!is_exception(result))) goto leave;
    goto unwind;

    /* ---- Exceptions */

thrown: {
    const Handler *handler =
        cx->termination ? NULL : bytecode_find_handler(code->bytecode, (uint32_t)(frame->pc - code->words));
    if (handler) {
        registers[handler->exception_register] = catch_exception(cx);
        cx->frame = frame;
        cx->stack_top = registers + code->frame_size;
        pc = code->words + handler->target;
        DISPATCH();
    }
}
unwind:
    if (!frame->result) LEAVE(EXCEPTION);
    LOAD_FRAME(frame->caller);
    goto thrown;
}
