/* Case equivalence and property escapes, from ICU. */
#include "base/icu.h"
#include "base/unicode.h"
#include "regexp/charset.h"

#include <pthread.h>

uint32_t regexp_canonicalize(uint32_t c, bool unicode) {
    if (c < 0x80) return !is_ascii_letter(c) ? c : unicode ? c | 0x20 : c & ~0x20u;
    if (!LIBRARY_LOAD(icu)) return c;
    if (unicode) return (uint32_t)icu.u_foldCase((UChar32)c, U_FOLD_CASE_DEFAULT);
    UChar unit = (UChar)c, upper[4];
    UErrorCode status = U_ZERO_ERROR;
    int32_t length = icu.u_strToUpper(upper, COUNT_OF(upper), &unit, 1, "", &status);
    return c <= 0xFFFF && length == 1 && upper[0] >= 0x80 ? upper[0] : c;
}

typedef struct CasePair {
    uint32_t from, to;
} CasePair;

/* Every code point that Canonicalize changes, without and with the unicode flags. Constant once filled. */
static struct {
    uint32_t count;
    CasePair pairs[2048];
} case_tables[2];

static void fill_case_tables(void) {
    UErrorCode status = U_ZERO_ERROR;
    const USet *cased = icu.u_getBinaryPropertySet(UCHAR_CASE_SENSITIVE, &status);
    for (int32_t i = 0; cased && i < icu.uset_getItemCount(cased); i++) {
        UChar32 first, last;
        icu.uset_getItem(cased, i, &first, &last, NULL, 0, &status);
        for (uint32_t c = (uint32_t)first; c <= (uint32_t)last; c++) {
            for (int unicode = 0; unicode < 2; unicode++) {
                uint32_t canonical = regexp_canonicalize(c, unicode);
                if (canonical != c && case_tables[unicode].count < COUNT_OF(case_tables[0].pairs))
                    case_tables[unicode].pairs[case_tables[unicode].count++] = (CasePair){c, canonical};
            }
        }
    }
}

static void add_if_present(CharSet *set, uint32_t member, uint32_t addition) {
    if (ranges_contain(set->ranges, set->count, member)) charset_add_range(set, addition, addition);
}

static void close_latin1_over_case(CharSet *set, bool unicode) {
    static const CasePair always[] = {{0xB5, 0x39C}, {0xB5, 0x3BC}, {0xFF, 0x178}};
    static const CasePair folded[] = {{'k', 0x212A}, {'s', 0x17F}, {0xE5, 0x212B}, {0xDF, 0x1E9E}};
    static const Range letters[] = {{'A', 'Z'}, {'a', 'z'}, {0xC0, 0xD6}, {0xD8, 0xDE}, {0xE0, 0xF6}, {0xF8, 0xFE}};
    CharSet others = {.arena = set->arena};
    for (uint32_t i = 0; i < set->count; i++) {
        for (size_t j = 0; j < COUNT_OF(letters); j++) {
            uint32_t first = MAX(set->ranges[i].first, letters[j].first);
            uint32_t last = MIN(set->ranges[i].last, letters[j].last);
            if (first <= last) charset_add_range(&others, first ^ 0x20, last ^ 0x20);
        }
    }
    charset_unite(set, &others);
    for (size_t i = 0; i < COUNT_OF(always); i++) add_if_present(set, always[i].from, always[i].to);
    for (size_t i = 0; unicode && i < COUNT_OF(folded); i++) add_if_present(set, folded[i].from, folded[i].to);
}

bool charset_close_over_case(CharSet *set, bool unicode) {
    for (SetString *string = set->strings; string; string = string->next) {
        for (uint32_t i = 0; i < string->length; i++)
            string->points[i] = regexp_canonicalize(string->points[i], unicode);
    }
    if (!set->count || set->ranges[set->count - 1].last <= 0xFF) {
        close_latin1_over_case(set, unicode);
        return true;
    }
    if (!LIBRARY_LOAD(icu)) return false;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_case_tables);
    const CasePair *pairs = case_tables[unicode].pairs, *end = pairs + case_tables[unicode].count;
    for (const CasePair *pair = pairs; pair < end; pair++) add_if_present(set, pair->from, pair->to);
    for (const CasePair *pair = pairs; pair < end; pair++) add_if_present(set, pair->to, pair->from);
    return true;
}

/* clang-format off */
static const UProperty binary_properties[] = {
    UCHAR_ASCII_HEX_DIGIT, UCHAR_ALPHABETIC, UCHAR_BIDI_CONTROL, UCHAR_BIDI_MIRRORED, UCHAR_CASE_IGNORABLE, UCHAR_CASED,
    UCHAR_CHANGES_WHEN_CASEFOLDED, UCHAR_CHANGES_WHEN_CASEMAPPED, UCHAR_CHANGES_WHEN_LOWERCASED,
    UCHAR_CHANGES_WHEN_NFKC_CASEFOLDED, UCHAR_CHANGES_WHEN_TITLECASED, UCHAR_CHANGES_WHEN_UPPERCASED, UCHAR_DASH,
    UCHAR_DEFAULT_IGNORABLE_CODE_POINT, UCHAR_DEPRECATED, UCHAR_DIACRITIC, UCHAR_EMOJI, UCHAR_EMOJI_COMPONENT,
    UCHAR_EMOJI_MODIFIER, UCHAR_EMOJI_MODIFIER_BASE, UCHAR_EMOJI_PRESENTATION, UCHAR_EXTENDED_PICTOGRAPHIC,
    UCHAR_EXTENDER, UCHAR_GRAPHEME_BASE, UCHAR_GRAPHEME_EXTEND, UCHAR_HEX_DIGIT, UCHAR_IDS_BINARY_OPERATOR,
    UCHAR_IDS_TRINARY_OPERATOR, UCHAR_ID_CONTINUE, UCHAR_ID_START, UCHAR_IDEOGRAPHIC, UCHAR_JOIN_CONTROL,
    UCHAR_LOGICAL_ORDER_EXCEPTION, UCHAR_LOWERCASE, UCHAR_MATH, UCHAR_NONCHARACTER_CODE_POINT, UCHAR_PATTERN_SYNTAX,
    UCHAR_PATTERN_WHITE_SPACE, UCHAR_QUOTATION_MARK, UCHAR_RADICAL, UCHAR_REGIONAL_INDICATOR, UCHAR_S_TERM,
    UCHAR_SOFT_DOTTED, UCHAR_TERMINAL_PUNCTUATION, UCHAR_UNIFIED_IDEOGRAPH, UCHAR_UPPERCASE, UCHAR_VARIATION_SELECTOR,
    UCHAR_WHITE_SPACE, UCHAR_XID_CONTINUE, UCHAR_XID_START,
};
/* clang-format on */

/* ICU matches names loosely and ECMAScript does not, so each hit is compared with the real aliases. */
enum { ALIAS_COUNT = 4 };

static UProperty find_property(const char *name) {
    UProperty property = icu.u_getPropertyEnum(name);
    for (int choice = 0; choice < ALIAS_COUNT; choice++) {
        const char *alias = icu.u_getPropertyName(property, choice);
        if (alias && !strcmp(alias, name)) return property;
    }
    return UCHAR_INVALID_CODE;
}

static bool find_value(UProperty property, const char *name, int32_t *value) {
    *value = icu.u_getPropertyValueEnum(property, name);
    for (int choice = 0; choice < ALIAS_COUNT; choice++) {
        const char *alias = icu.u_getPropertyValueName(property, *value, choice);
        if (alias && !strcmp(alias, name)) return true;
    }
    return false;
}

static void add_members(CharSet *set, UProperty property, int32_t value) {
    UErrorCode status = U_ZERO_ERROR;
    USet *members = icu.uset_openEmpty();
    if (!members) {
        set->failed = true;
        return;
    }
    icu.uset_applyIntPropertyValue(members, property, value, &status);
    for (int32_t i = 0, count = icu.uset_getItemCount(members); i < count && U_SUCCESS(status); i++) {
        UChar32 first, last;
        UChar units[64];
        int32_t length = icu.uset_getItem(members, i, &first, &last, units, COUNT_OF(units), &status);
        if (length <= 0) {
            charset_add_range(set, (uint32_t)first, (uint32_t)last);
        } else if (U_SUCCESS(status)) {
            Chars text = {.utf16 = units, .length = (uint32_t)length, .wide = true};
            uint32_t points[COUNT_OF(units)], point_count = 0;
            for (uint32_t at = 0; at < text.length;) points[point_count++] = chars_next_code_point(text, &at);
            charset_add_string(set, points, point_count);
        }
    }
    set->failed |= U_FAILURE(status);
    icu.uset_close(members);
}

static PropertyKind add_binary_property(CharSet *set, const char *name, bool only_check) {
    if (!strcmp(name, "Any") || !strcmp(name, "ASCII")) {
        charset_add_range(set, 0, name[1] == 'n' ? UNICODE_MAX : 0x7F);
        return PROPERTY_OF_CODE_POINTS;
    }
    if (!strcmp(name, "Assigned")) {
        if (!only_check) add_members(set, UCHAR_GENERAL_CATEGORY_MASK, (int32_t)~U_GC_CN_MASK);
        return PROPERTY_OF_CODE_POINTS;
    }
    UProperty property = find_property(name);
    PropertyKind kind =
        property >= UCHAR_BASIC_EMOJI && property <= UCHAR_RGI_EMOJI ? PROPERTY_OF_STRINGS : PROPERTY_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(binary_properties); i++) {
        if (binary_properties[i] == property) kind = PROPERTY_OF_CODE_POINTS;
    }
    if (kind && !only_check) add_members(set, property, 1);
    return kind;
}

PropertyKind charset_add_property(CharSet *set, const char *name, const char *value, bool only_check) {
    UProperty property = name ? find_property(name) : UCHAR_GENERAL_CATEGORY;
    int32_t number;
    if (property == UCHAR_GENERAL_CATEGORY && find_value(UCHAR_GENERAL_CATEGORY_MASK, value, &number)) {
        if (!only_check) add_members(set, UCHAR_GENERAL_CATEGORY_MASK, number);
        return PROPERTY_OF_CODE_POINTS;
    }
    if (!name) return add_binary_property(set, value, only_check);
    if ((property != UCHAR_SCRIPT && property != UCHAR_SCRIPT_EXTENSIONS) || !find_value(UCHAR_SCRIPT, value, &number))
        return PROPERTY_UNKNOWN;
    /* ICU also names scripts that Unicode does not encode. */
    add_members(set, property, number);
    return set->count ? PROPERTY_OF_CODE_POINTS : PROPERTY_UNKNOWN;
}
