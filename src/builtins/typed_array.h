/* builtins/typed_array.h: what the builtins on buffers and their views share. */
#pragma once

#include "builtins/builtins.h"
#include "runtime/object/typed_array.h"

/* Spec: RequireInternalSlot, and then the rest of ValidateTypedArray. */

/* Converts every element of `source` into `target`, from index `to`. They may overlap. */
bool typed_array_copy(Context *cx, TypedArray *target, size_t to, TypedArray *source);
/* Sets target[to...] to the first `count` elements of any object. */
bool typed_array_fill_from(Context *cx, TypedArray *target, size_t to, Object *source, int64_t count);
/* Spec: TypedArrayCreateFromCtor. A single argument is a length. */
TypedArray *typed_array_construct(Context *cx, Value constructor, const Value *values, size_t count);

extern const PropertySpec typed_array_methods[];
Value typed_array_length_getter(Context *cx, const Args *args);

/* The variant is true for hexadecimal, and false for base 64. */
Value uint8_array_from_text(Context *cx, const Args *args);
Value uint8_array_set_from_text(Context *cx, const Args *args);
Value uint8_array_to_text(Context *cx, const Args *args);
