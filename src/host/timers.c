/* host/timers.c: setTimeout, setInterval and setImmediate. The object that a script holds is also the loop's node, so
 * arming one is a single allocation. */
#include "host/timers.h"
#include "host/bindings.h"
#include "host/errors.h"
#include "host/scripts.h"

enum { BROWSER_NESTING_LIMIT = 5, BROWSER_CLAMP_MS = 4 };

static const ObjectClass timeout_class = {.name = "Timeout", .value_count = 3, .size = sizeof(Timeout)};
static const ObjectClass immediate_class = {.name = "Immediate", .value_count = 3, .size = sizeof(Timeout)};

static Timeout *as_timer(Value value) {
    Timeout *timeout = as_instance(value, &timeout_class);
    return timeout ? timeout : as_instance(value, &immediate_class);
}

static Timeout *this_timer(Context *cx, const Args *args) {
    Timeout *timeout = as_timer(args->receiver);
    if (!timeout) FAIL(throw_coded(cx, INTRINSIC_TypeError, "ERR_INVALID_THIS", "Value of \"this\" must be a timer"));
    return timeout;
}

static void destroy(Context *cx, Timeout *timeout) {
    timeout->is_destroyed = true;
    if (timeout->id && !cx->termination) {
        (void)object_try_delete(cx, host_table(cx, SLOT_TIMERS_BY_ID), int_value((int32_t)timeout->id));
    }
}

static void clear(Context *cx, Timeout *timeout) {
    loop_cancel(host_of(cx)->loop, &timeout->timer.node);
    timeout->milliseconds = -1;
    timeout->callback = VALUE_NULL;
    timeout->context = VALUE_HOLE;
    destroy(cx, timeout);
}

static bool arm(Context *cx, Timeout *timeout, int64_t start) {
    Loop *loop = host_of(cx)->loop;
    uint32_t milliseconds = (uint32_t)timeout->milliseconds;
    if (UNLIKELY(loop->policy == LOOP_BROWSER)) {
        uint32_t nesting = host_of(cx)->timer_nesting;
        if (nesting > BROWSER_NESTING_LIMIT) milliseconds = MAX(milliseconds, BROWSER_CLAMP_MS);
        timeout->nesting = (uint8_t)MIN(nesting + 1, UINT8_MAX);
        if (!milliseconds) {
            loop_enqueue(loop, QUEUE_CHECK, &timeout->timer.node);
            OBSERVE(cx, EVENT_TIMER_SET, cell_value(timeout), 0);
            return true;
        }
    }
    if (!timer_start(loop, &timeout->timer, milliseconds, start)) return throw_out_of_memory(cx);
    OBSERVE(cx, EVENT_TIMER_SET, cell_value(timeout), 0);
    return true;
}

static bool run_callback(Context *cx, Timeout *timeout, Value receiver) {
    Array *arguments = as_array(timeout->arguments);
    OBSERVE(cx, EVENT_TASK, cell_value(timeout), 0);
    if (!arguments) return host_callback(cx, timeout->context, timeout->callback, receiver, NULL, 0);
    return host_callback(cx, timeout->context, timeout->callback, receiver, arguments->items, arguments->length);
}

static bool run_timeout(Loop *loop, LoopNode *node) {
    Host *host = loop->owner;
    Context *cx = host->cx;
    Timeout *timeout = CONTAINER_OF(node, Timeout, timer.node);
    bool in_browser = loop->policy == LOOP_BROWSER;
    int64_t start = timeout->repeats ? loop_now(loop) : 0;
    host->timer_nesting = timeout->nesting;
    bool is_cleared = !is_callable(timeout->callback);
    bool returned =
        is_cleared || run_callback(cx, timeout, cell_value(in_browser ? cx->realm->global : &timeout->object));
    if (in_browser) loop_checkpoint(loop);
    if (timeout->repeats && timeout->milliseconds >= 0 && !is_cleared) {
        if (!arm(cx, timeout, start ? start : loop_now(loop))) host_report_pending(cx);
    } else if (!loop_node_is_queued(node)) {
        destroy(cx, timeout);
    }
    host->timer_nesting = 0;
    return returned || in_browser;
}

static bool run_immediate(Loop *loop, LoopNode *node) {
    Timeout *immediate = CONTAINER_OF(node, Timeout, timer.node);
    immediate->is_destroyed = node->unreferenced = true;
    bool returned = run_callback(((Host *)loop->owner)->cx, immediate, cell_value(immediate));
    immediate->callback = VALUE_NULL;
    immediate->arguments = immediate->context = VALUE_HOLE;
    return returned || loop->policy == LOOP_BROWSER;
}

static Value timer_set_referenced(Context *cx, const Args *args) {
    Timeout *timeout = as_timer(args->receiver);
    if (!timeout || (timeout->is_destroyed && object_class(&timeout->object) == &immediate_class))
        return args->receiver;
    loop_set_referenced(host_of(cx)->loop, &timeout->timer.node, callee_variant(args));
    return args->receiver;
}

static Value timer_has_ref(Context *cx, const Args *args) {
    return boolean_value(!TRY(this_timer(cx, args))->timer.node.unreferenced);
}

static Value timer_close(Context *cx, const Args *args) {
    clear(cx, TRY(this_timer(cx, args)));
    return args->receiver;
}

static Value timer_refresh(Context *cx, const Args *args) {
    Timeout *timeout = TRY(this_timer(cx, args));
    if (timeout->milliseconds < 0) return args->receiver;
    timeout->is_destroyed = false;
    TRY(arm(cx, timeout, loop_now(host_of(cx)->loop)));
    return args->receiver;
}

static Value timer_id(Context *cx, Timeout *timeout) {
    if (timeout->id) return int_value((int32_t)timeout->id);
    Host *host = host_of(cx);
    timeout->id = host->next_timer_id = host->next_timer_id % INT32_MAX + 1;
    Value id = int_value((int32_t)timeout->id);
    if (timeout->is_destroyed) return id;
    TRY(object_define_value(cx, host_table(cx, SLOT_TIMERS_BY_ID), id, cell_value(timeout), PLAIN));
    return id;
}

static Value timer_to_primitive(Context *cx, const Args *args) {
    return timer_id(cx, TRY(this_timer(cx, args)));
}

/* Node keeps a timer's state in properties, which packages read and write. */
enum { FIELD_CALLBACK, FIELD_DELAY, FIELD_REPEAT, FIELD_START, FIELD_DESTROYED };

static Value timer_get_field(Context *cx, const Args *args) {
    Timeout *timeout = as_timer(args->receiver);
    if (!timeout) return VALUE_UNDEFINED;
    switch (callee_variant(args)) {
    case FIELD_CALLBACK: return timeout->callback;
    case FIELD_DELAY: return int_value(timeout->milliseconds);
    case FIELD_REPEAT: return timeout->repeats ? int_value(timeout->milliseconds) : VALUE_NULL;
    case FIELD_START: return int64_value(timeout->timer.start / 1000 - (int64_t)(host_of(cx)->start_time / 1000000));
    default: return boolean_value(timeout->is_destroyed);
    }
}

static Value timer_set_field(Context *cx, const Args *args) {
    Timeout *timeout = TRY(this_timer(cx, args));
    switch (callee_variant(args)) {
    case FIELD_CALLBACK: store(cx, timeout, &timeout->callback, arg(args, 0)); break;
    case FIELD_DELAY: timeout->milliseconds = int_arg(args, 0) < 0 ? -1 : MAX(int_arg(args, 0), 1); break;
    case FIELD_REPEAT:
        timeout->repeats = to_boolean(arg(args, 0));
        if (int_arg(args, 0) > 0 && timeout->milliseconds >= 0) timeout->milliseconds = int_arg(args, 0);
        break;
    case FIELD_DESTROYED: timeout->is_destroyed = to_boolean(arg(args, 0)); break;
    default: break;
    }
    return VALUE_UNDEFINED;
}

#define FIELD(name, field) \
    {name, SPEC_ACCESSOR, ACCESSOR | CONFIGURABLE, 0, field, .native = timer_get_field, .setter = timer_set_field}

static const PropertySpec timeout_methods[] = {
    METHOD_VARIANT("ref", timer_set_referenced, 0, true),
    METHOD_VARIANT("unref", timer_set_referenced, 0, false),
    METHOD("hasRef", timer_has_ref, 0),
    METHOD("refresh", timer_refresh, 0),
    METHOD("close", timer_close, 0),
    METHOD("@@dispose", timer_close, 0),
    METHOD("@@toPrimitive", timer_to_primitive, 0),
    FIELD("_onTimeout", FIELD_CALLBACK),
    FIELD("_idleTimeout", FIELD_DELAY),
    FIELD("_idleStart", FIELD_START),
    FIELD("_repeat", FIELD_REPEAT),
    FIELD("_destroyed", FIELD_DESTROYED),
    {0},
};

static const PropertySpec immediate_methods[] = {
    METHOD_VARIANT("ref", timer_set_referenced, 0, true),
    METHOD_VARIANT("unref", timer_set_referenced, 0, false),
    METHOD("hasRef", timer_has_ref, 0),
    METHOD("@@dispose", timer_close, 0),
    FIELD("_onImmediate", FIELD_CALLBACK),
    FIELD("_destroyed", FIELD_DESTROYED),
    {0},
};

static Value illegal_constructor(Context *cx, const Args *args) {
    return throw_coded(cx, INTRINSIC_TypeError, "ERR_ILLEGAL_CONSTRUCTOR", "Illegal constructor");
}

static NOINLINE Shape *make_shape(Context *cx, HostSlot slot) {
    const ObjectClass *class = slot == SLOT_TIMEOUT_SHAPE ? &timeout_class : &immediate_class;
    Object *prototype = object_new(cx);
    object_install(cx, prototype, slot == SLOT_TIMEOUT_SHAPE ? timeout_methods : immediate_methods);
    Function *constructor = function_new(cx, illegal_constructor, class->name, 0);
    TRY(object_add(cx, prototype, ATOM(constructor), cell_value(constructor), HIDDEN));
    TRY(object_define_value(cx, &constructor->object, ATOM(prototype), cell_value(prototype), 0));
    return (Shape *)host_set_slot(cx, slot, cell_value(object_shape(object_create(cx, class, prototype))));
}

/* The callback is the first argument, and its own start at `first`. */
ALWAYS_INLINE Timeout *timer_new(Context *cx, HostSlot slot, const Args *args, size_t first) {
    TRY(require_function(cx, arg(args, 0), "callback"));
    Shape *shape = (Shape *)host_slot(cx, slot);
    if (UNLIKELY(!shape)) shape = TRY(make_shape(cx, slot));
    Array *arguments = args->count > first ? TRY(array_from(cx, args->values + first, args->count - first)) : NULL;
    Timeout *timeout = heap_alloc(&cx->heap, sizeof *timeout, KIND_OTHER); /* its shape has no slots */
    timeout->object.cell.shape = ref_of(shape);
    timeout->callback = args->values[0];
    timeout->arguments = cell_value(arguments);
    timeout->context = async_context_get(cx);
    return timeout;
}

static NOINLINE bool to_delay(Context *cx, Value value, int32_t *out) {
    Host *host = host_of(cx);
    if (host->loop->policy == LOOP_BROWSER) {
        TRY(to_int32(cx, value, out));
        *out = MAX(*out, 0);
        return true;
    }
    double delay = 1;
    if (!is_undefined(value)) TRY(to_number(cx, value, &delay));
    *out = delay >= 1 && delay <= INT32_MAX ? (int32_t)delay : 1;
    bool is_suspect = !(delay >= 0 && delay <= INT32_MAX) && host->kind == HOST_NODE;
    return !is_suspect || script_call(cx, "modules/process/members", ATOM(warnOfDelay), VALUES(number_value(delay)));
}

/* A variant of set_timeout that repeats, and returns the Timeout also where setInterval returns a number. */
constexpr int INTERVAL_OBJECT = 2;

static Value set_timeout(Context *cx, const Args *args) {
    Timeout *timeout = TRY(timer_new(cx, SLOT_TIMEOUT_SHAPE, args, 2));
    Loop *loop = host_of(cx)->loop;
    Value delay = arg(args, 1);
    if (LIKELY(is_int(delay) && as_int(delay) > 0)) {
        timeout->milliseconds = as_int(delay);
    } else {
        TRY(to_delay(cx, delay, &timeout->milliseconds));
    }
    timeout->repeats = callee_variant(args);
    timeout->timer.node.run = run_timeout;
    TRY(arm(cx, timeout, loop_now(loop)));
    bool returns_id = loop->policy == LOOP_BROWSER && callee_variant(args) != INTERVAL_OBJECT;
    return returns_id ? timer_id(cx, timeout) : cell_value(timeout);
}

static Value clear_timeout(Context *cx, const Args *args) {
    Value handle = arg(args, 0);
    if (is_number(handle) || is_string(handle)) {
        handle = TRY(object_get(cx, host_table(cx, SLOT_TIMERS_BY_ID), TRY(to_key(cx, handle))));
    }
    Timeout *timeout = as_instance(handle, &timeout_class);
    if (timeout) clear(cx, timeout);
    return VALUE_UNDEFINED;
}

static Value enqueue_callback(Context *cx, const Args *args, LoopQueue queue) {
    Timeout *immediate = TRY(timer_new(cx, SLOT_IMMEDIATE_SHAPE, args, 1));
    immediate->timer.node.run = run_immediate;
    loop_enqueue(host_of(cx)->loop, queue, &immediate->timer.node);
    OBSERVE(cx, EVENT_TIMER_SET, cell_value(immediate), 0);
    return cell_value(immediate);
}

static Value set_immediate(Context *cx, const Args *args) {
    return enqueue_callback(cx, args, (LoopQueue)callee_variant(args));
}

static Value set_pending(Context *cx, const Args *args) {
    return enqueue_callback(cx, args, QUEUE_PENDING);
}

bool timers_enqueue_task(Context *cx, Value function, Value argument) {
    return call(cx, cell_value(function_new(cx, set_pending, "", 2)), VALUE_UNDEFINED, VALUES(function, argument));
}

static Value clear_immediate(Context *cx, const Args *args) {
    Timeout *immediate = as_instance(arg(args, 0), &immediate_class);
    if (!immediate) return VALUE_UNDEFINED;
    clear(cx, immediate);
    immediate->timer.node.unreferenced = true;
    return VALUE_UNDEFINED;
}

Object *timers_object(Context *cx) {
    static const PropertySpec functions[] = {
        {"setTimeout", SPEC_METHOD, PLAIN, 2, false, .native = set_timeout},
        {"clearTimeout", SPEC_METHOD, PLAIN, 1, .native = clear_timeout},
        {"setImmediate", SPEC_METHOD, PLAIN, 1, QUEUE_CHECK, .native = set_immediate},
        {"clearImmediate", SPEC_METHOD, PLAIN, 1, .native = clear_immediate},
        {"setInterval", SPEC_METHOD, PLAIN, 2, true, .native = set_timeout},
        {"clearInterval", SPEC_METHOD, PLAIN, 1, .native = clear_timeout},
        {0},
    };
    if (!host_slot(cx, SLOT_TIMERS)) {
        object_install(cx, as_object(host_set_slot(cx, SLOT_TIMERS, cell_value(object_new(cx)))), functions);
    }
    return as_object(host_slot(cx, SLOT_TIMERS));
}

static Value make_functions(Context *cx, const PropertySpec *row) {
    return cell_value(timers_object(cx));
}

static Value run_checkpoint(Context *cx, const Args *args) {
    Value context = async_context_get(cx);
    host_checkpoint(host_of(cx));
    async_context_set(cx, context);
    return cx->termination ? EXCEPTION : VALUE_UNDEFINED;
}

static Value reset_nesting(Context *cx, const Args *args) {
    host_of(cx)->timer_nesting = 0;
    return VALUE_UNDEFINED;
}

static void list_resource(void *names, LoopNode *node) {
    Array *list = names;
    if (node->unreferenced || (node->run != run_timeout && node->run != run_immediate)) return;
    if (list->length == list->capacity) return;
    list->items[list->length++] = node->run == run_timeout ? ATOM(Timeout) : ATOM(Immediate);
}

static void forget_visit(void *unused, LoopNode *node) {
    node->visited = false;
}

static Value list_active(Context *cx, const Args *args) {
    Loop *loop = host_of(cx)->loop;
    Array *names = TRY(array_new(cx, loop->referenced_nodes));
    loop_visit_nodes(loop, false, list_resource, names);
    loop_visit_nodes(loop, false, forget_visit, NULL);
    return cell_value(names);
}

const PropertySpec timers_binding[] = {
    LAZY_PROPERTY("functions", make_functions, PLAIN),
    METHOD_VARIANT("setIntervalObject", set_timeout, 2, INTERVAL_OBJECT),
    METHOD("nextTick", host_next_tick, 1),
    METHOD("queueMicrotask", host_queue_microtask, 1),
    /* As setImmediate, for the loop's other queues. */
    METHOD("setPending", set_pending, 1),
    METHOD_VARIANT("setClosing", set_immediate, 1, QUEUE_CLOSE),
    METHOD_VARIANT("setIdle", set_immediate, 1, QUEUE_IDLE),
    METHOD("checkpoint", run_checkpoint, 0),
    METHOD("resetNesting", reset_nesting, 0),
    METHOD("listActive", list_active, 0),
    {0},
};
