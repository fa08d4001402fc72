#include "base/input_pipe.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <mutex>
#include <set>

namespace kgprobe {
namespace {

constexpr int kPipeBytes = 1 << 20;  // The most that Linux allows by default.
constexpr int kWellAheadBytes = kPipeBytes / 2;

struct WatchedPipes {
  std::mutex mutex;
  std::set<int> descriptors;
};

WatchedPipes& watched_pipes() {
  static WatchedPipes instance;
  return instance;
}

bool may_run_dry(int descriptor) {
  int bytes = 0;
  if (ioctl(descriptor, FIONREAD, &bytes) == 0 && bytes >= kWellAheadBytes) return false;
  pollfd state{.fd = descriptor, .events = POLLIN, .revents = 0};
  const bool has_writer_left = poll(&state, 1, 0) == 1 && (state.revents & POLLHUP) != 0;
  return !has_writer_left;
}

}  // namespace

bool may_wait_for_input() {
  const std::scoped_lock lock(watched_pipes().mutex);
  return std::ranges::any_of(watched_pipes().descriptors, may_run_dry);
}

InputPipe::InputPipe(int descriptor) : descriptor_(descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) return;
#ifdef F_SETPIPE_SZ
  // The usual pipe holds about one record, so that no writer could get ahead.
  fcntl(descriptor, F_SETPIPE_SZ, kPipeBytes);
#endif
  const std::scoped_lock lock(watched_pipes().mutex);
  watched_pipes().descriptors.insert(descriptor);
}

InputPipe::~InputPipe() {
  const std::scoped_lock lock(watched_pipes().mutex);
  watched_pipes().descriptors.erase(descriptor_);
}

}  // namespace kgprobe
