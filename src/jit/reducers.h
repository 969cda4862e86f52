/* jit/reducers.h: builtins that become a few nodes instead of a call. When such a guess fails too often, the call is
 * made as any other. */
#pragma once

#include "jit/builder.h"

typedef struct Reducer {
    Intrinsic owner;
    const char *name; /* NULL for the owner itself, called without `new` */
    /* Gives NULL, having added nothing, for a call that it cannot replace. */
    Node *(*reduce)(Builder *b, const Call *call, int variant);
    int variant;
} Reducer;

/* Each ends with a zeroed row. */
extern const Reducer number_reducers[], string_reducers[];

/* An int32 that counts from the end when negative. It may still be out of bounds. */
Node *relative_index(Builder *b, Node *value, Node *length);
