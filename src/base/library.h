/* base/library.h: shared libraries that are loaded on first use, so that they cost nothing at start-up.
 *
 *     #define ZLIB_FUNCTIONS(X) X(deflate) X(inflate)
 *     LIBRARY_DECLARE(zlib, ZLIB_FUNCTIONS);                        after the library's own header
 *     LIBRARY_DEFINE(zlib, ZLIB_FUNCTIONS, "libz.so.1", "zlib1g");  in one .c file
 *
 *     if (!LIBRARY_LOAD(zlib)) return fail(zlib.library.error);
 *     zlib.deflate(&stream, Z_FINISH);
 *
 * A library is loaded once for the whole process, from any thread, and is never unloaded. A failure is not
 * cached: the next use tries again. */
#pragma once

#include "base/base.h"

#include <stdatomic.h>

typedef struct Library {
    const char *file;
    const char *symbols; /* the names in table order, each followed by a zero byte */
    const char *if_missing, *if_starved;
    const char *_Atomic error; /* what to tell the user, once loading has failed */
    atomic_bool loaded;
} Library;

/* Fills the function pointers that follow `library` in memory. */
bool library_load(Library *library);

#define LIBRARY_LOAD(name) \
    (LIKELY(atomic_load_explicit(&(name).library.loaded, memory_order_acquire)) || library_load(&(name).library))

/* Macros that rename a function, as ICU's do, apply to both the member and the symbol. */
#define LIBRARY_MEMBER(function) typeof(function) *function;
#define LIBRARY_QUOTE(function) #function
#define LIBRARY_SYMBOL(function) LIBRARY_QUOTE(function) "\0"

#define LIBRARY_DECLARE(name, FUNCTIONS) \
    extern struct name##_functions {     \
        Library library;                 \
        FUNCTIONS(LIBRARY_MEMBER)        \
    } name

#define LIBRARY_DEFINE(name, FUNCTIONS, file_name, package)                                         \
    struct name##_functions name = {                                                                \
        .library = {.file = file_name,                                                              \
                    .symbols = FUNCTIONS(LIBRARY_SYMBOL),                                           \
                    .if_missing = "Cannot load " file_name ": install the Debian package " package, \
                    .if_starved = "Cannot load " file_name ": too many open files"}}
