//===- instance.h - What an instance holds --------------------------------===//

#ifndef GRAFT_RUNTIME_INSTANCE_H
#define GRAFT_RUNTIME_INSTANCE_H

#include "graft/abi.h"

/// Lies at the start of its memory, and the state and the workspace follow.
struct graft_instance {
  const graft_model *model;
  char *state;
  /// What to free; null if the caller owns the memory.
  void *allocation;
  /// Above 1 exactly if the instance holds a reference to the pool.
  int threads;
  graft_parallel_for parallel_for;
  void *parallel_context;
};

/// Fails unless `instance` is one of `model`.
graft_status graft_check_instance(const graft_model *model,
                                  const graft_instance *instance);

/// Null if the model's instances have no parameter of that name.
const graft_parameter *graft_find_parameter(const graft_model *model,
                                            const char *name);

#endif // GRAFT_RUNTIME_INSTANCE_H
