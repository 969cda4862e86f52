/* The methods of String.prototype that need Unicode data. Latin-1 rarely needs ICU. */
#include "builtins/icu_text.h"
#include "builtins/intl/locale_methods.h"
#include "builtins/string.h"

static inline uint8_t change_latin1_case(uint8_t c, bool to_upper) {
    uint8_t offset = (uint8_t)(c - (to_upper ? 'a' : 'A'));
    bool is_letter = (offset < 26) | (((uint8_t)(offset - 0x7F) < 31) & ((uint8_t)(c | 0x20) != 0xF7));
    return c ^ (is_letter ? 0x20 : 0);
}

/* Whether every unit is in Latin-1 and maps to one that is too. */
static bool stays_in_latin1(Chars text, bool to_upper) {
    for (uint32_t i = text.wide  ? 0
                      : to_upper ? (uint32_t)ascii_prefix_length(text.latin1, text.length)
                                 : text.length;
         i < text.length; i++) {
        uint16_t c = chars_at(text, i);
        if (c > 0xFF || (to_upper && (c == 0xB5 || c == 0xDF || c == 0xFF))) return false;
    }
    return true;
}

Value string_method_change_case(Context *cx, const Args *args) {
    String *string = TRY(this_string(cx, args));
    Chars text = string_chars(cx, string);
    bool to_upper = callee_variant(args) & TO_UPPER;
    char language[16] = "";
    if ((callee_variant(args) & BY_LOCALE) && !is_undefined(arg(args, 0)))
        TRY(intl_case_language(cx, args->values[0], language));
    if (*language || !stays_in_latin1(text, to_upper)) {
        TRY(REQUIRE_LIBRARY(cx, icu));
        const UChar *units = TRY(string_utf16(cx, string));
        return cell_value(ICU_STRING(cx, text.length,
                                     (to_upper ? icu.u_strToUpper : icu.u_strToLower)(
                                         out, capacity, units, (int32_t)text.length, language, status)));
    }
    uint32_t same = 0;
    while (same < text.length && change_latin1_case((uint8_t)chars_at(text, same), to_upper) == chars_at(text, same))
        same++;
    if (same == text.length) return cell_value(string);
    if (text.length == 1) return cell_value(string_from_unit(cx, chars_at(text, 0) ^ 0x20));
    String *result = TRY(string_alloc(cx, text.length, false));
    uint8_t *bytes = string_units(result);
    uint32_t i = 0;
    /* Blocks of a fixed size are vectorized. */
    for (uint8_t block[16]; !text.wide && i + sizeof block <= text.length; i += sizeof block) {
        memcpy(block, text.latin1 + i, sizeof block);
        for (size_t k = 0; k < sizeof block; k++) block[k] = change_latin1_case(block[k], to_upper);
        memcpy(bytes + i, block, sizeof block);
    }
    for (; i < text.length; i++) bytes[i] = change_latin1_case((uint8_t)chars_at(text, i), to_upper);
    return cell_value(result);
}

Value string_method_normalize(Context *cx, const Args *args) {
    static const char *const forms[] = {"NFC", "NFD", "NFKC", "NFKD"};
    String *string = TRY(this_string(cx, args));
    size_t form = 0;
    if (!is_undefined(arg(args, 0))) {
        Value name = cell_value(TRY(to_string(cx, args->values[0])));
        while (form < COUNT_OF(forms) && !string_is(cx, name, forms[form])) form++;
        if (form == COUNT_OF(forms))
            return throw_range_error(cx, "The normalization form should be one of NFC, NFD, NFKC, NFKD.");
    }
    Chars text = string_chars(cx, string);
    if (!text.wide && (form == 0 || ascii_prefix_length(text.latin1, text.length) == text.length))
        return cell_value(string);
    TRY(REQUIRE_LIBRARY(cx, icu));
    const UNormalizer2 *(*const getters[])(UErrorCode *) = {icu.unorm2_getNFCInstance, icu.unorm2_getNFDInstance,
                                                            icu.unorm2_getNFKCInstance, icu.unorm2_getNFKDInstance};
    const UChar *units = TRY(string_utf16(cx, string));
    return cell_value(
        ICU_STRING(cx, text.length,
                   icu.unorm2_normalize(getters[form](status), units, (int32_t)text.length, out, capacity, status)));
}

Value string_method_locale_compare(Context *cx, const Args *args) {
    String *string = TRY(this_string(cx, args));
    return intl_compare_strings(cx, string, TRY(to_string(cx, arg(args, 0))), arg(args, 1), arg(args, 2));
}
