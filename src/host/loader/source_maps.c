/* host/loader/source_maps.c: lets stack traces follow the source map that a script names on its last line. */
#include "base/unicode.h"
#include "host/scripts.h"
#include "runtime/interpreter/code.h"

/* Empty if there is none. */
static Chars map_url(Chars text) {
    Chars marker = chars_from_ascii("//# sourceMappingURL=");
    uint32_t end = text.length;
    while (end && unicode_is_space(chars_at(text, end - 1))) end--;
    uint32_t start = end;
    while (start && !unicode_is_line_terminator(chars_at(text, start - 1))) start--;
    bool is_marked =
        end - start > marker.length && chars_equal(chars_slice(text, start, start + marker.length), marker);
    return chars_slice(text, is_marked ? start + marker.length : end, end);
}

static Value find_original(Context *cx, Source *source, Location at) {
    if (!source->map) {
        /* It stays null while it loads, since that may format another stack, and for good if it cannot be read. */
        source->map = VALUE_NULL;
        Chars url = map_url(string_chars(cx, source->text));
        if (!url.length) return VALUE_UNDEFINED;
        Value text = cell_value(TRY(string_new(cx, url)));
        STORE(cx, source, map,
              TRY(script_call(cx, "host/loader/source_map", ATOM(load),
                              VALUES(source->name, text, boolean_value(source->is_eval)))));
    }
    if (is_null(source->map)) return VALUE_UNDEFINED;
    return call(cx, source->map, VALUE_UNDEFINED, VALUES(int64_value(at.line - 1), int64_value(at.column - 1)));
}

void host_map_location(Context *cx, Source *source, Value *name, Location *at) {
    if (source->is_internal || host_of(cx)->kind != HOST_NODE || cx->termination) return;
    Value pending = cx->exception, found = find_original(cx, source, *at);
    /* A map that is missing or malformed leaves the place as it is. */
    if (!cx->termination) cx->exception = pending;
    if (!found || !has_kind(found, KIND_ARRAY)) return;
    const Value *items = as_array(found)->items;
    if (!is_int(items[1]) || !is_int(items[2])) return;
    *name = items[0];
    *at = (Location){(uint32_t)as_int(items[1]) + 1, (uint32_t)as_int(items[2]) + 1};
}
