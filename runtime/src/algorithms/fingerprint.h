//===- fingerprint.h - The hash that text models are trained with ---------===//

#ifndef GRAFT_RUNTIME_ALGORITHMS_FINGERPRINT_H
#define GRAFT_RUNTIME_ALGORITHMS_FINGERPRINT_H

#include <stddef.h>
#include <stdint.h>

/// The function that Geoff Pike defined as FarmHash's `Fingerprint64`.
uint64_t graft_fingerprint(const char *bytes, size_t size);

#endif // GRAFT_RUNTIME_ALGORITHMS_FINGERPRINT_H
