//===- Acl.cpp - A stand-in for libascendcl.so ----------------------------===//
//
// Its binaries are shared libraries that the stand-in `bisheng` makes. Work
// waits in its stream until that is synchronized, so a missing wait gives wrong
// results.
//
//===----------------------------------------------------------------------===//

#include <acl/acl.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>
#include <vector>

namespace {
using Launcher = int (*)(void *const *arguments, size_t count, uint32_t cores);
using Stream = std::vector<std::function<bool()>>;
using Lock = std::scoped_lock<std::recursive_mutex>;

struct Allocation {
  size_t bytes;
  uint32_t device;
};

struct State {
  std::recursive_mutex mutex;
  bool isInitialized = false;
  /// A context is the address of its device's entry.
  std::array<char, 8> contexts = {};
  std::map<const char *, Allocation> allocations;
  std::set<Stream *> streams;
  /// By their bytes. They stay loaded, since they hold thread-local memory.
  std::map<std::string, void *> libraries;
  long long binaries = 0;
};
} // namespace

static State state;
static thread_local char *context;
static thread_local const char *message;

static aclError fail(aclError error, const char *text) {
  message = text;
  return error;
}

static long long control(const char *name, long long otherwise) {
  const char *text = std::getenv(name);
  return text ? std::strtoll(text, nullptr, 10) : otherwise;
}

static uint32_t deviceCount() { return control("GRAFT_STANDIN_DEVICES", 2); }

static const Allocation *find(const void *address, size_t bytes) {
  const auto *first = static_cast<const char *>(address);
  auto after = state.allocations.upper_bound(first);
  if (after == state.allocations.begin())
    return nullptr;
  const auto &[start, allocation] = *std::prev(after);
  return first + bytes <= start + allocation.bytes ? &allocation : nullptr;
}

/// Runs `body` if the thread has a context.
template <typename Body>
static aclError inContext(Body body) {
  Lock lock(state.mutex);
  return context ? body() : fail(ACL_ERROR_RT_CONTEXT_NULL, "no context");
}

template <typename Body>
static aclError inStream(aclrtStream stream, Body body) {
  return inContext([&] {
    auto *queue = static_cast<Stream *>(stream);
    return state.streams.contains(queue)
               ? body(*queue)
               : fail(ACL_ERROR_RT_PARAM_INVALID, "no such stream");
  });
}

static bool isCopyValid(void *target, size_t room, const void *source,
                        size_t bytes, aclrtMemcpyKind kind) {
  return bytes <= room &&
         (find(target, bytes) != nullptr) ==
             (kind != ACL_MEMCPY_DEVICE_TO_HOST) &&
         (find(source, bytes) != nullptr) ==
             (kind != ACL_MEMCPY_HOST_TO_DEVICE);
}

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

/// The only count is `held`: the allocations, streams and binaries that are not
/// released. Gives -1 for another name.
extern "C" long long graft_standin_count(const char *what) {
  Lock lock(state.mutex);
  if (std::strcmp(what, "held") != 0)
    return -1;
  return std::ssize(state.allocations) + std::ssize(state.streams) +
         state.binaries;
}

aclError aclInit(const char *) {
  Lock lock(state.mutex);
  return std::exchange(state.isInitialized, true) ? ACL_ERROR_REPEAT_INITIALIZE
                                                  : ACL_SUCCESS;
}

const char *aclGetRecentErrMsg() { return std::exchange(message, nullptr); }

const char *aclrtGetSocName() {
  const char *name = std::getenv("GRAFT_STANDIN_CHIP");
  return name ? name : "Ascend910B3";
}

aclError aclrtGetDeviceCount(uint32_t *count) {
  *count = deviceCount();
  return *count ? ACL_SUCCESS : fail(ACL_ERROR_RT_NO_DEVICE, "no device");
}

aclError aclrtSetDevice(int32_t device) {
  if (uint32_t(device) >= deviceCount())
    return fail(ACL_ERROR_RT_INVALID_DEVICEID, "no such device");
  context = &state.contexts.at(device);
  return ACL_SUCCESS;
}

aclError aclrtGetCurrentContext(aclrtContext *current) {
  return inContext([&] {
    *current = context;
    return ACL_SUCCESS;
  });
}

aclError aclrtSetCurrentContext(aclrtContext current) {
  context = static_cast<char *>(current);
  return inContext([] { return ACL_SUCCESS; });
}

aclError aclrtCreateStream(aclrtStream *stream) {
  return inContext([&] {
    *stream = *state.streams.insert(new Stream).first;
    return ACL_SUCCESS;
  });
}

aclError aclrtDestroyStream(aclrtStream stream) {
  return inStream(stream, [](Stream &queue) {
    state.streams.erase(&queue);
    delete &queue;
    return ACL_SUCCESS;
  });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return inStream(stream, [](Stream &queue) {
    for (const auto &work : std::exchange(queue, {}))
      if (!work())
        return fail(ACL_ERROR_RT_AICORE_EXCEPTION, "wrong kernel arguments");
    return ACL_SUCCESS;
  });
}

aclError aclrtMalloc(void **memory, size_t bytes, aclrtMemMallocPolicy) {
  return inContext([&] {
    constexpr size_t alignment = 512;
    if (bytes == 0 ||
        std::cmp_greater(bytes, control("GRAFT_STANDIN_MEMORY", 1LL << 34)))
      return fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "out of memory");
    // In floats of any width, these bytes are NaNs.
    *memory = std::memset(
        std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment),
        0xFF, bytes);
    state.allocations[static_cast<char *>(*memory)] = {
        bytes, uint32_t(context - state.contexts.data())};
    return ACL_SUCCESS;
  });
}

aclError aclrtFree(void *memory) {
  return inContext([&] {
    if (!state.allocations.erase(static_cast<char *>(memory)))
      return fail(ACL_ERROR_RT_PARAM_INVALID, "not an allocation");
    std::free(memory);
    return ACL_SUCCESS;
  });
}

aclError aclrtPointerGetAttributes(const void *address,
                                   aclrtPtrAttributes *found) {
  return inContext([&] {
    *found = {{0, ACL_MEM_LOCATION_TYPE_UNREGISTERED}, 0, {}};
    if (const Allocation *allocation = find(address, 1))
      found->location = {allocation->device, ACL_MEM_LOCATION_TYPE_DEVICE};
    return ACL_SUCCESS;
  });
}

aclError aclrtMemcpy(void *target, size_t room, const void *source,
                     size_t bytes, aclrtMemcpyKind kind) {
  return inContext([&] {
    if (!isCopyValid(target, room, source, bytes, kind))
      return fail(ACL_ERROR_RT_PARAM_INVALID, "a copy leaves its memory");
    std::memmove(target, source, bytes);
    return ACL_SUCCESS;
  });
}

aclError aclrtMemcpyAsync(void *target, size_t room, const void *source,
                          size_t bytes, aclrtMemcpyKind kind,
                          aclrtStream stream) {
  return inStream(stream, [&](Stream &queue) {
    if (!isCopyValid(target, room, source, bytes, kind))
      return fail(ACL_ERROR_RT_PARAM_INVALID, "a copy leaves its memory");
    queue.emplace_back(
        [=] { return std::memmove(target, source, bytes) != nullptr; });
    return ACL_SUCCESS;
  });
}

aclError aclrtBinaryLoadFromData(const void *data, size_t bytes,
                                 const aclrtBinaryLoadOptions *options,
                                 aclrtBinHandle *binary) {
  return inContext([&] {
    void *&library = state.libraries[{static_cast<const char *>(data), bytes}];
    if (!library) {
      int file = memfd_create("kernels", MFD_CLOEXEC);
      if (std::cmp_equal(write(file, data, bytes), bytes))
        library =
            dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW);
    }
    if (!library)
      return fail(ACL_ERROR_RT_PARAM_INVALID, "not the stand-in's binary");
    if (!options || options->numOpt != 1 ||
        options->options->type != ACL_RT_BINARY_LOAD_OPT_MAGIC ||
        options->options->value.magic !=
            (dlsym(library, "isForCubeCores")
                 ? ACL_RT_BINARY_MAGIC_ELF_CUBE_CORE
                 : ACL_RT_BINARY_MAGIC_ELF_VECTOR_CORE))
      return fail(ACL_ERROR_RT_PARAM_INVALID, "a binary for other cores");
    ++state.binaries;
    *binary = library;
    return ACL_SUCCESS;
  });
}

aclError aclrtBinaryUnLoad(aclrtBinHandle) {
  return inContext([] {
    --state.binaries;
    return ACL_SUCCESS;
  });
}

aclError aclrtBinaryGetFunction(aclrtBinHandle binary, const char *name,
                                aclrtFuncHandle *function) {
  *function =
      binary ? dlsym(binary, (std::string("launch_") + name).c_str()) : nullptr;
  return *function ? ACL_SUCCESS
                   : fail(ACL_ERROR_RT_PARAM_INVALID, "no such kernel");
}

aclError aclrtLaunchKernelWithHostArgs(aclrtFuncHandle function, uint32_t cores,
                                       aclrtStream stream,
                                       aclrtLaunchKernelCfg *, void *arguments,
                                       size_t bytes, aclrtPlaceHolderInfo *,
                                       size_t) {
  return inStream(stream, [&](Stream &queue) {
    auto *first = static_cast<void **>(arguments);
    size_t count = bytes / sizeof(void *);
    queue.emplace_back([=, kept = std::vector(first, first + count)] {
      return reinterpret_cast<Launcher>(function)(kept.data(), kept.size(),
                                                  cores) == 0;
    });
    return ACL_SUCCESS;
  });
}

// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
