/* runtime/object/indexed.h: plain objects that are used as tables of small integers.
 *
 * Such an object changes its class in place. Two of its inline slots become the fields of a dense Array, whose length
 * is always its capacity, and every key that is an array index lives there. Its other keys stay in a shape. It goes
 * back to being plain when an element is far from the rest or is not PLAIN. No script can tell the two apart. */
#pragma once

#include "runtime/object/array.h"

extern const ObjectClass indexed_class;

/* Before a script adds `index` to a plain object: makes it indexed, if that suits it. */
[[nodiscard]] bool indexed_consider(Context *cx, Object *object, uint32_t index);
[[nodiscard]] bool indexed_make_plain(Context *cx, Object *object);
