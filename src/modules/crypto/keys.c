/* modules/crypto/keys.c: asymmetric keys to and from text and numbers. */
#include "modules/crypto/openssl.h"
#include "runtime/object/bigint.h"

int openssl_give_password(char *out, int capacity, int is_writing, void *data) {
    const Bytes *password = data;
    if (!password || password->size > (size_t)capacity) return -1;
    memcpy(out, password->data, password->size);
    return (int)password->size;
}

EVP_PKEY *openssl_read_key(Bytes text, Bytes *password, bool is_private, const char *format) {
    EVP_PKEY *key = NULL;
    OSSL_DECODER_CTX *decoder = openssl.OSSL_DECODER_CTX_new_for_pkey(
        &key, format, NULL, NULL, is_private ? EVP_PKEY_KEYPAIR : EVP_PKEY_PUBLIC_KEY, NULL, NULL);
    if (!decoder) return NULL;
    openssl.OSSL_DECODER_CTX_set_pem_password_cb(decoder, openssl_give_password, password);
    /* A PEM file may have other blocks before the key. */
    for (const char *at = (char *)text.data, *end = at + text.size; at && !key;
         at = memmem(at + 1, (size_t)(end - at - 1), "-----BEGIN", 10)) {
        openssl.OSSL_DECODER_from_data(decoder, &(const uint8_t *){(const uint8_t *)at}, &(size_t){(size_t)(end - at)});
        if (at == end || *format == 'D') break;
    }
    openssl.OSSL_DECODER_CTX_free(decoder);
    if (key) openssl.ERR_clear_error();
    return key;
}

/* (text, "PEM" or "DER", whether it is private, password or undefined) */
static Value decode(Context *cx, const Args *args) {
    Bytes text, password;
    bool has_password = !is_undefined(arg(args, 3));
    const char *format = TRY(require_text(cx, arg(args, 1), "format"));
    TRY(bytes_of(cx, arg(args, 0), &text) && (!has_password || bytes_of(cx, args->values[3], &password)));
    return openssl_wrap(cx, HANDLE_KEY,
                        openssl_read_key(text, has_password ? &password : NULL, to_boolean(arg(args, 2)), format));
}

/* OpenSSL's encoders take an empty password for none when they write a type's own structure. */
static Value encrypt_without_password(Context *cx, EVP_PKEY *key, const char *name) {
    const EVP_CIPHER *cipher = openssl.EVP_get_cipherbyname(name);
    BIO *out = openssl.BIO_new(openssl.BIO_s_mem());
    int status =
        out && cipher && openssl.PEM_write_bio_PrivateKey_traditional(out, key, cipher, (uint8_t *)"", 0, NULL, NULL);
    Value text = openssl_check(cx, status, "Failed to encode key") ? openssl_drain(cx, out) : EXCEPTION;
    openssl.BIO_free(out);
    return text;
}

/* (key, "PEM" or "DER", whether to write it as private, structure, cipher or undefined, password) */
static Value encode(Context *cx, const Args *args) {
    EVP_PKEY *key = TRY(openssl_unwrap(cx, arg(args, 0), HANDLE_KEY));
    const char *format = TRY(require_text(cx, arg(args, 1), "format")),
               *structure = TRY(require_text(cx, arg(args, 3), "type"));
    const char *cipher = is_undefined(arg(args, 4)) ? NULL : TRY(require_text(cx, args->values[4], "cipher"));
    Bytes password, out = {0};
    if (cipher) TRY(bytes_of(cx, arg(args, 5), &password));
    if (cipher && !password.size && strcmp(structure, "type-specific") == 0)
        return encrypt_without_password(cx, key, cipher);
    OSSL_ENCODER_CTX *encoder = openssl.OSSL_ENCODER_CTX_new_for_pkey(
        key, to_boolean(arg(args, 2)) ? EVP_PKEY_KEYPAIR : EVP_PKEY_PUBLIC_KEY, format, structure, NULL);
    bool ok = encoder &&
              (!cipher || (openssl.OSSL_ENCODER_CTX_set_cipher(encoder, cipher, NULL) &&
                           openssl.OSSL_ENCODER_CTX_set_passphrase(encoder, password.data, password.size))) &&
              openssl.OSSL_ENCODER_to_data(encoder, &out.data, &out.size);
    openssl.OSSL_ENCODER_CTX_free(encoder);
    TRY(openssl_check(cx, ok, "Failed to encode key"));
    TypedArray *result = buffer_new(cx, out.data, out.size);
    openssl.OPENSSL_cleanse(out.data, out.size);
    openssl.CRYPTO_free(out.data, __FILE__, __LINE__);
    return cell_value(result);
}

/* (type, whether it is private, parameters) */
static Value compose(Context *cx, const Args *args) {
    const char *type = TRY(require_text(cx, arg(args, 0), "type"));
    OSSL_PARAM *params = TRY(openssl_params(cx, arg(args, 2)));
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *maker = openssl.EVP_PKEY_CTX_new_from_name(NULL, type, NULL);
    if (maker && openssl.EVP_PKEY_fromdata_init(maker) > 0)
        openssl.EVP_PKEY_fromdata(maker, &key, to_boolean(arg(args, 1)) ? EVP_PKEY_KEYPAIR : EVP_PKEY_PUBLIC_KEY,
                                  params);
    openssl.EVP_PKEY_CTX_free(maker);
    openssl.OSSL_PARAM_free(params);
    return openssl_wrap(cx, HANDLE_KEY, key);
}

static Value param_value(Context *cx, const OSSL_PARAM *param) {
    int64_t number = 0;
    if (param->data_type == OSSL_PARAM_UTF8_STRING) return text_value(cx, param->data);
    if (param->data_type == OSSL_PARAM_INTEGER)
        return openssl.OSSL_PARAM_get_int64(param, &number) ? int64_value(number) : VALUE_UNDEFINED;
    if (param->data_type != OSSL_PARAM_UNSIGNED_INTEGER)
        return cell_value(buffer_new(cx, param->data, param->data_size));
    size_t count = param->data_size / 8 + 1;
    return cell_value(bigint_from_limbs(
        cx, memcpy(TRY(heap_alloc_storage(&cx->heap, count * 8)), param->data, param->data_size), count, false));
}

/* (key) gives its parameters, the reverse of `compose`. */
static Value decompose(Context *cx, const Args *args) {
    OSSL_PARAM *params = NULL;
    TRY(openssl_check(
        cx, openssl.EVP_PKEY_todata(TRY(openssl_unwrap(cx, arg(args, 0), HANDLE_KEY)), EVP_PKEY_KEYPAIR, &params),
        "Failed to read key"));
    Object *result = object_new(cx);
    for (const OSSL_PARAM *param = params; param->key && result; param++) {
        Value value = param_value(cx, param);
        if (!value || !object_define_value(cx, result, key_from_c(cx, param->key), value, PLAIN)) result = NULL;
    }
    openssl.OSSL_PARAM_free(params);
    return cell_value(result);
}

/* (key, parameters) gives a changed copy. */
static Value adjust(Context *cx, const Args *args) {
    EVP_PKEY *copy = openssl.EVP_PKEY_dup(TRY(openssl_unwrap(cx, arg(args, 0), HANDLE_KEY)));
    Value handle = TRY(openssl_wrap(cx, HANDLE_KEY, copy));
    OSSL_PARAM *params = TRY(openssl_params(cx, arg(args, 1)));
    int status = openssl.EVP_PKEY_set_params(copy, params);
    openssl.OSSL_PARAM_free(params);
    return openssl_check(cx, status, "Failed to change key") ? handle : EXCEPTION;
}

/* (key) gives [type, bits]. */
static Value describe(Context *cx, const Args *args) {
    EVP_PKEY *key = TRY(openssl_unwrap(cx, arg(args, 0), HANDLE_KEY));
    return cell_value(array_from(
        cx, VALUES(text_value(cx, openssl.EVP_PKEY_get0_type_name(key)), int_value(openssl.EVP_PKEY_get_bits(key)))));
}

static Value equal(Context *cx, const Args *args) {
    int status = openssl.EVP_PKEY_eq(TRY(openssl_unwrap(cx, arg(args, 0), HANDLE_KEY)),
                                     TRY(openssl_unwrap(cx, arg(args, 1), HANDLE_KEY)));
    openssl.ERR_clear_error();
    return boolean_value(status == 1);
}

/* (key) tells whether its public half belongs to its private one. */
static Value is_pair(Context *cx, const Args *args) {
    EVP_PKEY_CTX *state =
        openssl.EVP_PKEY_CTX_new_from_pkey(NULL, TRY(openssl_unwrap(cx, arg(args, 0), HANDLE_KEY)), NULL);
    bool holds = state && openssl.EVP_PKEY_check(state) == 1;
    openssl.EVP_PKEY_CTX_free(state);
    openssl.ERR_clear_error();
    return boolean_value(holds);
}

static Value curve_names(Context *cx, const Args *args) {
    EC_builtin_curve curves[128];
    size_t count = openssl.EC_get_builtin_curves(curves, COUNT_OF(curves));
    Array *names = array_new(cx, 0);
    for (size_t i = 0; i < MIN(count, COUNT_OF(curves)); i++)
        array_push(cx, names, text_value(cx, openssl.OBJ_nid2sn(curves[i].nid)));
    return cell_value(names);
}

const PropertySpec keys_binding[] = {
    METHOD("decode", decode, 4),
    METHOD("encode", encode, 6),
    METHOD("compose", compose, 3),
    METHOD("decompose", decompose, 1),
    METHOD("adjust", adjust, 2),
    METHOD("describe", describe, 1),
    METHOD("equal", equal, 2),
    METHOD("isPair", is_pair, 1),
    METHOD("curveNames", curve_names, 0),
    {0},
};
