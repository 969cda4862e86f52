/* cli/lower.c: `bide lower`. */
#include "cli.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char HELP[] =
    "Usage: bide lower [options] [FILE | DIR | -] [-o OUT]\n\n"
    "Rewrites async functions and generators for older engines. With no FILE, reads standard input.\n\n"
    "  --to=state-machine  leave no async function and no generator (the default)\n"
    "  --to=generators     leave no async function\n"
    "  --for-of            also spell out every for-of loop\n"
    "  --source-map        write OUT.map, or without -o put the map in the output\n"
    "  --script, --module  read the input as that, whatever its name and syntax\n"
    "  -o OUT              write there, not to standard output; a DIR needs this";

typedef struct Job {
    bide_runtime *runtime;
    bide_lower_options options;
    struct stat output_folder;   /* so that a folder inside its input is not read back */
    struct stat input_directory; /* zero unless the input is a directory */
    struct stat input_file;      /* the one being lowered */
} Job;

static bool complain(const char *what, const char *path) {
    fprintf(stderr, "bide: cannot %s %s: %s\n", what, path, strerror(errno));
    return false;
}

static bool join(char out[PATH_MAX], const char *first, const char *between, const char *second) {
    errno = ENAMETOOLONG;
    return snprintf(out, PATH_MAX, "%s%s%s", first, between, second) < PATH_MAX || complain("use", first);
}

static const char *base_name(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(base_name(path), '.');
    return dot && strcmp(dot, extension) == 0;
}

static void print_url_path(FILE *stream, const char *path) {
    for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
        fprintf(stream, *at <= ' ' || *at > '~' || strchr("\"#%'<>?\\`:", *at) ? "%%%02X" : "%c", *at);
    }
}

static void print_base64(FILE *stream, const char *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t i = 0; i < size; i += 3) {
        unsigned bits = 0;
        for (size_t j = 0; j < 3; j++) bits = bits << 8 | (i + j < size ? (unsigned char)bytes[i + j] : 0);
        for (size_t j = 0; j < 4; j++) putc_unlocked(i + j <= size ? digits[bits >> (18 - 6 * j) & 63] : '=', stream);
    }
}

/* The URL of `input` from the folder that `output` is in. The caller frees it. */
static char *relative_url(const char *input, const char *output) {
    char folder[PATH_MAX], from[PATH_MAX], to[PATH_MAX], *url = NULL;
    snprintf(folder, sizeof folder, "%.*s.", (int)(base_name(output) - output), output);
    size_t size, common = 0;
    FILE *stream = open_memstream(&url, &size);
    if (!stream) return NULL;
    if (realpath(folder, from) && realpath(input, to) && join(folder, from[1] ? from : "", "/", "")) {
        for (size_t i = 0; folder[i] && folder[i] == to[i]; i++) common = folder[i] == '/' ? i + 1 : common;
        for (const char *at = folder + common; *at; at++) fputs(*at == '/' ? "../" : "", stream);
        input = to + common;
    }
    print_url_path(stream, input);
    fclose(stream);
    return url;
}

/* Whether the file at `path` exists, and is the one that is being read or another that this job reads. */
static bool is_input(const Job *job, const char *path) {
    struct stat status;
    char real[PATH_MAX];
    if (stat(path, &status) || !S_ISREG(status.st_mode)) return false;
    if (is_same_file(&status, &job->input_file)) return true;
    if (!job->input_directory.st_ino || !realpath(path, real)) return false;
    for (char *slash; (slash = strrchr(real, '/'));) {
        *slash = '\0';
        if (stat(*real ? real : "/", &status)) return false;
        if (is_same_file(&status, &job->input_directory)) return true;
        if (is_same_file(&status, &job->output_folder)) return false;
    }
    return false;
}

/* If `map_path` is not NULL, the text ends by naming it. */
static bool write_file(const Job *job, const char *path, const char *text, size_t size, const char *map_path,
                       mode_t mode) {
    if (is_input(job, path)) return report_overwrite(path);
    bide_output *output;
    errno = -bide_output_new(path, mode, &output);
    if (!output) return complain("write", path);
    int descriptor = fcntl(bide_output_descriptor(output), F_DUPFD_CLOEXEC, 0);
    FILE *stream = descriptor < 0 ? nullptr : fdopen(descriptor, "w");
    bool ok = stream;
    if (stream) {
        fwrite(text, 1, size, stream);
        if (map_path) {
            fputs("\n//# sourceMappingURL=", stream);
            print_url_path(stream, base_name(map_path));
            fputs("\n", stream);
        }
        ok = !ferror(stream);
        ok &= fclose(stream) == 0;
    }
    if (ok) errno = -bide_output_commit(output);
    ok = (ok && !errno) || complain("write", path);
    bide_output_free(output);
    return ok;
}

static bool write_result(const Job *job, const bide_lowered *result, const char *output, mode_t mode) {
    char map_path[PATH_MAX];
    if (output && result->map) {
        if (is_input(job, output)) return report_overwrite(output);
        return join(map_path, output, ".", "map") &&
               write_file(job, map_path, result->map, result->map_size, NULL, 0666) &&
               write_file(job, output, result->code, result->code_size, map_path, mode);
    }
    if (output) return write_file(job, output, result->code, result->code_size, NULL, mode);
    fwrite(result->code, 1, result->code_size, stdout);
    if (result->map) {
        fputs("\n//# sourceMappingURL=data:application/json;base64,", stdout);
        print_base64(stdout, result->map, result->map_size);
        fputs("\n", stdout);
    }
    return (fflush(stdout) == 0 && !ferror(stdout)) || complain("write", "standard output");
}

/* A NULL `input` or `output` is the standard one. A file that is no script is copied. */
static bool lower_file(Job *job, const char *input, const char *output, bool is_script) {
    int descriptor = input ? open(input, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    struct stat status;
    size_t size;
    char *text = descriptor < 0 || fstat(descriptor, &status) ? NULL : read_all(descriptor, &size);
    if (!text) complain("read", input ? input : "standard input");
    if (input && descriptor >= 0) close(descriptor);
    if (!text) return false;
    job->input_file = status;
    mode_t mode = input ? (status.st_mode & 0111) | 0666 : 0666;
    bide_lower_options options = job->options;
    options.name = input ? input : "[stdin]";
    if (input && options.kind == BIDE_DETECT && has_extension(input, ".mjs")) options.kind = BIDE_MODULE;
    if (input && options.kind == BIDE_DETECT && has_extension(input, ".cjs")) options.kind = BIDE_SCRIPT;
    char *url = input && options.source_map ? relative_url(input, output ? output : "") : NULL;
    options.map_name = url;
    bide_lowered result;
    bool ok = false;
    if (!is_script) {
        ok = write_file(job, output, text, size, NULL, mode);
    } else if (bide_lower(job->runtime, text, size, &options, &result)) {
        ok = write_result(job, &result, output, mode);
        bide_lowered_free(job->runtime, &result);
    } else {
        report_failure(job->runtime);
    }
    free(url);
    free(text);
    return ok;
}

/* Makes the folders that lead to `path`, and with `is_folder` that too. */
static bool make_folders(const char *path, bool is_folder) {
    char partial[PATH_MAX] = {0};
    if (!join(partial, path, is_folder ? "/" : "", "")) return false;
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        if (mkdir(partial, 0777) && errno != EEXIST) return complain("create", partial);
        *slash = '/';
    }
    return true;
}

static bool lower_folder(Job *job, const char *input, const char *output);

static bool copy_link(const char *input, const char *output) {
    char target[PATH_MAX] = {0};
    if (readlink(input, target, sizeof target - 1) < 0) return complain("read", input);
    return symlink(target, output) == 0 || errno == EEXIST || complain("write", output);
}

/* A link to a file is followed. Any other is copied as a link, since it could lead in a circle. */
static bool lower_entry(Job *job, const char *input, const char *output) {
    struct stat status;
    if (stat(input, &status) == 0 && S_ISREG(status.st_mode)) {
        return lower_file(job, input, output,
                          has_extension(input, ".js") || has_extension(input, ".mjs") || has_extension(input, ".cjs"));
    }
    if (lstat(input, &status)) return complain("read", input);
    if (S_ISLNK(status.st_mode)) return copy_link(input, output);
    bool is_output = is_same_file(&status, &job->output_folder);
    return !S_ISDIR(status.st_mode) || is_output || lower_folder(job, input, output);
}

/* The map of a script is about to be written anew. */
static bool is_stale_map(const Job *job, const char *name) {
    return job->options.source_map && has_extension(name, ".map") && strlen(name) > 6 &&
           !strcmp(name + strlen(name) - 6, "js.map");
}

/* Goes on after a failure, so that one run reports every file. */
static bool lower_folder(Job *job, const char *input, const char *output) {
    struct dirent **entries;
    if (!make_folders(output, true)) return false;
    if (!job->output_folder.st_ino) stat(output, &job->output_folder);
    int count = scandir(input, &entries, NULL, alphasort);
    if (count < 0) return complain("read", input);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char from[PATH_MAX], to[PATH_MAX];
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && !is_stale_map(job, name)) {
            ok &= join(from, input, "/", name) && join(to, output, "/", name) && lower_entry(job, from, to);
        }
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static int refuse_usage(const char *problem, const char *detail) {
    fprintf(stderr, "bide lower: %s%s (see bide lower --help)\n", problem, detail);
    return EXIT_USAGE;
}

static int run_job(Job *job, const char *input, const char *output) {
    struct stat status;
    bool is_folder = input && stat(input, &status) == 0 && S_ISDIR(status.st_mode);
    if (is_folder && !output) return refuse_usage("a folder needs -o DIR", "");
    if (is_folder) job->input_directory = status;
    if (is_folder && stat(output, &status) == 0 && is_same_file(&status, &job->input_directory)) {
        report_overwrite(output);
        return EXIT_FAILURE;
    }
    if (!is_folder && output && !make_folders(output, false)) return EXIT_FAILURE;
    job->runtime = bide_runtime_new(NULL);
    if (!job->runtime) {
        fputs("bide: out of memory\n", stderr);
        return EXIT_FAILURE;
    }
    char inside[PATH_MAX];
    if (!is_folder && input && output && stat(output, &status) == 0 && S_ISDIR(status.st_mode) &&
        join(inside, output, "/", base_name(input)))
        output = inside;
    bool ok = is_folder ? lower_folder(job, input, output) : lower_file(job, input, output, true);
    bide_runtime_free(job->runtime);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

int lower_main(int count, char **arguments) {
    static const struct option known[] = {
        {"to", required_argument, NULL, 't'},
        {"for-of", no_argument, NULL, 'f'},
        {"source-map", no_argument, NULL, 'p'},
        {"script", no_argument, NULL, 's'},
        {"module", no_argument, NULL, 'm'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    Job job = {0};
    const char *output = NULL;
    for (int option; (option = getopt_long(count, arguments, ":o:h", known, NULL)) != -1;) {
        switch (option) {
        case 't':
            job.options.target = strcmp(optarg, "generators") == 0 ? BIDE_TO_GENERATORS : BIDE_TO_STATE_MACHINE;
            if (job.options.target != BIDE_TO_GENERATORS && strcmp(optarg, "state-machine") != 0)
                return refuse_usage("unknown target ", optarg);
            break;
        case 'f': job.options.for_of = true; break;
        case 'p': job.options.source_map = true; break;
        case 's': job.options.kind = BIDE_SCRIPT; break;
        case 'm': job.options.kind = BIDE_MODULE; break;
        case 'o': output = strcmp(optarg, "-") == 0 ? NULL : optarg; break;
        case 'h': puts(HELP); return EXIT_SUCCESS;
        case ':': return refuse_usage("missing value for ", arguments[optind - 1]);
        default: return refuse_usage("unknown option ", arguments[optind - 1]);
        }
    }
    if (count - optind > 1) return refuse_usage("more than one input: ", arguments[optind + 1]);
    return run_job(&job, optind < count && strcmp(arguments[optind], "-") != 0 ? arguments[optind] : NULL, output);
}
