/* A natural merge sort. Runs are found and extended as in Peters's timsort, which V8 uses too, so on a short array even
 * an inconsistent comparator gives the order that programs have come to rely on. No comparator can make it loop. */
#include "builtins/array.h"

typedef struct Sorter {
    Context *cx;
    Value comparator;
    const Value *keys; /* without a comparator: the strings that the items stand for; see keyed_item */
    Value *spare;
    bool failed; /* from then on nothing is less than anything */
} Sorter;

/* The start of a string, in an order-preserving form that settles most comparisons, above its index. */
static Value keyed_item(Chars text, size_t index) {
    Value item = index;
    for (uint32_t i = 0; i < MIN(text.length, 4); i++) {
        item |= (Value)MIN(chars_at(text, i), 255) << (56 - 8 * i);
        if (chars_at(text, i) >= 255) break;
    }
    return item;
}

ALWAYS_INLINE bool is_less(Sorter *sorter, Value a, Value b) {
    Context *cx = sorter->cx;
    if (sorter->keys) {
        if ((a ^ b) >> 32) return a < b;
        String *left = as_string(sorter->keys[(uint32_t)a]), *right = as_string(sorter->keys[(uint32_t)b]);
        return chars_compare(string_chars(cx, left), string_chars(cx, right)) < 0;
    }
    if (UNLIKELY(sorter->failed)) return false;
    Value result = call(cx, sorter->comparator, VALUE_UNDEFINED, VALUES(a, b));
    if (LIKELY(is_int(result))) return as_int(result) < 0;
    double order = 0;
    sorter->failed = !result || !to_number(cx, result, &order);
    return order < 0;
}

/* The first index in [low, high) whose item is greater than `item`. */
static size_t upper_bound(Sorter *sorter, const Value *items, size_t low, size_t high, Value item) {
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (is_less(sorter, item, items[middle])) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

/* Sorts a prefix of at least `wanted` items, and returns its length. */
static size_t make_run(Sorter *sorter, Value *items, size_t count, size_t wanted) {
    if (count < 2) return count;
    bool descends = is_less(sorter, items[1], items[0]);
    size_t length = 2;
    while (length < count && is_less(sorter, items[length], items[length - 1]) == descends) length++;
    for (size_t i = 0; descends && i < length / 2; i++) {
        Value item = items[i];
        items[i] = items[length - 1 - i];
        items[length - 1 - i] = item;
    }
    for (; length < MIN(wanted, count); length++) {
        Value item = items[length];
        size_t place = upper_bound(sorter, items, 0, length, item);
        memmove(items + place + 1, items + place, (length - place) * sizeof item);
        items[place] = item;
    }
    return length;
}

static void merge(Sorter *sorter, Value *items, size_t start, size_t middle, size_t end) {
    sorter->failed = sorter->failed || !check_interrupt(sorter->cx);
    if (sorter->failed) return;
    start = upper_bound(sorter, items, start, middle, items[middle]);
    Value *left = memcpy(sorter->spare, items + start, (middle - start) * sizeof *items),
          *left_end = left + (middle - start);
    Value *right = items + middle, *out = items + start;
    while (left < left_end && right < items + end) {
        bool takes_right = is_less(sorter, *right, *left);
        *out++ = takes_right ? *right : *left;
        right += takes_right;
        left += !takes_right;
    }
    memcpy(out, left, (size_t)(left_end - left) * sizeof *items);
}

static void merge_sort(Sorter *sorter, Value *items, size_t count) {
    size_t min_run = count;
    while (min_run >= 64) min_run = (min_run + 1) / 2;
    /* Each pending run is more than twice as long as the next. */
    size_t starts[40], depth = 0;
    for (size_t end = 0; end < count && !sorter->failed;) {
        starts[depth++] = end;
        end += make_run(sorter, items + end, count - end, min_run);
        for (; depth > 1 && (end == count || starts[depth - 1] - starts[depth - 2] < 2 * (end - starts[depth - 1]));
             depth--)
            merge(sorter, items, starts[depth - 2], starts[depth - 1], end);
    }
}

/* The work is done in storage that the collector does not trace, while `list` keeps the values alive. */
bool sort_list(Context *cx, Array *list, Value comparator) {
    size_t length = list->length, count = 0;
    if (length < 2) return true;
    Value *items = TRY(heap_alloc_storage(&cx->heap, 2 * length * sizeof(Value)));

    for (size_t i = 0; i < length; i++) {
        if (!is_undefined(list->items[i])) items[count++] = list->items[i];
    }
    Sorter sorter = {.cx = cx, .comparator = comparator, .spare = items + length};
    Array *keys = NULL;
    if (is_undefined(comparator) && count > 1) {
        keys = TRY(array_new(cx, 2 * count));
        for (size_t i = 0; i < count; i++) TRY(array_push(cx, keys, cell_value(TRY(to_string(cx, items[i])))));
        for (size_t i = 0; i < count; i++) {
            TRY(array_push(cx, keys, items[i]));
            items[i] = keyed_item(string_chars(cx, as_string(keys->items[i])), i);
        }
        sorter.keys = keys->items;
    }
    merge_sort(&sorter, items, count);
    if (sorter.failed) return false;
    for (size_t i = 0; i < length; i++)
        list->items[i] = i >= count ? VALUE_UNDEFINED : keys ? keys->items[count + (uint32_t)items[i]] : items[i];
    heap_barrier_all(&cx->heap, list);
    return true;
}

bool require_comparator(Context *cx, Value comparator) {
    return is_undefined(comparator) || is_callable(comparator) ||
           throw_type_error(cx, "The comparison function must be either a function or undefined: %V", comparator);
}

Value array_method_sort(Context *cx, const Args *args) {
    ArrayLike array;
    TRY(require_comparator(cx, arg(args, 0)) && array_like_open(cx, args, &array));
    bool makes_copy = callee_variant(args) & MAKES_COPY;
    if (makes_copy && array.length > UINT32_MAX) return throw_range_error(cx, "Invalid array length");
    Array *list = TRY(array_new(cx, array.object->cell.kind == KIND_ARRAY ? (size_t)array.length : 0));
    const Array *indexes = !makes_copy && is_mostly_holes(cx, array.object, array.length)
                               ? TRY(sparse_indexes(cx, array.object, 0, array.length))
                               : nullptr;
    for (int64_t i = 0, count = indexes ? indexes->length : array.length; i < count; i++) {
        int64_t index = indexes ? (int64_t)as_number(indexes->items[i]) : i;
        Value value = TRY(makes_copy ? element_get(cx, array.object, index) : element_find(cx, &array, index));
        if (value != VALUE_ABSENT) TRY(array_push(cx, list, value));
    }
    TRY(sort_list(cx, list, arg(args, 0)));
    if (makes_copy) return cell_value(list);
    for (int64_t i = 0; i < list->length; i++) TRY(element_put(cx, array.object, i, list->items[i]));
    /* The comparator may have changed the array. */
    int64_t hole_count = array.length - list->length;
    indexes = is_mostly_holes(cx, array.object, hole_count)
                  ? TRY(sparse_indexes(cx, array.object, list->length, array.length))
                  : nullptr;
    for (int64_t i = 0, count = indexes ? indexes->length : hole_count; i < count; i++) {
        int64_t index = indexes ? (int64_t)as_number(indexes->items[i]) : list->length + i;
        TRY(element_put(cx, array.object, index, VALUE_ABSENT));
    }
    return cell_value(array.object);
}
