/* builtins/intl/i18n.h: the part of ICU that Intl needs. Its handle also reaches the common library's functions. */
#pragma once

#include "builtins/icu_text.h"

#include <unicode/ubrk.h>
#include <unicode/ucal.h>
#include <unicode/ucol.h>
#include <unicode/ucurr.h>
#include <unicode/udat.h>
#include <unicode/udateintervalformat.h>
#include <unicode/udatpg.h>
#include <unicode/uldnames.h>
#include <unicode/ulistformatter.h>
#include <unicode/unumberformatter.h>
#include <unicode/unumberrangeformatter.h>
#include <unicode/unumsys.h>
#include <unicode/upluralrules.h>
#include <unicode/ureldatefmt.h>
#include <unicode/ures.h>

/* clang-format off */
#define I18N_FUNCTIONS(X) \
    X(uloc_getDefault) X(uloc_forLanguageTag) X(uloc_toLanguageTag) X(uloc_addLikelySubtags) X(uloc_minimizeSubtags) \
    X(uloc_toUnicodeLocaleType) X(uloc_toLegacyType) X(uloc_getCharacterOrientation) X(ures_open) X(ures_openDirect) \
    X(ures_close) X(ures_getByKey) X(ures_getUTF8StringByKey) X(uenum_next) X(uenum_close) \
    X(ubrk_open) X(ubrk_clone) X(ubrk_close) X(ubrk_setText) X(ubrk_following) X(ubrk_previous) X(ubrk_getRuleStatus) \
    X(ucol_open) X(ucol_close) X(ucol_setAttribute) X(ucol_getAttribute) X(ucol_strcoll) X(ucol_strcollUTF8) \
    X(ucol_getKeywordValuesForLocale) X(ucol_getKeywordValues) \
    X(ucal_open) X(ucal_close) X(ucal_getType) X(ucal_getAttribute) X(ucal_getDayOfWeekType) X(ucal_setGregorianChange) \
    X(ucal_getKeywordValuesForLocale) X(ucal_openTimeZoneIDEnumeration) X(ucal_getHostTimeZone) \
    X(ucal_clone) X(ucal_get) X(ucal_setMillis) X(ucal_setTimeZone) X(udat_formatCalendarForFields) \
    X(udat_open) X(udat_close) X(udat_toPattern) X(udat_formatForFields) X(udat_getCalendar) \
    X(udatpg_open) X(udatpg_close) X(udatpg_getBestPatternWithOptions) X(udatpg_getSkeleton) \
    X(udatpg_getDefaultHourCycle) X(udatpg_getFieldDisplayName) \
    X(udtitvfmt_open) X(udtitvfmt_close) X(udtitvfmt_openResult) X(udtitvfmt_closeResult) X(udtitvfmt_resultAsValue) \
    X(udtitvfmt_formatCalendarToResult) X(ufieldpositer_open) X(ufieldpositer_close) X(ufieldpositer_next) \
    X(ufmtval_getString) X(ufmtval_nextPosition) X(ucfpos_open) X(ucfpos_close) X(ucfpos_getCategory) \
    X(ucfpos_getField) X(ucfpos_getIndexes) \
    X(unumf_openForSkeletonAndLocale) X(unumf_close) X(unumf_openResult) X(unumf_closeResult) X(unumf_resultAsValue) \
    X(unumf_formatDouble) X(unumf_formatDecimal) X(unumrf_openForSkeletonWithCollapseAndIdentityFallback) \
    X(unumrf_close) X(unumrf_openResult) X(unumrf_closeResult) X(unumrf_resultAsValue) X(unumrf_formatDecimalRange) \
    X(unumsys_open) X(unumsys_openByName) X(unumsys_close) X(unumsys_getName) X(unumsys_isAlgorithmic) \
    X(unumsys_openAvailableNames) X(ucurr_getDefaultFractionDigits) X(ucurr_openISOCurrencies) \
    X(uplrules_openForType) X(uplrules_close) X(uplrules_selectFormatted) X(uplrules_selectForRange) \
    X(uplrules_getKeywords) X(ulistfmt_openForType) X(ulistfmt_close) X(ulistfmt_openResult) X(ulistfmt_closeResult) \
    X(ulistfmt_resultAsValue) X(ulistfmt_formatStringsToResult) \
    X(ureldatefmt_open) X(ureldatefmt_close) X(ureldatefmt_openResult) X(ureldatefmt_closeResult) \
    X(ureldatefmt_resultAsValue) X(ureldatefmt_formatToResult) X(ureldatefmt_formatNumericToResult) \
    X(uldn_openForContext) X(uldn_close) X(uldn_localeDisplayName) X(uldn_regionDisplayName) \
    X(uldn_scriptDisplayName) X(uldn_keyValueDisplayName) X(ucurr_getName) X(unum_open) X(unum_setAttribute)
/* clang-format on */

LIBRARY_DECLARE(i18n, I18N_FUNCTIONS);

[[nodiscard]] bool intl_load(Context *cx);
