//===- abi.h - What generated code calls ----------------------------------===//
//
// Not for apps. Each function's name holds the version of this interface, so an
// object and a runtime that disagree about it fail to link. An incompatible
// change to anything here needs a new version.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_ABI_H
#define GRAFT_ABI_H

#include "graft/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  /// The alignment of the workspace, of each buffer in it and of each weight.
  GRAFT_ABI1_ALIGNMENT = 64,
  /// What an instance needs beyond its state and its workspace, slack for
  /// alignment included.
  GRAFT_ABI1_INSTANCE_BYTES = 512
};

/// What each model's opaque type really is.
typedef struct graft_instance graft_instance;

/// A parameter of which each instance has its own copy.
typedef struct graft_parameter {
  const char *name;
  const void *initial_value;
  /// Within the instance's state.
  uint64_t offset;
  uint64_t bytes;
  /// As .safetensors spells it.
  const char *dtype;
  const uint64_t *shape;
  uint64_t rank;
} graft_parameter;

typedef struct graft_model {
  const char *name;
  /// LLVM's names for the processor features that the code may use, between
  /// commas.
  const char *cpu_features;
  uint64_t workspace_bytes;
  /// The largest number of tasks in one parallel loop. More threads would only
  /// idle.
  int64_t max_tasks;
  /// How deep `graft_abi1_invoke` may nest.
  int64_t max_depth;
  uint64_t state_bytes;
  const graft_parameter *parameters;
  int64_t parameter_count;
  /// The parameter that begins with the seed, if the model draws random
  /// numbers.
  const graft_parameter *generator;
} graft_model;

/// One call of an entry, or of a function that it invokes.
typedef struct graft_call {
  graft_instance *instance;
  char *workspace;
  void *const *arguments;
  char *state;
  int64_t depth;
} graft_call;

typedef struct graft_entry {
  const graft_model *model;
  graft_status (*body)(const graft_call *call);
  /// A name for each argument, or null for an empty tensor, whose pointer is
  /// never read.
  const char *const *argument_names;
  int64_t argument_count;
} graft_entry;

graft_status graft_abi1_create(const graft_model *model,
                               const graft_options *options,
                               graft_instance **out_instance);
void graft_abi1_destroy(graft_instance *instance);

/// Checks the instance and the arguments, then runs the entry's body.
graft_status graft_abi1_call(const graft_entry *entry, graft_instance *instance,
                             void *const *arguments);

/// Runs `body` one level deeper than `caller`, whose own frame takes
/// `frame_bytes` of the workspace.
graft_status graft_abi1_invoke(const graft_call *caller,
                               graft_status (*body)(const graft_call *),
                               void *const *arguments, uint64_t frame_bytes);

graft_status graft_abi1_get_parameter(const graft_model *model,
                                      const graft_instance *instance,
                                      const char *name, void *data,
                                      size_t size);
graft_status graft_abi1_set_parameter(const graft_model *model,
                                      graft_instance *instance,
                                      const char *name, const void *data,
                                      size_t size);

graft_status graft_abi1_save(const graft_model *model,
                             const graft_instance *instance, const char *path);
graft_status graft_abi1_load(const graft_model *model, graft_instance *instance,
                             const char *path);
graft_status graft_abi1_load_some(const graft_model *model,
                                  graft_instance *instance, const char *path,
                                  const char *const *names, size_t count);

/// A `graft_parallel_for` over the threads of the call's instance.
void graft_abi1_parallel_for(const graft_call *call, graft_task task,
                             void *task_context, int64_t count);

#ifdef __cplusplus
}
#endif

#endif // GRAFT_ABI_H
