/* What the C tests share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                        \
    do {                                                                        \
        if (condition) break;                                                   \
        fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
        exit(EXIT_FAILURE);                                                     \
    } while (0)

static inline int same_text(const char *actual, const char *expected) {
    if (actual && strcmp(actual, expected) == 0) return 1;
    fprintf(stderr, "got \"%s\", not \"%s\"\n", actual ? actual : "(failure)", expected);
    return 0;
}
