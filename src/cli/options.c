/* cli/options.c: the command line. */
#include "cli.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define OPTIONS(X) /* group, id, short name, long name, its value, help */ \
    X(RUNNING,    EVAL,        "-e", "--eval",        "CODE", "run CODE") \
    X(RUNNING,    PRINT,       "-p", "--print",       "CODE", "run CODE and print its value") \
    X(RUNNING,    INTERACTIVE, "-i", "--interactive", "",     "start the REPL even if standard input is not a terminal") \
    X(RUNNING,    SCRIPT,      "",   "--script",      "",     "FILE is a classic global script") \
    X(RUNNING,    MODULE,      "",   "--module",      "",     "FILE is an ES module") \
    X(RUNNING,    INPUT_TYPE,  "",   "--input-type",  "TYPE", "CODE or standard input is a `module` or `commonjs`") \
    X(RUNNING,    INCLUDE,     "-I", "--include",     "FILE", "run a classic script first; may repeat") \
    X(RUNNING,    REQUIRE,     "-r", "--require",     "NAME", "require a module first; may repeat") \
    X(RUNNING,    IMPORT,      "",   "--import",      "NAME", "import a module first; may repeat") \
    X(RUNNING,    ENV_FILE,    "",   "--env-file",    "FILE", "add the variables in FILE to the environment") \
    X(RUNNING,    KEEP_LINKS,  "",   "--preserve-symlinks", "", "do not follow symbolic links when naming a module") \
    X(RUNNING,    SOURCE_MAPS, "",   "--enable-source-maps", "", "show original places in stack traces, which bide always does") \
    X(RUNNING,    LOOP,        "",   "--loop",        "NAME", "the event loop: node (default), node10 or browser") \
    X(LIMITS,     MAX_MEMORY,  "",   "--max-memory",  "MB",   "stop a program that needs more memory") \
    X(LIMITS,     TIMEOUT,     "",   "--timeout",     "MS",   "stop a program that runs longer") \
    X(RUNNING,    NO_WARNINGS, "",   "--no-warnings", "",     "print no process warnings") \
    X(RUNNING,    NO_DEPRECATION, "", "--no-deprecation", "", "print no deprecation warnings") \
    X(RUNNING,    REJECTIONS,  "",   "--unhandled-rejections", "MODE", "throw (default), strict, warn, warn-with-error-code or none") \
    X(NETWORK,    HEADER_SIZE, "",   "--max-http-header-size", "SIZE", "the default limit of an HTTP head, in bytes (16384)") \
    X(NETWORK,    INSECURE_HTTP, "", "--insecure-http-parser", "", "accept ambiguous framing in node:http by default") \
    X(NETWORK,    ENV_PROXY,   "",   "--use-env-proxy", "",   "use the proxies in http_proxy, https_proxy and no_proxy") \
    X(NETWORK,    TLS_MIN_10,  "",   "--tls-min-v1.0", "",    "allow TLS 1.0 and 1.1 by default") \
    X(NETWORK,    TLS_MIN_13,  "",   "--tls-min-v1.3", "",    "allow only TLS 1.3 by default") \
    X(NETWORK,    TLS_MAX_12,  "",   "--tls-max-v1.2", "",    "do not allow TLS 1.3 by default") \
    X(NETWORK,    TLS_CIPHERS, "",   "--tls-cipher-list", "LIST", "the default ciphers of TLS, in OpenSSL's notation") \
    X(NETWORK,    TLS_KEYLOG,  "",   "--tls-keylog",  "FILE", "append the secrets of TLS connections to FILE, for Wireshark") \
    X(NETWORK,    SYSTEM_CA,   "",   "--use-system-ca", "",   "trust the system's root certificates, which bide always does") \
    X(NETWORK,    OPENSSL_CA,  "",   "--use-openssl-ca", "",  "trust OpenSSL's default certificates, which bide always does") \
    X(ENGINE,     EXPOSE_GC,   "",   "--expose-gc",   "",     "define gc()") \
    X(ENGINE,     EXPOSE_ENGINE, "", "--expose-engine", "",   "define engine.isCompiled()") \
    X(ENGINE,     TEST262,     "",   "--test262",     "",     "define $262 and print") \
    X(ENGINE,     JITLESS,     "",   "--jitless",     "",     "only interpret; there is then no WebAssembly") \
    X(ENGINE,     JIT_EAGER,   "",   "--jit-eager",   "",     "compile every function at once") \
    X(ENGINE,     GC_STRESS,   "",   "--gc-stress",   "",     "collect constantly") \
    X(ENGINE,     SLOW_ASYNC,  "",   "--slow-async",  "",     "take no shortcut in await and job queuing") \
    X(ENGINE,     DUMP,        "",   "--dump",        "LIST", "print any of ast,scopes,bytecode,ir,code") \
    X(ENGINE,     DUMP_FILTER, "",   "--dump-filter", "NAME", "dump only functions with this name") \
    X(ENGINE,     LOG,         "",   "--log",         "LIST", "log any of ic,jit,deopt,gc; perf names compiled code for Linux perf") \
    X(INSPECTING, PENDING,     "",   "--report-pending", "",  "at exit and on SIGUSR2, list what is suspended and what holds the loop") \
    X(INSPECTING, TRACE,       "",   "--trace",       "FILE", "write a timeline for Perfetto") \
    X(INSPECTING, PROFILE,     "",   "--cpu-prof",    "",     "write a CPU profile, CPU.<pid>.cpuprofile") \
    X(INSPECTING, PROFILE_NAME, "",  "--cpu-prof-name", "FILE", "the same, to FILE") \
    X(INSPECTING, VIRTUAL_TIME, "",  "--virtual-time", "",    "skip ahead to the next timer whenever the loop is idle") \
    X(INSPECTING, SHUFFLE,     "",   "--shuffle",     "SEED", "vary timer jitter and the order of I/O completions, repeatably") \
    X(INSPECTING, HTML,        "",   "--html",        "FILE", "with explain: write the account as a page") \
    X(INSPECTING, COMPARE,     "",   "--compare",     "LIST", "with explain: show where any of node,node10,browser print differently") \
    X(RUNNING,    VERSION,     "-v", "--version",     "",     "print the version") \
    X(RUNNING,    HELP,        "-h", "--help",        "",     "print this help") \
    X(RUNNING,    HELP_ENGINE, "",   "--help-engine", "",     "list the options for testing and debugging the engine")
/* clang-format on */

#define AS_ID(group, id, ...) OPTION_##id,
typedef enum { OPTIONS(AS_ID) OPTION_COUNT } OptionId;

typedef enum : uint8_t { GROUP_RUNNING, GROUP_LIMITS, GROUP_NETWORK, GROUP_INSPECTING, GROUP_ENGINE } OptionGroup;

#define AS_ROW(group, id, ...) {GROUP_##group, __VA_ARGS__},
static const struct {
    OptionGroup group;
    const char *short_name, *name, *value, *help;
} options[] = {OPTIONS(AS_ROW)};

const char *const loop_names[] = {"node", "node10", "browser", NULL};

static void print_group(OptionGroup group, const char *title) {
    printf("\n%s:\n", title);
    for (int i = 0; i < OPTION_COUNT; i++) {
        if (options[i].group != group) continue;
        char form[40];
        snprintf(form, sizeof form, "%s%s%s", options[i].name, *options[i].value ? "=" : "", options[i].value);
        printf("  %2s %-27s %s\n", options[i].short_name, form, options[i].help);
    }
}

void command_print_engine_help(void) {
    puts("Usage: bide [options] [FILE | -e CODE | -] [arguments]");
    print_group(GROUP_ENGINE, "Testing and debugging the engine");
}

void command_print_help(void) {
    puts("Usage: bide [options] [FILE | -e CODE | -] [arguments]\n"
         "       bide [options] FILE.wasm [arguments]\n"
         "       bide explain [options] FILE [options | -- arguments]\n"
         "       bide lower [options] [FILE | DIR] [-o OUT]\n\n"
         "Runs JavaScript, or a WASI command. With no FILE, reads standard input or starts a REPL.");
    print_group(GROUP_RUNNING, "Running");
    print_group(GROUP_LIMITS, "Limits");
    print_group(GROUP_NETWORK, "HTTP and TLS");
    print_group(GROUP_INSPECTING, "Inspecting");
}

/* The position of the `length` bytes of `word` in a list that ends with NULL, or -1. */
static int find_word(const char *const *words, const char *word, size_t length) {
    for (int i = 0; words[i]; i++) {
        if (strlen(words[i]) == length && memcmp(words[i], word, length) == 0) return i;
    }
    return -1;
}

static bool parse_flags(const char *const *words, const char *list, unsigned *flags) {
    do {
        size_t length = strcspn(list, ",");
        int index = find_word(words, list, length);
        if (index < 0) return false;
        *flags |= 1u << index;
        list += length;
    } while (*list++);
    return true;
}

static bool parse_count(const char *text, long *out) {
    char *end;
    *out = strtol(text, &end, 10);
    return !*end && *out > 0 && *out <= INT32_MAX;
}

static bool add_setup(Command *command, SetupKind kind, const char *argument) {
    command->setups[command->setup_count++] = (Setup){kind, argument};
    return true;
}

/* Returns whether the value is valid. */
static bool apply(Command *command, OptionId id, const char *value) {
    static const char *const dumps[] = {"ast", "scopes", "bytecode", "ir", "code", NULL};
    static const char *const logs[] = {"ic", "jit", "deopt", "gc", "perf", NULL};
    static const char *const rejections[] = {"throw", "strict", "warn", "warn-with-error-code", "none", NULL};
    long number;
    switch (id) {
    case OPTION_PRINT:
    case OPTION_EVAL:
        command->prints |= id == OPTION_PRINT;
        command->code = value;
        break;
    case OPTION_INTERACTIVE: command->is_interactive = true; break;
    case OPTION_SCRIPT: command->kind = BIDE_SCRIPT; break;
    case OPTION_MODULE: command->kind = BIDE_MODULE; break;
    case OPTION_INPUT_TYPE:
        command->kind = strcmp(value, "module") == 0 ? BIDE_MODULE : BIDE_DETECT;
        return command->kind == BIDE_MODULE || strcmp(value, "commonjs") == 0;
    case OPTION_INCLUDE: return add_setup(command, SETUP_INCLUDE, value);
    case OPTION_REQUIRE: return add_setup(command, SETUP_REQUIRE, value);
    case OPTION_IMPORT: return add_setup(command, SETUP_IMPORT, value);
    case OPTION_ENV_FILE: return add_setup(command, SETUP_ENV_FILE, value);
    case OPTION_LOOP:
        number = find_word(loop_names, value, strlen(value));
        command->engine.loop = (bide_loop_policy)number;
        return number >= 0;
    case OPTION_MAX_MEMORY:
        if (!parse_count(value, &number)) return false;
        command->engine.memory_limit = (size_t)number << 20;
        break;
    case OPTION_TIMEOUT: return parse_count(value, &command->timeout);
    /* Scripts find these, down to the rejections' mode, in process.execArgv. */
    case OPTION_TLS_MIN_13: command->needs_tls_13 = true; break;
    case OPTION_TLS_MAX_12: command->refuses_tls_13 = true; break;
    case OPTION_TLS_KEYLOG: command->key_log_path = value; break;
    case OPTION_HEADER_SIZE: return parse_count(value, &number);
    case OPTION_INSECURE_HTTP:
    case OPTION_ENV_PROXY:
    case OPTION_TLS_MIN_10:
    case OPTION_TLS_CIPHERS:
    case OPTION_SYSTEM_CA:
    case OPTION_OPENSSL_CA:
    case OPTION_SOURCE_MAPS:
    case OPTION_KEEP_LINKS:
    case OPTION_NO_WARNINGS:
    case OPTION_NO_DEPRECATION: break;
    case OPTION_REJECTIONS: return find_word(rejections, value, strlen(value)) >= 0;
    case OPTION_EXPOSE_GC: command->has_gc = true; break;
    case OPTION_EXPOSE_ENGINE: command->has_engine = true; break;
    case OPTION_TEST262: command->has_test262 = true; break;
    case OPTION_JITLESS: command->engine.jitless = true; break;
    case OPTION_JIT_EAGER: command->engine.jit_eager = true; break;
    case OPTION_GC_STRESS: command->engine.gc_stress = true; break;
    case OPTION_SLOW_ASYNC: command->engine.slow_async = true; break;
    case OPTION_DUMP: return parse_flags(dumps, value, &command->engine.dump);
    case OPTION_DUMP_FILTER: command->engine.dump_filter = value; break;
    case OPTION_LOG: return parse_flags(logs, value, &command->engine.log);
    case OPTION_PENDING:
        command->inspect.report_pending = true;
        command->inspect.report_signal = SIGUSR2;
        break;
    case OPTION_TRACE: command->inspect.trace_path = value; break;
    case OPTION_PROFILE: command->profiles = true; break;
    case OPTION_PROFILE_NAME: command->inspect.profile_path = value; break;
    case OPTION_VIRTUAL_TIME: command->engine.virtual_time = true; break;
    case OPTION_SHUFFLE:
        command->engine.shuffle = true;
        command->engine.shuffle_seed = strtoull(value, NULL, 10);
        return *value && strspn(value, "0123456789") == strlen(value) && strlen(value) < 20;
    case OPTION_HTML: command->inspect.page_path = value; break;
    case OPTION_COMPARE: return parse_flags(loop_names, value, &command->compared_loops);
    case OPTION_VERSION: command->shows_version = true; break;
    case OPTION_HELP: command->shows_help = true; break;
    case OPTION_HELP_ENGINE: command->shows_engine_help = true; break;
    case OPTION_COUNT: break;
    }
    return true;
}

static OptionId find_option(const char *argument, size_t length) {
    if (strcmp(argument, "-pe") == 0) return OPTION_PRINT;
    int id = 0;
    while (id < OPTION_COUNT &&
           find_word((const char *[]){options[id].short_name, options[id].name, NULL}, argument, length) < 0) {
        id++;
    }
    return (OptionId)id;
}

/* Returns the index of the first argument that is left, or 0 after a complaint. */
static int parse_options(Command *command, int count, char **arguments, int next) {
    while (next < count && arguments[next][0] == '-' && arguments[next][1]) {
        const char *argument = arguments[next++];
        if (strcmp(argument, "--") == 0) break;
        size_t length = strcspn(argument, "=");
        OptionId id = find_option(argument, length);
        if (id == OPTION_COUNT) {
            fprintf(stderr, "bide: unknown option %s (try --help)\n", argument);
            return 0;
        }
        bool needs_value = *options[id].value;
        const char *value = argument[length]              ? argument + length + 1
                            : needs_value && next < count ? arguments[next++]
                                                          : NULL;
        if (needs_value != (value != NULL)) {
            fprintf(stderr, "bide: %.*s %s\n", (int)length, argument, needs_value ? "needs a value" : "takes no value");
            return 0;
        }
        if (!apply(command, id, value ? value : "")) {
            fprintf(stderr, "bide: invalid value for %s: '%s' (%s)\n", options[id].name, value, options[id].help);
            return 0;
        }
    }
    return next;
}

static bool complain(const char *message) {
    fprintf(stderr, "bide: %s\n", message);
    return false;
}

bool command_parse(Command *command, int *count, char **arguments) {
    bool explains = *count > 1 && strcmp(arguments[1], "explain") == 0;
    /* Without the subcommand, which a child process would inherit as an option. */
    if (explains) memmove(arguments + 1, arguments + 2, (size_t)--*count * sizeof(char *));
    int file = command->script_index = parse_options(command, *count, arguments, 1);
    if (!file) return false;
    if (command->needs_tls_13 && command->refuses_tls_13)
        return complain("either --tls-min-v1.3 or --tls-max-v1.2 can be used, not both");
    if (!explains)
        return (!command->inspect.page_path && !command->compared_loops) ||
               complain("--html and --compare belong to `bide explain`");
    if (file == *count && !command->code && !command->shows_help)
        return complain(command->inspect.page_path ? "explain needs a FILE after --html OUT" : "explain needs a FILE");
    if (file < *count && !command->code) {
        int rest = parse_options(command, *count, arguments, file + 1);
        if (!rest) return false;
        memmove(arguments + file + 1, arguments + rest, (size_t)(*count - rest + 1) * sizeof(char *));
        *count -= rest - file - 1;
    }
    command->inspect.explain = command->inspect.page_path ? BIDE_EXPLAIN_PAGE : BIDE_EXPLAIN_TEXT;
    return !command->inspect.page_path || !command->compared_loops ||
           complain("--html and --compare do not go together");
}
