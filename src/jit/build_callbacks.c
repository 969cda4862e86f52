/* jit/build_callbacks.c: the array methods that take a callback. Once the receiver is known to be an ordinary array,
 * what is left of each is a short loop. Those loops are written below in JavaScript and inlined, callback and all, so a
 * guard that fails inside one has ordinary frames to go back to. They never show in a stack trace. */
#include "jit/builder.h"

#include "runtime/interpreter/compile.h"

enum { USUAL_LENGTH = 8 };

typedef enum { NO_EXTRA, NEW_ARRAY, INITIAL_VALUE, FIRST_ITEM } Extra;

/* clang-format off */
#define EACH(body) "for (let i = 0; i < length; i++) { " body " }"
#define EACH_PRESENT(body) EACH("if (i in array) { const item = array[i]; " body " }")
#define EACH_BACKWARD(body) "for (let i = length - 1; i >= 0; i--) { " body " }"
#define ARRAY_LOOPS(X) /* name, what `extra` is, body */ \
    X(forEach,   NO_EXTRA,      EACH_PRESENT("callback(item, i, array);")) \
    X(map,       NEW_ARRAY,     EACH_PRESENT("extra[i] = callback(item, i, array);") "return extra;") \
    X(filter,    NO_EXTRA,      "const kept = []; let count = 0;" \
                                EACH_PRESENT("if (callback(item, i, array)) kept[count++] = item;") "return kept;") \
    X(some,      NO_EXTRA,      EACH_PRESENT("if (callback(item, i, array)) return true;") "return false;") \
    X(every,     NO_EXTRA,      EACH_PRESENT("if (!callback(item, i, array)) return false;") "return true;") \
    X(reduce,    INITIAL_VALUE, EACH_PRESENT("extra = callback(extra, item, i, array);") "return extra;") \
    X(find,      NO_EXTRA,      EACH("const item = array[i]; if (callback(item, i, array)) return item;")) \
    X(reduce,    FIRST_ITEM,    EACH_PRESENT("if (i) extra = callback(extra, item, i, array);") "return extra;") \
    X(findLast,  NO_EXTRA,      EACH_BACKWARD("const item = array[i]; if (callback(item, i, array)) return item;")) \
    X(findIndex, NO_EXTRA,      EACH("if (callback(array[i], i, array)) return i;") "return -1;")
/* clang-format on */

#define AS_ROW(name, extra, body) {#name, extra, "'use strict';" body},
static const struct {
    const char *name;
    Extra extra;
    const char *body;
} loops[] = {ARRAY_LOOPS(AS_ROW)};

/* The loops never run in the interpreter first, so they are given the feedback of an ordinary run. */
static void seed_feedback(Code *code) {
    for (Word *pc = code->words; pc < code->words + code->bytecode->word_count; pc += instruction_size(pc)) {
        if (pc->opcode == OP_IN || pc->opcode == OP_GET_ELEM) pc->feedback = SEEN_DENSE;
        if (pc->opcode == OP_JUMP_TRUE) pc->feedback = SEEN_REFERENCE | SEEN_INT;
        if (pc->opcode == OP_CALL) code->calls[pc[3].index] = (CallSite){.count = USUAL_LENGTH, .is_polymorphic = true};
        /* The results are defined, not assigned. */
        if (pc->opcode == OP_SET_ELEM) *pc = (Word){.opcode = OP_DEFINE_ELEM, .feedback = SEEN_DENSE | SEEN_MISSING};
    }
    code->is_hidden = code->is_uncompilable = true;
}

static Function *loop_function(Context *cx, size_t index) {
    Value *slot = &cx->realm->slots[REALM_ARRAY_LOOPS];
    if (!*slot) store(cx, cx->realm, slot, cell_value(tuple_new(cx, COUNT_OF(loops))));
    Tuple *functions = (Tuple *)*slot;
    if (functions->items[index]) return as_function(functions->items[index]);
    Source *source = source_new(cx, string_from_c(cx, loops[index].body), cell_value(EMPTY_STRING));
    Function *function =
        compile_function_body(cx, source, VALUES(ATOM(array), ATOM(length), ATOM(callback), ATOM(extra)), NULL);
    Code *code = function ? (Code *)function->function_template : NULL;
    if (!code || (!code->words && !code_compile(cx, code))) FAIL(catch_exception(cx));
    seed_feedback(code);
    store(cx, functions, &functions->items[index], cell_value(function));
    return function;
}

static bool is_call_for(const FunctionTemplate *function_template, const Call *call, size_t index) {
    return call->count == (loops[index].extra == INITIAL_VALUE ? 2 : 1) &&
           is_builtin(function_template, INTRINSIC_ArrayPrototype, loops[index].name);
}

Node *build_array_loop(Builder *b, const FunctionTemplate *function_template, const Call *call) {
    size_t index = 0;
    while (index < COUNT_OF(loops) && !is_call_for(function_template, call, index)) index++;
    TRY(index < COUNT_OF(loops) && !has_given_up(b, 1));
    Node *array = call->receiver, *callback = call->values[0];
    Function *function = TRY(loop_function(b->cx, index));
    TRY(should_inline(b, (Code *)function->function_template, call) && assume_protectors(b, PROTECTOR_ARRAY_SPECIES));
    guard_plain_array(b, array);
    guard_callable(b, callback);
    Node *length = load(b, WIDTH_32, array, FIELD(Array, length), ALIAS_BOUNDS), *extra = argument(b, call, 1);
    if (loops[index].extra == NEW_ARRAY) {
        extra = call_throwing(b, array_create, WIDTH_64, 0, NODES(length, word(b, 0)));
        extra->type = MAY_OBJECT;
    }
    if (loops[index].extra == FIRST_ITEM) {
        guard(b, test_ints(length, COND_NE, integer(b, 0)), "an empty array");
        extra = load_present(b, load_storage(b, array, FIELD(Array, items), ALIAS_BOUNDS), integer(b, 0), NULL);
    }
    Call inner = {constant(b, cell_value(function)),
                  undefined(b),
                  NULL,
                  NODES(array, convert(b, IR_BOX_INT, length), callback, extra),
                  .kind = call->kind,
                  .object = call->object};
    return build_inlined(b, (Code *)function->function_template, &inner, undefined(b));
}
