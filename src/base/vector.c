#include "base/vector.h"

bool vector_grow(Memory *memory, void *items, uint32_t *capacity, size_t needed, size_t item_size) {
    size_t grown = MAX(MAX(needed, (size_t)*capacity * 2), 8);
    if (grown > UINT32_MAX) return false;
    void **pointer = items;
    void *resized = memory_resize(memory, *pointer, grown * item_size);
    if (!resized) return false;
    *pointer = resized;
    *capacity = (uint32_t)grown;
    return true;
}
