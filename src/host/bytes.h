/* host/bytes.h: between strings and bytes, in Node's encodings. */
#pragma once

#include "runtime/interpreter/vm.h"
#include "runtime/object/typed_array.h"

/* host/encodings.js has the same numbers. */
typedef enum {
    ENCODING_UTF8,
    ENCODING_LATIN1,
    ENCODING_ASCII,
    ENCODING_UTF16,
    ENCODING_HEX,
    ENCODING_BASE64,
    ENCODING_BASE64URL,
} Encoding;

typedef struct Bytes {
    uint8_t *data;
    size_t size;
} Bytes;

/* The bytes of a buffer or a view, or of a string as UTF-8. They last while `value` and `out` are C locals. */
[[nodiscard]] bool bytes_of(Context *cx, Value value, Bytes *out);
/* A Buffer that holds a copy. With NULL, it is zeroed. */
TypedArray *buffer_new(Context *cx, const void *data, size_t size);
String *bytes_decode(Context *cx, Bytes bytes, Encoding encoding);
/* Writes as many whole characters as fit, and returns the number of bytes. `*read` receives the number of units. */
size_t bytes_encode(Chars chars, Encoding encoding, Bytes out, uint32_t *read);
/* Exact, except that for hex and base64 it assumes that the text is well formed. */
size_t bytes_encoded_size(Chars chars, Encoding encoding);
