#include "runtime/interpreter/error.h"

#include "runtime/async/aggregate.h"
#include "runtime/async/coroutine.h"
#include "runtime/interpreter/call_site.h"
#include "runtime/interpreter/frame.h"
#include "runtime/interpreter/wasm_hooks.h"

constexpr uint32_t MAX_BUFFERED_ENTRIES = 100;
/* A trace is allocated where that cannot fail. */
constexpr uint32_t MAX_TRACE_ENTRIES = (MEDIUM_LIMIT - sizeof(Trace)) / sizeof(TraceEntry) - 1;
constexpr uint32_t MAX_AWAIT_STEPS = 200;

typedef struct Error {
    Object object;
    Trace *trace;
} Error;

const ObjectClass error_class = {.name = "Error", .size = sizeof(Error), .value_count = 1};

/* Holds the trace of an object that is not an error. */
static PRIVATE_SYMBOL(trace_key);

/* ---- Traces */

static void trace_trace(Heap *heap, void *cell) {
    Trace *trace = cell;
    heap_mark(heap, trace->formatted);
    heap_mark_cell(heap, trace->origin);
    for (uint32_t i = 0; i < trace->count; i++) trace_entry_mark(heap, &trace->entries[i]);
}

static const CustomClass trace_class = {trace_trace};

static Trace *trace_new(Context *cx, const TraceEntry *entries, uint32_t count) {
    Trace *trace = custom_new(cx, &trace_class, sizeof(Trace) + count * sizeof(TraceEntry));
    trace->count = count;
    for (uint32_t i = 0; i < count; i++) trace->entries[i] = entries[i];
    return trace;
}

static uint32_t trace_limit(Context *cx) {
    Value limit = object_peek(cx, INTRINSIC(cx, Error), ATOM(stackTraceLimit));
    return is_number(limit) && as_number(limit) > 0 ? (uint32_t)MIN(as_number(limit), INT32_MAX) : 0;
}

/* The promise that settling `promise` leads to next, if just one thing waits for it. */
static Promise *sole_waiter(Promise *promise) {
    if (promise->object.cell.kind != KIND_PROMISE || promise_state(promise) != PROMISE_PENDING || !promise->newest)
        return NULL;
    Promise *waiter = ref_cell(promise, promise->newest);
    if (waiter_kind(waiter) == WAITER_AGGREGATE) return aggregate_promise((Aggregate *)waiter);
    return waiter->next ? NULL : waiter;
}

static uint32_t add_awaiting(Context *cx, TraceEntry *entries, uint32_t count, uint32_t limit) {
    Promise *promise = cx->jobs.running;
    TraceEntry entry = {.is_async = true};
    for (uint32_t steps = 0; promise && count < limit && steps < MAX_AWAIT_STEPS; steps++) {
        const Promise *element = promise;
        /* An async generator leads to whoever asked it for a value. */
        bool is_generator = promise->object.cell.kind == KIND_ASYNC_GENERATOR;
        promise = is_generator ? as_promise(promise->result) : sole_waiter(promise);
        if (!promise) break;
        const Promise *waiter = is_generator ? nullptr : ref_cell((void *)element, element->newest);
        if (waiter && waiter_kind(waiter) == WAITER_AGGREGATE && ((Aggregate *)waiter)->combinator != COMBINE_RACE) {
            entry.combinator = ((Aggregate *)waiter)->combinator + 1;
            entry.element_index = element->index;
        }
        WasmSuspension suspension;
        if (is_awaiting(promise)) {
            entry.code = ((Coroutine *)promise)->point->code;
            entry.offset = ((Coroutine *)promise)->point->offset;
        } else if (wasm_find_suspension(promise, &suspension)) {
            entry.code = suspension.at.code;
            entry.offset = suspension.at.offset;
            promise = suspension.promise;
        } else {
            continue;
        }
        entries[count++] = entry;
        entry.combinator = 0;
    }
    return count;
}

/* Closures share their code, so the callee decides wherever the frame has it. */
static bool is_call_of(const FrameWalk *walk, Value function) {
    Value callee = walk->registers ? walk->registers[REG_CALLEE] : VALUE_HOLE;
    return callee ? callee == function : walk->at.code == function_code(function);
}

static uint32_t add_frames(Context *cx, FrameWalk walk, TraceEntry *entries, uint32_t limit) {
    uint32_t count = 0;
    while (count < limit && frame_walk_next(&walk)) {
        TraceEntry *entry = &entries[count++];
        *entry = (TraceEntry){walk.at.code, walk.at.offset, .is_construct = walk.at.is_construct};
        if (!walk.registers || walk.at.code->source->is_internal) continue;
        entry->callee = walk.registers[REG_CALLEE];
        if (!entry->is_construct) entry->receiver = walk.registers[REG_THIS];
    }
    return add_awaiting(cx, entries, count, limit);
}

Trace *trace_capture(Context *cx, Value boundary) {
    TraceEntry entries[MAX_BUFFERED_ENTRIES];
    FrameWalk walk = {.frame = cx->frame};
    while (function_code(boundary) && frame_walk_next(&walk) && !is_call_of(&walk, boundary)) continue;
    uint32_t limit = trace_limit(cx), count = add_frames(cx, walk, entries, MIN(limit, MAX_BUFFERED_ENTRIES));
    if (LIKELY(count < MAX_BUFFERED_ENTRIES)) return trace_new(cx, entries, count);
    uint32_t depth = MAX_AWAIT_STEPS;
    for (FrameWalk rest = walk; depth < limit && frame_walk_next(&rest);) depth++;
    limit = MIN(MIN(limit, depth), MAX_TRACE_ENTRIES);
    Trace *trace = custom_new(cx, &trace_class, sizeof(Trace) + limit * sizeof(TraceEntry));
    trace->count = add_frames(cx, walk, trace->entries, limit);
    return trace;
}

Trace *trace_capture_caller(Context *cx) {
    FrameWalk walk = {.frame = cx->frame};
    uint32_t count = frame_walk_next(&walk);
    return trace_new(cx, &(TraceEntry){walk.at.code, walk.at.offset}, count);
}

uint32_t trace_source_offset(const TraceEntry *entry) {
    return code_position(entry->code, entry->offset).source;
}

/* ---- The `stack` property */

Trace *error_trace(Context *cx, Object *error) {
    if (object_class(error) == &error_class) return ((Error *)error)->trace;
    return (Trace *)object_get_private(cx, error, cell_value(&trace_key));
}

String *error_header(Context *cx, Value name, Value message) {
    String *first = is_undefined(name) ? as_string(ATOM(Error)) : TRY(to_string(cx, name));
    String *second = is_undefined(message) ? EMPTY_STRING : TRY(to_string(cx, message));
    if (!first->length || !second->length) return first->length ? first : second;
    return string_concat_all(cx, VALUES(cell_value(first), cell_value(string_from_c(cx, ": ")), cell_value(second)));
}

static Value format_default(Context *cx, Object *error, const Trace *trace) {
    /* As in Node, these are read when the stack first is, so a constructor may still set them after `super`. */
    Value name = object_get(cx, error, ATOM(name));
    Value message = name ? object_get(cx, error, ATOM(message)) : EXCEPTION;
    String *header = message ? error_header(cx, name, message) : NULL;
    if (!header) TRY(catch_exception(cx));
    StringBuilder builder = {.cx = cx};
    builder_append(&builder, header ? header : string_from_c(cx, "<error>"));
    for (uint32_t i = 0; i < trace->count; i++) {
        const TraceEntry *entry = &trace->entries[i];
        if (entry->combinator) {
            builder_append_ascii(&builder, "\n    at ");
            call_site_describe_combinator(&builder, entry);
        }
        builder_append_ascii(&builder, "\n    at ");
        call_site_describe(&builder, entry);
    }
    return cell_value(builder_finish(&builder));
}

static Value format_stack(Context *cx, Object *error, const Trace *trace) {
    Value hook = cx->vm->is_formatting_stack ? VALUE_UNDEFINED
                                             : TRY(object_get(cx, INTRINSIC(cx, Error), ATOM(prepareStackTrace)));
    if (!is_callable(hook)) return format_default(cx, error, trace);
    Array *sites = array_new(cx, trace->count);
    for (uint32_t i = 0; i < trace->count; i++) {
        CallSiteObject *site = object_create(cx, &call_site_class, INTRINSIC(cx, CallSitePrototype));
        site->entry = trace->entries[i];
        TRY(array_push(cx, sites, cell_value(site)));
    }
    cx->vm->is_formatting_stack = true;
    Value result = call(cx, hook, cell_value(INTRINSIC(cx, Error)), VALUES(cell_value(error), cell_value(sites)));
    cx->vm->is_formatting_stack = false;
    return result;
}

/* Also releases the callees and receivers, which only formatting needs. */
static void set_formatted(Context *cx, Trace *trace, Value stack) {
    store(cx, trace, &trace->formatted, stack);
    for (uint32_t i = 0; i < trace->count; i++) trace->entries[i].callee = trace->entries[i].receiver = VALUE_HOLE;
}

static Value get_stack(Context *cx, const Args *args) {
    Object *holder = is_object(args->receiver) ? as_object(args->receiver) : NULL;
    Trace *trace = NULL;
    while (holder && !(trace = error_trace(cx, holder))) {
        holder = is_proxy(cell_value(holder)) ? ((Proxy *)holder)->target : object_shape(holder)->prototype;
    }
    if (!trace) return VALUE_UNDEFINED;
    if (!trace->formatted) set_formatted(cx, trace, TRY(format_stack(cx, holder, trace)));
    return trace->formatted;
}

static Value set_stack(Context *cx, const Args *args) {
    if (!is_object(args->receiver)) return VALUE_UNDEFINED;
    Trace *trace = error_trace(cx, as_object(args->receiver));
    if (trace) {
        set_formatted(cx, trace, arg(args, 0));
    } else {
        TRY(object_define_value(cx, as_object(args->receiver), ATOM(stack), arg(args, 0), HIDDEN));
    }
    return VALUE_UNDEFINED;
}

static Accessor *stack_accessor(Context *cx) {
    Value *slot = &cx->realm->slots[REALM_STACK_ACCESSOR];
    if (UNLIKELY(!*slot)) {
        Value getter = cell_value(function_new(cx, get_stack, "", 0)),
              setter = cell_value(function_new(cx, set_stack, "", 1));
        store(cx, cx->realm, slot, cell_value(accessor_new(cx, getter, setter)));
    }
    return (Accessor *)*slot;
}

/* ---- Errors */

Object *error_create(Context *cx, Object *prototype, Value message, Value new_target) {
    /* A subclass's constructor is on the stack only if `super` was called from it. */
    const Code *boundary = function_code(new_target);
    Trace *trace = trace_capture(cx, boundary && boundary->info->is_derived ? new_target : VALUE_UNDEFINED);
    Value values[] = {cell_value(stack_accessor(cx)), message};
    Shape *shape = shape_add(cx, shape_root(cx, &error_class, prototype, 3), ATOM(stack), ACCESSOR | CONFIGURABLE);
    Error *error =
        object_from_shape(cx, is_undefined(message) ? shape : shape_add(cx, shape, ATOM(message), HIDDEN), values);
    error->trace = trace;
    if (UNLIKELY(!trace->count) &&
        !is_number(hole_to_undefined(object_peek(cx, INTRINSIC(cx, Error), ATOM(stackTraceLimit)))))
        trace->formatted = VALUE_UNDEFINED;
    return &error->object;
}

Object *error_new(Context *cx, Intrinsic type, Value message) {
    return error_create(cx, realm_intrinsic(cx, cx->realm, intrinsic_specs[type]->prototype), message, VALUE_UNDEFINED);
}

static bool attach_trace(Context *cx, Object *object, Trace *trace) {
    if (object_class(object) != &error_class)
        return object_set_private(cx, object, cell_value(&trace_key), cell_value(trace));
    STORE(cx, (Error *)object, trace, trace);
    return true;
}

bool error_capture_stack(Context *cx, Object *object, Value boundary) {
    const Accessor *accessor = stack_accessor(cx);
    Descriptor descriptor = accessor_descriptor(accessor->getter, accessor->setter, CONFIGURABLE);
    return object_define(cx, object, ATOM(stack), &descriptor) && attach_trace(cx, object, trace_capture(cx, boundary));
}

void error_set_trace(Context *cx, Object *error, const Trace *trace) {
    attach_trace(cx, error, trace_new(cx, trace->entries, trace->count));
}

void error_set_origin(Context *cx, Object *error, Source *source, uint32_t offset) {
    Trace *trace = error_trace(cx, error);
    STORE(cx, trace, origin, source);
    trace->origin_offset = offset;
}

bool exception_origin(Context *cx, Value exception, Source **source, uint32_t *offset) {
    const Trace *trace = is_object(exception) ? error_trace(cx, as_object(exception)) : NULL;
    if (trace && trace->origin) {
        *source = trace->origin;
        *offset = trace->origin_offset;
        return true;
    }
    TraceEntry entry = {cx->vm->last_thrown == exception ? cx->vm->last_thrown_code : NULL, cx->vm->last_thrown_offset};
    for (uint32_t i = 0;
         trace && i < trace->count && (!entry.code || entry.code->source->is_internal || entry.code->source->is_wasm);
         i++)
        entry = trace->entries[i];
    TRY(entry.code && !entry.code->source->is_wasm);
    *source = entry.code->source;
    *offset = trace_source_offset(&entry);
    return true;
}

/* ---- Throwing */

Value throw_from(Context *cx, Value value) {
    FrameWalk walk = {.frame = cx->frame};
    /* A `finally` throws the same value again, from a place of no interest. */
    if (value != cx->vm->last_thrown && frame_walk_next(&walk)) {
        cx->vm->last_thrown = value;
        cx->vm->last_thrown_code = walk.at.code;
        cx->vm->last_thrown_offset = walk.at.offset;
    }
    return throw_value(cx, value);
}

Value throw_error(Context *cx, Intrinsic type, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    String *message = string_vformat(cx, format, arguments);
    va_end(arguments);
    return throw_value(cx, cell_value(error_new(cx, type, cell_value(TRY(message)))));
}

Value throw_stack_overflow(Context *cx) {
    return throw_range_error(cx, "Maximum call stack size exceeded");
}
