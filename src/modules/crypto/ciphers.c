/* modules/crypto/ciphers.c: symmetric ciphers. The script keeps track of which calls are allowed when. */
#include "modules/crypto/openssl.h"

static EVP_CIPHER *fetch_cipher(const char *name) {
    const EVP_CIPHER *known = openssl.EVP_get_cipherbyname(name);
    EVP_CIPHER *cipher = openssl.EVP_CIPHER_fetch(NULL, known ? openssl.EVP_CIPHER_get0_name(known) : name, NULL);
    openssl.ERR_clear_error();
    return cipher;
}

static const char *mode_name(int mode) {
    static const char *const simple[] = {"stream", "ecb", "cbc", "cfb", "ofb", "ctr", "gcm", "ccm"};
    if (mode < (int)COUNT_OF(simple)) return simple[mode];
    return mode == EVP_CIPH_XTS_MODE    ? "xts"
           : mode == EVP_CIPH_WRAP_MODE ? "wrap"
           : mode == EVP_CIPH_OCB_MODE  ? "ocb"
                                        : "siv";
}

/* (name or number) gives [mode, name, number, block size, IV size, key size], or undefined. */
static Value describe(Context *cx, const Args *args) {
    const char *name =
        is_number(arg(args, 0)) ? openssl.OBJ_nid2sn(int_arg(args, 0)) : TRY(require_text(cx, arg(args, 0), "cipher"));
    EVP_CIPHER *cipher = fetch_cipher(name ? name : "");
    if (!cipher) return VALUE_UNDEFINED;
    int number = openssl.EVP_CIPHER_get_nid(cipher);
    Array *facts = array_from(cx, VALUES(text_value(cx, mode_name(openssl.EVP_CIPHER_get_mode(cipher))),
                                         text_value(cx, number ? openssl.OBJ_nid2sn(number) : name), int_value(number),
                                         int_value(openssl.EVP_CIPHER_get_block_size(cipher)),
                                         int_value(openssl.EVP_CIPHER_get_iv_length(cipher)),
                                         int_value(openssl.EVP_CIPHER_get_key_length(cipher))));
    openssl.EVP_CIPHER_free(cipher);
    return cell_value(facts);
}

static void list_cipher(const EVP_CIPHER *unused, const char *name, const char *target, void *data) {
    Context *cx = ((void **)data)[0];
    EVP_CIPHER *cipher = fetch_cipher(name);
    if (cipher) array_push(cx, ((void **)data)[1], text_value(cx, name));
    openssl.EVP_CIPHER_free(cipher);
}

static Value names(Context *cx, const Args *args) {
    Array *list = array_new(cx, 0);
    openssl.EVP_CIPHER_do_all_sorted(list_cipher, (void *[]){cx, list});
    return cell_value(list);
}

static bool require_size(Context *cx, int status, Intrinsic type, const char *code, const char *message) {
    openssl.ERR_clear_error();
    return status > 0 || throw_coded(cx, type, code, "%s", message);
}

/* (name, encrypts, key, IV, whether it authenticates, tag size if that must be fixed now) */
static Value start(Context *cx, const Args *args) {
    Bytes key, iv;
    const char *name = TRY(require_text(cx, arg(args, 0), "cipher"));
    TRY(bytes_of(cx, arg(args, 2), &key) && bytes_of(cx, arg(args, 3), &iv));
    EVP_CIPHER_CTX *state = openssl.EVP_CIPHER_CTX_new();
    Value handle = TRY(openssl_wrap(cx, HANDLE_CIPHER, state));
    EVP_CIPHER *cipher = fetch_cipher(name);
    int iv_size = cipher ? openssl.EVP_CIPHER_get_iv_length(cipher) : 0;
    int status = cipher && openssl.EVP_CipherInit_ex2(state, cipher, NULL, NULL, to_boolean(arg(args, 1)), NULL);
    openssl.EVP_CIPHER_free(cipher);
    TRY(openssl_check(cx, status, "Unknown cipher"));
    status = to_boolean(arg(args, 4))
                 ? iv.size && iv.size <= INT32_MAX &&
                       openssl.EVP_CIPHER_CTX_ctrl(state, EVP_CTRL_AEAD_SET_IVLEN, (int)iv.size, NULL) > 0
                 : iv.size == (size_t)iv_size;
    TRY(require_size(cx, status, INTRINSIC_TypeError, "ERR_CRYPTO_INVALID_IV", "Invalid initialization vector"));
    if (is_number(arg(args, 5)) &&
        openssl.EVP_CIPHER_CTX_ctrl(state, EVP_CTRL_AEAD_SET_TAG, int_arg(args, 5), NULL) <= 0) {
        openssl.ERR_clear_error();
        return throw_coded(cx, INTRINSIC_TypeError, "ERR_CRYPTO_INVALID_AUTH_TAG",
                           "Invalid authentication tag length: %V", args->values[5]);
    }
    status = key.size <= INT32_MAX && openssl.EVP_CIPHER_CTX_set_key_length(state, (int)key.size) > 0;
    TRY(require_size(cx, status, INTRINSIC_RangeError, "ERR_CRYPTO_INVALID_KEYLEN", "Invalid key length"));
    TRY(openssl_check(cx, openssl.EVP_CipherInit_ex2(state, NULL, key.data, iv.size ? iv.data : NULL, -1, NULL),
                      "Failed to initialize cipher"));
    return handle;
}

/* (cipher, data, or undefined to finish) */
static Value update(Context *cx, const Args *args) {
    enum { SLACK = 2 * EVP_MAX_BLOCK_LENGTH };
    EVP_CIPHER_CTX *state = TRY(openssl_unwrap(cx, arg(args, 0), HANDLE_CIPHER));
    bool is_final = is_undefined(arg(args, 1));
    Bytes in = {0};
    if (!is_final) TRY(bytes_of(cx, args->values[1], &in));
    if (in.size > INT32_MAX - SLACK)
        return throw_coded(cx, INTRINSIC_RangeError, "ERR_OUT_OF_RANGE", "data is too long");
    uint8_t *out = TRY(heap_alloc_storage(&cx->heap, in.size + SLACK));
    int size = 0;
    /* CCM skips authentication for a null input pointer, so empty input needs a valid one. */
    int status = !is_final ? openssl.EVP_CipherUpdate(state, out, &size, in.size ? in.data : out, (int)in.size)
                           : openssl.EVP_CipherFinal_ex(state, out, &size);
    TRY(openssl_check(cx, status,
                      !is_final ? "Trying to add data in unsupported state"
                                : "Unsupported state or unable to authenticate data"));
    return cell_value(buffer_new(cx, out, (size_t)size));
}

/* The rest tell whether they worked. */
static Value outcome(int status) {
    openssl.ERR_clear_error();
    return boolean_value(status > 0);
}

/* (cipher, data, size of the message if that must be known first) */
static Value add_associated(Context *cx, const Args *args) {
    EVP_CIPHER_CTX *state = TRY(openssl_unwrap(cx, arg(args, 0), HANDLE_CIPHER));
    Bytes data;
    int size;
    TRY(bytes_of(cx, arg(args, 1), &data));
    if (is_number(arg(args, 2)) && openssl.EVP_CipherUpdate(state, NULL, &size, NULL, int_arg(args, 2)) <= 0)
        return outcome(0);
    return outcome(data.size <= INT32_MAX &&
                   openssl.EVP_CipherUpdate(state, NULL, &size, data.data, (int)data.size) > 0);
}

/* (cipher, view). The variant is the control that reads or writes the tag. */
static Value move_tag(Context *cx, const Args *args) {
    EVP_CIPHER_CTX *state = TRY(openssl_unwrap(cx, arg(args, 0), HANDLE_CIPHER));
    Bytes tag;
    TRY(bytes_of(cx, arg(args, 1), &tag));
    return outcome(tag.size <= EVP_GCM_TLS_TAG_LEN &&
                   openssl.EVP_CIPHER_CTX_ctrl(state, callee_variant(args), (int)tag.size, tag.data) > 0);
}

static Value set_padding(Context *cx, const Args *args) {
    return outcome(openssl.EVP_CIPHER_CTX_set_padding(TRY(openssl_unwrap(cx, arg(args, 0), HANDLE_CIPHER)),
                                                      to_boolean(arg(args, 1))));
}

const PropertySpec ciphers_binding[] = {
    METHOD("describe", describe, 1),
    METHOD("names", names, 0),
    METHOD("start", start, 6),
    METHOD("update", update, 2),
    METHOD("addAssociated", add_associated, 3),
    METHOD_VARIANT("getTag", move_tag, 2, EVP_CTRL_AEAD_GET_TAG),
    METHOD_VARIANT("setTag", move_tag, 2, EVP_CTRL_AEAD_SET_TAG),
    METHOD("setPadding", set_padding, 2),
    {0},
};
