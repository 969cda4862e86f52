/* builtins/collections.h: what the four keyed collections share. */
#pragma once

#include "builtins/builtins.h"
#include "runtime/interpreter/collection_iterator.h"

/* Spec: CanBeHeldWeakly */
static inline bool can_be_held_weakly(Value value) {
    return is_object(value) || (is_symbol(value) && !(as_cell(value)->flags & SYMBOL_REGISTERED));
}

/* The variants of the methods that combine or compare two sets. */
typedef enum {
    SET_UNION,
    SET_INTERSECTION,
    SET_DIFFERENCE,
    SET_SYMMETRIC_DIFFERENCE,
    SET_IS_SUBSET,
    SET_IS_SUPERSET,
    SET_IS_DISJOINT
} SetOperation;

Value set_operation(Context *cx, const Args *args);
