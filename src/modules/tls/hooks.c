/* modules/tls/hooks.c: OpenSSL's callbacks, each as a call of the session's `hook(event, first, second)`. */
#include "modules/tls/tls.h"

/* modules/tls/handshake.js lists its hooks in the same order. */
typedef enum {
    HOOK_HANDSHAKE,    /* (whether it is over rather than starting) */
    HOOK_HELLO,        /* (session id unless a ticket came too, server_name extension); false pauses */
    HOOK_FIND_SESSION, /* gives bytes or undefined */
    HOOK_NEW_SESSION,  /* (id, bytes) */
    HOOK_TICKET_KEYS,  /* (whether to seal a ticket rather than open one) gives TicketKeys as bytes */
    HOOK_CERTIFICATE,  /* (whether the client asks for an OCSP response); false pauses */
    HOOK_STATUS,       /* a server's gives an OCSP response or undefined; a client's takes one or null */
    HOOK_PROTOCOL,     /* (ALPN's list) gives an offset into it, undefined for no choice, or false to refuse */
    HOOK_SHARED_KEY,   /* (identity or hint) gives a server's key, or a client's identity, a zero byte and its key */
    HOOK_KEY_LOG,      /* (line) */
} Hook;

static Session *session_in(const SSL *ssl) {
    return libssl.SSL_get_ex_data(ssl, 0);
}

/* Once the hook has thrown it is asked nothing more, and the step that OpenSSL is taking throws that. */
static Value ask(const SSL *ssl, Hook hook, Value first, Value second) {
    Session *session = session_in(ssl);
    if (session->hook_has_thrown) return VALUE_FALSE;
    session->is_in_hook = true;
    Value answer = first && second
                       ? call(session->cx, session->hook, VALUE_UNDEFINED, VALUES(int_value(hook), first, second))
                       : EXCEPTION;
    session->is_in_hook = false;
    session->hook_has_thrown = !answer;
    return answer ? answer : VALUE_FALSE;
}

static bool ask_for_bytes(const SSL *ssl, Hook hook, Value first, Bytes *out) {
    return buffer_source_bytes(ask(ssl, hook, first, VALUE_UNDEFINED), &out->data, &out->size);
}

static Value copy_of(const SSL *ssl, const void *data, size_t size) {
    return data ? cell_value(buffer_new(session_in(ssl)->cx, data, size)) : VALUE_NULL;
}

static void on_progress(const SSL *ssl, int where, int status) {
    /* A server's request to renegotiate counts as a handshake of its own, but the real one is still to come. */
    bool is_over = (where & SSL_CB_HANDSHAKE_DONE) && !libssl.SSL_renegotiate_pending(ssl);
    if (is_over || (where & SSL_CB_HANDSHAKE_START)) ask(ssl, HOOK_HANDSHAKE, boolean_value(is_over), VALUE_UNDEFINED);
}

static int on_hello(SSL *ssl, int *alert, void *unused) {
    const uint8_t *id, *ticket, *server_name = nullptr;
    size_t id_size = libssl.SSL_client_hello_get0_session_id(ssl, &id), ticket_size = 0, server_name_size = 0;
    libssl.SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_session_ticket, &ticket, &ticket_size);
    libssl.SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_server_name, &server_name, &server_name_size);
    Value answer = ask(ssl, HOOK_HELLO, copy_of(ssl, ticket_size ? nullptr : id, id_size),
                       copy_of(ssl, server_name, server_name_size));
    return answer == VALUE_FALSE ? SSL_CLIENT_HELLO_RETRY : SSL_CLIENT_HELLO_SUCCESS;
}

/* ---- Resuming */

Value tls_pack_session(Context *cx, SSL_SESSION *state) {
    TypedArray *bytes = TRY(buffer_new(cx, NULL, (size_t)MAX(libssl.i2d_SSL_SESSION(state, NULL), 0)));
    if (bytes->length) libssl.i2d_SSL_SESSION(state, &(uint8_t *){bytes->data});
    return cell_value(bytes);
}

SSL_SESSION *tls_unpack_session(Value value) {
    Bytes bytes;
    TRY(buffer_source_bytes(value, &bytes.data, &bytes.size));
    SSL_SESSION *state = libssl.d2i_SSL_SESSION(NULL, &(const uint8_t *){bytes.data}, (long)bytes.size);
    openssl.ERR_clear_error();
    return state;
}

static SSL_SESSION *find_session(SSL *ssl, const uint8_t *id, int size, int *is_shared) {
    *is_shared = false;
    return tls_unpack_session(ask(ssl, HOOK_FIND_SESSION, VALUE_UNDEFINED, VALUE_UNDEFINED));
}

static int on_new_session(SSL *ssl, SSL_SESSION *state) {
    unsigned size;
    const uint8_t *id = libssl.SSL_SESSION_get_id(state, &size);
    ask(ssl, HOOK_NEW_SESSION, copy_of(ssl, id, size), tls_pack_session(session_in(ssl)->cx, state));
    return 0;
}

/* Node's layout, so that its servers and ours can resume each other's sessions. */
typedef struct TicketKeys {
    uint8_t name[16], mac[16], cipher[16];
} TicketKeys;

/* Returns 0 for a ticket that other keys made. */
static int use_ticket_keys(SSL *ssl, uint8_t *name, uint8_t *iv, EVP_CIPHER_CTX *cipher, EVP_MAC_CTX *mac, int seals) {
    Bytes bytes;
    if (!ask_for_bytes(ssl, HOOK_TICKET_KEYS, boolean_value(seals), &bytes) || bytes.size != sizeof(TicketKeys))
        return -1;
    const TicketKeys *keys = (TicketKeys *)bytes.data;
    if (seals) memcpy(name, keys->name, sizeof keys->name);
    if (memcmp(name, keys->name, sizeof keys->name) != 0) return 0;
    const OSSL_PARAM params[] = {OSSL_PARAM_utf8_string("digest", "SHA256", 6), OSSL_PARAM_END};
    bool ok = (!seals || openssl.RAND_bytes(iv, EVP_MAX_IV_LENGTH) > 0) &&
              openssl.EVP_CipherInit_ex2(cipher, openssl.EVP_aes_128_cbc(), keys->cipher, iv, seals, NULL) &&
              openssl.EVP_MAC_init(mac, keys->mac, sizeof keys->mac, params);
    return ok ? 1 : -1;
}

/* ---- Choosing */

static int choose_certificate(SSL *ssl, void *unused) {
    bool wants_status = libssl.SSL_ctrl(ssl, SSL_CTRL_GET_TLSEXT_STATUS_REQ_TYPE, 0, NULL) == TLSEXT_STATUSTYPE_ocsp;
    return ask(ssl, HOOK_CERTIFICATE, boolean_value(wants_status), VALUE_UNDEFINED) == VALUE_FALSE ? -1 : 1;
}

static int exchange_status(SSL *ssl, void *unused) {
    Bytes response = {0};
    if (!libssl.SSL_is_server(ssl)) {
        long size = libssl.SSL_ctrl(ssl, SSL_CTRL_GET_TLSEXT_STATUS_REQ_OCSP_RESP, 0, &response.data);
        return ask(ssl, HOOK_STATUS, copy_of(ssl, response.data, (size_t)size), VALUE_UNDEFINED) != VALUE_FALSE;
    }
    if (!ask_for_bytes(ssl, HOOK_STATUS, VALUE_UNDEFINED, &response) || !response.size) return SSL_TLSEXT_ERR_NOACK;
    void *copy = openssl.CRYPTO_memdup(response.data, response.size, __FILE__, __LINE__);
    if (!copy) return SSL_TLSEXT_ERR_ALERT_FATAL;
    libssl.SSL_ctrl(ssl, SSL_CTRL_SET_TLSEXT_STATUS_REQ_OCSP_RESP, (long)response.size, copy);
    return SSL_TLSEXT_ERR_OK;
}

static int choose_protocol(SSL *ssl, const uint8_t **out, uint8_t *size, const uint8_t *offered, unsigned offered_size,
                           void *unused) {
    Value answer = ask(ssl, HOOK_PROTOCOL, copy_of(ssl, offered, offered_size), VALUE_UNDEFINED);
    if (is_undefined(answer)) return SSL_TLSEXT_ERR_NOACK;
    uint32_t at = is_number(answer) ? (uint32_t)double_to_int32(as_number(answer)) : offered_size;
    if (at >= offered_size || offered[at] >= offered_size - at) return SSL_TLSEXT_ERR_ALERT_FATAL;
    *size = offered[at];
    *out = offered + at + 1;
    return SSL_TLSEXT_ERR_OK;
}

/* The two that give a pre-shared key return its size, or 0 for none. */
static unsigned give_key(Bytes key, uint8_t *out, unsigned capacity) {
    if (key.size > capacity) return 0;
    memcpy(out, key.data, key.size);
    return (unsigned)key.size;
}

static unsigned give_server_key(SSL *ssl, const char *identity, uint8_t *out, unsigned capacity) {
    Bytes key;
    TRY(identity && ask_for_bytes(ssl, HOOK_SHARED_KEY, copy_of(ssl, identity, strlen(identity)), &key));
    return give_key(key, out, capacity);
}

static unsigned give_client_key(SSL *ssl, const char *hint, char *identity, unsigned identity_capacity, uint8_t *out,
                                unsigned capacity) {
    Bytes both;
    TRY(ask_for_bytes(ssl, HOOK_SHARED_KEY, copy_of(ssl, hint, hint ? strlen(hint) : 0), &both));
    size_t size = strnlen((char *)both.data, both.size) + 1;
    if (size > both.size || size > identity_capacity) return 0;
    memcpy(identity, both.data, size);
    return give_key((Bytes){both.data + size, both.size - size}, out, capacity);
}

static void log_key(const SSL *ssl, const char *line) {
    ask(ssl, HOOK_KEY_LOG, text_value(session_in(ssl)->cx, line), VALUE_UNDEFINED);
}

void tls_hook_context(SSL_CTX *settings) {
    libssl.SSL_CTX_set_info_callback(settings, on_progress);
    libssl.SSL_CTX_set_client_hello_cb(settings, on_hello, NULL);
    libssl.SSL_CTX_ctrl(settings, SSL_CTRL_SET_SESS_CACHE_MODE, SSL_SESS_CACHE_BOTH | SSL_SESS_CACHE_NO_INTERNAL, NULL);
    libssl.SSL_CTX_sess_set_get_cb(settings, find_session);
    libssl.SSL_CTX_sess_set_new_cb(settings, on_new_session);
    libssl.SSL_CTX_set_tlsext_ticket_key_evp_cb(settings, use_ticket_keys);
    libssl.SSL_CTX_callback_ctrl(settings, SSL_CTRL_SET_TLSEXT_STATUS_REQ_CB, (void (*)(void))exchange_status);
    libssl.SSL_CTX_set_alpn_select_cb(settings, choose_protocol, NULL);
    libssl.SSL_CTX_set_keylog_callback(settings, log_key);
}

void tls_hook_session(SSL *ssl, bool uses_shared_keys) {
    if (libssl.SSL_is_server(ssl)) libssl.SSL_set_cert_cb(ssl, choose_certificate, NULL);
    if (!uses_shared_keys) return;
    if (libssl.SSL_is_server(ssl)) {
        libssl.SSL_set_psk_server_callback(ssl, give_server_key);
    } else {
        libssl.SSL_set_psk_client_callback(ssl, give_client_key);
    }
}
