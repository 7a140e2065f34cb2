//===- safetensors.h - Reading the header of a .safetensors file ----------===//

#ifndef GRAFT_RUNTIME_SAFETENSORS_H
#define GRAFT_RUNTIME_SAFETENSORS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GRAFT_SAFETENSORS_MAX_RANK = 64 };

typedef struct graft_stored_tensor {
  const char *name;
  const char *dtype;
  uint64_t shape[GRAFT_SAFETENSORS_MAX_RANK];
  size_t rank;
  /// Within the file.
  const char *data;
  uint64_t bytes;
} graft_stored_tensor;

/// Each gives false to stop the reading.
typedef struct graft_safetensors_visitor {
  bool (*tensor)(void *context, const graft_stored_tensor *tensor);
  bool (*metadata)(void *context, const char *key, const char *value);
  void *context;
} graft_safetensors_visitor;

/// Visits the entries of `file`, whose strings are decoded where they lie.
/// False if the file is malformed or cut short, or if the visitor stopped.
bool graft_read_safetensors(char *file, size_t size,
                            const graft_safetensors_visitor *visitor);

#endif // GRAFT_RUNTIME_SAFETENSORS_H
