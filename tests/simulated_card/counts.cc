// Writes a line of counts for each pass that the program marks for libtorch's profilers.

#include <ATen/record_function.h>
#include <fmt/format.h>

#include <atomic>
#include <fstream>
#include <mutex>

#include "simulated_card/card.h"

namespace kgprobe::simulated {
namespace {

std::atomic<std::size_t> passes = 0;

struct Pass : at::ObserverContext {
  std::int64_t tokens = 0;
};

std::unique_ptr<at::ObserverContext> begin_pass(const at::RecordFunction& marker) {
  auto pass = std::make_unique<Pass>();
  pass->tokens = marker.inputs().at(0).toInt();
  counts() = {.is_in_pass = true};
  ++passes;
  return pass;
}

void end_pass(const at::RecordFunction& marker, at::ObserverContext* pass) {
  const Counts made = std::exchange(counts(), {});
  if (settings().counts_file.empty() || made.launches == 0 || std::uncaught_exceptions() > 0)
    return;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::ofstream(settings().counts_file, std::ios::app)
      << fmt::format(R"({{"kind": "{}", "device": {}, "tokens": {}, "launches": {}, "waits": {}, )"
                     R"("matrix_flop": {:.0f}, "other_bytes": {:.0f}, "peak_bytes": {}}})"
                     "\n",
                     marker.name(), current_gpu(), static_cast<Pass*>(pass)->tokens, made.launches,
                     made.waits, made.matrix_flop, made.other_bytes, peak_bytes(current_gpu()));
}

[[gnu::constructor]] void watch_passes() {
  at::addGlobalCallback(at::RecordFunctionCallback(begin_pass, end_pass)
                            .needsInputs(true)
                            .scopes({at::RecordScope::USER_SCOPE}));
}

}  // namespace

Counts& counts() {
  thread_local Counts own;
  return own;
}

std::size_t passes_begun() { return passes; }

}  // namespace kgprobe::simulated
