/* Services, and reading their options. */
#include "builtins/intl/intl.h"

LIBRARY_DEFINE(i18n, I18N_FUNCTIONS, ICU_FILE("icui18n"), ICU_PACKAGE);

bool intl_load(Context *cx) {
    return REQUIRE_LIBRARY(cx, icu) && REQUIRE_LIBRARY(cx, i18n);
}

Service *service_new(Context *cx, const ObjectClass *class, Value constructor, Intrinsic fallback) {
    TRY(intl_load(cx));
    Service *service = TRY(object_create_from(cx, class, constructor, fallback));
    STORE(cx, service, resolved, object_create(cx, &plain_class, NULL));
    return service;
}

Value service_record(Context *cx, Service *service, Key key, Value value) {
    if (value && !is_undefined(value)) object_define_value(cx, service->resolved, key, value, PLAIN);
    return value;
}

Value service_option(Context *cx, Service *service, Key key) {
    return object_get(cx, service->resolved, key);
}

Value service_resolved_options(Context *cx, Service *service) {
    Object *copy = object_new(cx);
    return copy_data_properties(cx, copy, cell_value(service->resolved), NULL, 0) ? cell_value(copy) : EXCEPTION;
}

Value service_bound(Context *cx, Service *service, Native entry, uint32_t length) {
    if (!service->bound)
        store(cx, service, &service->bound, cell_value(closure_new(cx, entry, length, VALUES(cell_value(service)))));
    return service->bound;
}

Value coerce_options(Context *cx, Value options) {
    return is_undefined(options) ? options : cell_value(to_object(cx, options));
}

const char *text_of(Context *cx, Value value) {
    size_t size;
    char *text = is_string(value) ? (char *)string_to_utf8(cx, as_string(value), &size) : NULL;
    return !text ? "" : strlen(text) == size ? text : "\xEF\xBF\xBD";
}

int choice_index(Context *cx, Value value, const char *choices) {
    const char *text = text_of(cx, value);
    for (int index = 0; *choices; index++) {
        size_t length = strcspn(choices, " ");
        if (!strncmp(text, choices, length) && !text[length]) return index;
        choices += length + (choices[length] == ' ');
    }
    return -1;
}

static Value throw_out_of_range(Context *cx, Value value, Key key) {
    return throw_range_error(cx, "Value %V out of range for Intl options property %V", value, key);
}

Value string_option(Context *cx, Value options, Key key, const char *choices, const char *fallback) {
    Value value = TRY(get_option(cx, options, key));
    if (is_undefined(value)) return fallback ? ascii_value(cx, fallback) : value;
    value = cell_value(TRY(to_string(cx, value)));
    return !choices || choice_index(cx, value, choices) >= 0 ? value : throw_out_of_range(cx, value, key);
}

Value boolean_option(Context *cx, Value options, Key key) {
    Value value = TRY(get_option(cx, options, key));
    return is_undefined(value) ? value : boolean_value(to_boolean(value));
}

Value type_option(Context *cx, Value options, Key key) {
    Value value = TRY(string_option(cx, options, key, NULL, NULL));
    return is_undefined(value) || is_type_sequence(text_of(cx, value)) ? value : throw_out_of_range(cx, value, key);
}

Value bounded_number(Context *cx, Value value, Key key, int min, int max, Value fallback) {
    if (is_undefined(value)) return fallback;
    double number;
    TRY(to_number(cx, value, &number));
    return number >= min && number <= max ? int_value((int32_t)number)
                                          : throw_range_error(cx, "%V value is out of range.", key);
}

Value record_choice(Context *cx, Service *service, Value options, Key key, const char *choices, const char *fallback) {
    return int_value(choice_index(
        cx, TRY(service_record(cx, service, key, string_option(cx, options, key, choices, fallback))), choices));
}
