/* bide/tools.h: rewriting programs, and watching them run. Failures follow the rules of bide/bide.h. */
#ifndef BIDE_TOOLS_H
#define BIDE_TOOLS_H

#include "bide.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Output files. These functions return 0 or a negative errno. ---- */

/* A file that replaces `path` completely or not at all, even if the process is killed. A symbolic link is followed, and
 * a device or a pipe is written directly. */
typedef struct bide_output bide_output;

/* A new file gets `mode`, less the umask. A replaced one retains its mode. */
BIDE_API int bide_output_new(const char *path, unsigned mode, bide_output **out);
/* The descriptor to write to, which `output` owns. */
BIDE_API int bide_output_descriptor(const bide_output *output);
/* Whether committing would replace the file at `path`, under any of its names. */
BIDE_API bool bide_output_replaces(const bide_output *output, const char *path);
BIDE_API int bide_output_commit(bide_output *output);
/* Discards the content unless it was committed. `output` may be NULL. */
BIDE_API void bide_output_free(bide_output *output);

/* ---- Lowering ---- */

typedef enum {
    BIDE_TO_STATE_MACHINE, /* leaves no async function and no generator */
    BIDE_TO_GENERATORS,    /* leaves no async function */
} bide_lower_target;

/* Zero is the default for each member. */
typedef struct bide_lower_options {
    bide_lower_target target;
    bool for_of;           /* also spell out every for-of loop */
    bool source_map;       /* also make a version 3 source map */
    bide_source_kind kind; /* BIDE_DETECT goes by the syntax */
    const char *name;      /* of the source, in errors */
    const char *map_name;  /* of the source, in the map; NULL means `name` */
} bide_lower_options;

/* Both texts end with a zero byte that their sizes leave out. */
typedef struct bide_lowered {
    char *code;
    size_t code_size;
    char *map; /* NULL unless asked for; the code does not refer to it */
    size_t map_size;
} bide_lowered;

/* Rewrites the functions that suspend, and copies everything else. It runs none of the source. `options` may be NULL.
 * Invalid source throws a SyntaxError, and what cannot be lowered faithfully an Error; bide_describe_error shows the
 * place of either. After a success the caller owns `out`, and frees it before the runtime. */
BIDE_API bool bide_lower(bide_runtime *runtime, const char *source, size_t size, const bide_lower_options *options,
                         bide_lowered *out);
BIDE_API void bide_lowered_free(bide_runtime *runtime, bide_lowered *lowered);

/* ---- Inspecting ---- */

/* An account takes over the process's standard output and standard error until it is finished. */
typedef enum {
    BIDE_EXPLAIN_NOTHING,
    BIDE_EXPLAIN_TEXT,  /* each step, on standard output, with what it printed */
    BIDE_EXPLAIN_PAGE,  /* the same as one HTML file; the program's output passes through */
    BIDE_EXPLAIN_ORDER, /* on standard output, each printed line with a tab and the step that printed it */
} bide_explain_format;

/* Zero leaves each tool off. Files appear, complete, in bide_inspect_finish, which fails rather than replace a file
 * that the program has loaded. */
typedef struct bide_inspect_options {
    bide_explain_format explain;
    const char *page_path;    /* for BIDE_EXPLAIN_PAGE */
    const char *trace_path;   /* Chrome trace JSON */
    const char *profile_path; /* a .cpuprofile of the calling thread; takes over SIGPROF */
    bool report_pending;      /* list what is still waiting, through bide_options.print, on finishing */
    int report_signal;        /* and on this signal */
} bide_inspect_options;

/* Call it before any script is loaded. No tool changes the order in which a program runs. */
BIDE_API bool bide_inspect_start(bide_runtime *runtime, const bide_inspect_options *options);
/* Does nothing if inspection has not started. */
BIDE_API bool bide_inspect_finish(bide_runtime *runtime);

#ifdef __cplusplus
}
#endif

#endif
