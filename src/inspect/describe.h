/* inspect/describe.h: short names for functions, jobs, values and places. Nothing here runs script. */
#pragma once

#include "runtime/async/coroutine.h"

/* A place in the program's own source. `source` is 1 + an index into Describer.sources, or 0 for no place. In a
 * WebAssembly module, `line` is 1 and `column` is 1 + the byte offset. */
typedef struct Site {
    uint32_t source, line, column;
} Site;

typedef struct Describer {
    Context *cx;
    VECTOR(Source *) sources;
    uint32_t latest; /* the index that was asked for last */
    char *folder;    /* the working one, with its slash; NULL if unknown */
} Describer;

/* A label is terminated UTF-8 on one line, cut to fit. */
enum { LABEL_SIZE = 80 };

void describer_init(Describer *describer, Context *cx);
void describer_trace(Heap *heap, Describer *describer);
void describer_free(Describer *describer);

/* No place, for the host's own code. */
Site site_at(Describer *describer, Source *source, uint32_t position);
Site site_of_activation(Describer *describer, Activation at);
/* Where the async function or WebAssembly stack that `waiter` resumes is suspended. `code` is NULL if it is neither. */
Activation find_suspension(const Promise *waiter);
/* The path of a site's source, from the working folder if it is inside. */
void append_source_name(const Describer *describer, Text *out, uint32_t source);
/* Appends `before` and "file:line:column", if there is a place. */
void append_site(const Describer *describer, Text *out, const char *before, Site site);

/* A function's name, or else the start of its text. */
void append_code_name(Describer *describer, Text *out, const Code *code);
void append_preview(Context *cx, Text *out, Value value);

/* Each fills a label, and returns the place that goes with it. */
Site describe_function(Describer *describer, char label[LABEL_SIZE], const char *prefix, Value function);
Site describe_job(Describer *describer, char label[LABEL_SIZE], const Job *job);
/* The innermost place in the program that is running. The label, which may be NULL, is what it calls there. */
Site describe_caller(Describer *describer, char label[LABEL_SIZE]);
