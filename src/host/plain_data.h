/* host/plain_data.h: cloning and comparing what JSON could nearly hold: `{}` objects with ordinary properties,
 * dense arrays, strings, numbers and the like, shared or in cycles. Reading those runs no script, so on meeting
 * anything else these functions give up unobserved, and the script that called them starts again. */
#pragma once

#include "runtime/interpreter/vm.h"

/* A deep copy, or undefined if the value is not plain. This one also takes dates, maps, sets and typed arrays. */
Value plain_copy(Context *cx, Value value);
/* Whether the two are deeply and strictly equal; undefined if they are not plain, and null if they may have a cycle. */
Value plain_equal(Context *cx, Value a, Value b);
/* Appends a form that any thread can read, in 64-bit words. False if the value is not plain; never throws. */
bool plain_write(Context *cx, Value value, Text *out);
Value plain_read(Context *cx, const uint64_t *words);
