//===- denormals.h - Treating denormal numbers as zero --------------------===//
//
// Many processors take a hundred times longer over a denormal number. The mode
// belongs to the thread, and so to the app, and must be put back.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_RUNTIME_DENORMALS_H
#define GRAFT_RUNTIME_DENORMALS_H

#include <stdint.h>

#ifdef __x86_64__
/// The bits of MXCSR that flush results and operands.
enum { GRAFT_FLUSH_BITS = 1 << 15 | 1 << 6 };

static inline uint64_t graft_float_mode(void) {
  return __builtin_ia32_stmxcsr();
}

static inline void graft_set_float_mode(uint64_t mode) {
  __builtin_ia32_ldmxcsr((unsigned)mode);
}
#else
/// The bit of FPCR that flushes both.
enum { GRAFT_FLUSH_BITS = 1 << 24 };

static inline uint64_t graft_float_mode(void) {
  uint64_t mode = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}

static inline void graft_set_float_mode(uint64_t mode) {
  __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}
#endif

#endif // GRAFT_RUNTIME_DENORMALS_H
