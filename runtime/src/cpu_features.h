//===- cpu_features.h - What this processor can execute -------------------===//

#ifndef GRAFT_RUNTIME_CPU_FEATURES_H
#define GRAFT_RUNTIME_CPU_FEATURES_H

/// The first of `features` (LLVM's names, between commas) that this processor
/// or its operating system lacks, or null. The result is in static storage.
/// Names that are not instruction sets which a compiler uses by itself are
/// skipped.
const char *graft_missing_cpu_feature(const char *features);

#endif // GRAFT_RUNTIME_CPU_FEATURES_H
