#include "cli.h"
#include "watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void print_diagnostics(void *data, const char *bytes, size_t size) {
    fwrite(bytes, 1, size, stderr);
}

char *read_all(int descriptor, size_t *size) {
    char *text = NULL, chunk[65536];
    FILE *stream = open_memstream(&text, size);
    if (!stream) return NULL;
    ssize_t count;
    while ((count = read(descriptor, chunk, sizeof chunk)) > 0) fwrite(chunk, 1, (size_t)count, stream);
    int error = errno;
    if (fclose(stream) == 0 && count == 0) return text;
    free(text);
    errno = error;
    return NULL;
}

static void print_error(bide_runtime *runtime) {
    const char *text = bide_describe_error(runtime, bide_catch(runtime));
    if (text || bide_stop_reason(runtime) != BIDE_INTERRUPTED)
        fprintf(stderr, "%s\n", text ? text : "bide: an error was thrown that cannot be shown");
}

int report_failure(bide_runtime *runtime) {
    if (shutdown_take_signal()) return EXIT_FAILURE;
    shutdown_finish(bide_stop_reason(runtime) == BIDE_INTERRUPTED ? STALL_TIMEOUT : -1);
    switch (bide_stop_reason(runtime)) {
    case BIDE_INTERRUPTED: fputs(TIME_LIMIT_MESSAGE, stderr); return EXIT_FAILURE;
    case BIDE_OUT_OF_MEMORY: fputs("bide: the memory limit was reached\n", stderr); return EXIT_FAILURE;
    case BIDE_EXITED: return bide_exit_code(runtime);
    case BIDE_NOT_STOPPED: break;
    }
    int code = bide_exit_code(runtime);
    print_error(runtime);
    return bide_stop_reason(runtime) == BIDE_INTERRUPTED ? report_failure(runtime) : code;
}

static bool throw_unreadable(bide_runtime *runtime, const char *name) {
    return bide_throw_error(runtime, BIDE_ERROR, "Cannot read %s: %s", name, strerror(errno));
}

static bool include_script(bide_runtime *runtime, const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    size_t size;
    char *text = descriptor < 0 ? NULL : read_all(descriptor, &size);
    bool ok = text ? bide_eval(runtime, text, size, path) != BIDE_EXCEPTION : throw_unreadable(runtime, path);
    if (descriptor >= 0) close(descriptor);
    free(text);
    return ok;
}

static bool set_up(bide_runtime *runtime, const Command *command) {
    if (!(command->engine.loop == BIDE_LOOP_BROWSER ? bide_add_browser : bide_add_node)(runtime)) return false;
    if ((command->has_gc && !bide_add_gc(runtime)) || (command->has_engine && !bide_add_engine(runtime)) ||
        (command->has_test262 && !bide_add_test262(runtime)))
        return false;
    for (SetupKind kind = 0; kind < SETUP_KIND_COUNT; kind++) {
        for (const Setup *setup = command->setups; setup < command->setups + command->setup_count; setup++) {
            if (setup->kind != kind) continue;
            bool ok = kind == SETUP_ENV_FILE  ? bide_load_env_file(runtime, setup->argument)
                      : kind == SETUP_INCLUDE ? include_script(runtime, setup->argument)
                                              : bide_preload(runtime, setup->argument, kind == SETUP_IMPORT);
            if (!ok) return false;
        }
    }
    return true;
}

static bool start_code(bide_runtime *runtime, const Command *command, bide_source_kind kind) {
    bide_value result = bide_start_source(runtime, command->code, BIDE_TERMINATED, "[eval]", kind);
    if (!result || !command->prints || bide_stop_reason(runtime)) return result;
    bide_value console = bide_get(runtime, bide_global(runtime), "console");
    return bide_call(runtime, bide_get(runtime, console, "log"), console, &result, 1);
}

static bool start_input(bide_runtime *runtime, bide_source_kind kind) {
    size_t size;
    char *text = read_all(STDIN_FILENO, &size);
    if (!text) return throw_unreadable(runtime, "standard input");
    bool ok = bide_start_source(runtime, text, size, "[stdin]", kind);
    free(text);
    return ok;
}

static int run(bide_runtime *runtime, const Command *command, const char *file) {
    bide_source_kind kind = command->kind;
    if (kind == BIDE_DETECT && command->engine.loop == BIDE_LOOP_BROWSER) {
        const char *extension = file ? strrchr(file, '.') : NULL;
        kind = extension && strcmp(extension, ".mjs") == 0 ? BIDE_MODULE : BIDE_SCRIPT;
    }
    bool reads_input = !command->code && (!file || strcmp(file, "-") == 0);
    if (!set_up(runtime, command)) return report_failure(runtime);
    if (reads_input && !file && (command->is_interactive || isatty(STDIN_FILENO))) return repl_run(runtime);
    bool started = command->code ? start_code(runtime, command, kind)
                   : reads_input ? start_input(runtime, kind)
                                 : bide_start_file(runtime, file, kind);
    return started && bide_run(runtime) ? bide_exit_code(runtime) : report_failure(runtime);
}

/* Opens any standard descriptor that is closed, so that no file or socket can take its number. Returns the flags of
 * standard input, which reading changes for every process that shares it. */
static int secure_standard_streams(void) {
    int flags = 0;
    for (int descriptor = STDERR_FILENO; descriptor >= STDIN_FILENO; descriptor--) {
        while ((flags = fcntl(descriptor, F_GETFL)) < 0 && open("/dev/null", O_RDWR) >= 0) continue;
    }
    return flags;
}

/* A server needs far more descriptors than the usual soft limit. */
static void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur == limit.rlim_max) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

/* There is nothing to explain about a missing file, and a page would only report it and go on. Node also finds a main
 * file by adding an extension. */
static bool check_main_file(const char *path) {
    if (access(path, R_OK) == 0) return true;
    int error = errno;
    char longer[4096];
    snprintf(longer, sizeof longer, "%s.js", path);
    if (access(longer, R_OK) == 0) return true;
    fprintf(stderr, "bide: cannot open %s: %s\n", path, strerror(error));
    return false;
}

static int run_inspected(bide_runtime *runtime, const Command *command, Watchdog *watchdog, const char *file) {
    bide_inspect_options options = command->inspect;
    char profile_path[32];
    if (command->profiles && !options.profile_path) {
        snprintf(profile_path, sizeof profile_path, "CPU.%d.cpuprofile", (int)getpid());
        options.profile_path = profile_path;
    }
    bool needs_file = options.explain || command->engine.loop == BIDE_LOOP_BROWSER;
    if (needs_file && file && !command->code && strcmp(file, "-") != 0 && !check_main_file(file)) return EXIT_FAILURE;
    if (!options.explain && !options.trace_path && !options.profile_path && !options.report_pending)
        return run(runtime, command, file);
    if (!bide_inspect_start(runtime, &options)) return report_failure(runtime);
    shutdown_defer(runtime);
    int code = run(runtime, command, file);
    shutdown_defer(nullptr);
    shutdown_take_signal();
    watchdog_stop(watchdog);
    /* What stopped the program has been reported. */
    if (bide_stop_reason(runtime)) bide_catch(runtime);
    if (!bide_inspect_finish(runtime)) {
        print_error(runtime);
        code = code ? code : EXIT_FAILURE;
    }
    if (shutdown_take_signal()) shutdown_raise(shutdown_take_signal());
    return code;
}

int run_command(const Command *command, int count, char **arguments) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    raise_descriptor_limit();
    shutdown_install(secure_standard_streams());
    bide_runtime *runtime = bide_runtime_new(&command->engine);
    if (!runtime) {
        fputs("bide: out of memory\n", stderr);
        return EXIT_FAILURE;
    }
    bide_set_arguments(runtime, (const char *const *)arguments, count, command->script_index);
    Watchdog watchdog = {runtime, command->timeout};
    if (command->timeout && !watchdog_start(&watchdog)) return EXIT_FAILURE;
    int code = run_inspected(runtime, command, &watchdog, arguments[command->script_index]);
    shutdown_finish(bide_stop_reason(runtime) == BIDE_INTERRUPTED ? 0 : -1);
    watchdog_stop(&watchdog);
#ifdef __SANITIZE_ADDRESS__
    bide_runtime_free(runtime);
    return code;
#else
    /* Skips freeing the heap, and waiting for pool threads that may be blocked. */
    fflush(NULL);
    _exit(code);
#endif
}

int main(int count, char **arguments) {
    if (count > 1 && strcmp(arguments[1], "lower") == 0) return lower_main(count - 1, arguments + 1);
    Setup setups[count + 1];
    Command command = {.engine.print = print_diagnostics, .setups = setups};
    if (!command_parse(&command, &count, arguments)) return EXIT_USAGE;
    if (command.shows_help) command_print_help();
    if (command.shows_engine_help) command_print_engine_help();
    if (command.shows_version) printf("bide %s\n", bide_version());
    if (command.shows_help || command.shows_engine_help || command.shows_version) return EXIT_SUCCESS;
    if (!check_outputs(&command, arguments[command.script_index])) return EXIT_USAGE;
    return (command.compared_loops ? compare_loops : run_command)(&command, count, arguments);
}
