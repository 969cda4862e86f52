/* The memory limit is found in both versions of control groups, on an ancestor, and in a container. */
#include "base/cgroup.h"
#include "check.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *const folders[] = {"service", "service/task", "memory", "memory/job"};
static const char *const files[][2] = {
    {"memory.max", "9000\n"},
    {"service/memory.max", "2000\n"},
    {"service/task/memory.max", "max\n"},
    {"memory/memory.limit_in_bytes", "9223372036854771712\n"},
    {"memory/job/memory.limit_in_bytes", "3000\n"},
};

static void write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static uint64_t limit_of(const char *groups) {
    write_text("membership", groups);
    uint64_t limit = cgroup_memory_limit("membership", ".");
    CHECK(unlink("membership") == 0);
    return limit;
}

int main(void) {
    char work[] = "/tmp/bide-cgroup-XXXXXX";
    CHECK(mkdtemp(work) && chdir(work) == 0);
    for (size_t i = 0; i < COUNT_OF(folders); i++) CHECK(mkdir(folders[i], 0700) == 0);
    for (size_t i = 0; i < COUNT_OF(files); i++) write_text(files[i][0], files[i][1]);

    CHECK(limit_of("0::/service/task\n") == 2000);
    CHECK(limit_of("0::/\n") == 9000);
    CHECK(limit_of("0::/docker/unseen\n") == 9000);
    CHECK(limit_of("5:cpu:/service\n4:memory:/job\n") == 3000);
    CHECK(limit_of("5:cpu:/service\n") == UINT64_MAX);
    CHECK(cgroup_memory_limit("missing", ".") == UINT64_MAX);

    for (size_t i = 0; i < COUNT_OF(files); i++) CHECK(unlink(files[i][0]) == 0);
    for (size_t i = COUNT_OF(folders); i-- > 0;) CHECK(rmdir(folders[i]) == 0);
    return rmdir(work);
}
