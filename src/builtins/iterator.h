/* builtins/iterator.h: iterator helpers. Each is a step function over one kind of state, in place of the
 * specification's generator. */
#pragma once

#include "builtins/builtins.h"

typedef struct Helper Helper;

/* Gives the next value or VALUE_DONE. After that, or a failure, the helper is finished, and has closed what
 * it should. */
typedef Value (*HelperStep)(Context *cx, Helper *helper);

struct Helper {
    Object object;
    Iterator source, inner; /* `return` closes whichever of these has an object, and those in `open` */
    Array *open;            /* an object and its `next` for each of zip's inputs; undefined once that has ended */
    Value callback;
    Array *list, *keys;
    HelperStep step;
    double limit, count;
    uint8_t mode;
    bool has_started, is_running, is_done;
};

Helper *helper_new(Context *cx, HelperStep step);
/* Spec: GetIteratorFlattenable */
[[nodiscard]] bool iterator_flattenable(Context *cx, Value value, bool allows_strings, Iterator *out);
/* Spec: IteratorCloseAll, over a list like Helper.open. Unless `ok`, an exception is pending and stays. */
bool iterator_close_all(Context *cx, Array *open, bool ok);

/* The variants of iterator_transform. */
typedef enum {
    HELPER_MAP,
    HELPER_FILTER,
    HELPER_FLAT_MAP,
    HELPER_TAKE,
    HELPER_DROP,
    HELPER_CHUNKS,
    HELPER_WINDOWS
} Transform;

Value iterator_transform(Context *cx, const Args *args);
Value iterator_concat(Context *cx, const Args *args);
/* The variant is true for zipKeyed. */
Value iterator_zip(Context *cx, const Args *args);
