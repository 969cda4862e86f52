/* modules/crypto/primes.c: finding and testing primes. Numbers come and go as big-endian bytes. */
#include "host/work.h"
#include "modules/crypto/openssl.h"

typedef struct PrimeJob {
    Work work;
    BIGNUM *number, *modulus, *remainder;
    int bits; /* 0 to test `number` rather than find it */
    bool is_safe;
    int status;
    unsigned long error;
} PrimeJob;

/* Leaves `*out` alone for undefined. */
static bool read_number(Context *cx, Value value, BIGNUM **out) {
    Bytes bytes;
    if (is_undefined(value)) return true;
    TRY(bytes_of(cx, value, &bytes));
    if (bytes.size <= INT32_MAX) *out = openssl.BN_bin2bn(bytes.data, (int)bytes.size, NULL);
    return openssl_check(cx, *out != NULL, "The number is too long");
}

static Value number_bytes(Context *cx, const BIGNUM *number) {
    TypedArray *bytes = TRY(buffer_new(cx, NULL, (size_t)(openssl.BN_num_bits(number) + 7) / 8));
    openssl.BN_bn2bin(number, bytes->data);
    return cell_value(bytes);
}

static int run_job(Work *work) {
    PrimeJob *job = (PrimeJob *)work;
    job->status = job->bits ? openssl.BN_generate_prime_ex(job->number, job->bits, job->is_safe, job->modulus,
                                                           job->remainder, NULL)
                            : openssl.BN_check_prime(job->number, NULL, NULL);
    job->error = openssl_take_error();
    return 0;
}

static Value finish_job(Context *cx, Work *work, int error, Value kept) {
    PrimeJob *job = (PrimeJob *)work;
    if (job->bits ? job->status <= 0 : job->status < 0) return throw_openssl(cx, job->error, "The operation failed");
    return job->bits ? number_bytes(cx, job->number) : boolean_value(job->status);
}

static void free_job(Work *work) {
    PrimeJob *job = (PrimeJob *)work;
    openssl.BN_clear_free(job->number);
    openssl.BN_clear_free(job->modulus);
    openssl.BN_clear_free(job->remainder);
    free(job);
}

/* To test: (mode, number). To find: (mode, bits, whether it is safe, modulus, remainder). See work_perform for the
 * mode. */
static Value perform(Context *cx, const Args *args) {
    PrimeJob *job = calloc(1, sizeof *job);
    if (!job) return throw_out_of_memory(cx);
    *job = (PrimeJob){{run_job, finish_job, free_job}, .bits = int_arg(args, 1), .is_safe = to_boolean(arg(args, 2))};
    bool ok = job->bits
                  ? read_number(cx, arg(args, 3), &job->modulus) && read_number(cx, arg(args, 4), &job->remainder) &&
                        ((job->number = openssl.BN_new()) || throw_out_of_memory(cx))
                  : read_number(cx, arg(args, 1), &job->number);
    if (ok) return work_perform(cx, &job->work, sizeof *job, arg(args, 0), VALUE_UNDEFINED);
    free_job(&job->work);
    return EXCEPTION;
}

/* (the number of a MODP group in RFC 2409 or 3526) gives its prime, or undefined. */
static Value group_prime(Context *cx, const Args *args) {
    BIGNUM *(*const makers[])(BIGNUM *) = {
        [1] = openssl.BN_get_rfc2409_prime_768,   [2] = openssl.BN_get_rfc2409_prime_1024,
        [5] = openssl.BN_get_rfc3526_prime_1536,  [14] = openssl.BN_get_rfc3526_prime_2048,
        [15] = openssl.BN_get_rfc3526_prime_3072, [16] = openssl.BN_get_rfc3526_prime_4096,
        [17] = openssl.BN_get_rfc3526_prime_6144, [18] = openssl.BN_get_rfc3526_prime_8192,
    };
    uint32_t group = (uint32_t)int_arg(args, 0);
    if (group >= COUNT_OF(makers) || !makers[group]) return VALUE_UNDEFINED;
    BIGNUM *prime = makers[group](NULL);
    Value bytes = prime ? number_bytes(cx, prime) : throw_out_of_memory(cx);
    openssl.BN_clear_free(prime);
    return bytes;
}

const PropertySpec primes_binding[] = {
    METHOD("test", perform, 2),
    METHOD("find", perform, 5),
    METHOD("ofGroup", group_prime, 1),
    {0},
};
