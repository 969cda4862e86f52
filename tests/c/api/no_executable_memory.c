/* Where the system refuses to make memory executable, hot code and patterns are interpreted. The refusal may come after
 * some code has been compiled. */
#include "check.h"

#include <bide/bide.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static const char script[] =
    "{ let sum = 0; for (let i = 0; i < 1e5; i++) sum += /a(b+)/.exec('xabb')[1].length; sum }";

static void deny_executable_memory(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

static void check_script(bide_runtime *runtime) {
    CHECK(same_text(bide_to_string(runtime, bide_eval(runtime, script, BIDE_TERMINATED, NULL), NULL), "200000"));
}

int main(void) {
    bide_runtime *early = bide_runtime_new(NULL);
    CHECK(early);
    check_script(early);
    deny_executable_memory();
    bide_runtime *late = bide_runtime_new(NULL);
    CHECK(late);
    check_script(early);
    check_script(late);
    CHECK(bide_runtime_free(early) == 0 && bide_runtime_free(late) == 0);
    return 0;
}
