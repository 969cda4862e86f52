/* base/vector.h: growable arrays in C memory. A zeroed vector is empty. The collector does not look inside. */
#pragma once

#include "base/memory.h"

#define VECTOR(Type)              \
    struct {                      \
        Type *items;              \
        uint32_t count, capacity; \
    }

/* `items` is the address of the vector's pointer. */
[[nodiscard]] bool vector_grow(Memory *memory, void *items, uint32_t *capacity, size_t needed, size_t item_size);

/* Makes room for `needed` items in all. False when out of memory, as is VECTOR_PUSH. */
#define VECTOR_RESERVE(memory, vector, needed) \
    (LIKELY((needed) <= (vector)->capacity) || \
     vector_grow(memory, &(vector)->items, &(vector)->capacity, needed, sizeof *(vector)->items))

#define VECTOR_PUSH(memory, vector, ...)                            \
    (VECTOR_RESERVE(memory, vector, (size_t)(vector)->count + 1) && \
     ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))

#define VECTOR_FREE(memory, vector) (memory_free(memory, (vector)->items), (void)memset(vector, 0, sizeof *(vector)))

/* `item` points at each element in turn. The body must not grow the vector. */
#define VECTOR_EACH(item, vector)                                                                                 \
    for (typeof_unqual((vector)->items) item = (vector)->items; item && item < (vector)->items + (vector)->count; \
         item++)
