/* Intl.ListFormat. */
#include "builtins/intl/intl.h"

static void finalize(Context *cx, Object *object) {
    if (((Service *)object)->handle) i18n.ulistfmt_close(((Service *)object)->handle);
}

static const ObjectClass list_format_class = SERVICE_CLASS("ListFormat", finalize);

static Value list_format_constructor(Context *cx, const Args *args) {
    TRY(require_new(cx, args));
    Service *service = TRY(service_new(cx, &list_format_class, args->new_target, INTRINSIC_ListFormatPrototype));
    Value options = arg(args, 1);
    TRY(resolve_locale(cx, service, TRY(read_locales(cx, arg(args, 0), &options, false)), NULL, 0));
    UListFormatterType type =
        as_int(TRY(record_choice(cx, service, options, ATOM(type), "conjunction disjunction unit", "conjunction")));
    UListFormatterWidth width = as_int(TRY(record_choice(cx, service, options, ATOM(style), WIDTHS, "long")));
    UErrorCode status = U_ZERO_ERROR;
    service->handle = i18n.ulistfmt_openForType(service_id(cx, service), type, width, &status);
    return icu_check(cx, status) ? cell_value(service) : EXCEPTION;
}

static bool add_string(Context *cx, void *list, Value value) {
    return is_string(value) ? array_push(cx, list, value)
                            : throw_type_error(cx, "Iterable yielded %V which is not a string", value);
}

static const char *name_field(const void *data, int32_t category, int32_t field) {
    return category == UFIELD_CATEGORY_LIST && field == ULISTFMT_ELEMENT_FIELD ? "element" : NULL;
}

/* The variant is true for parts. */
static Value list_format_format(Context *cx, const Args *args) {
    Service *service = TRY(this_instance(cx, args, &list_format_class));
    Array *list = array_new(cx, 0);
    if (!is_undefined(arg(args, 0))) TRY(iterate_each(cx, args->values[0], add_string, list));
    StringBuilder all = {.cx = cx};
    for (uint32_t i = 0; i < list->length; i++) builder_append(&all, as_string(list->items[i]));
    const UChar *units = TRY(string_utf16(cx, TRY(builder_finish(&all))));
    const UChar **starts = TRY(heap_alloc_storage(&cx->heap, (list->length + 1) * (sizeof *starts + sizeof(int32_t))));
    int32_t *lengths = (int32_t *)(starts + list->length);
    for (uint32_t i = 0; i < list->length; i++) {
        starts[i] = i ? starts[i - 1] + lengths[i - 1] : units;
        lengths[i] = (int32_t)as_string(list->items[i])->length;
    }
    UErrorCode status = U_ZERO_ERROR;
    UFormattedList *formatted = i18n.ulistfmt_openResult(&status);
    i18n.ulistfmt_formatStringsToResult(service->handle, starts, lengths, (int32_t)list->length, formatted, &status);
    const UFormattedValue *value = i18n.ulistfmt_resultAsValue(formatted, &status);
    Value result = formatted_result(cx, value, status, callee_variant(args) ? name_field : NULL, NULL, VALUE_UNDEFINED);
    i18n.ulistfmt_closeResult(formatted);
    return result;
}

static Value list_format_resolved_options(Context *cx, const Args *args) {
    return service_resolved_options(cx, TRY(this_instance(cx, args, &list_format_class)));
}

static const PropertySpec methods[] = {
    METHOD("resolvedOptions", list_format_resolved_options, 0),
    METHOD("format", list_format_format, 1),
    METHOD_VARIANT("formatToParts", list_format_format, 1, true),
    TO_STRING_TAG("Intl.ListFormat"),
    {0},
};

DEFINE_SERVICE(ListFormat, list_format_constructor, 0, methods);
