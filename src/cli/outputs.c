/* cli/outputs.c: the check that no option overwrites an input. */
#include "cli.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool is_same_file(const struct stat *first, const struct stat *second) {
    return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

bool report_overwrite(const char *path) {
    fprintf(stderr, "bide: cannot write %s: it is an input\n", path);
    return false;
}

static bool is_path_of(const char *path, const struct stat *file) {
    struct stat status;
    return path && stat(path, &status) == 0 && is_same_file(&status, file);
}

static bool is_input(const Command *command, const char *file, const struct stat *output) {
    for (int i = 0; i < command->setup_count; i++) {
        if (is_path_of(command->setups[i].argument, output)) return true;
    }
    struct stat input;
    return is_path_of(file, output) || (fstat(STDIN_FILENO, &input) == 0 && is_same_file(&input, output));
}

static bool has_script_extension(const char *path) {
    static const char *const extensions[] = {".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", nullptr};
    const char *dot = strrchr(path, '.');
    for (const char *const *extension = extensions; dot && *extension; extension++) {
        if (strcasecmp(dot, *extension) == 0) return true;
    }
    return false;
}

bool check_outputs(const Command *command, const char *file) {
    const char *const paths[] = {command->inspect.page_path, command->inspect.trace_path, command->inspect.profile_path,
                                 command->key_log_path};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        struct stat status;
        char real[PATH_MAX];
        if (!paths[i]) continue;
        bool exists = stat(paths[i], &status) == 0;
        if (exists && !S_ISREG(status.st_mode)) continue;
        for (size_t j = 0; j < i; j++) {
            if (!paths[j] || (strcmp(paths[i], paths[j]) != 0 && !(exists && is_path_of(paths[j], &status)))) continue;
            fprintf(stderr, "bide: two options name %s as their output\n", paths[i]);
            return false;
        }
        if (!exists) continue;
        if (is_input(command, file, &status)) return report_overwrite(paths[i]);
        /* The output's name was omitted, and the option has taken the program's. */
        if (has_script_extension(paths[i]) || (realpath(paths[i], real) && has_script_extension(real))) {
            fprintf(stderr, "bide: cannot write %s: it is a script (is the name of the output missing?)\n", paths[i]);
            return false;
        }
    }
    return true;
}
