/* builtins/intl/tag.h: Unicode BCP 47 locale identifiers. ICU is loaded before any of this is used. */
#pragma once

#include "base/base.h"

/* A longer tag is refused. Texts have twice the room, since canonical forms and options can add to them. */
enum { TAG_LIMIT = 255, TAG_SIZE = 2 * TAG_LIMIT, TYPE_SIZE = 64, KEYWORDS_MAX = 32 };

typedef struct Keyword {
    char key[3];
    char type[TYPE_SIZE];
} Keyword;

typedef struct Tag {
    char language[9], script[5], region[4];
    /* Each subtag in these has a dash before it. */
    char variants[TAG_SIZE], attributes[TAG_SIZE];
    char before[TAG_SIZE], after[TAG_SIZE]; /* the extensions that sort before and after `u` */
    Keyword keywords[KEYWORDS_MAX];         /* sorted; "true" is the empty type */
    size_t keyword_count;
} Tag;

/* Spec: IsStructurallyValidLanguageTag. Puts the case and the order in canonical form. */
bool tag_parse(const char *text, Tag *tag);
/* Replaces deprecated subtags, by CLDR's tables. */
void tag_replace_aliases(Tag *tag);
/* Without `whole` it is the base name, with no extensions. */
void tag_print(const Tag *tag, bool whole, char out[TAG_SIZE]);
void tag_to_icu(const Tag *tag, bool whole, char out[TAG_SIZE]);
bool tag_from_icu(const char *id, Tag *tag);
/* Adds or removes the likely script and region. */
void tag_apply_likely_subtags(Tag *tag, bool adds);

/* NULL if absent. */
const char *tag_keyword(const Tag *tag, const char *key);
/* Takes any case, and canonicalizes. */
void tag_set_keyword(Tag *tag, const char *key, const char *type);
void canonicalize_type(const char *key, char type[TYPE_SIZE]);

bool is_language_subtag(const char *text);
bool is_script_subtag(const char *text);
bool is_region_subtag(const char *text);
/* Spec: the `type` nonterminal. */
bool is_type_sequence(const char *text);
