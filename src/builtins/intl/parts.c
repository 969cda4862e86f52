/* Cutting formatted text into the parts that formatToParts lists. */
#include "builtins/intl/intl.h"

typedef struct PartUnit {
    const char *type; /* NULL for a literal */
    int32_t from, to; /* of its field */
    uint8_t source;   /* 0 if shared, or which end of a range it belongs to, from 1 */
} PartUnit;

bool parts_open(Context *cx, Parts *parts, String *text) {
    parts->text = TRY(text);
    parts->units = heap_alloc_storage(&cx->heap, (text->length + 1) * sizeof(PartUnit));
    return parts->units;
}

void parts_mark(Parts *parts, int32_t from, int32_t to, const char *type) {
    for (PartUnit *unit = parts->units + from; type && unit < parts->units + to; unit++) {
        if (!unit->type || to - from <= unit->to - unit->from) *unit = (PartUnit){type, from, to, unit->source};
    }
}

String *formatted_text(Context *cx, const UFormattedValue *value, UErrorCode status) {
    int32_t length;
    const UChar *units = i18n.ufmtval_getString(value, &length, &status);
    return icu_check(cx, status) ? string_new(cx, (Chars){.utf16 = units, .length = (uint32_t)length, .wide = true})
                                 : NULL;
}

bool parts_from_formatted(Context *cx, Parts *parts, String *text, const UFormattedValue *value, FieldNamer name,
                          const void *data) {
    TRY(parts_open(cx, parts, text));
    UErrorCode status = U_ZERO_ERROR;
    UConstrainedFieldPosition *position = i18n.ucfpos_open(&status);
    while (U_SUCCESS(status) && i18n.ufmtval_nextPosition(value, position, &status)) {
        int32_t category = i18n.ucfpos_getCategory(position, &status), field = i18n.ucfpos_getField(position, &status),
                from, to;
        i18n.ucfpos_getIndexes(position, &from, &to, &status);
        if (category == UFIELD_CATEGORY_NUMBER_RANGE_SPAN || category == UFIELD_CATEGORY_DATE_INTERVAL_SPAN) {
            parts->has_sources = true;
            for (int32_t i = from; i < to; i++) parts->units[i].source = (uint8_t)(field + 1);
        } else {
            /* A number's namer needs to know which end of a range it is looking at. */
            bool is_end = category == UFIELD_CATEGORY_NUMBER && from < to && parts->units[from].source == 2;
            parts_mark(parts, from, to, name(is_end ? (const double *)data + 1 : data, category, field));
        }
    }
    i18n.ucfpos_close(position);
    return icu_check(cx, status);
}

Value parts_to_array(Context *cx, const Parts *parts, Value unit) {
    static const char *const sources[] = {"shared", "startRange", "endRange"};
    Array *list = array_new(cx, 0);
    for (uint32_t from = 0, to = 0; from < parts->text->length; from = to) {
        const PartUnit *first = &parts->units[from], *units = parts->units;
        while (to < parts->text->length && units[to].type == first->type && units[to].from == first->from &&
               units[to].source == first->source)
            to++;
        Object *part = object_new(cx);
        object_add(cx, part, ATOM(type), ascii_value(cx, first->type ? first->type : "literal"), PLAIN);
        object_add(cx, part, ATOM(value), cell_value(TRY(string_slice(cx, parts->text, from, to))), PLAIN);
        if (parts->has_sources) object_add(cx, part, ATOM(source), ascii_value(cx, sources[first->source]), PLAIN);
        if (first->type && !is_undefined(unit)) object_add(cx, part, ATOM(unit), unit, PLAIN);
        TRY(array_push(cx, list, cell_value(part)));
    }
    return cell_value(list);
}

Value formatted_result(Context *cx, const UFormattedValue *value, UErrorCode status, FieldNamer name, const void *data,
                       Value unit) {
    String *text = TRY(formatted_text(cx, value, status));
    Parts parts = {0};
    if (!name) return cell_value(text);
    return parts_from_formatted(cx, &parts, text, value, name, data) ? parts_to_array(cx, &parts, unit) : EXCEPTION;
}
