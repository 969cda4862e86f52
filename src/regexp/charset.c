#include "regexp/charset.h"

#include "base/unicode.h"

/* The index of the first range that ends at or after `code_point`. */
static uint32_t lower_bound(const Range *ranges, uint32_t count, uint32_t code_point) {
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = (low + count) / 2;
        if (ranges[middle].last < code_point) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

bool ranges_contain(const Range *ranges, uint32_t count, uint32_t code_point) {
    uint32_t index = lower_bound(ranges, count, code_point);
    return index < count && ranges[index].first <= code_point;
}

void charset_add_range(CharSet *set, uint32_t first, uint32_t last) {
    if (set->count == set->capacity) {
        uint32_t capacity = MAX(2, set->capacity * 2);
        Range *ranges = arena_alloc(set->arena, capacity * sizeof(Range));
        if (!ranges) {
            set->failed = true;
            return;
        }
        if (set->count) memcpy(ranges, set->ranges, set->count * sizeof(Range));
        set->ranges = ranges;
        set->capacity = capacity;
    }
    uint32_t from = lower_bound(set->ranges, set->count, first ? first - 1 : 0), to = from;
    for (; to < set->count && set->ranges[to].first <= last + 1; to++) {
        first = MIN(first, set->ranges[to].first);
        last = MAX(last, set->ranges[to].last);
    }
    memmove(set->ranges + from + 1, set->ranges + to, (set->count - to) * sizeof(Range));
    set->ranges[from] = (Range){first, last};
    set->count += 1 + from - to;
}

void charset_add_string(CharSet *set, const uint32_t *points, uint32_t length) {
    if (length == 1) {
        charset_add_range(set, points[0], points[0]);
        return;
    }
    SetString *string = arena_alloc(set->arena, sizeof(SetString) + length * sizeof *points);
    if (!string) {
        set->failed = true;
        return;
    }
    if (length) memcpy(string->points, points, length * sizeof *points);
    string->length = length;
    string->next = set->strings;
    set->strings = string;
}

void charset_unite(CharSet *set, const CharSet *other) {
    set->failed |= other->failed;
    for (uint32_t i = 0; i < other->count; i++) charset_add_range(set, other->ranges[i].first, other->ranges[i].last);
    for (SetString *string = other->strings; string; string = string->next)
        charset_add_string(set, string->points, string->length);
}

void charset_invert(CharSet *set) {
    CharSet result = {.arena = set->arena, .failed = set->failed};
    uint32_t next = 0;
    for (uint32_t i = 0; i < set->count; i++) {
        if (set->ranges[i].first > next) charset_add_range(&result, next, set->ranges[i].first - 1);
        next = set->ranges[i].last + 1;
    }
    if (next <= UNICODE_MAX) charset_add_range(&result, next, UNICODE_MAX);
    *set = result;
}

static bool has_string(const CharSet *set, const SetString *wanted) {
    for (SetString *string = set->strings; string; string = string->next) {
        if (string->length == wanted->length &&
            !memcmp(string->points, wanted->points, wanted->length * sizeof(uint32_t)))
            return true;
    }
    return false;
}

/* Keeps the members that are in `other`, or those that are not. */
static void filter(CharSet *set, const CharSet *other, bool keep_shared) {
    SetString *strings = set->strings;
    for (SetString **link = &strings; *link;) {
        if (has_string(other, *link) == keep_shared) {
            link = &(*link)->next;
        } else {
            *link = (*link)->next;
        }
    }
    CharSet dropped = *other;
    dropped.strings = NULL;
    if (keep_shared) charset_invert(&dropped);
    charset_invert(set);
    charset_unite(set, &dropped);
    charset_invert(set);
    set->strings = strings;
}

void charset_intersect(CharSet *set, const CharSet *other) {
    filter(set, other, true);
}

void charset_subtract(CharSet *set, const CharSet *other) {
    filter(set, other, false);
}
