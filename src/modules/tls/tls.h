/* modules/tls/tls.h: OpenSSL's libssl, and what secure contexts and sessions need of each other. */
#pragma once

#include "modules/crypto/openssl.h"

#include <openssl/ssl.h>

/* clang-format off */
#define LIBSSL_FUNCTIONS(X) \
    X(TLS_method) X(SSL_CTX_new) X(SSL_CTX_free) X(SSL_CTX_ctrl) X(SSL_CTX_callback_ctrl) X(SSL_CTX_set_options) \
    X(SSL_CTX_set_cipher_list) X(SSL_CTX_set_ciphersuites) X(SSL_CTX_get_ciphers) X(SSL_CTX_use_certificate) \
    X(SSL_CTX_use_PrivateKey) X(SSL_CTX_get_cert_store) X(SSL_CTX_add_client_CA) X(SSL_CTX_set_default_verify_paths) \
    X(SSL_set_session_id_context) X(SSL_CTX_set_timeout) X(SSL_CTX_set_alpn_select_cb) X(SSL_CTX_sess_set_new_cb) \
    X(SSL_CTX_sess_set_get_cb) X(SSL_CTX_set_client_hello_cb) X(SSL_CTX_set_keylog_callback) \
    X(SSL_CTX_set_info_callback) X(SSL_CTX_set_tlsext_ticket_key_evp_cb) \
    X(SSL_CTX_set0_tmp_dh_pkey) X(SSL_new) X(SSL_free) X(SSL_ctrl) X(SSL_set_bio) X(SSL_get_rbio) X(SSL_get_wbio) X(SSL_is_server) \
    X(SSL_set_accept_state) X(SSL_set_connect_state) X(SSL_set_verify) X(SSL_set_cert_cb) X(SSL_set_SSL_CTX) \
    X(SSL_set_ex_data) X(SSL_get_ex_data) X(SSL_set_alpn_protos) X(SSL_get0_alpn_selected) \
    X(SSL_set_psk_client_callback) X(SSL_set_psk_server_callback) X(SSL_use_psk_identity_hint) \
    X(SSL_client_hello_get0_session_id) X(SSL_client_hello_get0_ext) X(SSL_renegotiate) X(SSL_renegotiate_pending) \
    X(SSL_do_handshake) X(SSL_read) X(SSL_write) X(SSL_shutdown) X(SSL_get_error) X(SSL_get_servername) \
    X(SSL_get_version) X(SSL_get_current_cipher) X(SSL_CIPHER_get_name) X(SSL_CIPHER_standard_name) \
    X(SSL_CIPHER_get_version) X(SSL_get_verify_result) X(SSL_get0_peer_certificate) X(SSL_get0_verified_chain) \
    X(SSL_get_certificate) X(SSL_session_reused) X(SSL_export_keying_material) X(SSL_get_shared_sigalgs) \
    X(SSL_get_finished) X(SSL_get_peer_finished) X(SSL_get_session) X(SSL_set_session) X(SSL_SESSION_free) \
    X(SSL_SESSION_get_id) X(SSL_SESSION_get0_ticket) X(i2d_SSL_SESSION) X(d2i_SSL_SESSION)
/* clang-format on */

LIBRARY_DECLARE(libssl, LIBSSL_FUNCTIONS);

typedef struct Session {
    Object object;
    Value hook; /* answers what OpenSSL asks in the middle of a step; see tls_hooks.c */
    Context *cx;
    SSL *ssl; /* NULL once closed */
    bool is_in_hook, hook_has_thrown;
} Session;

/* NULL, with an error thrown, if `value` is no secure context. */
SSL_CTX *tls_settings_of(Context *cx, Value value);

/* Each has OpenSSL put its questions to the session's hook. */
void tls_hook_context(SSL_CTX *settings);
void tls_hook_session(SSL *ssl, bool uses_shared_keys);

/* Between a session that can be resumed and its bytes. Unpacking anything else gives NULL, and does not throw. */
Value tls_pack_session(Context *cx, SSL_SESSION *state);
SSL_SESSION *tls_unpack_session(Value bytes);
