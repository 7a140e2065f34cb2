//===- checkpoint.h - The mark of a checkpoint ----------------------------===//

#ifndef GRAFT_RUNTIME_CHECKPOINT_H
#define GRAFT_RUNTIME_CHECKPOINT_H

/// A checkpoint is a .safetensors file with this in its metadata. A file
/// without it loads too.
#define GRAFT_CHECKPOINT_KEY "graft.checkpoint"
#define GRAFT_CHECKPOINT_VERSION "1"

#endif // GRAFT_RUNTIME_CHECKPOINT_H
