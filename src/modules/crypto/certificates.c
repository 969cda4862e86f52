/* modules/crypto/certificates.c: reading X.509 certificates, and the signed keys that SPKAC holds. */
#include "modules/crypto/openssl.h"

static X509 *read_certificate(Context *cx, Value value) {
    Bytes text;
    TRY(bytes_of(cx, value, &text));
    BIO *source = openssl.BIO_new_mem_buf(text.data, (int)MIN(text.size, INT32_MAX));
    X509 *certificate = source ? openssl.PEM_read_bio_X509_AUX(source, NULL, openssl_give_password, NULL) : NULL;
    openssl.BIO_free(source);
    unsigned long pem_error = openssl_take_error();
    if (!certificate) certificate = openssl.d2i_X509(NULL, &(const uint8_t *){text.data}, (long)text.size);
    openssl.ERR_clear_error();
    if (!certificate) throw_openssl(cx, pem_error, "Failed to parse certificate");
    return certificate;
}

static Value object_name(Context *cx, const ASN1_OBJECT *object, bool is_numeric) {
    char text[128] = "";
    openssl.OBJ_obj2txt(text, sizeof text, object, is_numeric);
    return text_value(cx, text);
}

/* Returns the string in UTF-8, or undefined if it is malformed. */
static Value decode_asn1_string(Context *cx, const ASN1_STRING *string) {
    uint8_t *text = nullptr;
    int size = openssl.ASN1_STRING_to_UTF8(&text, string);
    Value result = size < 0 ? VALUE_UNDEFINED : cell_value(string_from_utf8(cx, (char *)text, (size_t)size));
    openssl.CRYPTO_free(text, __FILE__, __LINE__);
    return result;
}

/* Returns [type, value] for each attribute of a distinguished name. */
static Value list_attributes(Context *cx, const X509_NAME *name) {
    Array *list = array_new(cx, 0);
    for (int i = 0; i < openssl.X509_NAME_entry_count(name); i++) {
        const X509_NAME_ENTRY *entry = openssl.X509_NAME_get_entry(name, i);
        const ASN1_OBJECT *object = openssl.X509_NAME_ENTRY_get_object(entry);
        int nid = openssl.OBJ_obj2nid(object);
        Value type = TRY(nid == NID_undef ? object_name(cx, object, true) : text_value(cx, openssl.OBJ_nid2sn(nid)));
        Value value = TRY(decode_asn1_string(cx, openssl.X509_NAME_ENTRY_get_data(entry)));
        TRY(array_push(cx, list, cell_value(TRY(array_from(cx, VALUES(type, value))))));
    }
    return cell_value(list);
}

static Value format_directory_name(Context *cx, const X509_NAME *name) {
    BIO *text = openssl.BIO_new(openssl.BIO_s_mem());
    if (!text) return throw_out_of_memory(cx);
    openssl.X509_NAME_print_ex(text, name, 0, XN_FLAG_RFC2253 & ~(ASN1_STRFLGS_ESC_MSB | ASN1_STRFLGS_ESC_CTRL));
    Value bytes = openssl_drain(cx, text);
    openssl.BIO_free(text);
    return bytes;
}

/* Returns [type identifier, text or undefined]. */
static Value read_other_name(Context *cx, const OTHERNAME *name) {
    bool is_text = name->value->type == V_ASN1_UTF8STRING || name->value->type == V_ASN1_IA5STRING;
    Value text = TRY(is_text ? decode_asn1_string(cx, name->value->value.asn1_string) : VALUE_UNDEFINED);
    return cell_value(array_from(cx, VALUES(TRY(object_name(cx, name->type_id, true)), text)));
}

static Value read_general_name(Context *cx, const GENERAL_NAME *name) {
    switch (name->type) {
    case GEN_OTHERNAME: return read_other_name(cx, name->d.otherName);
    case GEN_DIRNAME: return format_directory_name(cx, name->d.directoryName);
    case GEN_RID: return object_name(cx, name->d.registeredID, true);
    case GEN_X400:
    case GEN_EDIPARTY: return VALUE_UNDEFINED;
    default: return cell_value(buffer_new(cx, name->d.ia5->data, (size_t)name->d.ia5->length));
    }
}

/* Adds [a GENERAL_NAME's type, its content, `label`]. */
static void push_name(Context *cx, Array *list, const GENERAL_NAME *name, Value label) {
    Value content = read_general_name(cx, name);
    if (content) array_push(cx, list, cell_value(array_from(cx, VALUES(int_value(name->type), content, label))));
}

static Value alternative_names(Context *cx, X509 *certificate) {
    void *names = openssl.X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
    Array *list = array_new(cx, 0);
    for (int i = 0; i < openssl.OPENSSL_sk_num(names); i++)
        push_name(cx, list, openssl.OPENSSL_sk_value(names, i), VALUE_UNDEFINED);
    openssl.GENERAL_NAMES_free(names);
    return cell_value(list);
}

static Value access_names(Context *cx, X509 *certificate) {
    void *entries = openssl.X509_get_ext_d2i(certificate, NID_info_access, NULL, NULL);
    Array *list = array_new(cx, 0);
    for (int i = 0; i < openssl.OPENSSL_sk_num(entries); i++) {
        ACCESS_DESCRIPTION *entry = openssl.OPENSSL_sk_value(entries, i);
        push_name(cx, list, entry->location, object_name(cx, entry->method, false));
    }
    openssl.AUTHORITY_INFO_ACCESS_free(entries);
    return cell_value(list);
}

static Value extended_usages(Context *cx, X509 *certificate) {
    void *usages = openssl.X509_get_ext_d2i(certificate, NID_ext_key_usage, NULL, NULL);
    if (!usages) return VALUE_UNDEFINED;
    Array *list = array_new(cx, 0);
    for (int i = 0; i < openssl.OPENSSL_sk_num(usages); i++)
        array_push(cx, list, object_name(cx, openssl.OPENSSL_sk_value(usages, i), true));
    openssl.EXTENDED_KEY_USAGE_free(usages);
    return cell_value(list);
}

static bool list_facts(Context *cx, X509 *certificate, BIO *text, Object *facts) {
    const unsigned long style = ASN1_STRFLGS_ESC_2253 | ASN1_STRFLGS_ESC_CTRL | ASN1_STRFLGS_UTF8_CONVERT |
                                XN_FLAG_SEP_MULTILINE | XN_FLAG_FN_SN;
    openssl.i2d_X509_bio(text, certificate);
    TRY(put(cx, facts, ATOM(raw), openssl_drain(cx, text)));
    openssl.X509_NAME_print_ex(text, openssl.X509_get_subject_name(certificate), 0, style);
    TRY(put(cx, facts, ATOM(subject), openssl_drain(cx, text)));
    openssl.X509_NAME_print_ex(text, openssl.X509_get_issuer_name(certificate), 0, style);
    TRY(put(cx, facts, ATOM(issuer), openssl_drain(cx, text)));
    openssl.ASN1_TIME_print(text, openssl.X509_get0_notBefore(certificate));
    TRY(put(cx, facts, ATOM(validFrom), openssl_drain(cx, text)));
    openssl.ASN1_TIME_print(text, openssl.X509_get0_notAfter(certificate));
    TRY(put(cx, facts, ATOM(validTo), openssl_drain(cx, text)));
    openssl.i2a_ASN1_INTEGER(text, openssl.X509_get0_serialNumber(certificate));
    TRY(put(cx, facts, ATOM(serialNumber), openssl_drain(cx, text)));
    TRY(put(cx, facts, ATOM(subjectAttributes), list_attributes(cx, openssl.X509_get_subject_name(certificate))));
    TRY(put(cx, facts, ATOM(issuerAttributes), list_attributes(cx, openssl.X509_get_issuer_name(certificate))));
    const X509_ALGOR *algorithm;
    openssl.X509_get0_signature(nullptr, &algorithm, certificate);
    TRY(put(cx, facts, ATOM(signatureAlgorithm), object_name(cx, algorithm->algorithm, false)));
    TRY(put(cx, facts, ATOM(signatureAlgorithmOid), object_name(cx, algorithm->algorithm, true)));
    TRY(put(cx, facts, ATOM(ca), boolean_value(openssl.X509_check_ca(certificate) == 1)));
    TRY(put(cx, facts, ATOM(names), alternative_names(cx, certificate)));
    TRY(put(cx, facts, ATOM(access), access_names(cx, certificate)));
    TRY(put(cx, facts, ATOM(usages), extended_usages(cx, certificate)));
    EVP_PKEY *key = openssl.X509_get_pubkey(certificate);
    openssl.ERR_clear_error();
    return !key || put(cx, facts, ATOM(key), openssl_wrap(cx, HANDLE_KEY, key));
}

/* (PEM or DER) */
static Value certificate_facts(Context *cx, const Args *args) {
    X509 *certificate = TRY(read_certificate(cx, arg(args, 0)));
    BIO *text = openssl.BIO_new(openssl.BIO_s_mem());
    Object *facts = object_new(cx);
    bool ok = text ? list_facts(cx, certificate, text, facts) : throw_out_of_memory(cx);
    openssl.BIO_free(text);
    openssl.X509_free(certificate);
    return ok ? cell_value(facts) : EXCEPTION;
}

/* (certificate, the key that should have signed it or the certificate that should have issued it) */
static Value check_certificate(Context *cx, const Args *args) {
    X509 *certificate = TRY(read_certificate(cx, arg(args, 0)));
    EVP_PKEY *key = openssl_peek(arg(args, 1), HANDLE_KEY);
    X509 *issuer = key ? NULL : read_certificate(cx, arg(args, 1));
    bool holds = key ? openssl.X509_verify(certificate, key) > 0
                     : issuer && openssl.X509_check_issued(issuer, certificate) == X509_V_OK;
    openssl.X509_free(issuer);
    openssl.X509_free(certificate);
    openssl.ERR_clear_error();
    return key || issuer ? boolean_value(holds) : EXCEPTION;
}

/* (certificate, name, X509_CHECK_FLAG bits) gives the name that matched, or undefined. The variant is a GEN_ type. */
static Value match_name(Context *cx, const Args *args) {
    const char *name = TRY(require_text(cx, arg(args, 1), "name"));
    X509 *certificate = TRY(read_certificate(cx, arg(args, 0)));
    unsigned flags = (unsigned)int_arg(args, 2);
    char *matched = NULL;
    int status = callee_variant(args) == GEN_DNS     ? openssl.X509_check_host(certificate, name, 0, flags, &matched)
                 : callee_variant(args) == GEN_EMAIL ? openssl.X509_check_email(certificate, name, 0, flags)
                                                     : openssl.X509_check_ip_asc(certificate, name, flags);
    Value result = status == 1 ? text_value(cx, matched ? matched : name) : VALUE_UNDEFINED;
    openssl.CRYPTO_free(matched, __FILE__, __LINE__);
    openssl.X509_free(certificate);
    openssl.ERR_clear_error();
    return result;
}

/* (base64) gives [key, challenge, whether the key signed them], or undefined. */
static Value read_signed_key(Context *cx, const Args *args) {
    Bytes text;
    TRY(bytes_of(cx, arg(args, 0), &text));
    NETSCAPE_SPKI *signed_key = text.size && text.size <= INT32_MAX
                                    ? openssl.NETSCAPE_SPKI_b64_decode((char *)text.data, (int)text.size)
                                    : NULL;
    EVP_PKEY *key = signed_key ? openssl.NETSCAPE_SPKI_get_pubkey(signed_key) : NULL;
    Value result = VALUE_UNDEFINED;
    if (key) {
        const ASN1_IA5STRING *challenge = signed_key->spkac->challenge;
        Value handle = openssl_wrap(cx, HANDLE_KEY, key),
              holds = boolean_value(openssl.NETSCAPE_SPKI_verify(signed_key, key) > 0);
        Value bytes = cell_value(buffer_new(cx, challenge->data, (size_t)challenge->length));
        result = bytes ? cell_value(array_from(cx, VALUES(handle, bytes, holds))) : EXCEPTION;
    }
    openssl.NETSCAPE_SPKI_free(signed_key);
    openssl.ERR_clear_error();
    return result;
}

const PropertySpec certificates_binding[] = {
    METHOD("facts", certificate_facts, 1),
    METHOD("check", check_certificate, 2),
    METHOD_VARIANT("matchHost", match_name, 3, GEN_DNS),
    METHOD_VARIANT("matchEmail", match_name, 3, GEN_EMAIL),
    METHOD_VARIANT("matchAddress", match_name, 3, GEN_IPADD),
    METHOD("readSignedKey", read_signed_key, 1),
    {0},
};
