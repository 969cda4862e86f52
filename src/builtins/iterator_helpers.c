/* The iterators that are made from other iterators. */
#include "builtins/iterator.h"

static Value throw_running(Context *cx) {
    return throw_type_error(cx, "Generator is already running");
}

static Value helper_step(Context *cx, Object *object) {
    Helper *helper = (Helper *)object;
    if (helper->is_running) return throw_running(cx);
    if (helper->is_done) return VALUE_DONE;
    TRY(check_stack(cx));
    helper->has_started = helper->is_running = true;
    Value value = helper->step(cx, helper);
    helper->is_running = false;
    helper->is_done = !value || value == VALUE_DONE;
    return value;
}

static Value helper_next(Context *cx, const Args *args);

static const ObjectClass helper_class = {"Iterator Helper", .value_count = 8, .size = sizeof(Helper),
                                         .next = helper_next, .step = helper_step};

Helper *helper_new(Context *cx, HelperStep step) {
    Helper *helper = object_create(cx, &helper_class, INTRINSIC(cx, IteratorHelperPrototype));
    helper->step = step;
    return helper;
}

static Value helper_next(Context *cx, const Args *args) {
    return iterator_result_of_step(cx, helper_step(cx, TRY(this_instance(cx, args, &helper_class))));
}

static bool close_one(Context *cx, const Iterator *iterator, bool ok) {
    if (!iterator->object || is_undefined(iterator->object)) return ok;
    return ok ? iterator_close(cx, iterator) : iterator_close_throwing(cx, iterator);
}

bool iterator_close_all(Context *cx, Array *open, bool ok) {
    for (uint32_t i = open ? open->length : 0; i; i -= 2) ok = close_one(cx, (Iterator *)&open->items[i - 2], ok);
    return ok;
}

static Value helper_return(Context *cx, const Args *args) {
    Helper *helper = TRY(this_instance(cx, args, &helper_class));
    if (helper->is_running) return throw_running(cx);
    if (!helper->is_done) {
        helper->is_done = true;
        helper->is_running = helper->has_started;
        bool ok =
            iterator_close_all(cx, helper->open, close_one(cx, &helper->source, close_one(cx, &helper->inner, true)));
        helper->is_running = false;
        TRY(ok);
    }
    return iterator_result(cx, VALUE_UNDEFINED, true);
}

static Value pull(Context *cx, Helper *helper) {
    return check_interrupt(cx) ? iterator_step(cx, &helper->source) : EXCEPTION;
}

static Value apply_callback(Context *cx, Helper *helper, Value value) {
    Value result = call(cx, helper->callback, VALUE_UNDEFINED, VALUES(value, number_value(helper->count++)));
    return result ? result : iterator_close_throwing(cx, &helper->source);
}

static void set_inner(Context *cx, Helper *helper, Iterator inner) {
    helper->inner = inner;
    heap_barrier_all(&cx->heap, helper);
}

static Value step_map(Context *cx, Helper *helper) {
    Value value = TRY(pull(cx, helper));
    return value == VALUE_DONE ? value : apply_callback(cx, helper, value);
}

static Value step_filter(Context *cx, Helper *helper) {
    for (;;) {
        Value value = TRY(pull(cx, helper));
        if (value == VALUE_DONE || to_boolean(TRY(apply_callback(cx, helper, value)))) return value;
    }
}

static Value step_flat_map(Context *cx, Helper *helper) {
    for (;;) {
        Value value = helper->inner.object ? iterator_step(cx, &helper->inner) : VALUE_DONE;
        if (!value) return iterator_close_throwing(cx, &helper->source);
        if (value != VALUE_DONE) return value;
        value = TRY(step_map(cx, helper));
        if (value == VALUE_DONE) return value;
        Iterator inner;
        if (!iterator_flattenable(cx, value, false, &inner)) return iterator_close_throwing(cx, &helper->source);
        set_inner(cx, helper, inner);
    }
}

static Value step_take(Context *cx, Helper *helper) {
    if (helper->count++ < helper->limit) return pull(cx, helper);
    return iterator_close(cx, &helper->source) ? VALUE_DONE : EXCEPTION;
}

static Value step_drop(Context *cx, Helper *helper) {
    for (; helper->count < helper->limit; helper->count++) {
        TRY(check_interrupt(cx));
        if (TRY(iterator_skip(cx, &helper->source)) == VALUE_DONE) return VALUE_DONE;
    }
    return pull(cx, helper);
}

/* Fills `list` up to the limit. If the source ends first, the helper forgets it. */
static bool fill_list(Context *cx, Helper *helper, Array *list) {
    while (helper->source.object && list->length < helper->limit) {
        Value value = TRY(pull(cx, helper));
        if (value == VALUE_DONE) {
            helper->source.object = VALUE_HOLE;
        } else {
            TRY(array_push(cx, list, value));
        }
    }
    return true;
}

static Value step_chunks(Context *cx, Helper *helper) {
    Array *chunk = array_new(cx, 0);
    TRY(fill_list(cx, helper, chunk));
    return chunk->length ? cell_value(chunk) : VALUE_DONE;
}

/* `mode` is true if a source shorter than one window still gives one. */
static Value step_windows(Context *cx, Helper *helper) {
    bool is_first = !helper->list;
    if (is_first) STORE(cx, helper, list, array_new(cx, 0));
    Array *window = helper->list;
    if (window->length) array_drop_front(window, 1);
    TRY(fill_list(cx, helper, window));
    bool is_given = window->length == helper->limit || (is_first && helper->mode && window->length);
    return is_given ? cell_value(array_from(cx, window->items, window->length)) : VALUE_DONE;
}

static bool read_arguments(Context *cx, const Args *args, double *limit, bool *allows_partial) {
    Transform transform = callee_variant(args);
    Value first = arg(args, 0), second = arg(args, 1);
    if (transform < HELPER_TAKE) return require_callable(cx, first);
    if (transform < HELPER_CHUNKS) {
        TRY(to_number(cx, first, limit));
        *limit = trunc(*limit);
        if (isfinite(*limit) && *limit >= 0x1p53) return throw_range_error(cx, "%V is out of range", first);
        return *limit >= 0 || throw_range_error(cx, "%V must be positive", first);
    }
    *limit = is_number(first) ? as_number(first) : NAN;
    if (!isfinite(*limit) || trunc(*limit) != *limit) return throw_type_error(cx, "%V is not an integer", first);
    if (*limit < 1 || *limit > UINT32_MAX) return throw_range_error(cx, "%V is out of range", first);
    *allows_partial = string_is(cx, second, "allow-partial");
    return transform == HELPER_CHUNKS || *allows_partial || is_undefined(second) ||
           string_is(cx, second, "only-full") ||
           throw_type_error(cx, "%V is neither \"only-full\" nor \"allow-partial\"", second);
}

Value iterator_transform(Context *cx, const Args *args) {
    static const HelperStep steps[] = {step_map,  step_filter, step_flat_map, step_take,
                                       step_drop, step_chunks, step_windows};
    TRY(this_object(cx, args, "Iterator"));
    Iterator source = {args->receiver, VALUE_UNDEFINED};
    double limit = 0;
    bool allows_partial = false;
    if (!read_arguments(cx, args, &limit, &allows_partial)) return iterator_close_throwing(cx, &source);
    TRY(iterator_direct(cx, args->receiver, &source));
    Helper *helper = helper_new(cx, steps[callee_variant(args)]);
    helper->source = source;
    helper->callback = arg(args, 0);
    helper->limit = limit;
    helper->mode = allows_partial;
    return cell_value(helper);
}

/* `list` has each iterable that is still to come, and its method. */
static Value step_concat(Context *cx, Helper *helper) {
    for (Array *list = helper->list;; array_drop_front(list, 2)) {
        Value value = helper->inner.object ? iterator_step(cx, &helper->inner) : VALUE_DONE;
        if (value != VALUE_DONE || !list->length) return value;
        Iterator inner;
        TRY(iterator_from_method(cx, list->items[0], list->items[1], &inner));
        set_inner(cx, helper, inner);
    }
}

Value iterator_concat(Context *cx, const Args *args) {
    Array *list = array_new(cx, 0);
    for (size_t i = 0; i < args->count; i++) {
        Value item = args->values[i],
              method = is_object(item) ? TRY(get_method(cx, item, SYMBOL(iterator))) : VALUE_UNDEFINED;
        if (is_undefined(method)) return throw_type_error(cx, "%V is not an iterable object", item);
        TRY(array_push(cx, list, item) && array_push(cx, list, method));
    }
    Helper *helper = helper_new(cx, step_concat);
    helper->list = list;
    return cell_value(helper);
}

static const PropertySpec methods[] = {
    METHOD("next", helper_next, 0), METHOD("return", helper_return, 0), TO_STRING_TAG("Iterator Helper"), {0}};

const IntrinsicSpec IteratorHelperPrototype_intrinsic = {"Iterator Helper", INTRINSIC_IteratorPrototype,
                                                         .properties = methods};
