#include "builtins/atomics.h"

#include "builtins/typed_array.h"

#include <pthread.h>
#include <time.h>

/* ---- Sleepers */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Sleeper sleepers = {&sleepers, &sleepers};

static bool holds_expected(const Sleeper *sleeper) {
    const void *word = sleeper->address;
    return (sleeper->is_wide ? *(const _Atomic int64_t *)word : *(const _Atomic int32_t *)word) == sleeper->expected;
}

static void unlink_sleeper(Sleeper *sleeper) {
    sleeper->previous->next = sleeper->next;
    sleeper->next->previous = sleeper->previous;
    sleeper->next = NULL;
}

bool sleeper_enlist(Sleeper *sleeper) {
    pthread_mutex_lock(&lock);
    bool sleeps = holds_expected(sleeper);
    if (sleeps) {
        sleeper->next = &sleepers;
        sleeper->previous = sleepers.previous;
        sleepers.previous = sleepers.previous->next = sleeper;
    }
    pthread_mutex_unlock(&lock);
    return sleeps;
}

bool sleeper_is_waiting(Sleeper *sleeper) {
    pthread_mutex_lock(&lock);
    bool is_waiting = sleeper->next;
    pthread_mutex_unlock(&lock);
    return is_waiting;
}

bool sleeper_withdraw(Sleeper *sleeper) {
    pthread_mutex_lock(&lock);
    bool was_waiting = sleeper->next;
    if (was_waiting) unlink_sleeper(sleeper);
    pthread_mutex_unlock(&lock);
    return was_waiting;
}

int32_t wake_sleepers(const void *address, double limit) {
    int32_t count = 0;
    pthread_mutex_lock(&lock);
    for (Sleeper *sleeper = sleepers.next, *next; sleeper != &sleepers && count < limit; sleeper = next) {
        next = sleeper->next;
        if (sleeper->address != address) continue;
        unlink_sleeper(sleeper);
        sleeper->wake(sleeper);
        count++;
    }
    pthread_mutex_unlock(&lock);
    return count;
}

typedef struct BlockedThread {
    Sleeper sleeper;
    pthread_cond_t woken;
} BlockedThread;

static void wake_thread(Sleeper *sleeper) {
    pthread_cond_signal(&CONTAINER_OF(sleeper, BlockedThread, sleeper)->woken);
}

static double monotonic_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Sleeps in short spells, so that an interrupt is noticed. */
WaitResult block_thread(Context *cx, const Sleeper *sleeper, double timeout) {
    enum { SPELL_MS = 20 };
    BlockedThread thread = {*sleeper, PTHREAD_COND_INITIALIZER};
    thread.sleeper.wake = wake_thread;
    if (!sleeper_enlist(&thread.sleeper)) return WAIT_NOT_EQUAL;
    pthread_mutex_lock(&lock);
    for (double now = monotonic_ms(), end = now + timeout; thread.sleeper.next && now < end && !cx->interrupt;
         now = monotonic_ms()) {
        int64_t until = (int64_t)(fmin(end, now + SPELL_MS) * 1e6);
        pthread_cond_clockwait(&thread.woken, &lock, CLOCK_MONOTONIC,
                               &(struct timespec){until / 1000000000, until % 1000000000});
    }
    pthread_mutex_unlock(&lock);
    bool timed_out = sleeper_withdraw(&thread.sleeper);
    pthread_cond_destroy(&thread.woken);
    return !check_interrupt(cx) ? WAIT_TERMINATED : timed_out ? WAIT_TIMED_OUT : WAIT_OK;
}

/* ---- Access */

/* Spec: ValidateIntegerTypedArray */
static TypedArray *integer_array(Context *cx, Value value, bool is_waitable) {
    TypedArray *array = TRY(require_in_bounds(cx, TRY(require_typed_array(cx, value))));
    uint8_t kind = view_kind(array);
    if (is_waitable && kind != KIND_INT32_ARRAY && kind != KIND_BIGINT64_ARRAY)
        FAIL(throw_type_error(cx, "%V is not an int32 or BigInt64 typed array.", value));
    if (kind == KIND_UINT8_CLAMPED_ARRAY || (kind > KIND_UINT32_ARRAY && !is_bigint_array_kind(kind)))
        FAIL(throw_type_error(cx, "%V is not an integer typed array.", value));
    return array;
}

/* Spec: ValidateAtomicAccess */
static bool read_index(Context *cx, TypedArray *array, Value value, int64_t *index) {
    size_t length = array->length;
    TRY(to_index(cx, value, "atomic access index", index));
    return (size_t)*index < length || throw_range_error(cx, "Invalid atomic access index");
}

static void *element_address(TypedArray *array, int64_t index) {
    return (char *)array->data + (index << element_shift(view_kind(array)));
}

static Value read_operand(Context *cx, uint8_t kind, Value value) {
    double number;
    if (is_bigint_array_kind(kind)) return element_convert(cx, kind, value);
    return to_integer(cx, value, &number) ? number_value(number + 0.0) : EXCEPTION;
}

/* Each gives the old value. */
#define DEFINE_APPLY(name, Type)                                                                                     \
    static uint64_t name(_Atomic Type *word, AtomicOperation operation, uint64_t operand, uint64_t replacement) {    \
        Type value = (Type)operand;                                                                                  \
        switch (operation) {                                                                                         \
        case ATOMIC_ADD: return atomic_fetch_add(word, value);                                                       \
        case ATOMIC_AND: return atomic_fetch_and(word, value);                                                       \
        case ATOMIC_OR: return atomic_fetch_or(word, value);                                                         \
        case ATOMIC_SUB: return atomic_fetch_sub(word, value);                                                       \
        case ATOMIC_XOR: return atomic_fetch_xor(word, value);                                                       \
        case ATOMIC_LOAD: return atomic_load(word);                                                                  \
        case ATOMIC_COMPARE_EXCHANGE: atomic_compare_exchange_strong(word, &value, (Type)replacement); return value; \
        default: return atomic_exchange(word, value);                                                                \
        }                                                                                                            \
    }
DEFINE_APPLY(apply_8, uint8_t)
DEFINE_APPLY(apply_16, uint16_t)
DEFINE_APPLY(apply_32, uint32_t)
DEFINE_APPLY(apply_64, uint64_t)

uint64_t atomic_apply(void *word, AtomicOperation operation, uint32_t shift, uint64_t operand, uint64_t replacement) {
    switch (shift) {
    case 0: return apply_8(word, operation, operand, replacement);
    case 1: return apply_16(word, operation, operand, replacement);
    case 2: return apply_32(word, operation, operand, replacement);
    default: return apply_64(word, operation, operand, replacement);
    }
}

static Value atomics_access(Context *cx, const Args *args) {
    AtomicOperation operation = callee_variant(args);
    TypedArray *array = TRY(integer_array(cx, arg(args, 0), false));
    uint8_t kind = view_kind(array);
    int64_t index;
    TRY(read_index(cx, array, arg(args, 1), &index));
    Value operand = operation == ATOMIC_LOAD ? VALUE_HOLE : TRY(read_operand(cx, kind, arg(args, 2)));
    uint64_t bits = operand ? element_to_bits(kind, operand) : 0;
    uint64_t replacement =
        operation == ATOMIC_COMPARE_EXCHANGE ? element_to_bits(kind, TRY(read_operand(cx, kind, arg(args, 3)))) : 0;
    if ((size_t)index >= TRY(require_in_bounds(cx, array))->length)
        return throw_range_error(cx, "Invalid atomic access index");
    bits = atomic_apply(element_address(array, index), operation, element_shift(kind), bits, replacement);
    return operation == ATOMIC_STORE ? operand : element_from_bits(cx, kind, bits);
}

static Value atomics_is_lock_free(Context *cx, const Args *args) {
    double size;
    TRY(to_integer(cx, arg(args, 0), &size));
    return boolean_value(size == 1 || size == 2 || size == 4 || size == 8);
}

static Value atomics_pause(Context *cx, const Args *args) {
    Value count = arg(args, 0);
    if (is_undefined(count) ||
        (is_number(count) && isfinite(as_number(count)) && trunc(as_number(count)) == as_number(count)))
        return VALUE_UNDEFINED;
    return throw_type_error(cx, "Atomics.pause takes undefined or an integer, not %V", count);
}

static Value atomics_notify(Context *cx, const Args *args) {
    TypedArray *array = TRY(integer_array(cx, arg(args, 0), true));
    int64_t index;
    double limit = INFINITY;
    TRY(read_index(cx, array, arg(args, 1), &index));
    if (!is_undefined(arg(args, 2))) TRY(to_integer(cx, args->values[2], &limit));
    return int_value(array->buffer->shared ? wake_sleepers(element_address(array, index), limit) : 0);
}

static Value wait_async(Context *cx, SharedBlock *block, const Sleeper *sleeper, double timeout) {
    if (!cx->vm->async_wait_hooks) return throw_type_error(cx, "Atomics.waitAsync needs an event loop");
    Value value = VALUE_UNDEFINED;
    if (timeout) {
        value = TRY(cx->vm->async_wait_hooks->wait(cx, block, sleeper, timeout));
    } else if (holds_expected(sleeper)) {
        value = ascii_value(cx, "timed-out");
    }
    Object *result = object_new(cx);
    object_add(cx, result, ATOM(async), boolean_value(is_object(value)), PLAIN);
    object_add(cx, result, ATOM(value), is_undefined(value) ? ascii_value(cx, "not-equal") : value, PLAIN);
    return cell_value(result);
}

/* Spec: DoWait. The variant is true for async. */
static Value atomics_wait(Context *cx, const Args *args) {
    TypedArray *array = TRY(integer_array(cx, arg(args, 0), true));
    if (!array->buffer->shared) return throw_type_error(cx, "%V is not a shared typed array.", args->values[0]);
    int64_t index;
    double timeout;
    TRY(read_index(cx, array, arg(args, 1), &index));
    uint8_t kind = view_kind(array);
    uint64_t bits = element_to_bits(kind, TRY(element_convert(cx, kind, arg(args, 2))));
    TRY(to_number(cx, arg(args, 3), &timeout));
    timeout = isnan(timeout) ? INFINITY : fmax(timeout, 0);
    Sleeper sleeper = {.address = element_address(array, index), .is_wide = kind == KIND_BIGINT64_ARRAY};
    sleeper.expected = sleeper.is_wide ? (int64_t)bits : (int32_t)bits;
    if (callee_variant(args)) return wait_async(cx, array->buffer->shared, &sleeper, timeout);
    static const char *const results[] = {nullptr, "ok", "not-equal", "timed-out"};
    return ascii_value(cx, results[TRY(block_thread(cx, &sleeper, timeout))]);
}

static const PropertySpec functions[] = {
    METHOD_VARIANT("load", atomics_access, 2, ATOMIC_LOAD),
    METHOD_VARIANT("store", atomics_access, 3, ATOMIC_STORE),
    METHOD_VARIANT("add", atomics_access, 3, ATOMIC_ADD),
    METHOD_VARIANT("sub", atomics_access, 3, ATOMIC_SUB),
    METHOD_VARIANT("and", atomics_access, 3, ATOMIC_AND),
    METHOD_VARIANT("or", atomics_access, 3, ATOMIC_OR),
    METHOD_VARIANT("xor", atomics_access, 3, ATOMIC_XOR),
    METHOD_VARIANT("exchange", atomics_access, 3, ATOMIC_EXCHANGE),
    METHOD_VARIANT("compareExchange", atomics_access, 4, ATOMIC_COMPARE_EXCHANGE),
    METHOD("isLockFree", atomics_is_lock_free, 1),
    METHOD("wait", atomics_wait, 4),
    METHOD_VARIANT("waitAsync", atomics_wait, 4, true),
    METHOD("notify", atomics_notify, 3),
    METHOD("pause", atomics_pause, 0),
    TO_STRING_TAG("Atomics"),
    {0},
};

const IntrinsicSpec Atomics_intrinsic = {"Atomics", .properties = functions};
