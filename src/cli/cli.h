/* cli/cli.h: the `bide` command, which uses only the public headers. */
#pragma once

#include <bide/tools.h>
#include <sys/stat.h>

enum { EXIT_USAGE = 9 };

typedef enum { SETUP_ENV_FILE, SETUP_INCLUDE, SETUP_REQUIRE, SETUP_IMPORT, SETUP_KIND_COUNT } SetupKind;

/* Something to do before the program. */
typedef struct Setup {
    SetupKind kind;
    const char *argument;
} Setup;

typedef struct Command {
    bide_options engine;
    bide_inspect_options inspect;
    unsigned compared_loops; /* a bit for each bide_loop_policy */
    bool profiles;
    const char *key_log_path;
    bide_source_kind kind;
    const char *code; /* of -e or -p */
    bool prints, is_interactive, has_test262, has_gc, has_engine, needs_tls_13, refuses_tls_13, shows_help,
        shows_engine_help, shows_version;
    long timeout;     /* in milliseconds; 0 for none */
    int script_index; /* of the first argument that is not an option */
    Setup *setups;    /* has room for one per argument */
    int setup_count;
} Command;

/* By bide_loop_policy, ending with NULL. */
extern const char *const loop_names[];

/* Prints one line and returns false if the arguments are wrong. Takes out those that only `explain` needs. */
bool command_parse(Command *command, int *count, char **arguments);
void command_print_help(void);
void command_print_engine_help(void);

/* Prints why a call failed, and returns the exit code for it. */
int report_failure(bide_runtime *runtime);
/* Reads a stream to its end. The result is terminated, and the caller's to free; NULL on failure. */
char *read_all(int descriptor, size_t *size);

/* Each returns the exit code. */
int repl_run(bide_runtime *runtime);
int run_command(const Command *command, int count, char **arguments);
int compare_loops(const Command *command, int count, char **arguments);
/* `arguments` start with the name of the subcommand. Returns the exit code. */
int lower_main(int count, char **arguments);

/* ---- outputs.c */

bool is_same_file(const struct stat *first, const struct stat *second);
/* Prints that the output `path` is an input, and returns false. */
bool report_overwrite(const char *path);
/* Prints one line and returns false if an option names an input, or a script, as its output. `file` may be NULL. */
bool check_outputs(const Command *command, const char *file);

/* ---- shutdown.c */

/* How long a process that must stop waits for a reader that accepts nothing, in milliseconds. */
constexpr int STALL_TIMEOUT = 1000;

/* Makes each fatal signal call shutdown_finish first. `input_flags` are those of standard input. */
void shutdown_install(int input_flags);
/* Until it is called with NULL, the first fatal signal only interrupts `runtime`, so that reports can be completed. */
void shutdown_defer(bide_runtime *runtime);
/* The signal that was deferred, or 0. Stops the timer that would end the process if the interrupt has no effect. */
int shutdown_take_signal(void);
/* Restores standard input, which other processes share, and completes queued writes. Async-signal-safe. */
void shutdown_finish(int stall_timeout);
/* Ends the process by the signal's default action. */
[[noreturn]] void shutdown_raise(int signal_number);
