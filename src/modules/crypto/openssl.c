#include "modules/crypto/openssl.h"

#include "base/descriptors.h"
#include "base/unicode.h"
#include "runtime/interpreter/error.h"
#include "runtime/object/bigint.h"

LIBRARY_DEFINE(openssl, OPENSSL_FUNCTIONS, "libcrypto.so.3", "libssl3");

/* OpenSSL reads its configuration once, and ignores a file that it cannot open. NO_ATEXIT is needed because the thread
 * pool may still be running when the process exits. */
static void initialize_openssl(void *status) {
    *(int *)status = openssl.OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT | OPENSSL_INIT_LOAD_CONFIG, nullptr);
}

bool openssl_load(Context *cx) {
    if (!LIBRARY_LOAD(openssl)) return throw_error(cx, INTRINSIC_Error, "%s", openssl.library.error);
    int status;
    if (!call_with_free_descriptors(initialize_openssl, &status))
        return throw_system_error(cx, -EMFILE, "open", "openssl.cnf");
    return openssl_check(cx, status, "OpenSSL did not start");
}

unsigned long openssl_take_error(void) {
    unsigned long error = openssl.ERR_get_error();
    openssl.ERR_clear_error();
    return error;
}

static const char *code_prefix(unsigned long error) {
    switch (ERR_GET_LIB(error)) {
    case ERR_LIB_SSL: return "SSL";
    case ERR_LIB_RSA: return "OSSL_RSA";
    case ERR_LIB_EVP: return "OSSL_EVP";
    case ERR_LIB_PEM: return "OSSL_PEM";
    case ERR_LIB_X509: return "OSSL_X509";
    case ERR_LIB_ASN1: return "OSSL_ASN1";
    case ERR_LIB_CRYPTO: return "OSSL_CRYPTO";
    case ERR_LIB_EC: return "OSSL_EC";
    case ERR_LIB_DH: return "OSSL_DH";
    case ERR_LIB_BN: return "OSSL_BN";
    default: return "OSSL";
    }
}

Value throw_openssl(Context *cx, unsigned long error, const char *fallback) {
    const char *reason = error ? openssl.ERR_reason_error_string(error) : NULL;
    if (!reason) return throw_error(cx, INTRINSIC_Error, "%s", fallback);
    char message[256], code[128];
    openssl.ERR_error_string_n(error, message, sizeof message);
    snprintf(code, sizeof code, "ERR_%s_%s", code_prefix(error), reason);
    for (char *at = code; *at; at++) *at = (char)(*at == ' ' ? '_' : is_ascii_letter((uint8_t)*at) ? *at & ~0x20 : *at);
    Object *object = error_new(cx, INTRINSIC_Error, text_value(cx, message));
    put(cx, object, ATOM(library), text_value(cx, openssl.ERR_lib_error_string(error)));
    put(cx, object, ATOM(reason), text_value(cx, reason));
    put(cx, object, ATOM(code), text_value(cx, code));
    return throw_value(cx, cell_value(object));
}

enum { BIG_NUMBERS_MAX = 16 };

/* A list of parameters points at their names for as long as it lasts, which may be on another thread. */
static const char *lasting_name(Context *cx, Value name) {
    /* clang-format off */
    static const char *const names[] = {
        "bits", "custom", "d", "digest", "e", "encoding", "g", "group", "include-public", "info", "iter", "key",
        "maxmem_bytes", "mgf1-digest", "n", "oaep-label", "operation", "p", "pad", "pad-mode", "pass", "pbits",
        "pkcs5", "point-format", "priv", "pub", "qbits", "r", "rsa-coefficient1", "rsa-exponent1", "rsa-exponent2", "rsa-factor1",
        "rsa-factor2", "safeprime-generator", "salt", "saltlen", "size", "type"};
    /* clang-format on */
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (chars_equal(string_chars(cx, as_string(name)), chars_from_ascii(names[i]))) return names[i];
    }
    FAIL(throw_type_error(cx, "Unknown parameter %V", name));
}

/* The builder only points at what it is given, so the caller holds off collection. */
static bool push_params(Context *cx, OSSL_PARAM_BLD *builder, Object *object, BIGNUM **numbers) {
    Array *names = TRY(object_enumerable_keys(cx, object));
    for (uint32_t i = 0, number_count = 0; i < names->length; i++) {
        const char *name = TRY(lasting_name(cx, names->items[i]));
        Value value = TRY(object_get(cx, object, names->items[i]));
        Bytes bytes;
        int status = 1;
        if (is_number(value)) {
            status = openssl.OSSL_PARAM_BLD_push_int64(builder, name,
                                                       (int64_t)fmax(fmin(as_number(value), 0x1p62), -0x1p62));
        } else if (is_bigint(value) && as_bigint(value)->size >= 0 && number_count < BIG_NUMBERS_MAX) {
            BIGNUM *number = numbers[number_count++] =
                openssl.BN_lebin2bn((uint8_t *)as_bigint(value)->limbs, (int)as_bigint(value)->size * 8, NULL);
            status = number && openssl.OSSL_PARAM_BLD_push_BN(builder, name, number);
        } else if (!is_undefined(value)) {
            TRY(bytes_of(cx, value, &bytes));
            status = is_string(value)
                         ? openssl.OSSL_PARAM_BLD_push_utf8_string(builder, name, (char *)bytes.data, bytes.size)
                         : openssl.OSSL_PARAM_BLD_push_octet_string(builder, name, bytes.data, bytes.size);
        }
        TRY(openssl_check(cx, status, "Invalid parameter"));
    }
    return true;
}

OSSL_PARAM *openssl_params(Context *cx, Value object) {
    OSSL_PARAM_BLD *builder = openssl.OSSL_PARAM_BLD_new();
    if (!builder) FAIL(throw_out_of_memory(cx));
    BIGNUM *numbers[BIG_NUMBERS_MAX] = {0};
    cx->heap.pause_depth++;
    bool ok = !is_object(object) || push_params(cx, builder, as_object(object), numbers);
    OSSL_PARAM *params = ok ? openssl.OSSL_PARAM_BLD_to_param(builder) : NULL;
    cx->heap.pause_depth--;
    for (size_t i = 0; i < BIG_NUMBERS_MAX; i++) openssl.BN_clear_free(numbers[i]);
    openssl.OSSL_PARAM_BLD_free(builder);
    if (ok && !params) throw_out_of_memory(cx);
    return params;
}

typedef struct Handle {
    Object object;
    HandleKind kind;
    void *pointer;
} Handle;

static void finalize_handle(Context *cx, Object *object) {
    Handle *handle = (Handle *)object;
    switch (handle->kind) {
    case HANDLE_DIGEST: openssl.EVP_MD_free(handle->pointer); break;
    case HANDLE_HASH: openssl.EVP_MD_CTX_free(handle->pointer); break;
    case HANDLE_MAC: openssl.EVP_MAC_CTX_free(handle->pointer); break;
    case HANDLE_CIPHER: openssl.EVP_CIPHER_CTX_free(handle->pointer); break;
    case HANDLE_KEY: openssl.EVP_PKEY_free(handle->pointer); break;
    }
}

static const ObjectClass handle_class = {"Object", .size = sizeof(Handle), .weight = 1024, .finalize = finalize_handle};

Value openssl_wrap(Context *cx, HandleKind kind, void *pointer) {
    TRY(openssl_check(cx, pointer != NULL, "OpenSSL could not make an object"));
    Handle *handle = object_create(cx, &handle_class, NULL);
    handle->kind = kind;
    handle->pointer = pointer;
    return cell_value(handle);
}

void *openssl_peek(Value value, HandleKind kind) {
    Handle *handle = as_instance(value, &handle_class);
    return handle && handle->kind == kind ? handle->pointer : NULL;
}

void *openssl_unwrap(Context *cx, Value value, HandleKind kind) {
    void *pointer = openssl_peek(value, kind);
    if (!pointer) throw_coded(cx, INTRINSIC_TypeError, "ERR_INVALID_THIS", "Illegal invocation");
    return pointer;
}

Value openssl_drain(Context *cx, BIO *memory) {
    size_t size = (size_t)openssl.BIO_ctrl(memory, BIO_CTRL_PENDING, 0, NULL);
    TypedArray *buffer = TRY(buffer_new(cx, NULL, size));
    if (size) openssl.BIO_read(memory, buffer->data, (int)size);
    return cell_value(buffer);
}
