//===- launch.c - Running a kernel's tasks --------------------------------===//

#include "denormals.h"
#include "instance.h"
#include "thread_pool.h"

#include <sched.h>
#include <stdatomic.h>

/// A launch whose tasks may run on any threads.
typedef struct launch {
  const graft_kernel *kernel;
  void *const *buffers;
  /// A bit for each slot that a task holds.
  _Atomic uint64_t taken;
  /// For each slot, the task after the last one that held it; or 0.
  int64_t successors[GRAFT_ABI1_MAX_SLOTS];
} launch;

/// Takes the lowest slot that is free. Few are ever touched, and a thread
/// mostly gets back the one that is in its cache.
static int take_slot(launch *shared) {
  while (true) {
    uint64_t taken = atomic_load_explicit(&shared->taken, memory_order_relaxed);
    int slot = __builtin_ctzll(~taken);
    if (slot >= shared->kernel->slots)
      sched_yield();
    else if (atomic_compare_exchange_weak_explicit(
                 &shared->taken, &taken, taken | UINT64_C(1) << slot,
                 memory_order_acquire, memory_order_relaxed))
      return slot;
  }
}

/// Gives the mode that `leave` puts back.
static uint64_t enter(const graft_kernel *kernel) {
  if (!(kernel->flags & GRAFT_KERNEL_FLUSHES))
    return 0;
  uint64_t mode = graft_float_mode();
  graft_set_float_mode(mode | GRAFT_FLUSH_BITS);
  return mode;
}

static void leave(const graft_kernel *kernel, uint64_t mode) {
  if (kernel->flags & GRAFT_KERNEL_FLUSHES)
    graft_set_float_mode(mode);
}

static void run_task(void *context, int64_t task) {
  launch *shared = context;
  const graft_kernel *kernel = shared->kernel;
  uint64_t mode = enter(kernel);
  if (kernel->slots == 0) {
    kernel->run(shared->buffers, task, 0, false);
  } else {
    int slot = take_slot(shared);
    kernel->run(shared->buffers, task, slot,
                task > 0 && shared->successors[slot] == task);
    shared->successors[slot] = task + 1;
    atomic_fetch_and_explicit(&shared->taken, ~(UINT64_C(1) << slot),
                              memory_order_release);
  }
  leave(kernel, mode);
}

/// Returns false, having run nothing, if the caller must work alone.
static bool run_on_threads(const graft_instance *instance,
                           const graft_kernel *kernel, void *const *buffers,
                           int64_t tasks, bool backwards) {
  if (tasks < 2 || (instance->threads < 2 && !instance->parallel_for))
    return false;
  launch shared = {.kernel = kernel, .buffers = buffers};
  if (instance->parallel_for) {
    instance->parallel_for(instance->parallel_context, run_task, &shared,
                           tasks);
    return true;
  }
  int threads = kernel->slots > 0 && kernel->slots < instance->threads
                    ? (int)kernel->slots
                    : instance->threads;
  // While the pool serves another instance, this one does not wait for it.
  return graft_pool_try_run(threads, run_task, &shared, tasks, backwards);
}

void graft_abi1_launch(const graft_call *call, const graft_kernel *kernel,
                       void *const *buffers, int64_t tasks, uint64_t turn) {
  graft_instance *instance = call->instance;
  bool backwards = instance->turns & turn;
  instance->turns ^= turn;
  if (run_on_threads(instance, kernel, buffers, tasks, backwards))
    return;
  uint64_t mode = enter(kernel);
  for (int64_t task = 0; task < tasks; ++task)
    kernel->run(buffers, backwards ? tasks - 1 - task : task, 0,
                !backwards && task > 0);
  leave(kernel, mode);
}
