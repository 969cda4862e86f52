/* jit/build_builtins.c: finding the reducer for a call, and those for objects, arrays and collections. */
#include "jit/reducers.h"

#include "builtins/array.h"
#include "runtime/async/generator.h"
#include "runtime/interpreter/call.h"
#include "runtime/object/collection.h"
#include "runtime/object/typed_array.h"

Node *argument(Builder *b, const Call *call, uint32_t index) {
    return index < call->count ? call->values[index] : undefined(b);
}

Node *relative_index(Builder *b, Node *value, Node *length) {
    Node *index = convert(b, IR_UNBOX_INT, value);
    return alu(b, ALU_ADD, index, alu(b, ALU_AND, length, alu(b, ALU_SAR, index, integer(b, 31))));
}

/* ---- Objects */

static Value has_own(Context *cx, Value base, Value key) {
    key = TRY(to_key(cx, key));
    return shared_has(cx, TRY(to_object(cx, base)), key, true);
}

static Node *object_has_own_key(Builder *b, const Call *call, int unused) {
    Target done = {0};
    build_enumerated(b, call->receiver, argument(b, call, 0), false, &done);
    Node *answer = call_value(b, has_own, NODES(call->receiver, argument(b, call, 0)));
    answer->type = MAY_BOOLEAN;
    jump_with(b, &done, &answer, 1);
    return land(b, &done);
}

static Node *object_prototype(Builder *b, const Call *call, int unused) {
    TRY(!has_given_up(b, 1));
    Node *object = argument(b, call, 0);
    guard_kind(b, object, KIND_OBJECT, "not a plain object");
    Node *prototype =
        load_value(b, load_shape(b, object), FIELD(Shape, prototype), ALIAS_HEADER, MAY_OBJECT | MAY_HOLE);
    Target none = {0}, done = {0};
    jump_if(b, test_words(prototype, COND_EQ, word(b, 0)), &none);
    jump_with(b, &done, &prototype, 1);
    land(b, &none);
    jump_with(b, &done, NODES(constant(b, VALUE_NULL)));
    return land(b, &done);
}

/* Scripts test for an object by `Object(value) === value`. */
static Node *object_conversion(Builder *b, const Call *call, int unused) {
    Target primitive = {0}, done = {0};
    Node *value = argument(b, call, 0);
    jump_unless(b, test_cell(b, value), &primitive);
    jump_unless(b, test_kind(b, value, COND_ABOVE_EQ, KIND_OBJECT), &primitive);
    jump_with(b, &done, &value, 1);
    land(b, &primitive);
    Node *wrapper =
        call_throwing(b, intrinsic_specs[INTRINSIC_Object]->native, WIDTH_64, 0, NODES(outgoing_args(b, call)));
    wrapper->type = MAY_OBJECT;
    jump_with(b, &done, &wrapper, 1);
    return land(b, &done);
}

/* ---- DataView, for the integers of up to 32 bits. The variant is the Width, and these. */

enum { VIEW_STORES = 1 << 4, VIEW_UNSIGNED = 1 << 5 };

static Node *swap_bytes(Builder *b, Node *bits, uint32_t size) {
    Node *swapped = integer(b, 0);
    for (int32_t i = 0; i < (int32_t)size; i++) {
        Node *byte = alu(b, ALU_AND, alu(b, ALU_SHR, bits, integer(b, i * 8)), integer(b, UINT8_MAX));
        swapped = alu(b, ALU_OR, alu(b, ALU_SHL, byte, integer(b, ((int32_t)size - 1 - i) * 8)), swapped);
    }
    return swapped;
}

static Node *view_access(Builder *b, const Call *call, int variant) {
    Width width = variant % VIEW_STORES;
    bool stores = variant & VIEW_STORES;
    Node *order = argument(b, call, 1 + stores), *view = call->receiver;
    TRY(is_constant(order) && !has_given_up(b, 1));
    uint32_t size = width <= WIDTH_I8 ? 1 : width <= WIDTH_I16 ? 2 : 4;
    bool swaps = size > 1 && !to_boolean(order->bits);
    guard_shape(b, view,
                shape_constant(b, shape_root(b->cx, &data_view_class, INTRINSIC(b->cx, DataViewPrototype), 0)));
    Node *offset = convert(b, IR_UNBOX_INT, argument(b, call, 0));
    guard(b, test_ints(offset, COND_GE, integer(b, 0)), "a negative offset");
    Node *end = graph_alu(b->graph, ALU_ADD, WIDTH_64, offset, word(b, size));
    guard(b, test_words(end, COND_BELOW_EQ, load(b, WIDTH_64, view, FIELD(TypedArray, length), ALIAS_BOUNDS)),
          "out of bounds");
    Node *address = alu(b, ALU_ADD, load_storage(b, view, FIELD(TypedArray, data), ALIAS_BOUNDS), offset);
    if (stores) {
        Node *bits = convert(b, IR_UNBOX_TRUNCATED, argument(b, call, 1));
        store_raw(b, width, address, 0, swaps ? swap_bytes(b, bits, size) : bits, ALIAS_BYTES);
        return undefined(b);
    }
    Node *bits = load(b, width, address, 0, ALIAS_BYTES);
    if (swaps) bits = swap_bytes(b, bits, size);
    if (swaps && width == WIDTH_I16) bits = alu(b, ALU_SAR, alu(b, ALU_SHL, bits, integer(b, 16)), integer(b, 16));
    return variant & VIEW_UNSIGNED ? box_unsigned(b, bits) : convert(b, IR_BOX_INT, bits);
}

/* ---- Arrays */

static Node *array_push_values(Builder *b, const Call *call, int unused) {
    if (!assume_protectors(b, PROTECTOR_NO_INDEXES)) return NULL;
    guard_simple_array(b, call->receiver);
    Node *length = load(b, WIDTH_32, call->receiver, FIELD(Array, length), ALIAS_BOUNDS);
    for (uint32_t i = 0; i < call->count; i++, length = alu(b, ALU_ADD, length, integer(b, 1)))
        build_push(b, call->receiver, length, call->values[i]);
    return convert(b, IR_BOX_INT, length);
}

/* `pop`, or `shift` as array_drop_front does it. */
static Node *array_take(Builder *b, const Call *call, int is_first) {
    Node *array = call->receiver;
    guard_kind(b, array, KIND_ARRAY, "not a dense array");
    if (is_first) {
        /* The holes that it moves would have to be looked up. */
        guard(b, test_constant(b, assume_protectors(b, PROTECTOR_NO_INDEXES)), "inherited elements");
        guard_simple_array(b, array);
    }
    Target empty = {0}, done = {0};
    Node *length = load(b, WIDTH_32, array, FIELD(Array, length), ALIAS_BOUNDS);
    jump_if(b, test_ints(length, COND_EQ, integer(b, 0)), &empty);
    Node *items = load_storage(b, array, FIELD(Array, items), ALIAS_BOUNDS),
         *left = alu(b, ALU_SUB, length, integer(b, 1));
    Node *index = is_first ? integer(b, 0) : left, *item = load_present(b, items, index, NULL);
    store_indexed(b, WIDTH_64, items, index, word(b, VALUE_HOLE), ALIAS_ELEMENT);
    store_raw(b, WIDTH_32, array, FIELD(Array, length), left, ALIAS_BOUNDS);
    if (is_first) {
        Target emptied = {0};
        jump_if(b, test_ints(left, COND_EQ, integer(b, 0)), &emptied);
        store_raw(b, WIDTH_64, array, FIELD(Array, items), alu(b, ALU_ADD, items, word(b, sizeof(Value))),
                  ALIAS_BOUNDS);
        Node *capacity = load(b, WIDTH_32, array, FIELD(Array, capacity), ALIAS_BOUNDS);
        store_raw(b, WIDTH_32, array, FIELD(Array, capacity), alu(b, ALU_SUB, capacity, integer(b, 1)), ALIAS_BOUNDS);
        land(b, &emptied);
    }
    jump_with(b, &done, &item, 1);
    land(b, &empty);
    jump_with(b, &done, NODES(undefined(b)));
    return land(b, &done);
}

static Node *array_at(Builder *b, const Call *call, int unused) {
    TRY(!has_given_up(b, 1));
    Target outside = {0}, done = {0};
    Node *array = call->receiver;
    guard_kind(b, array, KIND_ARRAY, "not a dense array");
    Node *length = load(b, WIDTH_32, array, FIELD(Array, length), ALIAS_BOUNDS);
    Node *index = relative_index(b, argument(b, call, 0), length);
    jump_unless(b, test_ints(index, COND_BELOW, length), &outside);
    jump_with(b, &done, NODES(load_present(b, load_storage(b, array, FIELD(Array, items), ALIAS_BOUNDS), index, NULL)));
    land(b, &outside);
    jump_with(b, &done, NODES(undefined(b)));
    return land(b, &done);
}

static Node *array_search(Builder *b, const Call *call, int wants_index) {
    TRY(call->count == 1 && !has_given_up(b, 1) && assume_protectors(b, PROTECTOR_NO_INDEXES));
    guard_simple_array(b, call->receiver);
    Node *index =
        call_pure(b, array_search_simple, WIDTH_32, 0, NODES(b->graph->context, call->receiver, call->values[0]));
    guard(b, test_ints(index, COND_GE, integer(b, -1)), "an odd value");
    return wants_index ? convert(b, IR_BOX_INT, index) : boolean_of(b, test_ints(index, COND_GE, integer(b, 0)));
}

static Node *array_is_array(Builder *b, const Call *call, int unused) {
    Node *value = argument(b, call, 0);
    Target no = {0}, yes = {0}, done = {0};
    jump_unless(b, test_cell(b, value), &no);
    jump_if(b, test_kind(b, value, COND_EQ, KIND_ARRAY), &yes);
    jump_if(b, test_kind(b, value, COND_BELOW_EQ, KIND_OTHER), &no);
    Node *answer = call_throwing(b, is_array, WIDTH_64, 0, &value, 1);
    answer->type = MAY_BOOLEAN;
    jump_with(b, &done, &answer, 1);
    land(b, &yes);
    jump_with(b, &done, NODES(constant(b, VALUE_TRUE)));
    land(b, &no);
    jump_with(b, &done, NODES(constant(b, VALUE_FALSE)));
    return land(b, &done);
}

static Node *typed_array_length(Builder *b, const Call *call, int unused) {
    guard(b, test_cell(b, call->receiver), "not a typed array");
    guard(b, test_kind(b, call->receiver, COND_ABOVE_EQ, KIND_INT8_ARRAY), "not a typed array");
    guard(b, test_kind(b, call->receiver, COND_BELOW_EQ, KIND_BIGUINT64_ARRAY), "not a typed array");
    Node *length = load(b, WIDTH_64, call->receiver, FIELD(TypedArray, length), ALIAS_BOUNDS);
    guard(b, test_words(length, COND_BELOW_EQ, word(b, INT32_MAX)), "a huge length");
    return convert(b, IR_BOX_INT, graph_alu(b->graph, ALU_OR, WIDTH_32, length, integer(b, 0)));
}

/* ---- Map and Set. The variant is the class's prototype, which tells the shape. */

static bool guard_collection(Builder *b, const Call *call, Intrinsic prototype) {
    const ObjectClass *class = prototype == INTRINSIC_MapPrototype   ? &map_class
                               : prototype == INTRINSIC_SetPrototype ? &set_class
                                                                     : &weak_map_class;
    TRY(!has_given_up(b, 2));
    if (!has_given_up(b, 1)) {
        Object *usual = realm_intrinsic(b->cx, b->cx->realm, prototype);
        guard_shape(b, call->receiver, shape_constant(b, shape_root(b->cx, class, usual, 0)));
        return true;
    }
    guard_kind(b, call->receiver, KIND_OTHER, "not a collection");
    Node *found = load(b, WIDTH_64, load_shape(b, call->receiver), FIELD(Shape, class), ALIAS_IMMUTABLE);
    guard(b, test_words(found, COND_EQ, pointer(b, class)), "not a collection");
    return true;
}

static Node *find_entry(Builder *b, const Call *call) {
    Node *entry =
        call_pure(b, collection_find, WIDTH_64, 0, NODES(b->graph->context, call->receiver, argument(b, call, 0)));
    entry->type = 0;
    return entry;
}

static Node *collection_has_key(Builder *b, const Call *call, int prototype) {
    TRY(guard_collection(b, call, prototype));
    return boolean_of(b, test_words(find_entry(b, call), COND_NE, word(b, 0)));
}

static Node *collection_get_value(Builder *b, const Call *call, int prototype) {
    TRY(guard_collection(b, call, prototype));
    Target absent = {0}, done = {0};
    Node *entry = find_entry(b, call);
    jump_if(b, test_words(entry, COND_EQ, word(b, 0)), &absent);
    jump_with(b, &done, NODES(load_value(b, entry, FIELD(CollectionEntry, value), ALIAS_VOLATILE, MAY_VALUE)));
    land(b, &absent);
    jump_with(b, &done, NODES(undefined(b)));
    return land(b, &done);
}

static Node *collection_insert(Builder *b, const Call *call, int prototype) {
    TRY(guard_collection(b, call, prototype));
    Node *value = prototype == INTRINSIC_SetPrototype ? undefined(b) : argument(b, call, 1);
    call_throwing(b, collection_set, WIDTH_U8, 0, NODES(call->receiver, argument(b, call, 0), value));
    return call->receiver;
}

static Node *collection_remove(Builder *b, const Call *call, int prototype) {
    TRY(guard_collection(b, call, prototype));
    Node *removed =
        call_pure(b, collection_delete, WIDTH_U8, 0, NODES(b->graph->context, call->receiver, argument(b, call, 0)));
    return boolean_of(b, test_ints(removed, COND_NE, integer(b, 0)));
}

static Node *collection_count(Builder *b, const Call *call, int prototype) {
    TRY(guard_collection(b, call, prototype));
    return convert(b, IR_BOX_INT, load(b, WIDTH_32, call->receiver, FIELD(Collection, size), ALIAS_VOLATILE));
}

/* ---- Finding the reducer */

#define VIEW_METHODS(type, variant)                                                   \
    {INTRINSIC_DataViewPrototype, "get" type, view_access, variant}, {                \
        INTRINSIC_DataViewPrototype, "set" type, view_access, (variant) | VIEW_STORES \
    }

/* clang-format off */
static const Reducer object_reducers[] = {
    {INTRINSIC_Object, "getPrototypeOf", object_prototype},
    {INTRINSIC_Object, NULL, object_conversion},
    {INTRINSIC_ObjectPrototype, "hasOwnProperty", object_has_own_key},
    VIEW_METHODS("Int8", WIDTH_I8), VIEW_METHODS("Uint8", WIDTH_U8),
    VIEW_METHODS("Int16", WIDTH_I16), VIEW_METHODS("Uint16", WIDTH_U16),
    VIEW_METHODS("Int32", WIDTH_32), VIEW_METHODS("Uint32", WIDTH_32 | VIEW_UNSIGNED),
    {INTRINSIC_ArrayPrototype, "push", array_push_values},
    {INTRINSIC_ArrayPrototype, "at", array_at},
    {INTRINSIC_ArrayPrototype, "indexOf", array_search, true},
    {INTRINSIC_ArrayPrototype, "includes", array_search, false},
    {INTRINSIC_ArrayPrototype, "pop", array_take, false},
    {INTRINSIC_ArrayPrototype, "shift", array_take, true},
    {INTRINSIC_MapPrototype, "get", collection_get_value, INTRINSIC_MapPrototype},
    {INTRINSIC_MapPrototype, "has", collection_has_key, INTRINSIC_MapPrototype},
    {INTRINSIC_MapPrototype, "set", collection_insert, INTRINSIC_MapPrototype},
    {INTRINSIC_MapPrototype, "size", collection_count, INTRINSIC_MapPrototype},
    {INTRINSIC_MapPrototype, "delete", collection_remove, INTRINSIC_MapPrototype},
    {INTRINSIC_SetPrototype, "delete", collection_remove, INTRINSIC_SetPrototype},
    {INTRINSIC_SetPrototype, "has", collection_has_key, INTRINSIC_SetPrototype},
    {INTRINSIC_SetPrototype, "add", collection_insert, INTRINSIC_SetPrototype},
    {INTRINSIC_SetPrototype, "size", collection_count, INTRINSIC_SetPrototype},
    {INTRINSIC_WeakMapPrototype, "get", collection_get_value, INTRINSIC_WeakMapPrototype},
    {INTRINSIC_WeakMapPrototype, "has", collection_has_key, INTRINSIC_WeakMapPrototype},
    {INTRINSIC_Array, "isArray", array_is_array},
    {INTRINSIC_TypedArrayPrototype, "length", typed_array_length},
    {0},
};
/* clang-format on */

bool is_builtin(const FunctionTemplate *function_template, Intrinsic owner, const char *name) {
    if (!name) return function_template->entry == intrinsic_specs[owner]->native;
    for (const PropertySpec *row = intrinsic_specs[owner]->properties; row->name; row++) {
        bool is_function = row->kind == SPEC_METHOD || row->kind == SPEC_ACCESSOR;
        if (is_function && row->native == function_template->entry && row->variant == function_template->variant)
            return strcmp(row->name, name) == 0;
    }
    return false;
}

static Node *build_forwarded(Builder *b, const Call *call, Node *callee, Node *receiver, Node **values,
                             uint32_t count) {
    return build_call(b, &(Call){callee, receiver, NULL, values, count, .kind = call->kind, .object = call->object});
}

static Node *build_bound(Builder *b, const Call *call) {
    TRY(is_constant(call->callee));
    const Tuple *bound = (Tuple *)as_function(call->callee->bits)->captured[0];
    uint32_t count = (uint32_t)bound->count - BOUND_ARGUMENTS;
    TRY(count <= LITERAL_LIMIT &&
        !(as_function(bound->items[BOUND_TARGET])->function_template->cell.flags & FUNCTION_BOUND));
    Node **values = graph_alloc(b->graph, (count + call->count) * sizeof *values);
    for (uint32_t i = 0; i < count + call->count; i++)
        values[i] = i < count ? constant(b, bound->items[BOUND_ARGUMENTS + i]) : call->values[i - count];
    return build_forwarded(b, call, constant(b, bound->items[BOUND_TARGET]), constant(b, bound->items[BOUND_RECEIVER]),
                           values, count + call->count);
}

Node *build_builtin(Builder *b, const FunctionTemplate *function_template, const Call *call) {
    Node *result = build_promise_builtin(b, function_template, call);
    if (result || call->new_target) return result;
    if (function_template->cell.flags & FUNCTION_WASM) return wasm_build_call(b, call);
    if (function_template->entry == function_call && call->count)
        return build_forwarded(b, call, call->receiver, call->values[0], call->values + 1, call->count - 1);
    if (function_template->entry == function_apply && call->count == 2) {
        uint32_t count;
        Node **values = known_elements(b, call->values[1], &count);
        return values ? build_forwarded(b, call, call->receiver, call->values[0], values, count) : NULL;
    }
    if (function_template->entry == bound_function_entry) return build_bound(b, call);
    if (function_template->entry == generator_next && function_template->realm == b->cx->realm) {
        guard_kind(b, call->receiver, KIND_GENERATOR, "not a generator");
        return build_generator_resume(b, call->receiver, argument(b, call, 0), NULL);
    }
    const Reducer *tables[] = {object_reducers, string_reducers, number_reducers};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const Reducer *row = tables[i]; row->reduce; row++) {
            if (is_builtin(function_template, row->owner, row->name)) return row->reduce(b, call, row->variant);
        }
    }
    return build_array_loop(b, function_template, call);
}
