#include "model/served_sampler.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "base/log.h"
#include "model/sample_workers.h"

namespace kgprobe {
namespace {

// So many in a row mean a broken server, and not bad luck.
constexpr std::size_t kMaxFailuresInARow = 32;

using SampleJobs = std::span<const SampleWorkers::Job>;

// vLLM and llama.cpp give a request's reply i the seed plus i. Unless those are the very seeds that
// are wanted, they may be other requests', so the group gets a range of its own.
std::uint64_t seed_for_group(SampleJobs jobs) {
  const std::uint64_t first = jobs.front().request->seed;
  for (std::size_t i = 1; i < jobs.size(); ++i) {
    if (jobs[i].request->seed != first + i) return Hasher().add(first).finish().low;
  }
  return first;
}

class ServedSampler final : public Sampler {
 public:
  ServedSampler(std::shared_ptr<ChatServer> server, std::optional<std::string> system_prompt,
                std::optional<std::string> chat_date)
      : server_(std::move(server)),
        system_prompt_(std::move(system_prompt)),
        chat_date_(std::move(chat_date)),
        workers_(server_->client().spec().concurrency,
                 [this](SampleWorkers& workers) { work(workers); }) {}

  void sample(std::span<const SampleRequest> requests, const Receiver& receive) override {
    const auto is_random = [](const SampleRequest& one) { return one.decoding.temperature > 0; };
    if (std::ranges::any_of(requests, is_random)) probe_.get();
    workers_.sample(requests, receive);
  }

 private:
  void probe_sampling() {
    replies_per_request_ = probe_replies_per_request(*server_);
    if (!server_->client().spec().is_helper)
      require_full_distribution(*server_, replies_per_request_);
  }

  void work(SampleWorkers& workers) {
    while (const auto jobs = workers.take_alike(replies_per_request_)) {
      // A server may give fewer replies than it was asked for.
      for (SampleJobs left = *jobs; !left.empty();) {
        for (Reply& reply : draw(left)) {
          workers.finish(left.front(), std::move(reply));
          left = left.subspan(1);
        }
      }
    }
  }

  // For some of the jobs, from the first on.
  std::vector<Reply> draw(SampleJobs jobs) {
    const SampleRequest& first = *jobs.front().request;
    ChatRequest request{.messages = Json::array(),
                        .decoding = first.decoding,
                        .seed = seed_for_group(jobs),
                        .count = jobs.size(),
                        .chat_date = chat_date_};
    if (system_prompt_)
      request.messages.push_back({{"role", "system"}, {"content", *system_prompt_}});
    for (const Example& example : first.examples) {
      request.messages.push_back({{"role", "user"}, {"content", example.prompt}});
      request.messages.push_back({{"role", "assistant"}, {"content", example.reply}});
    }
    request.messages.push_back({{"role", "user"}, {"content", first.prompt}});
    std::vector<Reply> replies;
    try {
      ChatCompletion completion = server_->ask(request);
      for (ChatChoice& choice : completion.choices) replies.push_back(std::move(choice.reply));
      replies.resize(std::min(replies.size(), jobs.size()));
      failures_in_a_row_ = 0;
    } catch (const PromptRefused& refusal) {
      const bool is_filtered = refusal.what() == kPromptFiltered;
      replies.assign(jobs.size(), Reply{refusal.what(), is_filtered ? Reply::End::kFailed
                                                                    : Reply::End::kPromptTooLong});
    } catch (const ServerDown&) {
      throw;
    } catch (const NetworkError& error) {
      if (++failures_in_a_row_ >= kMaxFailuresInARow) {
        throw NetworkError(
            fmt::format("{} requests in a row failed: {}", kMaxFailuresInARow, error.what()));
      }
      if (!has_warned_.exchange(true)) log_warning(error.what());
      replies.assign(jobs.size(), Reply{"the server gave no usable reply", Reply::End::kFailed});
    }
    return replies;
  }

  std::shared_ptr<ChatServer> server_;
  std::optional<std::string> system_prompt_;
  std::optional<std::string> chat_date_;
  // The first `get` runs it, and the others wait for that. Each throws what it threw.
  std::shared_future<void> probe_ = std::async(std::launch::deferred, [this] { probe_sampling(); });
  std::atomic<std::size_t> replies_per_request_ = 1;
  std::atomic<std::size_t> failures_in_a_row_ = 0;
  std::atomic<bool> has_warned_ = false;
  SampleWorkers workers_;  // Last, so that its threads end before the rest goes.
};

}  // namespace

std::unique_ptr<Sampler> make_served_sampler(std::shared_ptr<ChatServer> server,
                                             const std::optional<std::string>& system_prompt,
                                             const std::optional<std::string>& chat_date) {
  return std::make_unique<ServedSampler>(std::move(server), system_prompt, chat_date);
}

}  // namespace kgprobe
