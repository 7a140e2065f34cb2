//===- cpu_features.c - What this processor can execute -------------------===//

#include "cpu_features.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#if defined(__x86_64__)

#include <cpuid.h>

enum { EAX, EBX, ECX, EDX };

// The registers that the operating system must save, as bits of XCR0.
enum { YMM = 0x06, ZMM = 0xE6, APX = 0x80000 };

typedef struct feature {
  const char *name;
  unsigned leaf, subleaf, output, bit;
  unsigned saved_state;
} feature;

static const feature known_features[] = {
    {"sse3", 1, 0, ECX, 0, 0},
    {"ssse3", 1, 0, ECX, 9, 0},
    {"sse4.1", 1, 0, ECX, 19, 0},
    {"sse4.2", 1, 0, ECX, 20, 0},
    {"movbe", 1, 0, ECX, 22, 0},
    {"popcnt", 1, 0, ECX, 23, 0},
    {"avx", 1, 0, ECX, 28, YMM},
    {"fma", 1, 0, ECX, 12, YMM},
    {"f16c", 1, 0, ECX, 29, YMM},
    {"bmi", 7, 0, EBX, 3, 0},
    {"avx2", 7, 0, EBX, 5, YMM},
    {"bmi2", 7, 0, EBX, 8, 0},
    {"avx512f", 7, 0, EBX, 16, ZMM},
    {"avx512dq", 7, 0, EBX, 17, ZMM},
    {"avx512ifma", 7, 0, EBX, 21, ZMM},
    {"avx512cd", 7, 0, EBX, 28, ZMM},
    {"avx512bw", 7, 0, EBX, 30, ZMM},
    {"avx512vl", 7, 0, EBX, 31, ZMM},
    {"avx512vbmi", 7, 0, ECX, 1, ZMM},
    {"avx512vbmi2", 7, 0, ECX, 6, ZMM},
    {"gfni", 7, 0, ECX, 8, 0},
    {"avx512vnni", 7, 0, ECX, 11, ZMM},
    {"avx512bitalg", 7, 0, ECX, 12, ZMM},
    {"avx512vpopcntdq", 7, 0, ECX, 14, ZMM},
    {"avx512fp16", 7, 0, EDX, 23, ZMM},
    {"avxvnni", 7, 1, EAX, 4, YMM},
    {"avx512bf16", 7, 1, EAX, 5, ZMM},
    {"avxifma", 7, 1, EAX, 23, YMM},
    {"avxvnniint8", 7, 1, EDX, 4, YMM},
    {"avxneconvert", 7, 1, EDX, 5, YMM},
    {"avx10.1", 7, 1, EDX, 19, ZMM},
    {"egpr", 7, 1, EDX, 21, APX},
    {"lzcnt", 0x80000001, 0, ECX, 5, 0},
    {"sse4a", 0x80000001, 0, ECX, 6, 0},
    {"xop", 0x80000001, 0, ECX, 11, YMM},
    {"fma4", 0x80000001, 0, ECX, 16, YMM},
    {"tbm", 0x80000001, 0, ECX, 21, 0},
};

static bool cpuid_bit(unsigned leaf, unsigned subleaf, unsigned output,
                      unsigned bit) {
  unsigned registers[4] = {0};
  return __get_cpuid_count(leaf, subleaf, &registers[EAX], &registers[EBX],
                           &registers[ECX], &registers[EDX]) &&
         (registers[output] >> bit & 1);
}

static unsigned saved_state(void) {
  enum { OSXSAVE = 27 };
  unsigned low = 0;
  if (cpuid_bit(1, 0, ECX, OSXSAVE))
    __asm__ volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
  return low;
}

static bool is_present(const feature *wanted) {
  return cpuid_bit(wanted->leaf, wanted->subleaf, wanted->output,
                   wanted->bit) &&
         (saved_state() & wanted->saved_state) == wanted->saved_state;
}

#elif defined(__aarch64__) && defined(__linux__)

#include <sys/auxv.h>

typedef struct feature {
  const char *name;
  unsigned long vector_entry;
  unsigned bit;
} feature;

static const feature known_features[] = {
    {"neon", AT_HWCAP, 1},       {"lse", AT_HWCAP, 8},
    {"fullfp16", AT_HWCAP, 10},  {"rdm", AT_HWCAP, 12},
    {"complxnum", AT_HWCAP, 14}, {"sha3", AT_HWCAP, 17},
    {"dotprod", AT_HWCAP, 20},   {"sve", AT_HWCAP, 22},
    {"fp16fml", AT_HWCAP, 23},   {"sve2", AT_HWCAP2, 1},
    {"i8mm", AT_HWCAP2, 13},     {"bf16", AT_HWCAP2, 14},
    {"cssc", AT_HWCAP2, 34},     {"mops", AT_HWCAP2, 43},
};

static bool is_present(const feature *wanted) {
  return getauxval(wanted->vector_entry) >> wanted->bit & 1;
}

#else
#define GRAFT_CANNOT_ASK_THE_CPU
#endif

#ifdef GRAFT_CANNOT_ASK_THE_CPU

const char *graft_missing_cpu_feature(const char *features) { return NULL; }

#else

static bool is_listed(const char *list, const char *name) {
  while (*list) {
    size_t length = strcspn(list, ",");
    if (length == strlen(name) && strncmp(list, name, length) == 0)
      return true;
    list += length + (list[length] == ',');
  }
  return false;
}

const char *graft_missing_cpu_feature(const char *features) {
  for (size_t i = 0; i < sizeof known_features / sizeof *known_features; ++i)
    if (is_listed(features, known_features[i].name) &&
        !is_present(&known_features[i]))
      return known_features[i].name;
  return NULL;
}

#endif
