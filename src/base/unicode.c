#include "base/unicode.h"

#include "base/icu.h"

LIBRARY_DEFINE(icu, ICU_FUNCTIONS, ICU_FILE("icuuc"), ICU_PACKAGE);

bool unicode_is_id_start(uint32_t c) {
    if (c < 0x80) return is_ascii_letter(c) || c == '$' || c == '_';
    if (c < 0x100) return c == 0xAA || c == 0xB5 || c == 0xBA || (c >= 0xC0 && c != 0xD7 && c != 0xF7);
    return LIBRARY_LOAD(icu) && icu.u_hasBinaryProperty((UChar32)c, UCHAR_ID_START);
}

bool unicode_is_id_continue(uint32_t c) {
    if (c < 0x100) return is_ascii_digit(c) || c == 0xB7 || unicode_is_id_start(c);
    if (c == 0x200C || c == 0x200D) return true;
    return LIBRARY_LOAD(icu) && icu.u_hasBinaryProperty((UChar32)c, UCHAR_ID_CONTINUE);
}
