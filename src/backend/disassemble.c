/* backend/disassemble.c: machine code as text, by Capstone. */
#include "backend/generate.h"
#include "base/library.h"

#include <capstone/capstone.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define CAPSTONE_FUNCTIONS(X) X(cs_open) X(cs_close) X(cs_disasm) X(cs_free)
LIBRARY_DECLARE(capstone, CAPSTONE_FUNCTIONS);
LIBRARY_DEFINE(capstone, CAPSTONE_FUNCTIONS, "libcapstone.so.4", "libcapstone4");

#ifdef __aarch64__
#define THIS_CPU CS_ARCH_ARM64, CS_MODE_ARM
#else
#define THIS_CPU CS_ARCH_X86, CS_MODE_64
#endif

void machine_code_print(const MachineCode *code, Text *text) {
    csh handle;
    if (!LIBRARY_LOAD(capstone) || capstone.cs_open(THIS_CPU, &handle) != CS_ERR_OK) {
        text_printf(text, "%s\n", capstone.library.error);
        return;
    }
    for (size_t offset = (size_t)((uint8_t *)code->entry - code->start); offset < code->instruction_size;) {
        cs_insn *instruction;
        size_t count = capstone.cs_disasm(handle, code->start + offset, code->size - offset, offset, 1, &instruction);
        if (count) text_printf(text, "  %5zx  %-10s %s\n", offset, instruction->mnemonic, instruction->op_str);
        /* A jump table is not made of instructions. */
        offset += count ? instruction->size : 1;
        if (count) capstone.cs_free(instruction, count);
    }
    capstone.cs_close(&handle);
}

void machine_code_name(const MachineCode *code, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)getpid());
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (file < 0) return;
    dprintf(file, "%zx %x %s\n", (size_t)code->start, code->size, name);
    close(file);
}
