#include "builtins/intl/tag.h"

#include "base/unicode.h"
#include "builtins/intl/i18n.h"

#include <stdio.h>
#include <stdlib.h>

static bool is_made_of(const char *text, size_t min, size_t max, bool letters, bool digits) {
    size_t length = 0;
    while ((letters && is_ascii_letter((uint8_t)text[length])) || (digits && is_ascii_digit((uint8_t)text[length])))
        length++;
    return !text[length] && length >= min && length <= max;
}

static bool is_alphanumeric(const char *text, size_t min, size_t max) {
    return is_made_of(text, min, max, true, true);
}

bool is_language_subtag(const char *text) {
    return is_made_of(text, 2, 8, true, false) && strlen(text) != 4;
}

bool is_script_subtag(const char *text) {
    return is_made_of(text, 4, 4, true, false);
}

bool is_region_subtag(const char *text) {
    return is_made_of(text, 2, 2, true, false) || is_made_of(text, 3, 3, false, true);
}

static bool is_variant_subtag(const char *text) {
    return is_alphanumeric(text, is_ascii_digit((uint8_t)text[0]) ? 4 : 5, 8);
}

/* Subtags in lower case, ending with an empty one. */
typedef struct Subtags {
    char text[TAG_LIMIT + 1];
    char *items[TAG_LIMIT / 2 + 2], **next;
} Subtags;

static bool split(const char *text, Subtags *out) {
    size_t length = strlen(text), count = 0;
    if (length > TAG_LIMIT) return false;
    for (size_t i = 0, start = 0; i <= length; i++) {
        out->text[i] = (char)(text[i] == '-' ? 0 : is_ascii_letter((uint8_t)text[i]) ? text[i] | 0x20 : text[i]);
        if (out->text[i]) continue;
        if (i == start) return false;
        out->items[count++] = out->text + start;
        start = i + 1;
    }
    out->items[count] = out->text + length;
    out->next = out->items;
    return true;
}

bool is_type_sequence(const char *text) {
    Subtags subtags;
    if (strlen(text) >= TYPE_SIZE || !split(text, &subtags)) return false;
    while (is_alphanumeric(*subtags.next, 3, 8)) subtags.next++;
    return !**subtags.next;
}

static void append(char text[TAG_SIZE], const char *separator, const char *addition) {
    size_t length = strlen(text);
    if (*addition) snprintf(text + length, TAG_SIZE - length, "%s%s", separator, addition);
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Appends a run of subtags in order, each once. False if one repeats. */
static bool append_sorted(char out[TAG_SIZE], char **from, char **to) {
    bool is_distinct = true;
    qsort(from, (size_t)(to - from), sizeof *from, compare_texts);
    for (char **item = from; item < to; item++) {
        bool repeats = item > from && !strcmp(item[-1], *item);
        if (!repeats) append(out, "-", *item);
        is_distinct &= !repeats;
    }
    return is_distinct;
}

static void take_capitalized(Subtags *subtags, char *out, size_t capitals) {
    memcpy(out, *subtags->next, strlen(*subtags->next) + 1);
    subtags->next++;
    for (size_t i = 0; i < capitals; i++) out[i] = (char)(is_ascii_letter((uint8_t)out[i]) ? out[i] & ~0x20 : out[i]);
}

static bool parse_language_id(Subtags *subtags, Tag *tag) {
    *tag = (Tag){0};
    if (!is_language_subtag(*subtags->next)) return false;
    take_capitalized(subtags, tag->language, 0);
    if (is_script_subtag(*subtags->next)) take_capitalized(subtags, tag->script, 1);
    if (is_region_subtag(*subtags->next)) take_capitalized(subtags, tag->region, 2);
    char **first = subtags->next;
    while (is_variant_subtag(*subtags->next)) subtags->next++;
    return append_sorted(tag->variants, first, subtags->next);
}

/* Reads keys and their types. A key of `u` ends with a letter, and one of `t` with a digit. */
static bool parse_keywords(Subtags *subtags, Tag *tag, bool is_transform) {
    while (is_alphanumeric(*subtags->next, 2, 2)) {
        const char *key = *subtags->next++;
        char type[TAG_SIZE] = "";
        while (is_alphanumeric(*subtags->next, 3, 8)) append(type, *type ? "-" : "", *subtags->next++);
        if (is_transform ? !is_ascii_letter((uint8_t)key[0]) || !is_ascii_digit((uint8_t)key[1]) || !*type
                         : is_ascii_digit((uint8_t)key[1]))
            return false;
        if (strlen(type) >= TYPE_SIZE) return false;
        if (!tag_keyword(tag, key)) tag_set_keyword(tag, key, type);
    }
    return true;
}

static bool parse_transform(Subtags *subtags, char out[TAG_SIZE]) {
    Tag source = {0};
    if (is_language_subtag(*subtags->next)) {
        if (!parse_language_id(subtags, &source)) return false;
        char name[TAG_SIZE];
        tag_replace_aliases(&source);
        tag_print(&source, false, name);
        for (char *at = name; *at; at++) *at |= 0x20;
        append(out, "-", name);
    }
    if (!parse_keywords(subtags, &source, true)) return false;
    for (Keyword *field = source.keywords; field < source.keywords + source.keyword_count; field++) {
        append(out, "-", field->key);
        append(out, "-", *field->type ? field->type : "true");
    }
    return true;
}

static bool parse_extension(Subtags *subtags, Tag *tag, const char *singleton) {
    char **first = subtags->next, *out = *singleton < 'u' ? tag->before : tag->after;
    if (*singleton == 'u') {
        while (is_alphanumeric(*subtags->next, 3, 8)) subtags->next++;
        append_sorted(tag->attributes, first, subtags->next);
        if (!parse_keywords(subtags, tag, false)) return false;
    } else {
        append(out, "-", singleton);
        if (*singleton == 't' && !parse_transform(subtags, out)) return false;
        while (*singleton != 't' && is_alphanumeric(*subtags->next, *singleton == 'x' ? 1 : 2, 8))
            append(out, "-", *subtags->next++);
    }
    return subtags->next > first && strlen(*subtags->next) <= 1;
}

bool tag_parse(const char *text, Tag *tag) {
    static const char order[] = "0123456789abcdefghijklmnopqrstuvwyzx";
    Subtags subtags;
    if (!split(text, &subtags) || !parse_language_id(&subtags, tag) || strlen(*subtags.next) > 1) return false;
    char **starts[sizeof order] = {0};
    for (char **item = subtags.next; **item; item++) {
        if ((*item)[1]) continue;
        const char *place = strchr(order, **item);
        if (!place || starts[place - order]) return false;
        starts[place - order] = item;
        if (**item == 'x') break;
    }
    for (size_t i = 0; order[i]; i++) {
        if (!starts[i]) continue;
        subtags.next = starts[i] + 1;
        if (!parse_extension(&subtags, tag, *starts[i]) || (order[i] == 'x' && **subtags.next)) return false;
    }
    return true;
}

void tag_print(const Tag *tag, bool whole, char out[TAG_SIZE]) {
    snprintf(out, TAG_SIZE, "%s", tag->language);
    append(out, "-", tag->script);
    append(out, "-", tag->region);
    append(out, "", tag->variants);
    if (!whole) return;
    append(out, "", tag->before);
    if (tag->keyword_count || *tag->attributes) append(out, "-", "u");
    append(out, "", tag->attributes);
    for (size_t i = 0; i < tag->keyword_count; i++) {
        append(out, "-", tag->keywords[i].key);
        append(out, "-", tag->keywords[i].type);
    }
    append(out, "", tag->after);
}

void tag_to_icu(const Tag *tag, bool whole, char out[TAG_SIZE]) {
    char text[TAG_SIZE];
    UErrorCode status = U_ZERO_ERROR;
    tag_print(tag, whole, text);
    i18n.uloc_forLanguageTag(text, out, TAG_SIZE, NULL, &status);
    if (status != U_ZERO_ERROR) snprintf(out, TAG_SIZE, "%s", tag->language);
}

bool tag_from_icu(const char *id, Tag *tag) {
    char text[TAG_SIZE];
    UErrorCode status = U_ZERO_ERROR;
    i18n.uloc_toLanguageTag(id, text, TAG_SIZE, false, &status);
    return status == U_ZERO_ERROR && tag_parse(text, tag);
}

void tag_apply_likely_subtags(Tag *tag, bool adds) {
    char id[TAG_SIZE], result[TAG_SIZE];
    UErrorCode status = U_ZERO_ERROR;
    Tag likely = *tag;
    *likely.variants = 0;
    tag_to_icu(&likely, false, id);
    i18n.uloc_addLikelySubtags(*id ? id : "und", result, TAG_SIZE, &status);
    if (!adds) i18n.uloc_minimizeSubtags(result, id, TAG_SIZE, &status);
    if (status == U_ZERO_ERROR && tag_from_icu(adds ? result : id, &likely))
        memcpy(tag, &likely, offsetof(Tag, variants));
}

const char *tag_keyword(const Tag *tag, const char *key) {
    for (size_t i = 0; i < tag->keyword_count; i++) {
        if (!strcmp(tag->keywords[i].key, key)) return tag->keywords[i].type;
    }
    return NULL;
}

void canonicalize_type(const char *key, char type[TYPE_SIZE]) {
    for (char *at = type; *at; at++) *at |= 0x20;
    const char *canonical = !strcmp(type, "islamicc") ? "islamic-civil" : i18n.uloc_toUnicodeLocaleType(key, type);
    if (canonical && canonical != type) snprintf(type, TYPE_SIZE, "%s", canonical);
}

void tag_set_keyword(Tag *tag, const char *key, const char *type) {
    Keyword *place = tag->keywords, *end = place + tag->keyword_count;
    while (place < end && strcmp(place->key, key) < 0) place++;
    if (!tag_keyword(tag, key)) {
        if (tag->keyword_count == KEYWORDS_MAX) return;
        memmove(place + 1, place, (size_t)(end - place) * sizeof *place);
        memcpy(place->key, key, sizeof place->key);
        tag->keyword_count++;
    }
    snprintf(place->type, TYPE_SIZE, "%s", type);
    canonicalize_type(key, place->type);
    if (!strcmp(place->type, "true")) *place->type = 0;
}

/* ---- Aliases */

/* Gives the replacement with dashes for underscores. */
static bool find_alias(const char *table, const char *name, char out[TAG_SIZE]) {
    UErrorCode status = U_ZERO_ERROR;
    UResourceBundle *bundle = i18n.ures_openDirect(NULL, "metadata", &status);
    const char *const path[] = {"alias", table, name};
    for (size_t i = 0; i < COUNT_OF(path); i++) i18n.ures_getByKey(bundle, path[i], bundle, &status);
    i18n.ures_getUTF8StringByKey(bundle, "replacement", out, &(int32_t){TAG_SIZE}, true, &status);
    i18n.ures_close(bundle);
    for (char *at = out; U_SUCCESS(status) && (at = strchr(at, '_'));) *at = '-';
    return U_SUCCESS(status);
}

/* Applies the rule for `language`, followed by `subtag` unless that is empty. */
static bool replace_language(Tag *tag, const char *language, const char *subtag) {
    char name[TAG_SIZE], text[TAG_SIZE];
    Tag replacement;
    snprintf(name, sizeof name, "%s", language);
    append(name, "_", subtag);
    if (!find_alias("language", name, text) || !tag_parse(text, &replacement)) return false;
    if (strcmp(replacement.language, "und")) memcpy(tag->language, replacement.language, sizeof tag->language);
    if (!*tag->script) memcpy(tag->script, replacement.script, sizeof tag->script);
    if (!*tag->region || subtag == tag->region) memcpy(tag->region, replacement.region, sizeof tag->region);
    return true;
}

static void replace_variants(Tag *tag) {
    Subtags variants;
    char text[TAG_SIZE];
    if (!*tag->variants || !split(tag->variants + 1, &variants)) return;
    *tag->variants = 0;
    for (; **variants.next; variants.next++) {
        if (replace_language(tag, tag->language, *variants.next) || replace_language(tag, "und", *variants.next))
            continue;
        append(tag->variants, "-", find_alias("variant", *variants.next, text) ? text : *variants.next);
    }
}

void tag_replace_aliases(Tag *tag) {
    char text[TAG_SIZE];
    replace_variants(tag);
    if (!*tag->region || !replace_language(tag, tag->language, tag->region)) replace_language(tag, tag->language, "");
    if (*tag->script && find_alias("script", tag->script, text)) memcpy(tag->script, text, sizeof tag->script - 1);
    if (!*tag->region || !find_alias("territory", tag->region, text)) return;
    /* A region that was split becomes the part where the language is likeliest, or else the first. */
    Tag likely = *tag;
    *likely.region = 0;
    tag_apply_likely_subtags(&likely, true);
    const char *region = *likely.region && strstr(text, likely.region) ? likely.region : text;
    snprintf(tag->region, sizeof tag->region, "%.*s", (int)strcspn(region, " "), region);
}
