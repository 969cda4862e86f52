/* Runs a checkout of test262 against bide, one process for each test and mode, and compares the outcome with a list of
 * known failures. Exits with 1 on any difference. */
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char usage[] =
    "usage: run-test262 [-j JOBS] [-n EVERY_NTH] [-t SECONDS] [-k KNOWN_FAILURES] [-x BIDE_OPTION]... [-v]\n"
    "                   BIDE CHECKOUT [FOLDER_OR_FILE]...\n";

/* Features that are out of scope, besides the proposals that features.txt lists first. */
static const char *const left_out[] = {"Temporal", "tail-call-optimization"};
static const char *const kept_proposals[] = {"legacy-regexp", "Intl.NumberFormat-v3"};
static const char *const default_folders[] = {"language", "built-ins", "annexB"};

typedef struct List {
    char **items;
    size_t count;
} List;

typedef enum { FAILED, SKIPPED, PASSED, KNOWN, APART_PASSED, APART_FAILED } Outcome;

/* Shared between the workers. */
typedef struct Board {
    _Atomic size_t next, differences;
    unsigned char outcomes[];
} Board;

static List tests, skipped_features, options, known, apart;
static char *bide, *checkout;
static unsigned time_limit = 60;
static bool verbose;

static void *need(void *pointer, const char *what) {
    if (pointer && pointer != MAP_FAILED) return pointer;
    perror(what);
    exit(2);
}

static void add(List *list, const char *item) {
    if (!(list->count & (list->count - 1)))
        list->items = need(realloc(list->items, (2 * list->count + 1) * sizeof(char *)), "realloc");
    list->items[list->count++] = item ? need(strdup(item), "strdup") : NULL;
}

/* Valid until the next call. */
static const char *path_in(const char *folder, const char *name) {
    static char path[4096];
    snprintf(path, sizeof path, "%s/%s/%s", checkout, folder, name);
    return path;
}

static char *read_all(int file, size_t *size) {
    struct stat status;
    if (fstat(file, &status)) return NULL;
    char *text = need(calloc(1, (size_t)status.st_size + 1), "calloc");
    *size = (size_t)status.st_size;
    return pread(file, text, *size, 0) == status.st_size ? text : need(NULL, "read");
}

static char *read_file(const char *path, size_t *size) {
    int file = open(path, O_RDONLY);
    char *text = need(file < 0 ? NULL : read_all(file, size), path);
    close(file);
    return text;
}

static bool contains(const char *const *items, size_t count, const char *wanted) {
    for (size_t i = 0; i < count; i++) {
        if (!strcmp(items[i], wanted)) return true;
    }
    return false;
}

static bool has(const List *list, const char *wanted) {
    return contains((const char *const *)list->items, list->count, wanted);
}

static bool matches(const List *patterns, const char *test) {
    for (size_t i = 0; i < patterns->count; i++) {
        if (!fnmatch(patterns->items[i], test, 0)) return true;
    }
    return false;
}

static void read_skipped_features(void) {
    size_t size;
    char *text = read_file(path_in(".", "features.txt"), &size);
    *(char *)need(strstr(text, "## Standard language features"), "features.txt") = 0;
    for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n")) {
        line[strcspn(line, " #")] = 0;
        if (*line && !contains(kept_proposals, sizeof kept_proposals / sizeof(char *), line))
            add(&skipped_features, line);
    }
    for (size_t i = 0; i < sizeof left_out / sizeof(char *); i++) add(&skipped_features, left_out[i]);
}

/* A line is a test that must fail, or "apart" and a pattern of tests that may do either. */
static void read_known_failures(const char *path) {
    size_t size;
    for (char *line = strtok(read_file(path, &size), "\n"); line; line = strtok(NULL, "\n")) {
        if (!strncmp(line, "apart ", 6)) {
            add(&apart, line + 6);
        } else if (*line != '#') {
            add(&known, line);
        }
    }
}

static int add_test(const char *path, const struct stat *status, int type, struct FTW *walk) {
    if (type == FTW_F && !fnmatch("*.js", path, 0) && !strstr(path, "_FIXTURE"))
        add(&tests, path + strlen(checkout) + strlen("/test/"));
    return 0;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The words under a top-level key of a test's YAML header, up to the next such key. */
static List read_words(const char *header, const char *key) {
    List words = {0};
    const char *start = strstr(header, key);
    if (!start) return words;
    const char *end = start += strlen(key);
    while (*end && !(end[0] == '\n' && end[1] != ' ' && end[1] != '-')) end++;
    char *text = need(strndup(start, (size_t)(end - start)), "strndup");
    for (char *word = strtok(text, " ,[]\r\n"); word; word = strtok(NULL, " ,[]\r\n")) {
        if (strcmp(word, "-")) add(&words, word);
    }
    free(text);
    return words;
}

typedef struct Test {
    const char *name, *source;
    size_t size;
    List flags, includes;
    const char *error_type; /* what a negative test must throw */
    bool fails_early;
} Test;

static void include(List *command, const char *name) {
    add(command, "-I");
    add(command, path_in("harness", name));
}

/* Runs in the child. The strict form is read from standard input, in the test's own folder. */
static void execute(const Test *test, bool strict) {
    List command = {0};
    add(&command, bide);
    add(&command, "--test262");
    for (size_t i = 0; i < options.count; i++) add(&command, options.items[i]);
    if (!has(&test->flags, "raw")) {
        include(&command, "assert.js");
        include(&command, "sta.js");
    }
    if (has(&test->flags, "async")) include(&command, "doneprintHandle.js");
    for (size_t i = 0; i < test->includes.count; i++) include(&command, test->includes.items[i]);
    add(&command, has(&test->flags, "module") ? "--module" : "--script");
    char *path = need(strdup(path_in("test", test->name)), "strdup");
    if (strict) {
        int input = memfd_create("source", 0);
        *strrchr(path, '/') = 0;
        if (dprintf(input, "\"use strict\";\n") < 0 || write(input, test->source, test->size) < 0 || chdir(path))
            _exit(126);
        lseek(input, 0, SEEK_SET);
        dup2(input, STDIN_FILENO);
    } else {
        add(&command, path);
    }
    add(&command, NULL);
    setrlimit(RLIMIT_CPU, &(struct rlimit){time_limit, time_limit + 1});
    alarm(10 * time_limit); /* for a test that blocks */
    execv(bide, command.items);
    _exit(127);
}

/* Returns why the test failed, or NULL. */
static char *run_once(const Test *test, bool strict) {
    int output = memfd_create("output", 0), status;
    pid_t child = fork();
    if (child == 0) {
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        execute(test, strict);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0) need(NULL, "fork");
    size_t size;
    char *text = need(read_all(output, &size), "output"), *reason = NULL;
    close(output);
    bool passed = WIFEXITED(status) && WEXITSTATUS(status) == (test->error_type != NULL);
    if (test->error_type) {
        passed =
            passed && strstr(text, test->error_type) && !(test->fails_early && strstr(text, "should not be evaluated"));
    } else if (has(&test->flags, "async")) {
        passed = passed && strstr(text, "Test262:AsyncTestComplete") && !strstr(text, "Test262:AsyncTestFailure");
    }
    const char *detail = strstr(text, "^\n") ? strstr(text, "^\n") + 2 : text;
    detail += strspn(detail, "\n");
    char *brace = strstr(detail, "{\n");
    if (brace) brace[1] = ' ';
    const char *signal_name = !WIFSIGNALED(status)                                         ? ""
                              : WTERMSIG(status) == SIGALRM || WTERMSIG(status) == SIGXCPU ? "timed out "
                                                                                           : "CRASHED ";
    int length = verbose ? 2000 : (int)strcspn(detail, "\n");
    if (!passed &&
        asprintf(&reason, "%s%s%.*s", strict ? "(strict) " : "", signal_name, length, verbose ? text : detail) < 0)
        need(NULL, "asprintf");
    free(text);
    return reason;
}

static Outcome run_test(const char *name, Board *board) {
    Test test = {.name = name};
    char *source = read_file(path_in("test", name), &test.size);
    const char *start = strstr(source, "/*---"), *end = start ? strstr(start, "---*/") : NULL;
    char *header = need(end ? strndup(start, (size_t)(end - start)) : strdup(""), "strdup");
    for (char *at = header; (at = strchr(at, '\r'));) *at = '\n';
    test.source = source;
    test.flags = read_words(header, "\nflags:");
    test.includes = read_words(header, "\nincludes:");
    List features = read_words(header, "\nfeatures:"), negative = read_words(header, "\nnegative:");
    for (size_t i = 0; i + 1 < negative.count; i++) {
        if (!strcmp(negative.items[i], "type:")) test.error_type = negative.items[i + 1];
    }
    test.fails_early = has(&negative, "parse") || has(&negative, "resolution");
    /* The main agent here can block. */
    bool skips = has(&test.flags, "CanBlockIsFalse");
    for (size_t i = 0; i < features.count; i++) skips |= has(&skipped_features, features.items[i]);

    bool runs_strict = !has(&test.flags, "noStrict") && !has(&test.flags, "module") && !has(&test.flags, "raw");
    char *reason = skips || has(&test.flags, "onlyStrict") ? NULL : run_once(&test, false);
    if (!skips && !reason && runs_strict) reason = run_once(&test, true);
    free(header);
    free(source);
    if (skips) return SKIPPED;
    if (matches(&apart, name)) return reason ? APART_FAILED : APART_PASSED;
    bool is_known = matches(&known, name);
    if (is_known != (reason != NULL)) {
        dprintf(STDOUT_FILENO, "%s %s: %s\n", reason ? "FAIL" : "PASS", name,
                reason ? reason : "listed as a known failure");
        board->differences++;
    }
    return !reason ? PASSED : is_known ? KNOWN : FAILED;
}

static void work(Board *board, size_t stride) {
    for (size_t i; (i = board->next++ * stride) < tests.count;) {
        board->outcomes[i] = (unsigned char)run_test(tests.items[i], board);
        if (i && i / stride % 2000 == 0) fprintf(stderr, "%zu of %zu\n", i, tests.count);
    }
}

static void summarize(const Board *board, size_t stride) {
    size_t totals[APART_FAILED + 1] = {0};
    for (size_t i = 0; i < tests.count; i += stride) totals[board->outcomes[i]]++;
    size_t scope = totals[PASSED] + totals[FAILED] + totals[KNOWN];
    printf("%zu of %zu passed (%.2f%%), %zu known failures, %zu differences, %zu out of scope\n", totals[PASSED], scope,
           scope ? 100.0 * (double)totals[PASSED] / (double)scope : 0, totals[KNOWN], (size_t)board->differences,
           totals[SKIPPED]);
    if (totals[APART_FAILED] + totals[APART_PASSED])
        printf("counted apart: %zu of %zu passed\n", totals[APART_PASSED], totals[APART_FAILED] + totals[APART_PASSED]);
}

int main(int count, char **arguments) {
    long jobs = sysconf(_SC_NPROCESSORS_ONLN), stride = 1;
    for (int option; (option = getopt(count, arguments, "j:n:t:k:x:v")) != -1;) {
        switch (option) {
        case 'j': jobs = strtol(optarg, NULL, 10); break;
        case 'n': stride = strtol(optarg, NULL, 10); break;
        case 't': time_limit = (unsigned)strtoul(optarg, NULL, 10); break;
        case 'k': read_known_failures(optarg); break;
        case 'x': add(&options, optarg); break;
        case 'v': verbose = true; break;
        default: jobs = 0;
        }
    }
    if (count - optind < 2 || jobs < 1 || stride < 1) {
        fputs(usage, stderr);
        return 2;
    }
    bide = need(realpath(arguments[optind], NULL), arguments[optind]);
    checkout = need(realpath(arguments[optind + 1], NULL), arguments[optind + 1]);
    read_skipped_features();
    size_t named = (size_t)(count - optind - 2);
    for (size_t i = 0; i < (named ? named : sizeof default_folders / sizeof(char *)); i++) {
        const char *folder = path_in("test", named ? arguments[(size_t)optind + 2 + i] : default_folders[i]);
        if (nftw(folder, add_test, 16, 0)) need(NULL, folder);
    }
    qsort(need(tests.items, "no tests"), tests.count, sizeof(char *), compare_names);

    Board *board = need(
        mmap(NULL, sizeof *board + tests.count, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), "mmap");
    while (jobs--) {
        pid_t worker = fork();
        if (worker < 0) need(NULL, "fork");
        if (worker) continue;
        work(board, (size_t)stride);
        _exit(0);
    }
    bool ok = true;
    for (int status; wait(&status) > 0;) ok &= status == 0;
    summarize(board, (size_t)stride);
    return !ok || board->differences;
}
