/* modules/crypto/jobs.c: the operations that are slow enough for the thread pool: deriving, generating and using keys.
 */
#include "host/work.h"
#include "modules/crypto/openssl.h"

typedef enum {
    DERIVE_BYTES,
    GENERATE,
    AGREE,
    ENCAPSULATE,
    DECAPSULATE,
    ENCRYPT,
    DECRYPT,
    SIGN,
    RECOVER,
    VERIFY,
    SIGN_MESSAGE,
    VERIFY_MESSAGE
} Operation;

typedef struct CryptoJob {
    Work work;
    Operation operation;
    OSSL_PARAM *params;
    EVP_PKEY *key, *peer, *generated;
    Bytes input, signature, output; /* `input` is the algorithm's name when there is no key */
    bool succeeded;
    unsigned long error;
} CryptoJob;

static bool derive_bytes(CryptoJob *job) {
    EVP_KDF *algorithm = openssl.EVP_KDF_fetch(NULL, (char *)job->input.data, NULL);
    EVP_KDF_CTX *state = algorithm ? openssl.EVP_KDF_CTX_new(algorithm) : NULL;
    bool ok = state &&
              (!job->output.size || openssl.EVP_KDF_derive(state, job->output.data, job->output.size, job->params) > 0);
    openssl.EVP_KDF_CTX_free(state);
    openssl.EVP_KDF_free(algorithm);
    return ok;
}

/* With "pbits", domain parameters are made first. */
static bool generate(CryptoJob *job, EVP_PKEY_CTX *state) {
    bool needs_domain = job->params->key && !strcmp(job->params->key, "pbits");
    TRY((needs_domain ? openssl.EVP_PKEY_paramgen_init : openssl.EVP_PKEY_keygen_init)(state) > 0);
    TRY(openssl.EVP_PKEY_CTX_set_params(state, job->params) > 0 &&
        openssl.EVP_PKEY_generate(state, needs_domain ? &job->peer : &job->generated) > 0);
    if (!needs_domain) return true;
    EVP_PKEY_CTX *second = openssl.EVP_PKEY_CTX_new_from_pkey(NULL, job->peer, NULL);
    bool ok =
        second && openssl.EVP_PKEY_keygen_init(second) > 0 && openssl.EVP_PKEY_generate(second, &job->generated) > 0;
    openssl.EVP_PKEY_CTX_free(second);
    return ok;
}

/* For keys that sign a message whole, as Ed25519's do. */
static bool use_on_message(CryptoJob *job) {
    EVP_MD_CTX *state = TRY(openssl.EVP_MD_CTX_new());
    Bytes in = job->input;
    bool ok = job->operation == SIGN_MESSAGE
                  ? openssl.EVP_DigestSignInit_ex(state, NULL, NULL, NULL, NULL, job->key, job->params) > 0 &&
                        openssl.EVP_DigestSign(state, job->output.data, &job->output.size, in.data, in.size) > 0
                  : openssl.EVP_DigestVerifyInit_ex(state, NULL, NULL, NULL, NULL, job->key, job->params) > 0;
    if (ok && job->operation == VERIFY_MESSAGE)
        job->output.size =
            openssl.EVP_DigestVerify(state, job->signature.data, job->signature.size, in.data, in.size) == 1;
    openssl.EVP_MD_CTX_free(state);
    return ok;
}

/* The output is the secret and then its encrypted form. With RSA, each is as long as the key. */
static bool encapsulate(CryptoJob *job, EVP_PKEY_CTX *state) {
    size_t half = job->output.size / 2, secret_size = half, sealed_size = half;
    return openssl.EVP_PKEY_encapsulate_init(state, job->params) > 0 &&
           openssl.EVP_PKEY_encapsulate(state, job->output.data + half, &sealed_size, job->output.data, &secret_size) >
               0;
}

#define TRANSFORM(name)                                           \
    (openssl.EVP_PKEY_##name##_init_ex(state, job->params) > 0 && \
     openssl.EVP_PKEY_##name(state, job->output.data, &job->output.size, job->input.data, job->input.size) > 0)

/* A verification leaves its answer in the output's size. */
static bool use_key(CryptoJob *job, EVP_PKEY_CTX *state) {
    switch (job->operation) {
    case GENERATE: return generate(job, state);
    case ENCRYPT: return TRANSFORM(encrypt);
    case DECRYPT: return TRANSFORM(decrypt);
    case SIGN: return TRANSFORM(sign);
    case RECOVER: return TRANSFORM(verify_recover);
    case ENCAPSULATE: return encapsulate(job, state);
    case DECAPSULATE:
        return openssl.EVP_PKEY_decapsulate_init(state, job->params) > 0 &&
               openssl.EVP_PKEY_decapsulate(state, job->output.data, &job->output.size, job->input.data,
                                            job->input.size) > 0;
    case AGREE:
        return openssl.EVP_PKEY_derive_init_ex(state, job->params) > 0 &&
               openssl.EVP_PKEY_derive_set_peer(state, job->peer) > 0 &&
               openssl.EVP_PKEY_derive(state, job->output.data, &job->output.size) > 0;
    case VERIFY:
        TRY(openssl.EVP_PKEY_verify_init_ex(state, job->params) > 0);
        job->output.size = openssl.EVP_PKEY_verify(state, job->signature.data, job->signature.size, job->input.data,
                                                   job->input.size) == 1;
        return true;
    default: return use_on_message(job);
    }
}

static int run_job(Work *work) {
    CryptoJob *job = (CryptoJob *)work;
    if (job->operation == DERIVE_BYTES) {
        job->succeeded = derive_bytes(job);
    } else {
        EVP_PKEY_CTX *state = job->key ? openssl.EVP_PKEY_CTX_new_from_pkey(NULL, job->key, NULL)
                                       : openssl.EVP_PKEY_CTX_new_from_name(NULL, (char *)job->input.data, NULL);
        job->succeeded = state && use_key(job, state);
        openssl.EVP_PKEY_CTX_free(state);
    }
    job->error = openssl_take_error();
    return 0;
}

static Value finish_job(Context *cx, Work *work, int error, Value kept) {
    CryptoJob *job = (CryptoJob *)work;
    if (!job->succeeded) return throw_openssl(cx, job->error, "The operation failed");
    if (job->operation == VERIFY || job->operation == VERIFY_MESSAGE) return boolean_value(job->output.size);
    if (job->operation != GENERATE) return cell_value(buffer_new(cx, job->output.data, job->output.size));
    openssl.EVP_PKEY_up_ref(job->generated);
    return openssl_wrap(cx, HANDLE_KEY, job->generated);
}

static void free_job(Work *work) {
    CryptoJob *job = (CryptoJob *)work;
    if (job->output.data) openssl.OPENSSL_cleanse(job->output.data, job->output.size);
    free(job->output.data);
    free(job->input.data);
    free(job->signature.data);
    openssl.EVP_PKEY_free(job->key);
    openssl.EVP_PKEY_free(job->peer);
    openssl.EVP_PKEY_free(job->generated);
    openssl.OSSL_PARAM_free(job->params);
    free(job);
}

static bool fill_job(Context *cx, CryptoJob *job, const Args *args) {
    Value extra = arg(args, 4);
    if ((job->key = openssl_peek(arg(args, 1), HANDLE_KEY))) openssl.EVP_PKEY_up_ref(job->key);
    if ((job->peer = openssl_peek(extra, HANDLE_KEY))) openssl.EVP_PKEY_up_ref(job->peer);
    job->params = TRY(openssl_params(cx, arg(args, 2)));
    job->input.data = (uint8_t *)TRY(work_copy(cx, arg(args, 3), &job->input.size));
    if (as_any_view(extra)) job->signature.data = (uint8_t *)TRY(work_copy(cx, extra, &job->signature.size));
    job->output.size = job->key ? (size_t)MAX(openssl.EVP_PKEY_get_size(job->key), 0) : (uint32_t)int_arg(args, 4);
    if (job->operation == ENCAPSULATE) job->output.size *= 2;
    job->output.data = malloc(job->output.size + 1);
    return job->output.data || throw_out_of_memory(cx);
}

/* (mode, key or undefined, parameters, input, a signature or a peer's key or a size). See work_perform for the mode. */
static Value perform(Context *cx, const Args *args) {
    CryptoJob *job = calloc(1, sizeof *job);
    if (!job) return throw_out_of_memory(cx);
    job->work = (Work){run_job, finish_job, free_job};
    job->operation = callee_variant(args);
    if (fill_job(cx, job, args)) {
        size_t weight = sizeof *job + job->input.size + job->signature.size + job->output.size;
        return work_perform(cx, &job->work, weight, arg(args, 0), VALUE_UNDEFINED);
    }
    free_job(&job->work);
    return EXCEPTION;
}

const PropertySpec crypto_jobs_binding[] = {
    METHOD_VARIANT("deriveBytes", perform, 5, DERIVE_BYTES),
    METHOD_VARIANT("generate", perform, 4, GENERATE),
    METHOD_VARIANT("agree", perform, 5, AGREE),
    METHOD_VARIANT("encapsulate", perform, 4, ENCAPSULATE),
    METHOD_VARIANT("decapsulate", perform, 4, DECAPSULATE),
    METHOD_VARIANT("encrypt", perform, 4, ENCRYPT),
    METHOD_VARIANT("decrypt", perform, 4, DECRYPT),
    METHOD_VARIANT("sign", perform, 4, SIGN),
    METHOD_VARIANT("recover", perform, 4, RECOVER),
    METHOD_VARIANT("verify", perform, 5, VERIFY),
    METHOD_VARIANT("signMessage", perform, 4, SIGN_MESSAGE),
    METHOD_VARIANT("verifyMessage", perform, 5, VERIFY_MESSAGE),
    {0},
};
