/* modules/crypto/hashes.c: digests, MACs and random bytes. */
#include "host/codecs.h"
#include "modules/crypto/openssl.h"

static Value load(Context *cx, const Args *args) {
    return openssl_load(cx) ? VALUE_UNDEFINED : EXCEPTION;
}

/* Knows OpenSSL's older names too, such as "RSA-SHA256". */
static EVP_MD *fetch_digest(const char *name) {
    const EVP_MD *known = openssl.EVP_get_digestbyname(name);
    EVP_MD *digest = openssl.EVP_MD_fetch(NULL, known ? openssl.EVP_MD_get0_name(known) : name, NULL);
    openssl.ERR_clear_error();
    return digest;
}

/* (name) gives [handle, canonical name, size, whether any size can be asked for], or undefined. */
static Value find_digest(Context *cx, const Args *args) {
    EVP_MD *digest = fetch_digest(TRY(require_text(cx, arg(args, 0), "algorithm")));
    if (!digest) return VALUE_UNDEFINED;
    Value handle = openssl_wrap(cx, HANDLE_DIGEST, digest), name = text_value(cx, openssl.EVP_MD_get0_name(digest));
    bool is_extendable = openssl.EVP_MD_get_flags(digest) & EVP_MD_FLAG_XOF;
    return cell_value(
        array_from(cx, VALUES(handle, name, int_value(openssl.EVP_MD_get_size(digest)), boolean_value(is_extendable))));
}

static void list_digest(const EVP_MD *unused, const char *name, const char *target, void *data) {
    Context *cx = ((void **)data)[0];
    EVP_MD *digest = fetch_digest(name);
    if (digest) array_push(cx, ((void **)data)[1], text_value(cx, name));
    openssl.EVP_MD_free(digest);
}

static Value digest_names(Context *cx, const Args *args) {
    Array *names = array_new(cx, 0);
    openssl.EVP_MD_do_all_sorted(list_digest, (void *[]){cx, names});
    return cell_value(names);
}

/* (digest, or a hash to copy) */
static Value start_hash(Context *cx, const Args *args) {
    EVP_MD_CTX *original = openssl_peek(arg(args, 0), HANDLE_HASH);
    EVP_MD *digest = original ? NULL : TRY(openssl_unwrap(cx, arg(args, 0), HANDLE_DIGEST));
    EVP_MD_CTX *hash = openssl.EVP_MD_CTX_new();
    Value handle = TRY(openssl_wrap(cx, HANDLE_HASH, hash));
    TRY(openssl_check(
        cx, original ? openssl.EVP_MD_CTX_copy_ex(hash, original) : openssl.EVP_DigestInit_ex2(hash, digest, NULL),
        "Digest method not supported"));
    return handle;
}

/* (algorithm, key, a digest's name or parameters) */
static Value start_mac(Context *cx, const Args *args) {
    const char *name = TRY(require_text(cx, arg(args, 0), "algorithm"));
    Bytes key;
    TRY(bytes_of(cx, arg(args, 1), &key));
    EVP_MAC *algorithm = openssl.EVP_MAC_fetch(NULL, name, NULL);
    EVP_MAC_CTX *mac = algorithm ? openssl.EVP_MAC_CTX_new(algorithm) : NULL;
    openssl.EVP_MAC_free(algorithm);
    Value handle = TRY(openssl_wrap(cx, HANDLE_MAC, mac));
    /* HMAC is hot, and needs only a digest's name. */
    Bytes digest = {0};
    if (is_string(arg(args, 2))) TRY(bytes_of(cx, args->values[2], &digest));
    OSSL_PARAM usual[] = {OSSL_PARAM_utf8_string("digest", digest.data, digest.size), OSSL_PARAM_END};
    OSSL_PARAM *params = digest.data ? usual : TRY(openssl_params(cx, arg(args, 2)));
    int status = openssl.EVP_MAC_init(mac, key.data, key.size, params);
    if (params != usual) openssl.OSSL_PARAM_free(params);
    return openssl_check(cx, status, "Invalid digest") ? handle : EXCEPTION;
}

/* (MAC, key): another of the same kind, which saves looking its algorithms up. */
static Value restart_mac(Context *cx, const Args *args) {
    Bytes key;
    TRY(bytes_of(cx, arg(args, 1), &key));
    EVP_MAC_CTX *mac = openssl.EVP_MAC_CTX_dup(TRY(openssl_unwrap(cx, arg(args, 0), HANDLE_MAC)));
    Value handle = TRY(openssl_wrap(cx, HANDLE_MAC, mac));
    /* With NULL for an empty key, the original's would stay. */
    int status = openssl.EVP_MAC_init(mac, key.size ? key.data : (const uint8_t *)"", key.size, NULL);
    return openssl_check(cx, status, "Invalid digest") ? handle : EXCEPTION;
}

/* (hash or MAC, data) */
static Value update(Context *cx, const Args *args) {
    Bytes data;
    TRY(bytes_of(cx, arg(args, 1), &data));
    EVP_MAC_CTX *mac = openssl_peek(arg(args, 0), HANDLE_MAC);
    int status =
        mac ? openssl.EVP_MAC_update(mac, data.data, data.size)
            : openssl.EVP_DigestUpdate(TRY(openssl_unwrap(cx, arg(args, 0), HANDLE_HASH)), data.data, data.size);
    return openssl_done(cx, status, "Hash update failed");
}

/* (hash or MAC, size, encoding or undefined) */
static Value finish(Context *cx, const Args *args) {
    size_t size = (uint32_t)int_arg(args, 1);
    uint8_t few[EVP_MAX_MD_SIZE], *out = size <= sizeof few ? few : TRY(heap_alloc_storage(&cx->heap, size));
    EVP_MAC_CTX *mac = openssl_peek(arg(args, 0), HANDLE_MAC);
    EVP_MD_CTX *hash = mac ? NULL : TRY(openssl_unwrap(cx, arg(args, 0), HANDLE_HASH));
    bool is_extendable = hash && (openssl.EVP_MD_get_flags(openssl.EVP_MD_CTX_get0_md(hash)) & EVP_MD_FLAG_XOF);
    int status = mac             ? openssl.EVP_MAC_final(mac, out, &size, size)
                 : is_extendable ? !size || openssl.EVP_DigestFinalXOF(hash, out, size)
                                 : openssl.EVP_DigestFinal_ex(hash, out, NULL);
    TRY(openssl_check(cx, status, "Digest failed"));
    return is_int(arg(args, 2)) ? cell_value(bytes_decode(cx, (Bytes){out, size}, (Encoding)int_arg(args, 2)))
                                : cell_value(buffer_new(cx, out, size));
}

/* (view) */
static Value fill_random(Context *cx, const Args *args) {
    Bytes bytes;
    TRY(bytes_of(cx, arg(args, 0), &bytes));
    return openssl_check(cx, bytes.size <= INT32_MAX && openssl.RAND_bytes(bytes.data, (int)bytes.size) > 0,
                         "No random bytes")
               ? args->values[0]
               : EXCEPTION;
}

/* (view, offset of 16 random bytes): a UUID of version 4. */
static Value format_uuid(Context *cx, const Args *args) {
    Bytes random;
    TRY(bytes_of(cx, arg(args, 0), &random));
    uint8_t bytes[16], digits[32];
    size_t offset = (uint32_t)int_arg(args, 1);
    if (offset + sizeof bytes > random.size) return throw_range_error(cx, "Too few random bytes");
    memcpy(bytes, random.data + offset, sizeof bytes);
    bytes[6] = (bytes[6] & 0x0F) | 0x40;
    bytes[8] = (bytes[8] & 0x3F) | 0x80;
    codec_to_hex(bytes, sizeof bytes, digits);
    String *string = TRY(string_alloc(cx, 36, false));
    uint8_t *out = memset(string_units(string), '-', 36);
    memcpy(out, digits, 8);
    for (size_t i = 0; i < 3; i++) memcpy(out + 9 + 5 * i, digits + 8 + 4 * i, 4);
    memcpy(out + 24, digits + 20, 12);
    return cell_value(string);
}

/* (a, b), in a time that depends only on their sizes */
static Value equal_secretly(Context *cx, const Args *args) {
    Bytes a, b;
    TRY(bytes_of(cx, arg(args, 0), &a) && bytes_of(cx, arg(args, 1), &b));
    return boolean_value(a.size == b.size && !openssl.CRYPTO_memcmp(a.data, b.data, a.size));
}

const PropertySpec hashes_binding[] = {
    METHOD("load", load, 0),
    METHOD("findDigest", find_digest, 1),
    METHOD("digestNames", digest_names, 0),
    METHOD("startHash", start_hash, 1),
    METHOD("startMac", start_mac, 3),
    METHOD("restartMac", restart_mac, 2),
    METHOD("update", update, 2),
    METHOD("finish", finish, 3),
    METHOD("fillRandom", fill_random, 1),
    METHOD("formatUuid", format_uuid, 2),
    METHOD("equalSecretly", equal_secretly, 2),
    {0},
};
