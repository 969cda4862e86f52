#include "runtime/interpreter/for_in.h"

#include "runtime/interpreter/cache.h"
#include "runtime/object/layout.h"

static void for_in_trace(Heap *heap, void *cell) {
    const ForIn *state = cell;
    heap_mark_cell(heap, state->object);
    heap_mark_cell(heap, state->keys);
    heap_mark_ref(heap, state->shape);
}

static const CustomClass for_in_class = {for_in_trace};

static bool may_inherit_keys(Context *cx, const Object *object) {
    if (is_proxy(cell_value(object))) return true;
    for (object = object_shape(object)->prototype; object; object = object_shape(object)->prototype) {
        Shape *shape = object_shape(object);
        if (shape->class->exotic && object->cell.kind != KIND_SPARSE_ARRAY) return true;
        if (shape_is(shape, SHAPE_HAS_ENUMERABLE)) return true;
    }
    return false;
}

static Array *list_with_inherited(Context *cx, Object *object) {
    Array *list = array_new(cx, 0);
    Object *seen = object_create(cx, &plain_class, NULL);
    layout_own_dictionary(cx, seen, 0);
    for (Value link = cell_value(object); !is_null(link); link = TRY(object_get_prototype(cx, as_object(link)))) {
        TRY(check_interrupt(cx));
        Array *keys = TRY(object_own_keys(cx, as_object(link)));
        for (uint32_t i = 0; i < keys->length; i++) {
            Key key = keys->items[i];
            if (is_symbol(key) || shape_find(cx, object_shape(seen), key).slot >= 0) continue;
            TRY(object_add(cx, seen, key, VALUE_TRUE, PLAIN));
            if (TRY(object_is_enumerable(cx, as_object(link), key)) == VALUE_TRUE)
                TRY(array_push(cx, list, key_to_value(cx, key)));
        }
    }
    return list;
}

Value for_in_open(Context *cx, Value subject) {
    Object *object = is_nullish(subject) ? object_create(cx, &plain_class, NULL) : to_object(cx, subject);
    Array *keys = TRY((may_inherit_keys(cx, object) ? list_with_inherited : object_enumerable_keys)(cx, object));
    const Shape *shape = object_shape(object);
    ForIn *state = custom_new(cx, &for_in_class, sizeof(ForIn));
    state->object = object;
    state->keys = keys;
    state->shape = shape->enumeration == keys ? ref_of(shape) : 0;
    state->inline_count =
        shape->class == &plain_class && !shape_is(shape, SHAPE_HAS_SPECIAL) ? shape->inline_count : -1;
    return cell_value(state);
}

Value for_in_step(Context *cx, ForIn *state) {
    Object *object = state->object;
    while (state->index < state->keys->length) {
        Value key = state->keys->items[state->index++];
        if (state->shape == object->cell.shape || is_proxy(cell_value(object))) return key;
        if (TRY(shared_has(cx, object, TRY(to_key(cx, key)), false)) == VALUE_TRUE) return key;
    }
    return VALUE_DONE;
}
