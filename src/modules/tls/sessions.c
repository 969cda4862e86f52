/* modules/tls/sessions.c: TLS between two memory buffers. The script moves the bytes, so it runs over
 * any stream. */
#include "modules/tls/tls.h"

static void finalize_session(Context *cx, Object *object) {
    libssl.SSL_free(((Session *)object)->ssl);
    ((Session *)object)->ssl = NULL;
}

static const ObjectClass session_class = {"TLSSession", .value_count = 1, .size = sizeof(Session), .weight = 32 << 10,
                                          .finalize = finalize_session};

static Session *session_of(Context *cx, const Args *args) {
    Session *session = as_instance(arg(args, 0), &session_class);
    if (!session || !session->ssl)
        FAIL(throw_coded(cx, INTRINSIC_Error, "ERR_TLS_INVALID_STATE",
                         "TLS socket connection must be securely established"));
    openssl.ERR_clear_error();
    return session;
}

/* For the calls that OpenSSL cannot take while it waits for a hook. */
static Session *idle_session_of(Context *cx, const Args *args) {
    Session *session = TRY(session_of(cx, args));
    if (session->is_in_hook)
        FAIL(throw_coded(cx, INTRINSIC_Error, "ERR_TLS_INVALID_STATE", "The TLS session is in the middle of a step"));
    return session;
}

/* ---- Setting up */

/* The handshake goes on either way. The script reads the verdict before it lets any data through. */
static int defer_verdict(int is_good, X509_STORE_CTX *unused) {
    return 1;
}

/* (context, hook, whether it is a server's, whether it uses pre-shared keys) */
static Value new_session(Context *cx, const Args *args) {
    SSL_CTX *settings = TRY(tls_settings_of(cx, arg(args, 0)));
    Session *session = object_create(cx, &session_class, NULL);
    session->hook = arg(args, 1);
    session->cx = cx;
    SSL *ssl = session->ssl = libssl.SSL_new(settings);
    TRY(openssl_check(cx, ssl != NULL, "Failed to make a TLS session"));
    libssl.SSL_set_bio(ssl, openssl.BIO_new(openssl.BIO_s_mem()), openssl.BIO_new(openssl.BIO_s_mem()));
    if (!libssl.SSL_get_rbio(ssl) || !libssl.SSL_get_wbio(ssl) || !libssl.SSL_set_ex_data(ssl, 0, session))
        return throw_out_of_memory(cx);
    (to_boolean(arg(args, 2)) ? libssl.SSL_set_accept_state : libssl.SSL_set_connect_state)(ssl);
    libssl.SSL_set_verify(ssl, SSL_VERIFY_NONE, defer_verdict);
    tls_hook_session(ssl, to_boolean(arg(args, 3)));
    return cell_value(session);
}

/* (a client's session, protocols, server name, session to resume, whether to ask for an OCSP response) */
static Value offer(Context *cx, const Args *args) {
    SSL *ssl = TRY(session_of(cx, args))->ssl;
    Bytes protocols;
    if (buffer_source_bytes(arg(args, 1), &protocols.data, &protocols.size))
        libssl.SSL_set_alpn_protos(ssl, protocols.data, (unsigned)protocols.size);
    if (is_string(arg(args, 2)))
        libssl.SSL_ctrl(ssl, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
                        (void *)TRY(require_text(cx, args->values[2], "servername")));
    SSL_SESSION *earlier = tls_unpack_session(arg(args, 3));
    if (earlier) libssl.SSL_set_session(ssl, earlier);
    libssl.SSL_SESSION_free(earlier);
    if (to_boolean(arg(args, 4)))
        libssl.SSL_ctrl(ssl, SSL_CTRL_SET_TLSEXT_STATUS_REQ_TYPE, TLSEXT_STATUSTYPE_ocsp, NULL);
    return VALUE_UNDEFINED;
}

/* (a server's session, whether to ask for the client's certificate, whether to insist, pre-shared key hint) */
static Value demand(Context *cx, const Args *args) {
    SSL *ssl = TRY(session_of(cx, args))->ssl;
    int asking = SSL_VERIFY_PEER | (to_boolean(arg(args, 2)) ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0);
    libssl.SSL_set_verify(ssl, to_boolean(arg(args, 1)) ? asking : SSL_VERIFY_NONE, defer_verdict);
    if (!is_string(arg(args, 3))) return VALUE_UNDEFINED;
    return openssl_done(
        cx, libssl.SSL_use_psk_identity_hint(ssl, TRY(require_text(cx, args->values[3], "pskIdentityHint"))),
        "Failed to set PSK identity hint");
}

/* (a server's session, text). A session is resumed only under the text that it began under. */
static Value set_scope(Context *cx, const Args *args) {
    SSL *ssl = TRY(session_of(cx, args))->ssl;
    Bytes text;
    TRY(bytes_of(cx, arg(args, 1), &text));
    return openssl_done(cx, libssl.SSL_set_session_id_context(ssl, text.data, (unsigned)text.size),
                        "Failed to set the session id context");
}

/* (session, context) */
static Value use_context(Context *cx, const Args *args) {
    SSL *ssl = TRY(session_of(cx, args))->ssl;
    return openssl_done(cx, libssl.SSL_set_SSL_CTX(ssl, TRY(tls_settings_of(cx, arg(args, 1)))) != NULL,
                        "Failed to change context");
}

/* (session, size) tells whether the size is allowed. */
static Value limit_records(Context *cx, const Args *args) {
    return boolean_value(
        libssl.SSL_ctrl(TRY(session_of(cx, args))->ssl, SSL_CTRL_SET_MAX_SEND_FRAGMENT, int_arg(args, 1), NULL) > 0);
}

/* ---- Steps */

/* (session, bytes). The variant is true for plain text to send, and false for what came over the wire. */
static Value put_bytes(Context *cx, const Args *args) {
    enum { MAX_AT_ONCE = 1 << 30 };
    SSL *ssl = TRY(idle_session_of(cx, args))->ssl;
    Bytes bytes;
    TRY(bytes_of(cx, arg(args, 1), &bytes));
    for (size_t at = 0; at < bytes.size; at += MAX_AT_ONCE) {
        int size = (int)MIN(bytes.size - at, MAX_AT_ONCE);
        TRY(openssl_done(cx,
                         callee_variant(args) ? libssl.SSL_write(ssl, bytes.data + at, size)
                                              : openssl.BIO_write(libssl.SSL_get_rbio(ssl), bytes.data + at, size),
                         "TLS write failed"));
    }
    return VALUE_UNDEFINED;
}

static Value take_output(Context *cx, const Args *args) {
    BIO *output = libssl.SSL_get_wbio(TRY(idle_session_of(cx, args))->ssl);
    return openssl.BIO_ctrl(output, BIO_CTRL_PENDING, 0, NULL) ? openssl_drain(cx, output) : VALUE_UNDEFINED;
}

/* Why a step made no progress: undefined for want of input or while a hook has paused, null at the peer's goodbye. */
static Value explain(Context *cx, SSL *ssl, int status) {
    switch (libssl.SSL_get_error(ssl, status)) {
    case SSL_ERROR_WANT_READ:
    case SSL_ERROR_WANT_X509_LOOKUP:
    case SSL_ERROR_WANT_CLIENT_HELLO_CB: return VALUE_UNDEFINED;
    case SSL_ERROR_ZERO_RETURN: return VALUE_NULL;
    default: return throw_openssl(cx, openssl_take_error(), "TLS failed");
    }
}

/* (session). The variant tells whether to begin a new handshake first. Gives true once it is complete. */
static Value handshake(Context *cx, const Args *args) {
    Session *session = TRY(idle_session_of(cx, args));
    if (callee_variant(args)) TRY(openssl_done(cx, libssl.SSL_renegotiate(session->ssl), "Failed to renegotiate"));
    int status = libssl.SSL_do_handshake(session->ssl);
    if (session->hook_has_thrown) return EXCEPTION;
    return status > 0 ? VALUE_TRUE : explain(cx, session->ssl, status);
}

static Value read_plain(Context *cx, const Args *args) {
    Session *session = TRY(idle_session_of(cx, args));
    uint8_t record[SSL3_RT_MAX_PLAIN_LENGTH];
    int size = libssl.SSL_read(session->ssl, record, sizeof record);
    if (session->hook_has_thrown) return EXCEPTION;
    return size > 0 ? cell_value(buffer_new(cx, record, (size_t)size)) : explain(cx, session->ssl, size);
}

static Value say_goodbye(Context *cx, const Args *args) {
    libssl.SSL_shutdown(TRY(idle_session_of(cx, args))->ssl);
    openssl.ERR_clear_error();
    return VALUE_UNDEFINED;
}

static Value close_session(Context *cx, const Args *args) {
    finalize_session(cx, &TRY(idle_session_of(cx, args))->object);
    return VALUE_UNDEFINED;
}

/* ---- What was agreed */

static Value facts(Context *cx, const Args *args) {
    SSL *ssl = TRY(session_of(cx, args))->ssl;
    const SSL_CIPHER *cipher = libssl.SSL_get_current_cipher(ssl);
    const uint8_t *protocol;
    unsigned size;
    libssl.SSL_get0_alpn_selected(ssl, &protocol, &size);
    bool has_certificate = libssl.SSL_get0_peer_certificate(ssl);
    long verdict = has_certificate ? libssl.SSL_get_verify_result(ssl) : X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT;
    Object *facts = object_new(cx);
    TRY(put(cx, facts, ATOM(version), text_value(cx, libssl.SSL_get_version(ssl))) &&
        put(cx, facts, ATOM(cipher), text_value(cx, libssl.SSL_CIPHER_get_name(cipher))) &&
        put(cx, facts, ATOM(standardName), text_value(cx, libssl.SSL_CIPHER_standard_name(cipher))) &&
        put(cx, facts, ATOM(cipherVersion), text_value(cx, libssl.SSL_CIPHER_get_version(cipher))) &&
        put(cx, facts, ATOM(protocol), size ? cell_value(string_from_latin1(cx, protocol, size)) : VALUE_FALSE) &&
        put(cx, facts, ATOM(servername), text_value(cx, libssl.SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name))) &&
        put(cx, facts, ATOM(isResumed), boolean_value(libssl.SSL_session_reused(ssl))) &&
        put(cx, facts, ATOM(hasCertificate), boolean_value(has_certificate)) &&
        put(cx, facts, ATOM(verdict), int64_value(verdict)) &&
        put(cx, facts, ATOM(verdictText), text_value(cx, openssl.X509_verify_cert_error_string(verdict))));
    return cell_value(facts);
}

static bool push_certificate(Context *cx, Array *list, X509 *certificate) {
    BIO *out = openssl.BIO_new(openssl.BIO_s_mem());
    Value der = out && openssl.i2d_X509_bio(out, certificate) ? openssl_drain(cx, out) : throw_out_of_memory(cx);
    openssl.BIO_free(out);
    return der && array_push(cx, list, der);
}

/* (session, whether our own) gives DER, from the leaf up. */
static Value certificates(Context *cx, const Args *args) {
    SSL *ssl = TRY(session_of(cx, args))->ssl;
    bool is_own = to_boolean(arg(args, 1));
    X509 *leaf = is_own ? libssl.SSL_get_certificate(ssl) : libssl.SSL_get0_peer_certificate(ssl);
    OPENSSL_STACK *chain = is_own ? NULL : (OPENSSL_STACK *)libssl.SSL_get0_verified_chain(ssl);
    if (is_own) libssl.SSL_ctrl(ssl, SSL_CTRL_GET_CHAIN_CERTS, 0, &chain);
    Array *list = array_new(cx, 0);
    if (leaf) TRY(push_certificate(cx, list, leaf));
    /* The verified chain starts with the leaf, and our own does not. */
    for (int i = !is_own; i < openssl.OPENSSL_sk_num(chain); i++)
        TRY(push_certificate(cx, list, openssl.OPENSSL_sk_value(chain, i)));
    return cell_value(list);
}

/* (session) gives what resumes it, or undefined. The variant tells whether to give only the server's ticket. */
static Value resumption(Context *cx, const Args *args) {
    SSL_SESSION *state = libssl.SSL_get_session(TRY(session_of(cx, args))->ssl);
    if (!state) return VALUE_UNDEFINED;
    if (!callee_variant(args)) return tls_pack_session(cx, state);
    const uint8_t *ticket;
    size_t size;
    libssl.SSL_SESSION_get0_ticket(state, &ticket, &size);
    return ticket ? cell_value(buffer_new(cx, ticket, size)) : VALUE_UNDEFINED;
}

/* (session) gives the peer's key for the exchange, or undefined. */
static Value ephemeral_key(Context *cx, const Args *args) {
    EVP_PKEY *key = NULL;
    libssl.SSL_ctrl(TRY(session_of(cx, args))->ssl, SSL_CTRL_GET_PEER_TMP_KEY, 0, &key);
    return key ? openssl_wrap(cx, HANDLE_KEY, key) : VALUE_UNDEFINED;
}

/* (session) gives pairs of OpenSSL's names for a kind of signature and its digest. */
static Value shared_signatures(Context *cx, const Args *args) {
    SSL *ssl = TRY(session_of(cx, args))->ssl;
    Array *list = array_new(cx, 0);
    for (int i = 0, kind, digest; libssl.SSL_get_shared_sigalgs(ssl, i, &kind, &digest, NULL, NULL, NULL); i++) {
        Array *pair = TRY(array_from(
            cx, VALUES(text_value(cx, openssl.OBJ_nid2sn(kind)), text_value(cx, openssl.OBJ_nid2sn(digest)))));
        TRY(array_push(cx, list, cell_value(pair)));
    }
    return cell_value(list);
}

/* (session, whether the peer's) gives the handshake's Finished message, or undefined. */
static Value finished_message(Context *cx, const Args *args) {
    uint8_t message[EVP_MAX_MD_SIZE];
    size_t size = (to_boolean(arg(args, 1)) ? libssl.SSL_get_peer_finished : libssl.SSL_get_finished)(
        TRY(session_of(cx, args))->ssl, message, sizeof message);
    return size ? cell_value(buffer_new(cx, message, MIN(size, sizeof message))) : VALUE_UNDEFINED;
}

/* (session, size, label, context or undefined) */
static Value keying_material(Context *cx, const Args *args) {
    SSL *ssl = TRY(session_of(cx, args))->ssl;
    Bytes label, context = {0};
    TRY(bytes_of(cx, arg(args, 2), &label) && (is_undefined(arg(args, 3)) || bytes_of(cx, args->values[3], &context)));
    TypedArray *out = TRY(buffer_new(cx, NULL, (uint32_t)int_arg(args, 1)));
    int status = libssl.SSL_export_keying_material(ssl, out->data, out->length, (char *)label.data, label.size,
                                                   context.data, context.size, context.data != NULL);
    return openssl_done(cx, status, "Failed to export keying material") ? cell_value(out) : EXCEPTION;
}

const PropertySpec tls_sessions_binding[] = {
    METHOD("create", new_session, 4),
    METHOD("offer", offer, 5),
    METHOD("demand", demand, 4),
    METHOD("setScope", set_scope, 2),
    METHOD("useContext", use_context, 2),
    METHOD("limitRecords", limit_records, 2),
    METHOD_VARIANT("feed", put_bytes, 2, false),
    METHOD_VARIANT("write", put_bytes, 2, true),
    METHOD("takeOutput", take_output, 1),
    METHOD_VARIANT("handshake", handshake, 1, false),
    METHOD_VARIANT("renegotiate", handshake, 1, true),
    METHOD("read", read_plain, 1),
    METHOD("sayGoodbye", say_goodbye, 1),
    METHOD("close", close_session, 1),
    METHOD("facts", facts, 1),
    METHOD("certificates", certificates, 2),
    METHOD_VARIANT("pack", resumption, 1, false),
    METHOD_VARIANT("ticket", resumption, 1, true),
    METHOD("ephemeralKey", ephemeral_key, 1),
    METHOD("sharedSignatures", shared_signatures, 1),
    METHOD("finishedMessage", finished_message, 2),
    METHOD("keyingMaterial", keying_material, 4),
    {0},
};
