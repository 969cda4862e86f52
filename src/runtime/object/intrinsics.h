/* runtime/object/intrinsics.h: the objects that each realm has, and the const tables they are made from on first use.
 */
#pragma once

#include "runtime/object/value.h"

#define WITH_PROTOTYPE(X, name) X(name) X(name##Prototype)

/* Each has a definition `const IntrinsicSpec name_intrinsic` in src/builtins or src/wasm/js_api. */
/* clang-format off */
#define INTRINSICS(X) \
    X(Global) WITH_PROTOTYPE(X, Object) WITH_PROTOTYPE(X, Function) WITH_PROTOTYPE(X, Array) \
    WITH_PROTOTYPE(X, String) WITH_PROTOTYPE(X, Symbol) WITH_PROTOTYPE(X, Number) WITH_PROTOTYPE(X, Boolean) \
    WITH_PROTOTYPE(X, BigInt) WITH_PROTOTYPE(X, RegExp) WITH_PROTOTYPE(X, Date) \
    X(Math) X(JSON) X(Reflect) X(Proxy) X(Atomics) X(Eval) X(ParseInt) X(ParseFloat) X(ThrowTypeError) \
    X(ArrayUnscopables) X(ArrayValues) X(ArrayToString) \
    WITH_PROTOTYPE(X, Error) WITH_PROTOTYPE(X, EvalError) WITH_PROTOTYPE(X, RangeError) \
    WITH_PROTOTYPE(X, ReferenceError) WITH_PROTOTYPE(X, SyntaxError) WITH_PROTOTYPE(X, TypeError) \
    WITH_PROTOTYPE(X, URIError) WITH_PROTOTYPE(X, AggregateError) WITH_PROTOTYPE(X, SuppressedError) \
    X(CallSitePrototype) \
    WITH_PROTOTYPE(X, Map) WITH_PROTOTYPE(X, Set) WITH_PROTOTYPE(X, WeakMap) WITH_PROTOTYPE(X, WeakSet) \
    WITH_PROTOTYPE(X, WeakRef) WITH_PROTOTYPE(X, FinalizationRegistry) \
    WITH_PROTOTYPE(X, ArrayBuffer) WITH_PROTOTYPE(X, SharedArrayBuffer) WITH_PROTOTYPE(X, DataView) \
    WITH_PROTOTYPE(X, TypedArray) /* the rest are in the order of their kinds */ \
    WITH_PROTOTYPE(X, Int8Array) WITH_PROTOTYPE(X, Uint8Array) WITH_PROTOTYPE(X, Uint8ClampedArray) \
    WITH_PROTOTYPE(X, Int16Array) WITH_PROTOTYPE(X, Uint16Array) WITH_PROTOTYPE(X, Int32Array) \
    WITH_PROTOTYPE(X, Uint32Array) WITH_PROTOTYPE(X, Float32Array) WITH_PROTOTYPE(X, Float64Array) \
    WITH_PROTOTYPE(X, Float16Array) WITH_PROTOTYPE(X, BigInt64Array) WITH_PROTOTYPE(X, BigUint64Array) \
    WITH_PROTOTYPE(X, Iterator) X(IteratorHelperPrototype) X(WrapForValidIteratorPrototype) \
    X(ArrayIteratorPrototype) X(StringIteratorPrototype) X(MapIteratorPrototype) X(SetIteratorPrototype) \
    X(RegExpStringIteratorPrototype) \
    WITH_PROTOTYPE(X, DisposableStack) WITH_PROTOTYPE(X, AsyncDisposableStack) \
    WITH_PROTOTYPE(X, Promise) WITH_PROTOTYPE(X, AsyncFunction) \
    WITH_PROTOTYPE(X, GeneratorFunction) X(GeneratorPrototype) \
    WITH_PROTOTYPE(X, AsyncGeneratorFunction) X(AsyncGeneratorPrototype) \
    X(AsyncIteratorPrototype) X(AsyncFromSyncIteratorPrototype) \
    X(Intl) WITH_PROTOTYPE(X, Locale) WITH_PROTOTYPE(X, Collator) WITH_PROTOTYPE(X, NumberFormat) \
    WITH_PROTOTYPE(X, DateTimeFormat) WITH_PROTOTYPE(X, PluralRules) WITH_PROTOTYPE(X, ListFormat) \
    WITH_PROTOTYPE(X, RelativeTimeFormat) WITH_PROTOTYPE(X, DisplayNames) WITH_PROTOTYPE(X, Segmenter) \
    X(SegmentsPrototype) X(SegmentIteratorPrototype) \
    X(WebAssembly) WITH_PROTOTYPE(X, WasmModule) WITH_PROTOTYPE(X, WasmInstance) WITH_PROTOTYPE(X, WasmMemory) \
    WITH_PROTOTYPE(X, WasmTable) WITH_PROTOTYPE(X, WasmGlobal) WITH_PROTOTYPE(X, WasmTag) X(WasmJSTag) \
    WITH_PROTOTYPE(X, WasmException) WITH_PROTOTYPE(X, WasmSuspending) WITH_PROTOTYPE(X, CompileError) \
    WITH_PROTOTYPE(X, LinkError) WITH_PROTOTYPE(X, RuntimeError) WITH_PROTOTYPE(X, SuspendError)
/* clang-format on */

#define AS_INTRINSIC(name) INTRINSIC_##name,
typedef enum { INTRINSIC_None, INTRINSICS(AS_INTRINSIC) INTRINSIC_COUNT } Intrinsic;

/* Attributes of a property. */
enum {
    WRITABLE = 1 << 0,
    ENUMERABLE = 1 << 1,
    CONFIGURABLE = 1 << 2,
    ACCESSOR = 1 << 3,
    ATTRIBUTE_MASK = 0xF,
    PLAIN = WRITABLE | ENUMERABLE | CONFIGURABLE,
    HIDDEN = WRITABLE | CONFIGURABLE,
};

typedef enum : uint8_t {
    SPEC_END,
    SPEC_METHOD,
    SPEC_ACCESSOR,
    SPEC_NUMBER,
    SPEC_STRING,
    SPEC_INTRINSIC,
    SPEC_ALIAS,
    SPEC_LAZY,
} PropertySpecKind;

/* One row of a table of properties, which ends with `{0}`. A name like "@@iterator" is that well-known symbol. */
typedef struct PropertySpec {
    const char *name;
    PropertySpecKind kind;
    uint8_t attributes, length;
    int32_t variant; /* lets rows share a C function: see callee_variant */
    union {
        Native native;
        double number;
        const char *text;
        Intrinsic intrinsic;
        Value (*make)(Context *cx, const struct PropertySpec *row);
    };
    Native setter;
} PropertySpec;

/* clang-format off */
#define METHOD(name, function, length) {name, SPEC_METHOD, HIDDEN, length, .native = function}
#define METHOD_VARIANT(name, function, length, variant) {name, SPEC_METHOD, HIDDEN, length, variant, .native = function}
#define METHOD_WITH(name, function, length, attributes) {name, SPEC_METHOD, attributes, length, .native = function}
#define GETTER(name, getter) {name, SPEC_ACCESSOR, ACCESSOR | CONFIGURABLE, .native = getter}
#define GETTER_VARIANT(name, getter, variant) {name, SPEC_ACCESSOR, ACCESSOR | CONFIGURABLE, 0, variant, .native = getter}
#define GETTER_SETTER(name, get, set) {name, SPEC_ACCESSOR, ACCESSOR | CONFIGURABLE, .native = get, .setter = set}
#define NUMBER_PROPERTY(name, value, attributes) {name, SPEC_NUMBER, attributes, .number = value}
#define STRING_PROPERTY(name, value, attributes) {name, SPEC_STRING, attributes, .text = value}
#define INTRINSIC_PROPERTY(name, id, attributes) {name, SPEC_INTRINSIC, attributes, .intrinsic = INTRINSIC_##id}
/* The same function as the row `original` of this table starts with. */
#define ALIAS(name, original) {name, SPEC_ALIAS, HIDDEN, .text = original}
/* A data property whose value is made when first read. */
#define LAZY_PROPERTY(name, function, attributes) {name, SPEC_LAZY, attributes, .make = function}
#define TO_STRING_TAG(value) STRING_PROPERTY("@@toStringTag", value, CONFIGURABLE)
/* clang-format on */

typedef struct IntrinsicSpec {
    const char *name;
    Intrinsic parent; /* its [[Prototype]]; when None, Function.prototype for a function, else Object.prototype */
    bool has_null_parent;
    Native native; /* makes it a function */
    uint8_t length;
    int32_t variant;
    bool is_constructor;   /* implied by `prototype` */
    Intrinsic prototype;   /* gives it a fixed `prototype` property */
    Intrinsic constructor; /* gives it a `constructor` property */
    const PropertySpec *properties;
    /* For an object that is neither plain nor a function, such as Array.prototype. */
    Object *(*create)(Context *cx, Object *parent);
} IntrinsicSpec;

/* Defined in src/builtins. */
extern const IntrinsicSpec *const intrinsic_specs[INTRINSIC_COUNT];

/* Adds a table's properties, none of which `object` has yet. Each value is made when it is first read. */
void object_install(Context *cx, Object *object, const PropertySpec *table);
/* Makes an object as an intrinsic is made, from a spec that is not in the list: for hosts and for Intl. */
Object *object_from_spec(Context *cx, const IntrinsicSpec *spec);
