/* base/icu.h: the part of ICU's common library that the language itself needs. */
#pragma once

#include "base/library.h"

#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/uscript.h>
#include <unicode/uset.h>
#include <unicode/ustring.h>

#define ICU_FILE(name) "lib" name ".so." U_ICU_VERSION_SHORT
#define ICU_PACKAGE "libicu" U_ICU_VERSION_SHORT

/* clang-format off */
#define ICU_FUNCTIONS(X) \
    X(u_hasBinaryProperty) X(u_foldCase) X(u_strToLower) X(u_strToUpper) X(u_getPropertyEnum) X(u_getPropertyName) \
    X(u_getPropertyValueEnum) X(u_getPropertyValueName) X(u_getBinaryPropertySet) X(uset_openEmpty) X(uset_close) \
    X(uset_applyIntPropertyValue) X(uset_getItemCount) X(uset_getItem) X(unorm2_getNFCInstance) \
    X(unorm2_getNFDInstance) X(unorm2_getNFKCInstance) X(unorm2_getNFKDInstance) X(unorm2_normalize) X(u_errorName)
/* clang-format on */

LIBRARY_DECLARE(icu, ICU_FUNCTIONS);
