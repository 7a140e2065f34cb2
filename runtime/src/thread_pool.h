//===- thread_pool.h - The threads that all instances share ---------------===//
//
// Any thread may call these functions at any time.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_RUNTIME_THREAD_POOL_H
#define GRAFT_RUNTIME_THREAD_POOL_H

#include "graft/runtime.h"

enum { GRAFT_POOL_MAX_THREADS = 256 };

/// The number of processors that this process may run on; at least 1.
int graft_processor_count(void);

/// Takes a reference to the pool, and grows it so that `threads` can share a
/// loop, the loop's caller included. On failure no reference is taken.
graft_status graft_pool_retain(int threads);

/// Drops a reference. The last one ends the pool's threads.
void graft_pool_release(void);

/// Runs `task(context, index)` for each index below `count`, on the caller and
/// up to `threads - 1` workers. The caller holds a reference for that many
/// threads. With `backwards`, each thread goes through its
/// own share of the indices from the end. Returns false, having run nothing, if
/// the pool is busy with another loop.
bool graft_pool_try_run(int threads, graft_task task, void *context,
                        int64_t count, bool backwards);

#endif // GRAFT_RUNTIME_THREAD_POOL_H
