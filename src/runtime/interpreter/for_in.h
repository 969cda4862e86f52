/* runtime/interpreter/for_in.h: the keys that `for-in` visits. They are listed at the start, and each is checked again
 * in its turn. */
#pragma once

#include "runtime/interpreter/vm.h"

typedef struct ForIn {
    Custom custom;
    Object *object;
    Array *keys;
    uint32_t index;
    Ref shape;            /* while the object has this shape it has all the keys, as its own; may be 0 */
    int32_t inline_count; /* of that shape if key n is in slot n of a plain object; else -1 */
} ForIn;

/* The state of a loop, as a value. */
Value for_in_open(Context *cx, Value subject);
/* The next key, or VALUE_DONE. */
Value for_in_step(Context *cx, ForIn *state);
