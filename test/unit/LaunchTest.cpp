//===- LaunchTest.cpp - Tests of how the runtime runs a kernel's tasks ----===//

extern "C" {
#include "graft/abi.h"
}

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <cfloat>
#include <thread>
#include <vector>

namespace {
/// An instance of a model that has nothing but tasks.
class Launcher {
public:
  explicit Launcher(int threads, graft_parallel_for loop = nullptr) {
    model.name = "model";
    model.cpu_features = "";
    model.max_tasks = INT32_MAX;
    graft_options options{};
    options.size = sizeof options;
    options.threads = threads;
    options.parallel_for = loop;
    EXPECT_EQ(graft_abi1_create(&model, &options, &call.instance), GRAFT_OK);
  }
  ~Launcher() { graft_abi1_destroy(call.instance); }

  /// Calls `body` with each task, its slot, and whether it follows.
  template <typename Body>
  void launch(graft_kernel kernel, int64_t tasks, uint64_t turn, Body body) {
    kernel.run = [](void *const *buffers, int64_t task, int64_t slot,
                    int64_t follows) {
      (*static_cast<Body *>(*buffers))(task, slot, follows != 0);
    };
    void *buffer = &body;
    graft_abi1_launch(&call, &kernel, &buffer, tasks, turn);
  }

private:
  graft_model model{};
  graft_call call{};
};
} // namespace

static bool flushes() {
  volatile float least = FLT_MIN;
  return least / 2 == 0;
}

static void threadForEachTask(void *, graft_task task, void *context,
                              int64_t count) {
  std::vector<std::jthread> threads;
  while (count > 0)
    threads.emplace_back(task, context, --count);
}

TEST(Launch, FlushesDenormalsOnlyInsideKernelsThatAsk) {
  for (int threads : {1, 3}) {
    Launcher launcher(threads);
    for (bool asks : {true, false}) {
      launcher.launch(
          {nullptr, 0, asks ? GRAFT_KERNEL_FLUSHES : 0U}, 1000, 0,
          [&](int64_t, int64_t, bool) { EXPECT_EQ(flushes(), asks); });
      EXPECT_FALSE(flushes());
    }
  }
}

TEST(Launch, GivesASlotToOneTaskAtATime) {
  for (graft_parallel_for loop : {graft_parallel_for(), &threadForEachTask}) {
    std::array<std::atomic<bool>, 2> isHeld{};
    std::array<int64_t, 2> lastTask{-2, -2};
    Launcher(4, loop).launch({nullptr, isHeld.size(), 0}, 50, 0,
                             [&](int64_t task, int64_t slot, bool follows) {
                               EXPECT_FALSE(isHeld.at(slot).exchange(true));
                               EXPECT_EQ(follows,
                                         lastTask.at(slot) == task - 1);
                               std::this_thread::yield();
                               lastTask.at(slot) = task;
                               isHeld.at(slot) = false;
                             });
  }
}

TEST(Launch, TakesTurnsToRunBackwards) {
  Launcher launcher(1);
  std::string order;
  for (uint64_t turn : {1, 2, 1, 0, 1})
    launcher.launch({}, 3, turn, [&](int64_t task, int64_t, bool) {
      order += std::to_string(task);
    });
  EXPECT_EQ(order, "012012210012012");
}
