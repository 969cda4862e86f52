/* modules/crypto/openssl.h: OpenSSL's libcrypto, its errors and its parameter lists, as scripts see them. */
#pragma once

#include "base/library.h"
#include "host/bindings.h"
#include "host/bytes.h"
#include "host/errors.h"

#include <openssl/decoder.h>
#include <openssl/ec.h>
#include <openssl/encoder.h>
#include <openssl/err.h>
#include <openssl/kdf.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

/* clang-format off */
#define OPENSSL_FUNCTIONS(X) \
    X(OPENSSL_init_crypto) X(CRYPTO_free) X(CRYPTO_memcmp) X(OPENSSL_cleanse) X(RAND_bytes) X(OBJ_nid2sn) \
    X(ERR_get_error) X(ERR_clear_error) X(ERR_error_string_n) X(ERR_lib_error_string) X(ERR_reason_error_string) \
    X(OSSL_PARAM_BLD_new) X(OSSL_PARAM_BLD_free) X(OSSL_PARAM_BLD_to_param) X(OSSL_PARAM_BLD_push_int64) \
    X(OSSL_PARAM_BLD_push_BN) X(OSSL_PARAM_BLD_push_utf8_string) X(OSSL_PARAM_BLD_push_octet_string) X(OSSL_PARAM_free) \
    X(OSSL_PARAM_get_int64) X(BN_lebin2bn) X(BN_bin2bn) X(BN_bn2bin) X(BN_num_bits) X(BN_new) X(BN_clear_free) \
    X(BN_generate_prime_ex) X(BN_check_prime) X(BN_get_rfc2409_prime_768) X(BN_get_rfc2409_prime_1024) \
    X(BN_get_rfc3526_prime_1536) X(BN_get_rfc3526_prime_2048) X(BN_get_rfc3526_prime_3072) \
    X(BN_get_rfc3526_prime_4096) X(BN_get_rfc3526_prime_6144) X(BN_get_rfc3526_prime_8192) \
    X(EVP_MD_fetch) X(EVP_MD_free) X(EVP_get_digestbyname) X(EVP_MD_get0_name) X(EVP_MD_get_size) X(EVP_MD_get_flags) \
    X(EVP_MD_do_all_sorted) X(EVP_MD_CTX_new) X(EVP_MD_CTX_free) X(EVP_MD_CTX_copy_ex) X(EVP_MD_CTX_get0_md) \
    X(EVP_DigestInit_ex2) X(EVP_DigestUpdate) X(EVP_DigestFinal_ex) X(EVP_DigestFinalXOF) \
    X(EVP_MAC_fetch) X(EVP_MAC_free) X(EVP_MAC_CTX_new) X(EVP_MAC_CTX_dup) X(EVP_MAC_CTX_free) X(EVP_MAC_init) \
    X(EVP_MAC_update) X(EVP_MAC_final) \
    X(EVP_KDF_fetch) X(EVP_KDF_free) X(EVP_KDF_CTX_new) X(EVP_KDF_CTX_free) X(EVP_KDF_derive) \
    X(EVP_get_cipherbyname) X(EVP_CIPHER_fetch) X(EVP_CIPHER_free) X(EVP_CIPHER_do_all_sorted) X(EVP_CIPHER_get0_name) \
    X(EVP_CIPHER_get_nid) X(EVP_CIPHER_get_mode) X(EVP_CIPHER_get_block_size) X(EVP_CIPHER_get_iv_length) \
    X(EVP_CIPHER_get_key_length) X(EVP_CIPHER_CTX_new) X(EVP_CIPHER_CTX_free) X(EVP_CIPHER_CTX_ctrl) \
    X(EVP_CIPHER_CTX_set_padding) X(EVP_CIPHER_CTX_set_key_length) X(EVP_CipherInit_ex2) X(EVP_CipherUpdate) \
    X(EVP_CipherFinal_ex) X(EVP_aes_128_cbc) X(EC_get_builtin_curves) X(CRYPTO_memdup) \
    X(EVP_PKEY_free) X(EVP_PKEY_up_ref) X(EVP_PKEY_eq) X(EVP_PKEY_get0_type_name) X(EVP_PKEY_get_bits) \
    X(EVP_PKEY_get_size) X(EVP_PKEY_todata) X(EVP_PKEY_fromdata_init) X(EVP_PKEY_fromdata) X(EVP_PKEY_set_params) \
    X(EVP_PKEY_dup) X(EVP_PKEY_CTX_new_from_name) X(EVP_PKEY_CTX_new_from_pkey) X(EVP_PKEY_CTX_free) \
    X(EVP_PKEY_CTX_set_params) X(EVP_PKEY_paramgen_init) X(EVP_PKEY_keygen_init) X(EVP_PKEY_generate) \
    X(EVP_PKEY_encrypt_init_ex) X(EVP_PKEY_encrypt) X(EVP_PKEY_decrypt_init_ex) X(EVP_PKEY_decrypt) \
    X(EVP_PKEY_sign_init_ex) X(EVP_PKEY_sign) X(EVP_PKEY_verify_init_ex) X(EVP_PKEY_verify) \
    X(EVP_PKEY_verify_recover_init_ex) X(EVP_PKEY_verify_recover) X(EVP_PKEY_derive_init_ex) \
    X(EVP_PKEY_derive_set_peer) X(EVP_PKEY_derive) X(EVP_DigestSignInit_ex) X(EVP_DigestSign) \
    X(EVP_DigestVerifyInit_ex) X(EVP_DigestVerify) X(EVP_PKEY_check) X(EVP_PKEY_encapsulate_init) \
    X(EVP_PKEY_encapsulate) X(EVP_PKEY_decapsulate_init) X(EVP_PKEY_decapsulate) \
    X(OSSL_DECODER_CTX_new_for_pkey) X(OSSL_DECODER_CTX_free) X(OSSL_DECODER_from_data) \
    X(OSSL_DECODER_CTX_set_pem_password_cb) X(OSSL_ENCODER_CTX_new_for_pkey) X(OSSL_ENCODER_CTX_free) \
    X(OSSL_ENCODER_CTX_set_cipher) X(OSSL_ENCODER_CTX_set_passphrase) X(OSSL_ENCODER_to_data) \
    X(BIO_new) X(BIO_s_mem) X(BIO_new_mem_buf) X(BIO_free) X(BIO_ctrl) X(BIO_read) X(BIO_write) X(BIO_puts) \
    X(PEM_read_bio_X509_AUX) X(PEM_read_bio_X509_CRL) X(d2i_X509) X(i2d_X509_bio) X(X509_free) X(X509_CRL_free) \
    X(X509_get_pubkey) X(X509_get_subject_name) X(X509_get_issuer_name) X(X509_NAME_print_ex) X(X509_get0_notBefore) \
    X(X509_get0_notAfter) X(ASN1_TIME_print) X(X509_get0_serialNumber) X(i2a_ASN1_INTEGER) X(X509_get_ext_d2i) \
    X(GENERAL_NAMES_free) X(X509_check_ca) X(X509_verify) X(X509_check_issued) X(OPENSSL_sk_num) X(OPENSSL_sk_value) \
    X(AUTHORITY_INFO_ACCESS_free) X(EXTENDED_KEY_USAGE_free) X(OBJ_obj2txt) X(X509_check_host) X(X509_check_email) \
    X(X509_check_ip_asc) X(NETSCAPE_SPKI_b64_decode) X(NETSCAPE_SPKI_free) X(NETSCAPE_SPKI_get_pubkey) \
    X(NETSCAPE_SPKI_verify) X(PEM_write_bio_PrivateKey_traditional) \
    X(d2i_PKCS12_bio) X(PKCS12_parse) X(PKCS12_free) X(OPENSSL_sk_free) \
    X(X509_NAME_entry_count) X(X509_NAME_get_entry) X(X509_NAME_ENTRY_get_object) X(X509_NAME_ENTRY_get_data) \
    X(ASN1_STRING_to_UTF8) X(OBJ_obj2nid) X(X509_get0_signature) X(PEM_read_bio_Parameters) X(EVP_PKEY_is_a) \
    X(X509_STORE_add_cert) X(X509_STORE_add_crl) X(X509_STORE_set_flags) X(X509_verify_cert_error_string)
/* clang-format on */

LIBRARY_DECLARE(openssl, OPENSSL_FUNCTIONS);

[[nodiscard]] bool openssl_load(Context *cx);
/* The oldest error on this thread's queue, which is then emptied; 0 if there is none. */
unsigned long openssl_take_error(void);
/* With `library`, `reason` and `code`, as Node has them. `fallback` is the message when `error` is 0. */
COLD Value throw_openssl(Context *cx, unsigned long error, const char *fallback);

/* For a call that returns a positive number on success. */
static inline bool openssl_check(Context *cx, int status, const char *fallback) {
    return LIKELY(status > 0) || throw_openssl(cx, openssl_take_error(), fallback);
}

/* The same, as the result of a binding that gives nothing. */
static inline Value openssl_done(Context *cx, long status, const char *fallback) {
    return openssl_check(cx, status > 0, fallback) ? VALUE_UNDEFINED : EXCEPTION;
}

/* An object of strings, integers, BigInts and bytes, by OpenSSL's names for them. Undefined members are left out. */
OSSL_PARAM *openssl_params(Context *cx, Value object);

/* One of OpenSSL's objects, freed with its owner. */
typedef enum { HANDLE_DIGEST, HANDLE_HASH, HANDLE_MAC, HANDLE_CIPHER, HANDLE_KEY } HandleKind;

/* Takes `pointer`; if that is NULL, throws OpenSSL's error. */
Value openssl_wrap(Context *cx, HandleKind kind, void *pointer);
/* NULL, without throwing, for any other value. */
void *openssl_peek(Value value, HandleKind kind);
void *openssl_unwrap(Context *cx, Value value, HandleKind kind);

/* A callback for passwords whose `data` is a Bytes, or NULL for none. It never prompts. */
int openssl_give_password(char *out, int capacity, int is_writing, void *data);
/* Reads a private key, or else a public one, in PEM or DER. NULL leaves an error on the queue. */
EVP_PKEY *openssl_read_key(Bytes text, Bytes *password, bool is_private, const char *format);
/* Moves what a memory BIO holds into a Buffer. */
Value openssl_drain(Context *cx, BIO *memory);
