/* Iterator.zip and Iterator.zipKeyed. The helper's `list` is the padding, and its `count` is how many inputs
 * are open. */
#include "builtins/iterator.h"

enum { SHORTEST, LONGEST, STRICT };

/* Steps one input, and forgets it if that ends it. */
static Value step_input(Context *cx, Helper *helper, uint32_t index, bool wants_value) {
    Iterator input = {helper->open->items[2 * index], helper->open->items[2 * index + 1]};
    if (is_undefined(input.object)) return VALUE_DONE;
    Value value = (wants_value ? iterator_step : iterator_skip)(cx, &input);
    if (value && value != VALUE_DONE) return value;
    helper->open->items[2 * index] = VALUE_UNDEFINED;
    helper->count--;
    return value;
}

/* Input `ended` has. In strict mode the others must end with it. */
static bool check_lengths(Context *cx, Helper *helper, uint32_t ended) {
    for (uint32_t i = 1; helper->mode == STRICT && i < helper->open->length / 2; i++) {
        if (ended || TRY(step_input(cx, helper, i, false)) != VALUE_DONE)
            return throw_type_error(cx, "The iterators have different lengths");
    }
    return true;
}

static Value gather_row(Context *cx, Helper *helper) {
    uint32_t count = helper->open->length / 2;
    Array *row = TRY(array_new(cx, count));
    for (uint32_t i = 0; i < count; i++) {
        Value value = TRY(step_input(cx, helper, i, true));
        if (value == VALUE_DONE && (helper->mode != LONGEST || !helper->count))
            return check_lengths(cx, helper, i) ? VALUE_DONE : EXCEPTION;
        array_push(cx, row, value == VALUE_DONE ? helper->list->items[i] : value);
    }
    if (!count || !helper->keys) return count ? cell_value(row) : VALUE_DONE;
    Object *record = object_create(cx, &plain_class, NULL);
    for (uint32_t i = 0; i < count; i++)
        TRY(object_define_value(cx, record, helper->keys->items[i], row->items[i], PLAIN));
    return cell_value(record);
}

/* Spec: IteratorZip */
static Value step_zip(Context *cx, Helper *helper) {
    Value row = gather_row(cx, helper);
    if (row && row != VALUE_DONE) return row;
    return iterator_close_all(cx, helper->open, row) ? VALUE_DONE : EXCEPTION;
}

static bool add_input(Context *cx, Helper *helper, Value iterable) {
    Iterator input;
    TRY(iterator_flattenable(cx, iterable, false, &input) &&
        array_reserve(cx, helper->open, (size_t)helper->open->length + 2));
    helper->count++;
    return array_push(cx, helper->open, input.object) && array_push(cx, helper->open, input.next);
}

static bool open_listed(Context *cx, Helper *helper, Value iterables, Value padding) {
    Iterator iterator;
    TRY(iterator_open(cx, iterables, &iterator));
    for (Value item; (item = TRY(iterator_step(cx, &iterator))) != VALUE_DONE;) {
        if (add_input(cx, helper, item)) continue;
        iterator_close_all(cx, helper->open, false);
        array_resize(cx, helper->open, 0);
        return iterator_close_throwing(cx, &iterator);
    }
    bool is_open = !is_undefined(padding);
    if (is_open) TRY(iterator_open(cx, padding, &iterator));
    while (helper->list->length < helper->count) {
        Value value = is_open ? TRY(iterator_step(cx, &iterator)) : VALUE_DONE;
        is_open = value != VALUE_DONE;
        TRY(array_push(cx, helper->list, is_open ? value : VALUE_UNDEFINED));
    }
    return !is_open || iterator_close(cx, &iterator);
}

static bool open_keyed(Context *cx, Helper *helper, Object *iterables, Value padding) {
    STORE(cx, helper, keys, array_new(cx, 0));
    Array *keys = TRY(object_own_keys(cx, iterables));
    for (uint32_t i = 0; i < keys->length; i++) {
        Descriptor own;
        if (!is_true(TRY(object_get_own(cx, iterables, keys->items[i], &own))) || !(own.attributes & ENUMERABLE))
            continue;
        Value item = TRY(object_get(cx, iterables, keys->items[i]));
        if (!is_undefined(item)) TRY(array_push(cx, helper->keys, keys->items[i]) && add_input(cx, helper, item));
    }
    for (uint32_t i = 0; i < helper->keys->length; i++)
        TRY(array_push(cx, helper->list, TRY(get_option(cx, padding, helper->keys->items[i]))));
    return true;
}

Value iterator_zip(Context *cx, const Args *args) {
    static const char *const modes[] = {"shortest", "longest", "strict"};
    Value iterables = arg(args, 0);
    if (!is_object(iterables)) return throw_type_error(cx, "%V is not an object", iterables);
    Value name = TRY(get_option(cx, arg(args, 1), ATOM(mode)));
    Helper *helper = helper_new(cx, step_zip);
    while (!is_undefined(name) && !string_is(cx, name, modes[helper->mode])) {
        if (++helper->mode == COUNT_OF(modes)) return throw_type_error(cx, "Invalid value %V for option mode", name);
    }
    Value padding = helper->mode == LONGEST ? TRY(get_option(cx, arg(args, 1), ATOM(padding))) : VALUE_UNDEFINED;
    if (!is_undefined(padding) && !is_object(padding))
        return throw_type_error(cx, "Invalid value %V for option padding", padding);
    STORE(cx, helper, open, array_new(cx, 0));
    STORE(cx, helper, list, array_new(cx, 0));
    if (callee_variant(args) ? open_keyed(cx, helper, as_object(iterables), padding)
                             : open_listed(cx, helper, iterables, padding))
        return cell_value(helper);
    FAIL(iterator_close_all(cx, helper->open, false));
}
