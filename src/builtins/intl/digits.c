/* What NumberFormat and PluralRules share: the digit options, and running an ICU number skeleton. */
#include "builtins/intl/intl.h"

#define ROUNDING_MODES "ceil floor expand trunc halfCeil halfFloor halfExpand halfTrunc halfEven"

static void append_repeated(StringBuilder *skeleton, char c, int count) {
    while (count-- > 0) builder_append_unit(skeleton, (uint16_t)c);
}

typedef struct Bounds {
    int min, max;
} Bounds;

static bool read_significant(Context *cx, Value low, Value high, Bounds *out) {
    out->min = as_int(TRY(bounded_number(cx, low, ATOM(minimumSignificantDigits), 1, 21, int_value(1))));
    out->max = as_int(TRY(bounded_number(cx, high, ATOM(maximumSignificantDigits), out->min, 21, int_value(21))));
    return true;
}

/* `out` starts as the defaults. */
static bool read_fraction(Context *cx, Value low, Value high, Bounds *out) {
    int min = as_int(TRY(bounded_number(cx, low, ATOM(minimumFractionDigits), 0, 100, int_value(-1))));
    int max = as_int(TRY(bounded_number(cx, high, ATOM(maximumFractionDigits), 0, 100, int_value(-1))));
    if (max >= 0 && min > max) return throw_range_error(cx, "maximumFractionDigits value is out of range.");
    out->min = min >= 0 ? min : max >= 0 ? MIN(out->min, max) : out->min;
    out->max = max >= 0 ? max : MAX(out->max, min);
    return true;
}

/* Writes `increment` with its last digit `places` after the point. */
static void append_increment(Context *cx, StringBuilder *skeleton, int increment, int places) {
    Chars digits = string_chars(cx, int_to_string(cx, increment));
    builder_append_ascii(skeleton, "precision-increment/");
    for (int place = MAX((int)digits.length - 1, places); place >= 0; place--) {
        builder_append_unit(skeleton,
                            place < (int)digits.length ? chars_at(digits, digits.length - 1 - (uint32_t)place) : '0');
        if (place && place == places) builder_append_unit(skeleton, '.');
    }
}

bool read_digit_options(Context *cx, Value options, int min_fraction, int max_fraction, bool is_compact,
                        StringBuilder *skeleton, Object *digits, Object *rounding) {
    static const char *const modes[] = {"ceiling",    "floor",   "up",        "down",     "half-ceiling",
                                        "half-floor", "half-up", "half-down", "half-even"};
    const Key keys[] = {ATOM(minimumIntegerDigits), ATOM(minimumFractionDigits), ATOM(maximumFractionDigits),
                        ATOM(minimumSignificantDigits), ATOM(maximumSignificantDigits)};
    Value given[COUNT_OF(keys)];
    given[0] = TRY(bounded_number(cx, TRY(get_option(cx, options, keys[0])), keys[0], 1, 21, int_value(1)));
    for (size_t i = 1; i < COUNT_OF(keys); i++) given[i] = TRY(get_option(cx, options, keys[i]));
    Value increment = TRY(bounded_number(cx, TRY(get_option(cx, options, ATOM(roundingIncrement))),
                                         ATOM(roundingIncrement), 1, 5000, int_value(1)));
    if (choice_index(cx, cell_value(to_string(cx, increment)),
                     "1 2 5 10 20 25 50 100 200 250 500 1000 2000 2500 5000") < 0)
        return throw_range_error(cx, "roundingIncrement value is out of range.");
    Value mode = TRY(string_option(cx, options, ATOM(roundingMode), ROUNDING_MODES, "halfExpand"));
    Value priority =
        TRY(string_option(cx, options, ATOM(roundingPriority), "auto morePrecision lessPrecision", "auto"));
    Value zeros = TRY(string_option(cx, options, ATOM(trailingZeroDisplay), "auto stripIfInteger", "auto"));

    bool has_increment = as_int(increment) != 1, is_auto = string_is(cx, priority, "auto");
    bool has_fraction = !is_undefined(given[1]) || !is_undefined(given[2]),
         has_significant = !is_undefined(given[3]) || !is_undefined(given[4]);
    bool by_significant = !is_auto || has_significant,
         by_fraction = !is_auto || !(has_significant || (is_compact && !has_fraction));
    Bounds fraction = {min_fraction, has_increment ? min_fraction : max_fraction}, significant = {1, 2};
    if (by_significant) TRY(read_significant(cx, given[3], given[4], &significant));
    if (by_fraction) TRY(read_fraction(cx, given[1], given[2], &fraction));
    if (!by_significant && !by_fraction) {
        by_significant = by_fraction = true;
        fraction = (Bounds){0, 0};
        priority = ATOM(morePrecision);
    }
    if (has_increment && by_significant)
        return throw_type_error(cx, "roundingIncrement needs rounding by fraction digits");
    if (has_increment && fraction.min != fraction.max)
        return throw_range_error(cx, "maximumFractionDigits value is out of range.");

    if (has_increment) {
        append_increment(cx, skeleton, as_int(increment), fraction.max);
    } else if (by_fraction) {
        builder_append_unit(skeleton, '.');
        append_repeated(skeleton, '0', fraction.min);
        append_repeated(skeleton, '#', fraction.max - fraction.min);
    }
    if (by_significant) {
        append_repeated(skeleton, '/', by_fraction);
        append_repeated(skeleton, '@', significant.min);
        append_repeated(skeleton, '#', significant.max - significant.min);
        append_repeated(skeleton, string_is(cx, priority, "morePrecision") ? 'r' : 's', by_fraction);
    }
    builder_append(skeleton,
                   string_format(cx, "%s rounding-mode-%s integer-width/*", string_is(cx, zeros, "auto") ? "" : "/w",
                                 modes[choice_index(cx, mode, ROUNDING_MODES)]));
    append_repeated(skeleton, '0', as_int(given[0]));

    const int counts[] = {as_int(given[0]), fraction.min, fraction.max, significant.min, significant.max};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (i == 0 || (i < 3 ? by_fraction : by_significant))
            object_add(cx, digits, keys[i], int_value(counts[i]), PLAIN);
    }
    object_add(cx, rounding, ATOM(roundingIncrement), increment, PLAIN);
    object_add(cx, rounding, ATOM(roundingMode), mode, PLAIN);
    object_add(cx, rounding, ATOM(roundingPriority), priority, PLAIN);
    object_add(cx, rounding, ATOM(trailingZeroDisplay), zeros, PLAIN);
    return true;
}

void append_notation(Context *cx, StringBuilder *skeleton, Value notation, Value compact_display) {
    const char *const stems[] = {"", " scientific", " engineering",
                                 string_is(cx, compact_display, "long") ? " compact-long" : " compact-short"};
    builder_append_ascii(skeleton, stems[choice_index(cx, notation, NOTATIONS)]);
}

bool open_number_formatter(Context *cx, Service *service, StringBuilder *skeleton) {
    String *text = TRY(builder_finish(skeleton));
    STORE(cx, service, skeleton, text);
    UErrorCode status = U_ZERO_ERROR;
    service->handle = i18n.unumf_openForSkeletonAndLocale(TRY(string_utf16(cx, text)), (int32_t)text->length,
                                                          service_id(cx, service), &status);
    return icu_check(cx, status);
}

void close_number_formatter(Context *cx, Object *object) {
    Service *service = (Service *)object;
    if (service->handle) i18n.unumf_close(service->handle);
    if (service->range_handle) i18n.unumrf_close(service->range_handle);
}

static const char *decimal_text(Context *cx, Value number) {
    return number == double_value(-0.0) ? "-0" : text_of(cx, cell_value(TRY(to_string(cx, number))));
}

UFormattedNumber *format_number(Context *cx, Service *service, Value number) {
    const char *text = is_number(number) ? NULL : TRY(decimal_text(cx, number));
    UErrorCode status = U_ZERO_ERROR;
    UFormattedNumber *result = i18n.unumf_openResult(&status);
    if (text) {
        i18n.unumf_formatDecimal(service->handle, text, (int32_t)strlen(text), result, &status);
    } else {
        i18n.unumf_formatDouble(service->handle, as_number(number), result, &status);
    }
    if (U_FAILURE(status)) i18n.unumf_closeResult(result);
    return icu_check(cx, status) ? result : NULL;
}

UFormattedNumberRange *format_number_range(Context *cx, Service *service, Value start, Value end) {
    const char *from = TRY(decimal_text(cx, start)), *to = TRY(decimal_text(cx, end));
    if (!strcmp(from, "NaN") || !strcmp(to, "NaN")) FAIL(throw_range_error(cx, "A range cannot start or end with NaN"));
    UErrorCode status = U_ZERO_ERROR;
    if (!service->range_handle) {
        service->range_handle = i18n.unumrf_openForSkeletonWithCollapseAndIdentityFallback(
            TRY(string_utf16(cx, service->skeleton)), (int32_t)service->skeleton->length, UNUM_RANGE_COLLAPSE_AUTO,
            UNUM_IDENTITY_FALLBACK_APPROXIMATELY, service_id(cx, service), NULL, &status);
    }
    UFormattedNumberRange *result = i18n.unumrf_openResult(&status);
    i18n.unumrf_formatDecimalRange(service->range_handle, from, (int32_t)strlen(from), to, (int32_t)strlen(to), result,
                                   &status);
    if (U_FAILURE(status)) i18n.unumrf_closeResult(result);
    return icu_check(cx, status) ? result : NULL;
}

const char *name_number_field(const void *data, int32_t category, int32_t field) {
    static const char *const names[] = {
        [UNUM_FRACTION_FIELD] = "fraction",
        [UNUM_DECIMAL_SEPARATOR_FIELD] = "decimal",
        [UNUM_EXPONENT_SYMBOL_FIELD] = "exponentSeparator",
        [UNUM_EXPONENT_SIGN_FIELD] = "exponentMinusSign",
        [UNUM_EXPONENT_FIELD] = "exponentInteger",
        [UNUM_GROUPING_SEPARATOR_FIELD] = "group",
        [UNUM_CURRENCY_FIELD] = "currency",
        [UNUM_PERCENT_FIELD] = "percentSign",
        [UNUM_MEASURE_UNIT_FIELD] = "unit",
        [UNUM_COMPACT_FIELD] = "compact",
        [UNUM_COMPACT_FIELD + 1] = "approximatelySign",
    };
    double number = *(const double *)data;
    if (category != UFIELD_CATEGORY_NUMBER || (size_t)field >= COUNT_OF(names)) return NULL;
    if (field == UNUM_INTEGER_FIELD) return isnan(number) ? "nan" : isinf(number) ? "infinity" : "integer";
    return field != UNUM_SIGN_FIELD ? names[field] : signbit(number) ? "minusSign" : "plusSign";
}
