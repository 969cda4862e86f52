/* base/cpu.h: what an x86-64 CPU can do. */
#pragma once

/* glibc has asked already. The compiler's own check would ask again at every start, and a hypervisor is slow
 * to answer. */
#if !defined(__x86_64__)
#define CPU_HAS(NAME, name) false
#elif __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>
#define CPU_HAS(NAME, name) CPU_FEATURE_ACTIVE(NAME)
#else
#define CPU_HAS(NAME, name) __builtin_cpu_supports(name)
#endif
