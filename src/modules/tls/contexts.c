/* modules/tls/contexts.c: what TLS sessions share: a key, its certificates, whom to trust and what to allow. */
#include "base/descriptors.h"
#include "modules/tls/tls.h"

LIBRARY_DEFINE(libssl, LIBSSL_FUNCTIONS, "libssl.so.3", "libssl3");

typedef struct SecureContext {
    Object object;
    SSL_CTX *settings;
} SecureContext;

static void finalize_context(Context *cx, Object *object) {
    libssl.SSL_CTX_free(((SecureContext *)object)->settings);
}

static const ObjectClass context_class = {"SecureContext", .size = sizeof(SecureContext), .weight = 32 << 10,
                                          .finalize = finalize_context};

SSL_CTX *tls_settings_of(Context *cx, Value value) {
    SecureContext *context = as_instance(value, &context_class);
    if (!context)
        FAIL(throw_coded(cx, INTRINSIC_TypeError, "ERR_TLS_INVALID_CONTEXT", "context must be a SecureContext"));
    return context->settings;
}

/* (lowest version, highest version, seconds that a session can be resumed for) */
static Value new_context(Context *cx, const Args *args) {
    if (!LIBRARY_LOAD(libssl)) return throw_error(cx, INTRINSIC_Error, "%s", libssl.library.error);
    SecureContext *context = object_create(cx, &context_class, NULL);
    SSL_CTX *settings = context->settings = libssl.SSL_CTX_new(libssl.TLS_method());
    TRY(openssl_check(cx, settings != NULL, "Failed to make a TLS context"));
    libssl.SSL_CTX_ctrl(settings, SSL_CTRL_SET_MIN_PROTO_VERSION, int_arg(args, 0), NULL);
    libssl.SSL_CTX_ctrl(settings, SSL_CTRL_SET_MAX_PROTO_VERSION, int_arg(args, 1), NULL);
    libssl.SSL_CTX_ctrl(settings, SSL_CTRL_MODE, SSL_MODE_RELEASE_BUFFERS, NULL);
    libssl.SSL_CTX_ctrl(settings, SSL_CTRL_SET_DH_AUTO, 1, NULL);
    /* The script limits how often a client may renegotiate. */
    libssl.SSL_CTX_set_options(settings, SSL_OP_NO_COMPRESSION | SSL_OP_ALLOW_CLIENT_RENEGOTIATION);
    libssl.SSL_CTX_set_timeout(settings, int_arg(args, 2));
    tls_hook_context(settings);
    return cell_value(context);
}

/* Both authorities and roots are trusted, but a server names only the first when it asks for a certificate. */
typedef enum { OWN_CHAIN, AUTHORITIES, ROOTS, REVOCATIONS } PemRole;

static bool add_from_pem(SSL_CTX *settings, BIO *source, PemRole role, bool is_first, int *status) {
    X509_STORE *store = libssl.SSL_CTX_get_cert_store(settings);
    if (role == REVOCATIONS) {
        X509_CRL *list = TRY(openssl.PEM_read_bio_X509_CRL(source, NULL, openssl_give_password, NULL));
        *status = openssl.X509_STORE_add_crl(store, list) &&
                  openssl.X509_STORE_set_flags(store, X509_V_FLAG_CRL_CHECK | X509_V_FLAG_CRL_CHECK_ALL);
        openssl.X509_CRL_free(list);
        return true;
    }
    X509 *certificate = TRY(openssl.PEM_read_bio_X509_AUX(source, NULL, openssl_give_password, NULL));
    if (role != OWN_CHAIN) {
        *status = openssl.X509_STORE_add_cert(store, certificate) &&
                  (role == ROOTS || libssl.SSL_CTX_add_client_CA(settings, certificate));
    } else {
        *status = is_first ? libssl.SSL_CTX_use_certificate(settings, certificate)
                           : (int)libssl.SSL_CTX_ctrl(settings, SSL_CTRL_CHAIN_CERT, 1, certificate);
    }
    openssl.X509_free(certificate);
    return true;
}

/* (context, PEM). The variant is a PemRole. A text with no authority in it is no error, as in Node. */
static Value add_pem(Context *cx, const Args *args) {
    SSL_CTX *settings = TRY(tls_settings_of(cx, arg(args, 0)));
    Bytes text;
    TRY(bytes_of(cx, arg(args, 1), &text));
    BIO *source = openssl.BIO_new_mem_buf(text.data, (int)MIN(text.size, INT32_MAX));
    PemRole role = callee_variant(args);
    int status = role == AUTHORITIES || role == ROOTS;
    bool is_first = true;
    while (source && add_from_pem(settings, source, role, is_first, &status) && status > 0) is_first = false;
    openssl.BIO_free(source);
    KEEP_ALIVE(text.data);
    if (status > 0 || role == REVOCATIONS) openssl.ERR_clear_error();
    return openssl_done(cx, status, role == REVOCATIONS ? "Failed to parse CRL" : "Failed to read PEM");
}

/* OpenSSL reports success even if it cannot open the file of roots. */
static void load_system_roots(void *settings) {
    libssl.SSL_CTX_set_default_verify_paths(settings);
}

static Value trust_system(Context *cx, const Args *args) {
    if (call_with_free_descriptors(load_system_roots, TRY(tls_settings_of(cx, arg(args, 0))))) return VALUE_UNDEFINED;
    return throw_system_error(cx, -EMFILE, "open", nullptr);
}

/* (context) makes every trusted certificate a trust anchor, including an intermediate one. */
static Value allow_partial_chain(Context *cx, const Args *args) {
    X509_STORE *store = libssl.SSL_CTX_get_cert_store(TRY(tls_settings_of(cx, arg(args, 0))));
    return openssl_done(cx, openssl.X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN),
                        "Failed to set allowPartialTrustChain");
}

/* (context, PEM) returns the size of the prime in bits, or undefined if the text has no Diffie-Hellman parameters. */
static Value use_dh_parameters(Context *cx, const Args *args) {
    constexpr int MIN_BIT_COUNT = 1024;
    SSL_CTX *settings = TRY(tls_settings_of(cx, arg(args, 0)));
    Bytes text;
    TRY(bytes_of(cx, arg(args, 1), &text));
    BIO *source = openssl.BIO_new_mem_buf(text.data, (int)MIN(text.size, INT32_MAX));
    EVP_PKEY *parameters = source ? openssl.PEM_read_bio_Parameters(source, nullptr) : nullptr;
    openssl.BIO_free(source);
    KEEP_ALIVE(text.data);
    openssl.ERR_clear_error();
    int bit_count = parameters && openssl.EVP_PKEY_is_a(parameters, "DH") ? openssl.EVP_PKEY_get_bits(parameters) : 0;
    if (bit_count >= MIN_BIT_COUNT && libssl.SSL_CTX_set0_tmp_dh_pkey(settings, parameters)) {
        libssl.SSL_CTX_ctrl(settings, SSL_CTRL_SET_DH_AUTO, 0, nullptr);
        return int_value(bit_count);
    }
    openssl.EVP_PKEY_free(parameters);
    if (!bit_count) return VALUE_UNDEFINED;
    if (bit_count >= MIN_BIT_COUNT) return throw_openssl(cx, openssl_take_error(), "Failed to set dhparam");
    return throw_coded(cx, INTRINSIC_TypeError, "ERR_INVALID_ARG_VALUE", "DH parameter is less than 1024 bits");
}

/* (context, key) */
static Value use_key(Context *cx, const Args *args) {
    return openssl_done(cx,
                        libssl.SSL_CTX_use_PrivateKey(TRY(tls_settings_of(cx, arg(args, 0))),
                                                      TRY(openssl_unwrap(cx, arg(args, 1), HANDLE_KEY))),
                        "Failed to use the key");
}

/* (context, PKCS #12, password). Its other certificates both complete the chain and are trusted. */
static Value use_bundle(Context *cx, const Args *args) {
    SSL_CTX *settings = TRY(tls_settings_of(cx, arg(args, 0)));
    Bytes bytes;
    TRY(bytes_of(cx, arg(args, 1), &bytes));
    const char *password = TRY(require_text(cx, arg(args, 2), "passphrase"));
    BIO *source = openssl.BIO_new_mem_buf(bytes.data, (int)MIN(bytes.size, INT32_MAX));
    PKCS12 *bundle = source ? openssl.d2i_PKCS12_bio(source, NULL) : NULL;
    openssl.BIO_free(source);
    KEEP_ALIVE(bytes.data);
    EVP_PKEY *key = NULL;
    X509 *certificate = NULL;
    STACK_OF(X509) *others = NULL;
    bool is_open = bundle && openssl.PKCS12_parse(bundle, password, &key, &certificate, &others);
    bool ok = is_open && key && certificate && libssl.SSL_CTX_use_certificate(settings, certificate) &&
              libssl.SSL_CTX_use_PrivateKey(settings, key);
    for (int i = 0; i < openssl.OPENSSL_sk_num((OPENSSL_STACK *)others); i++) {
        X509 *other = openssl.OPENSSL_sk_value((OPENSSL_STACK *)others, i);
        ok = ok && libssl.SSL_CTX_ctrl(settings, SSL_CTRL_CHAIN_CERT, 1, other) &&
             openssl.X509_STORE_add_cert(libssl.SSL_CTX_get_cert_store(settings), other);
        openssl.X509_free(other);
    }
    openssl.OPENSSL_sk_free((OPENSSL_STACK *)others);
    openssl.X509_free(certificate);
    openssl.EVP_PKEY_free(key);
    openssl.PKCS12_free(bundle);
    return openssl_done(
        cx, ok, is_open && !key ? "Unable to load private key from PFX data" : "Unable to load PFX certificate");
}

/* (context, SSL_OP bits) */
static Value add_options(Context *cx, const Args *args) {
    /* JavaScript's bitwise operators return a negative number when bit 31 is set. */
    double number = number_arg(args, 1);
    uint64_t bits = number >= 0 && number < 0x1p64 ? (uint64_t)number : (uint32_t)int_arg(args, 1);
    libssl.SSL_CTX_set_options(TRY(tls_settings_of(cx, arg(args, 0))), bits);
    return VALUE_UNDEFINED;
}

typedef enum { CIPHERS, SUITES, GROUPS, SIGNATURES } ListKind;

/* (context, names with colons between). The variant is a ListKind. */
static Value set_list(Context *cx, const Args *args) {
    SSL_CTX *settings = TRY(tls_settings_of(cx, arg(args, 0)));
    const char *names = TRY(require_text(cx, arg(args, 1), "names"));
    switch (callee_variant(args)) {
    case CIPHERS: return openssl_done(cx, libssl.SSL_CTX_set_cipher_list(settings, names), "Failed to set ciphers");
    case SUITES: return openssl_done(cx, libssl.SSL_CTX_set_ciphersuites(settings, names), "Failed to set ciphers");
    case GROUPS:
        return openssl_done(cx, libssl.SSL_CTX_ctrl(settings, SSL_CTRL_SET_GROUPS_LIST, 0, (void *)names),
                            "Failed to set ECDH curve");
    default:
        return openssl_done(cx, libssl.SSL_CTX_ctrl(settings, SSL_CTRL_SET_SIGALGS_LIST, 0, (void *)names),
                            "Failed to set sigalgs");
    }
}

/* (context) */
static Value cipher_names(Context *cx, const Args *args) {
    OPENSSL_STACK *ciphers = (OPENSSL_STACK *)libssl.SSL_CTX_get_ciphers(TRY(tls_settings_of(cx, arg(args, 0))));
    Array *names = array_new(cx, 0);
    for (int i = 0; i < openssl.OPENSSL_sk_num(ciphers); i++)
        TRY(array_push(cx, names, text_value(cx, libssl.SSL_CIPHER_get_name(openssl.OPENSSL_sk_value(ciphers, i)))));
    return cell_value(names);
}

const PropertySpec tls_contexts_binding[] = {
    METHOD("create", new_context, 3),
    METHOD("addOptions", add_options, 2),
    METHOD_VARIANT("useChain", add_pem, 2, OWN_CHAIN),
    METHOD_VARIANT("trust", add_pem, 2, AUTHORITIES),
    METHOD_VARIANT("trustRoots", add_pem, 2, ROOTS),
    METHOD_VARIANT("revoke", add_pem, 2, REVOCATIONS),
    METHOD("trustSystem", trust_system, 1),
    METHOD("allowPartialChain", allow_partial_chain, 1),
    METHOD("useDhParameters", use_dh_parameters, 2),
    METHOD("useKey", use_key, 2),
    METHOD("useBundle", use_bundle, 3),
    METHOD_VARIANT("setCiphers", set_list, 2, CIPHERS),
    METHOD_VARIANT("setSuites", set_list, 2, SUITES),
    METHOD_VARIANT("setGroups", set_list, 2, GROUPS),
    METHOD_VARIANT("setSignatures", set_list, 2, SIGNATURES),
    METHOD("cipherNames", cipher_names, 1),
    {0},
};
