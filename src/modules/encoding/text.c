/* modules/encoding/text.c: what URLs and TextDecoder need of ICU: international host names, and legacy encodings. */
#include "base/icu.h"
#include "host/bindings.h"
#include "host/bytes.h"
#include "host/errors.h"

#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>
#include <unicode/uidna.h>

/* clang-format off */
#define CONVERTER_FUNCTIONS(X) \
    X(uidna_openUTS46) X(uidna_close) X(uidna_nameToASCII_UTF8) X(uidna_nameToUnicodeUTF8) X(ucnv_open) X(ucnv_close) \
    X(ucnv_toUnicode) X(ucnv_setToUCallBack) X(ucnv_cbToUWriteUChars) X(ucnv_getName) X(ucnv_reset)
/* clang-format on */
LIBRARY_DECLARE(icu_converters, CONVERTER_FUNCTIONS);
LIBRARY_DEFINE(icu_converters, CONVERTER_FUNCTIONS, ICU_FILE("icuuc"), ICU_PACKAGE);

static bool load_icu(Context *cx) {
    return LIBRARY_LOAD(icu_converters) || throw_error(cx, INTRINSIC_Error, "%s", icu_converters.library.error);
}

/* Spec: domain to ASCII, or to Unicode. Gives "" for an invalid name. */
static Value convert_domain(Context *cx, const Args *args) {
    /* The URL Standard checks neither hyphens nor lengths. */
    const uint32_t allowed = UIDNA_ERROR_EMPTY_LABEL | UIDNA_ERROR_LABEL_TOO_LONG | UIDNA_ERROR_DOMAIN_NAME_TOO_LONG |
                             UIDNA_ERROR_LEADING_HYPHEN | UIDNA_ERROR_TRAILING_HYPHEN | UIDNA_ERROR_HYPHEN_3_4;
    Bytes name;
    TRY(load_icu(cx) && bytes_of(cx, arg(args, 0), &name));
    /* No byte of input becomes more than this many, even through compatibility mapping and Punycode. */
    constexpr size_t MAX_EXPANSION = 32;
    constexpr size_t MAX_NAME_SIZE = 1 << 20;
    if (name.size > MAX_NAME_SIZE) return cell_value(EMPTY_STRING);
    int32_t capacity = (int32_t)((name.size + 1) * MAX_EXPANSION);
    char *result = TRY(heap_alloc_storage(&cx->heap, (size_t)capacity));
    UErrorCode status = U_ZERO_ERROR;
    UIDNA *idna = icu_converters.uidna_openUTS46(UIDNA_CHECK_BIDI | UIDNA_CHECK_CONTEXTJ |
                                                     UIDNA_NONTRANSITIONAL_TO_ASCII | UIDNA_NONTRANSITIONAL_TO_UNICODE,
                                                 &status);
    UIDNAInfo info = UIDNA_INFO_INITIALIZER;
    int32_t size =
        (callee_variant(args) ? icu_converters.uidna_nameToASCII_UTF8 : icu_converters.uidna_nameToUnicodeUTF8)(
            idna, (const char *)name.data, (int32_t)name.size, result, capacity, &info, &status);
    icu_converters.uidna_close(idna);
    bool is_valid = U_SUCCESS(status) && !(info.errors & ~allowed);
    return cell_value(is_valid ? string_from_utf8(cx, result, (size_t)size) : EMPTY_STRING);
}

typedef struct Converter {
    Object object;
    UConverter *icu;
} Converter;

static void finalize_converter(Context *cx, Object *object) {
    icu_converters.ucnv_close(((Converter *)object)->icu);
}

static const ObjectClass converter_class = {
    .name = "Converter", .size = sizeof(Converter), .weight = 512, .finalize = finalize_converter};

/* Handles malformed input as the Encoding Standard does; ICU would substitute U+001A in some encodings. `is_fatal` is
 * any non-null pointer if malformed input is an error. */
static void handle_malformed_input(const void *is_fatal, UConverterToUnicodeArgs *state, const char *bytes,
                                   int32_t size, UConverterCallbackReason reason, UErrorCode *status) {
    if (reason > UCNV_IRREGULAR) return;
    const char *name = icu_converters.ucnv_getName(state->converter, &(UErrorCode){U_ZERO_ERROR});
    bool is_euro_sign = size == 1 && (uint8_t)bytes[0] == 0x80 && !strcmp(name, "gb18030");
    if (is_fatal && !is_euro_sign) return;
    /* An ASCII byte after a lead byte is not part of the error, so that a stray byte cannot hide a delimiter. */
    bool restores_trail = size == 2 && (uint8_t)bytes[0] >= 0x80 && (uint8_t)bytes[1] < 0x80 &&
                          strncmp(name, "UTF", 3) != 0 &&
                          !(!strcmp(name, "gb18030") && bytes[1] >= '0' && bytes[1] <= '9');
    const UChar units[] = {is_euro_sign ? 0x20AC : 0xFFFD, restores_trail ? (UChar)bytes[1] : 0};
    *status = U_ZERO_ERROR;
    icu_converters.ucnv_cbToUWriteUChars(state, units, 1 + restores_trail, 0, status);
}

/* (name, whether malformed input is an error): undefined for an unknown name. */
static Value open_converter(Context *cx, const Args *args) {
    const char *name = TRY(require_text(cx, arg(args, 0), "encoding"));
    TRY(load_icu(cx));
    UErrorCode status = U_ZERO_ERROR;
    UConverter *opened = icu_converters.ucnv_open(name, &status);
    if (U_FAILURE(status)) return VALUE_UNDEFINED;
    icu_converters.ucnv_setToUCallBack(opened, handle_malformed_input, to_boolean(arg(args, 1)) ? opened : nullptr,
                                       nullptr, nullptr, &status);
    Converter *converter = object_create(cx, &converter_class, NULL);
    converter->icu = opened;
    return cell_value(converter);
}

/* (converter, bytes, whether they are the last): undefined for malformed input. */
static Value convert(Context *cx, const Args *args) {
    Converter *converter = as_instance(arg(args, 0), &converter_class);
    if (!converter) return throw_type_error(cx, "%V is not a converter", arg(args, 0));
    Bytes bytes;
    TRY(bytes_of(cx, arg(args, 1), &bytes));
    StringBuilder builder = {.cx = cx};
    const char *source = (const char *)bytes.data;
    UErrorCode status;
    do {
        UChar units[4096], *end = units;
        status = U_ZERO_ERROR;
        icu_converters.ucnv_toUnicode(converter->icu, &end, units + COUNT_OF(units), &source,
                                      (const char *)bytes.data + bytes.size, NULL, to_boolean(arg(args, 2)), &status);
        builder_append_chars(&builder, (Chars){.utf16 = units, .length = (uint32_t)(end - units), .wide = true});
    } while (status == U_BUFFER_OVERFLOW_ERROR);
    if (U_SUCCESS(status)) return cell_value(builder_finish(&builder));
    icu_converters.ucnv_reset(converter->icu);
    return VALUE_UNDEFINED;
}

/* (Uint16Array of 256 code units, bytes) returns the string that has the unit of each byte. */
static Value map_bytes(Context *cx, const Args *args) {
    uint16_t table[256], units[4096];
    Bytes given_table, bytes;
    TRY(bytes_of(cx, arg(args, 0), &given_table) && bytes_of(cx, arg(args, 1), &bytes));
    if (given_table.size != sizeof table) return throw_range_error(cx, "The table must have 256 code units");
    memcpy(table, given_table.data, sizeof table);
    StringBuilder builder = {.cx = cx};
    for (size_t start = 0; start < bytes.size; start += COUNT_OF(units)) {
        uint32_t length = (uint32_t)MIN(bytes.size - start, COUNT_OF(units));
        for (uint32_t i = 0; i < length; i++) units[i] = table[bytes.data[start + i]];
        builder_append_chars(&builder, (Chars){.utf16 = units, .length = length, .wide = true});
    }
    return cell_value(builder_finish(&builder));
}

const PropertySpec text_binding[] = {
    METHOD_VARIANT("toASCII", convert_domain, 1, true),
    METHOD_VARIANT("toUnicode", convert_domain, 1, false),
    METHOD("openConverter", open_converter, 2),
    METHOD("mapBytes", map_bytes, 2),
    METHOD("convert", convert, 3),
    {0},
};
