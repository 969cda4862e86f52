/* runtime/object/object.h: objects and their internal methods. Any function here that takes a key may run script,
 * unless it says otherwise. */
#pragma once

#include "runtime/object/shape.h"

struct Object {
    Cell cell;
    Value *slots; /* storage for the properties that are not inline */
    /* The class's own fields follow, and then the inline slots. */
};

typedef struct Accessor {
    Cell cell;
    Value getter, setter;
} Accessor;

enum {
    HAS_WRITABLE = WRITABLE,
    HAS_ENUMERABLE = ENUMERABLE,
    HAS_CONFIGURABLE = CONFIGURABLE,
    HAS_VALUE = 1 << 4,
    HAS_GETTER = 1 << 5,
    HAS_SETTER = 1 << 6,
};

/* Spec: Property Descriptor. A complete one has ACCESSOR in `attributes` if it is one. */
typedef struct Descriptor {
    Value value, getter, setter;
    uint32_t attributes, has; /* wide, since with padding gcc builds a copy first, and then stalls on reading it */
} Descriptor;

static inline Descriptor data_descriptor(Value value, uint8_t attributes) {
    return (Descriptor){.value = value, .attributes = attributes, .has = HAS_VALUE | PLAIN};
}

static inline Descriptor accessor_descriptor(Value getter, Value setter, uint8_t attributes) {
    uint8_t has = HAS_GETTER | HAS_SETTER | HAS_ENUMERABLE | HAS_CONFIGURABLE;
    return (Descriptor){.getter = getter, .setter = setter, .attributes = attributes | ACCESSOR, .has = has};
}

/* The internal methods of an exotic object. Each may be NULL, for the ordinary one. None sees a private key. */
typedef struct ExoticOps {
    /* Whether the keyed methods apply to `key`; NULL means to all. Other keys are ordinary, and can be cached. The
     * answer depends on the key alone. */
    bool (*intercepts)(Key key);
    Value (*get_own)(Context *cx, Object *object, Key key, Descriptor *out);
    Value (*define_own)(Context *cx, Object *object, Key key, const Descriptor *descriptor);
    Value (*has)(Context *cx, Object *object, Key key);
    Value (*get)(Context *cx, Object *object, Key key, Value receiver);
    Value (*set)(Context *cx, Object *object, Key key, Value value, Value receiver);
    Value (*remove)(Context *cx, Object *object, Key key);
    Array *(*own_keys)(Context *cx, Object *object);
    Value (*get_prototype)(Context *cx, Object *object);
    Value (*set_prototype)(Context *cx, Object *object, Object *prototype);
    Value (*is_extensible)(Context *cx, Object *object);
    Value (*prevent_extensions)(Context *cx, Object *object);
} ExoticOps;

/* What a family of objects has in common. To add one, define a struct that starts with an Object, and a const class. */
struct ObjectClass {
    const char *name;
    uint8_t kind;        /* a CellKind; 0 means KIND_OTHER */
    uint8_t value_count; /* this many values or cell pointers follow the Object, and are traced */
    uint16_t size;       /* of the struct */
    uint32_t weight; /* of what a library typically holds for one, until `finalize`; counts toward the memory limit */
    void (*trace)(Heap *heap, Object *object);      /* for anything else it holds */
    void (*trace_weak)(Heap *heap, Object *object); /* see heap_defer_weak */
    void (*sweep_weak)(Heap *heap, Object *object);
    void (*finalize)(Context *cx,
                     Object *object); /* frees C memory; must not allocate in the heap or read other cells */
    const ExoticOps *exotic;
    /* For a built-in iterator: where its `next` is this C function, loops call `step`, which gives the next value or
     * VALUE_DONE, with no result object. */
    Native next;
    Value (*step)(Context *cx, Object *iterator);
};

extern const ObjectClass plain_class;

static inline Shape *object_shape(const Object *object) {
    return ref_cell(object, object->cell.shape);
}

static inline const ObjectClass *object_class(const Object *object) {
    return object_shape(object)->class;
}

/* The value as an object of that class, or NULL. Does not throw. */
static inline void *as_instance(Value value, const ObjectClass *class) {
    return is_object(value) && object_class(as_object(value)) == class ? as_object(value) : NULL;
}

static inline bool has_shape(Value value, const Shape *shape) {
    return is_cell(value) && shape && as_cell(value)->shape == ref_of(shape);
}

static inline Value *shape_slot(const Shape *shape, Object *object, uint32_t slot) {
    if (slot < shape->inline_count) return (Value *)((char *)object + shape->class->size) + slot;
    return &object->slots[slot - shape->inline_count];
}

static inline Value *object_slot(Object *object, uint32_t slot) {
    return shape_slot(object_shape(object), object, slot);
}

/* How many values Object.slots has room for when it holds `count`. */
static inline uint32_t slots_capacity(uint32_t count) {
    return count == 0 ? 0 : count <= 4 ? 4 : 1u << (32 - __builtin_clz(count - 1));
}

/* ---- Creating. These never fail. */

/* For a root shape without inline slots, whose class has neither a kind nor a finalizer. `size` is the class's. */
ALWAYS_INLINE void *object_alloc(Context *cx, const Shape *shape, size_t size) {
    Cell *cell = heap_alloc(&cx->heap, size, KIND_OTHER);
    cell->shape = ref_of(shape);
    return cell;
}

/* A plain `{}`. */
Object *object_new(Context *cx);
/* Spec: OrdinaryObjectCreate. `prototype` may be NULL. The class's own fields start as zero. */
void *object_create(Context *cx, const ObjectClass *class, Object *prototype);
/* `values` has one for each of the shape's slots; NULL leaves holes for the caller to fill. */
void *object_from_shape(Context *cx, Shape *shape, const Value *values);
Accessor *accessor_new(Context *cx, Value getter, Value setter);

/* Spec: GetPrototypeFromConstructor. An undefined `constructor` gives the fallback. These two can fail. */
Object *prototype_from_constructor(Context *cx, Value constructor, Intrinsic fallback);
/* Spec: OrdinaryCreateFromConstructor */
void *object_create_from(Context *cx, const ObjectClass *class, Value constructor, Intrinsic fallback);

/* ---- The internal methods. Those that answer true or false return it as a Value. */

/* An object or null. */
Value object_get_prototype(Context *cx, Object *object);
Value object_set_prototype(Context *cx, Object *object, Object *prototype);
Value object_is_extensible(Context *cx, Object *object);
Value object_prevent_extensions(Context *cx, Object *object);
Value object_get_own(Context *cx, Object *object, Key key, Descriptor *out);
Value object_try_define(Context *cx, Object *object, Key key, const Descriptor *descriptor);
Value object_has(Context *cx, Object *object, Key key);
Value object_get_for(Context *cx, Object *object, Key key, Value receiver);
Value object_try_set(Context *cx, Object *object, Key key, Value value, Value receiver);
Value object_try_delete(Context *cx, Object *object, Key key);
/* A new array of Keys, in the specification's order. Pass each through key_to_value before a script sees it. */
Array *object_own_keys(Context *cx, Object *object);

/* The ordinary ones, for exotic objects to fall back on. */
Value ordinary_get_own(Context *cx, Object *object, Key key, Descriptor *out);
Value ordinary_define(Context *cx, Object *object, Key key, const Descriptor *descriptor);
Value ordinary_set(Context *cx, Object *object, Key key, Value value, Value receiver);
Value ordinary_delete(Context *cx, Object *object, Key key);
Array *ordinary_own_keys(Context *cx, Object *object);
Value ordinary_set_prototype(Context *cx, Object *object, Object *prototype);
Value ordinary_prevent_extensions(Context *cx, Object *object);
/* Spec: IsCompatiblePropertyDescriptor. `current` is NULL for an absent property. */
bool is_compatible_descriptor(Context *cx, bool extensible, const Descriptor *descriptor, const Descriptor *current);

/* ---- Operations on objects. These throw a TypeError where the internal method answers false. */

static inline Value object_get(Context *cx, Object *object, Key key) {
    return object_get_for(cx, object, key, cell_value(object));
}

bool object_set(Context *cx, Object *object, Key key, Value value);
/* Spec: DefinePropertyOrThrow */
bool object_define(Context *cx, Object *object, Key key, const Descriptor *descriptor);
/* With PLAIN, CreateDataPropertyOrThrow. */
bool object_define_value(Context *cx, Object *object, Key key, Value value, uint8_t attributes);
bool object_delete(Context *cx, Object *object, Key key);
Value object_has_own(Context *cx, Object *object, Key key);
/* Whether `key`, which object_own_keys gave, is still there and enumerable. */
Value object_is_enumerable(Context *cx, Object *object, Key key);
/* These are quick on dense arrays, and check for interrupts otherwise. */
Value object_get_index(Context *cx, Object *object, int64_t index);
bool object_set_index(Context *cx, Object *object, int64_t index, Value value);
/* Spec: GetV */
Value value_get(Context *cx, Value base, Key key);
/* Spec: PutValue, for a property. */
bool value_set(Context *cx, Value base, Key key, Value value, bool is_strict);
/* Spec: GetMethod */
Value get_method(Context *cx, Value base, Key key);
/* The prototype on which a primitive's properties are found. */
Object *primitive_prototype(Context *cx, Value primitive);
/* Spec: SetIntegrityLevel; throws where that answers false. */
bool object_set_integrity(Context *cx, Object *object, bool frozen);
/* Spec: EnumerableOwnProperties for keys, as strings. The result may be shared: do not change it. */
Array *object_enumerable_keys(Context *cx, Object *object);
/* Spec: CopyDataProperties */
bool copy_data_properties(Context *cx, Object *target, Value source, const Key *excluded, size_t excluded_count);
/* `{...source}`, and whether that has the shape of the source. */
Value clone_object(Context *cx, Value source);
bool is_cloneable(const Context *cx, Value source);
/* Spec: LengthOfArrayLike */
[[nodiscard]] bool length_of_array_like(Context *cx, Object *object, int64_t *out);
/* Spec: SpeciesConstructor */
Value species_constructor(Context *cx, Object *object, Intrinsic fallback);
/* Spec: InstanceofOperator and OrdinaryHasInstance */
Value instance_of(Context *cx, Value value, Value target);
Value ordinary_has_instance(Context *cx, Value constructor, Value value);
/* Function.prototype[Symbol.hasInstance] */
Value function_has_instance(Context *cx, const Args *args);
/* The error for a [[Set]] that answered false. */
COLD Value throw_set_failure(Context *cx, Value base, Key key);

/* ---- Direct access to ordinary properties. None of these runs script. */

/* Adds a key that the object lacks, extensible or not. Fails only when a huge object finds no memory. */
bool object_add(Context *cx, Object *object, Key key, Value value, uint8_t attributes);
/* Finds an own property, making its value if that is lazy. A slot of -2 means that making it failed. */
Property object_find(Context *cx, Object *object, Key key);
/* Overwrites the data property that object_find gave, read-only or not. */
void object_overwrite(Context *cx, Object *object, Key key, Property property, Value value);
/* The value of a data property, own or inherited; a hole if there is none, or if finding out could run script. */
Value object_peek(Context *cx, Object *object, Key key);
/* A dense element, or the value in `slot` if a plain dictionary has `key` there as enumerable data; or else a hole.
 * This spares a lookup when going through the keys, which mostly come in slot order. */
Value enumerated_value(Context *cx, Object *object, uint32_t slot, Key key);
/* For private symbols. Getting gives a hole when the key is absent; setting adds or overwrites. */
Value object_get_private(Context *cx, Object *object, Key key);
bool object_set_private(Context *cx, Object *object, Key key, Value value);
/* Holds the prototype that an instance had before it was given none, so that it can still be shown by its class. */
extern const Symbol former_prototype_key;

/* The exotic methods that apply to `key`, or NULL. */
static inline const ExoticOps *shape_intercepts(const Shape *shape, Key key) {
    const ExoticOps *ops = shape->class->exotic;
    if (LIKELY(!ops)) return NULL;
    return (ops->intercepts ? ops->intercepts(key) : !is_private_key(key)) ? ops : NULL;
}

/* ---- Boolean, Number, String, Symbol and BigInt objects */

typedef struct Wrapper {
    Object object;
    Value primitive;
} Wrapper;

Object *wrapper_new(Context *cx, Value primitive, Object *prototype);
/* A string's `length` or one of its characters; else a hole. */
Value string_own_value(Context *cx, String *string, Key key);
/* The primitive inside a wrapper; any other value as it is. */
Value unwrap_primitive(Value value);

/* ---- Proxies: src/builtins has their methods. A callable one is a Function whose two captured values are these. */

typedef struct Proxy {
    Object object;
    struct FunctionTemplate *function_template; /* NULL unless callable */
    Object *target, *handler;                   /* NULL once revoked */
} Proxy;

/* ---- Cells for C's own use, which scripts never see */

/* A fixed number of values or cell pointers, all holes at first. */
typedef struct Tuple {
    Cell cell;
    size_t count;
    Value items[];
} Tuple;

/* Can fail only past 2,000 items. */
Tuple *tuple_new(Context *cx, size_t count);

typedef struct CustomClass {
    void (*trace)(Heap *heap, void *cell);
    void (*finalize)(Context *cx, void *cell); /* may be NULL */
} CustomClass;

/* The start of a struct with a layout of its own. */
typedef struct Custom {
    Cell cell;
    const CustomClass *class;
} Custom;

void *custom_new(Context *cx, const CustomClass *class, size_t size);

static inline Realm *intrinsic_realm(const Object *intrinsic) {
    return (Realm *)object_shape(intrinsic)->key;
}
