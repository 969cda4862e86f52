#include "builtins/icu_text.h"

const UChar *string_utf16(Context *cx, String *string) {
    Chars chars = string_chars(cx, string);
    if (chars.wide) return chars.utf16;
    UChar *units = TRY(heap_alloc_storage(&cx->heap, (chars.length + 1) * sizeof *units));
    for (uint32_t i = 0; i < chars.length; i++) units[i] = chars.latin1[i];
    return units;
}

bool icu_check(Context *cx, UErrorCode status) {
    if (status == U_MEMORY_ALLOCATION_ERROR) return throw_out_of_memory(cx);
    return U_SUCCESS(status) || throw_range_error(cx, "ICU refused the operation: %s", icu.u_errorName(status));
}

bool icu_output_prepare(Context *cx, IcuOutput *output) {
    if (output->status == U_BUFFER_OVERFLOW_ERROR && output->length > output->capacity) {
        output->capacity = output->length;
    } else if (output->units) {
        if (icu_check(cx, output->status))
            output->result =
                string_new(cx, (Chars){.utf16 = output->units, .length = (uint32_t)output->length, .wide = true});
        return false;
    }
    output->status = U_ZERO_ERROR;
    output->units = heap_alloc_storage(&cx->heap, (size_t)output->capacity * sizeof(UChar));
    return output->units;
}
