/* cli/repl.c: the read-eval-print loop. Lines are read on the thread pool, so timers and I/O go on meanwhile. */
#include "cli.h"

#include <dlfcn.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct Editor {
    /* From libedit; all NULL without it, or without a terminal. */
    char *(*readline)(const char *prompt);
    int (*add_history)(const char *line);
    int (*write_history)(const char *path);
    char history_path[4096];
    const char *prompt;
    char *line;        /* NULL at the end of the input, and after Ctrl+C */
    bool is_abandoned; /* by Ctrl+C */
} Editor;

static const char HELP[] = ".break  drop unfinished input, as Ctrl+C does\n"
                           ".exit   leave, as Ctrl+D does\n"
                           ".help   print this";

/* For the signal handler: the runtime while it is evaluating, and the thread that waits for a line while it does. */
static bide_runtime *volatile busy_runtime;
static pthread_t reader;
static atomic_bool is_reading, was_interrupted;

/* A read ends only if its own thread takes the signal. */
static void on_interrupt(int signal_number) {
    if (busy_runtime) {
        bide_interrupt(busy_runtime);
    } else if (is_reading) {
        was_interrupted = true;
        if (!pthread_equal(reader, pthread_self())) pthread_kill(reader, signal_number);
    }
}

static void editor_open(Editor *editor) {
    if (!isatty(STDIN_FILENO)) return;
    void *library = dlopen("libedit.so.2", RTLD_NOW);
    if (!library) {
        puts("For history and line editing, install the Debian package libedit2.");
        return;
    }
    setlocale(LC_CTYPE, "C.UTF-8"); /* or libedit drops whatever is not ASCII */
    editor->readline = dlsym(library, "readline");
    editor->add_history = dlsym(library, "add_history");
    editor->write_history = dlsym(library, "write_history");
    int (*read_history)(const char *path) = dlsym(library, "read_history");
    const char *home = getenv("HOME");
    if (!home) return;
    snprintf(editor->history_path, sizeof editor->history_path, "%s/.bide_history", home);
    read_history(editor->history_path);
}

static char *read_edited(Editor *editor) {
    char *line = editor->readline(editor->prompt);
    if (line && *line) editor->add_history(line);
    if (line && *editor->history_path) editor->write_history(editor->history_path);
    return line;
}

static char *read_plain(const char *prompt) {
    fputs(prompt, stdout);
    fflush(stdout);
    size_t capacity = 0;
    char *line = NULL;
    if (getline(&line, &capacity, stdin) >= 0) {
        line[strcspn(line, "\r\n")] = '\0';
        return line;
    }
    clearerr(stdin);
    free(line);
    return NULL;
}

static int read_line(void *data) {
    Editor *editor = data;
    reader = pthread_self();
    was_interrupted = false;
    is_reading = true;
    editor->line = editor->readline ? read_edited(editor) : read_plain(editor->prompt);
    is_reading = false;
    editor->is_abandoned = !editor->line && was_interrupted;
    return 0;
}

static void show(bide_runtime *runtime, const char *prefix, bide_value value) {
    const char *text = bide_inspect(runtime, value, isatty(STDOUT_FILENO) && !getenv("NO_COLOR"));
    if (!text) bide_catch(runtime);
    bide_flush_writes(STALL_TIMEOUT);
    printf("%s%s\n", prefix, text ? text : "(a value that cannot be shown)");
    fflush(stdout);
}

static bool show_uncaught(bide_runtime *runtime, bide_value error, bide_value promise) {
    show(runtime, "Uncaught ", error);
    return true;
}

/* Input that looks like both a block and an object is an object. */
static bide_value evaluate(bide_runtime *runtime, const char *source) {
    const char *start = source + strspn(source, " \t"), *last = strrchr(source, '}');
    char *wrapped = NULL, *check = NULL;
    if (*start == '{' && last && !last[1 + strspn(last + 1, " \t\n")] && asprintf(&wrapped, "(%s)", source) >= 0) {
        bool parses =
            asprintf(&check, "async () => %s", wrapped) >= 0 && bide_eval(runtime, check, BIDE_TERMINATED, "REPL");
        if (parses) source = wrapped;
        if (!parses) bide_catch(runtime);
    }
    busy_runtime = runtime;
    bide_value result = bide_eval_interactive(runtime, source, "REPL");
    busy_runtime = NULL;
    free(wrapped);
    free(check);
    return result;
}

static void evaluate_and_show(bide_runtime *runtime, const char *source) {
    bide_value result = evaluate(runtime, source);
    if (result && bide_set(runtime, bide_global(runtime), "_", result)) {
        show(runtime, "", result);
    } else if (bide_stop_reason(runtime) != BIDE_EXITED) {
        show(runtime, "Uncaught ", bide_catch(runtime));
    }
}

int repl_run(bide_runtime *runtime) {
    static Editor editor; /* a pool thread may still be reading into it when the process ends */
    printf("bide %s. Type .exit or press Ctrl+D to leave.\n", bide_version());
    editor_open(&editor);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    if (!bide_start_source(runtime, "", 0, "REPL", BIDE_DETECT)) return report_failure(runtime);
    bide_on_uncaught(runtime, show_uncaught);
    char *source = NULL;
    while (!bide_stop_reason(runtime)) {
        editor.prompt = source ? "... " : "> ";
        bide_blocking_future reading = bide_blocking(read_line, NULL, &editor);
        if (bide_block_on(bide_runtime_loop(runtime), &reading.future)) break;
        if (editor.is_abandoned) puts("\n(To exit, press Ctrl+D or type .exit)");
        char *line = editor.is_abandoned ? strdup(".break") : editor.line, *joined = NULL;
        if (!line) break;
        if (strcmp(line, ".help") == 0) {
            puts(HELP);
            free(line);
            continue;
        }
        bool leaves = strcmp(line, ".exit") == 0, is_dropped = strcmp(line, ".break") == 0;
        if (!leaves && !is_dropped && asprintf(&joined, "%s%s\n", source ? source : "", line) < 0) joined = NULL;
        free(line);
        free(source);
        source = joined;
        if (leaves) break;
        if (!source || bide_is_incomplete(runtime, source)) continue;
        if (source[strspn(source, " \t\n")]) evaluate_and_show(runtime, source);
        free(source);
        source = NULL;
    }
    free(source);
    if (!bide_stop_reason(runtime)) bide_eval(runtime, "globalThis.process?.exit()", BIDE_TERMINATED, "REPL");
    return bide_stop_reason(runtime) ? report_failure(runtime) : EXIT_SUCCESS;
}
