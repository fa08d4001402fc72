#include "studies/kscope/status.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/lists.h"
#include "stats/summary.h"
#include "studies/kscope/sample.h"

namespace kgprobe {
namespace {

constexpr std::size_t kMaxResponses = 1'000'000;

std::size_t responses_in(const Tally& tally) {
  return std::reduce(tally.counts.begin(), tally.counts.end(), tally.invalid);
}

std::string describe_loss(const ContextSamples& samples, const Tally& tally) {
  const std::string amount =
      samples.truncated + samples.failed > responses_in(tally) ? "most" : "too many";
  if (samples.truncated >= samples.failed) return amount + " responses were cut off";
  return amount + " requests failed" + (samples.failure.empty() ? "" : ": " + samples.failure);
}

ContextStatus status_of(const ContextSamples& samples, const Sampled& sampled, StatusTest& test) {
  const Tally& tally = sampled.tally;
  const TestResult result = test.run(tally);
  std::vector<std::size_t> modes;
  for (std::size_t choice = 0; choice < sampled.option_of.size(); ++choice) {
    if (std::ranges::count(result.modes, sampled.option_of[choice]) > 0) modes.push_back(choice);
  }
  ContextStatus entry{.modes = modes, .decided_at = result.decided_at, .p_values = result};
  const std::size_t lost = sampled.truncated + sampled.failed;
  if ((result.status == Status::kAbsent && is_absent_by_loss(tally, lost, test)) ||
      (lost > 0 && responses_in(tally) < fewest_responses(test.options()))) {
    entry.unmeasured = describe_loss(samples, tally);
  } else if (!sampled.has_key) {
    entry.unmeasured = "the question has no answer key";
  } else {
    entry.status = result.status;
  }
  return entry;
}

void require_same_test(const Record& record, const StatusOptions& options) {
  const Json& used = member(record[kSampling], "early_stop");
  const std::string_view rule = name_of(options.rule, kRuleNames);
  if (!used.is_object() || (member(used, "rule") == rule && member(used, "alpha") == options.alpha))
    return;
  record.reject(fmt::format(
      "its sampling stopped early for {}, and another test might have needed more responses; give "
      "the same --rule and --alpha, or run `sample` again, which reuses these responses",
      used.dump()));
}

}  // namespace

Sampled options_of(const Record& record, std::size_t choice_count) {
  Sampled sampled{.tally = {}, .option_of = std::vector<std::size_t>(choice_count)};
  std::vector<std::size_t> first_twin(choice_count, SIZE_MAX);
  for (const auto& group : record.twins(choice_count)) {
    for (const std::size_t choice : group) first_twin[choice] = std::ranges::min(group);
  }
  for (std::size_t choice = 0; choice < choice_count; ++choice) {
    const bool is_repeat = first_twin[choice] < choice;
    sampled.option_of[choice] =
        is_repeat ? sampled.option_of[first_twin[choice]] : sampled.tally.counts.size();
    if (!is_repeat) sampled.tally.counts.push_back(0);
  }
  const auto answer = record.answer(choice_count);
  if (answer) sampled.tally.right = {sampled.option_of[*answer]};
  sampled.has_key = answer.has_value();
  return sampled;
}

Sampled read_sampled(const Record& record, const std::string& context,
                     const ContextSamples& samples) {
  const Counts counts = samples.counts.value_or(Counts());
  std::size_t options =
      record.has("choices") ? record["choices"].size() : std::max<std::size_t>(counts.size(), 2);
  if (samples.clusters) options = samples.clusters->size();
  if (!samples.counts || counts.size() != options) {
    record.reject_field(fmt::format("samples.{}.counts", context),
                        "a list with a number for each choice or cluster");
  }
  if (std::max({samples.invalid, samples.truncated, samples.failed,
                counts.empty() ? 0 : std::ranges::max(counts)}) > kMaxResponses) {
    record.reject_field("samples." + context,
                        fmt::format("made of whole numbers from 0 to {}", kMaxResponses));
  }
  Sampled sampled{.tally = {.counts = Counts(options), .is_open = true}};
  if (samples.clusters) {
    for (const Cluster& cluster : *samples.clusters) {
      if (cluster.is_correct) sampled.tally.right.push_back(sampled.option_of.size());
      sampled.option_of.push_back(sampled.option_of.size());
    }
  } else {
    sampled = options_of(record, options);
  }
  for (std::size_t i = 0; i < options; ++i) sampled.tally.counts[sampled.option_of[i]] += counts[i];
  sampled.tally.invalid = samples.invalid;
  sampled.truncated = samples.truncated;
  sampled.failed = samples.failed;
  return sampled;
}

bool is_absent_by_loss(Tally tally, std::size_t lost, StatusTest& test) {
  if (lost == 0) return false;
  if (lost > responses_in(tally)) return true;
  if (tally.counts.empty()) tally.counts.push_back(0);
  *std::ranges::max_element(tally.counts) += lost;
  return test.run(tally).status != Status::kAbsent;
}

bool is_in_doubt(const Sampled& sampled, StatusTest& test) {
  const Tally& tally = sampled.tally;
  if (responses_in(tally) < fewest_responses(test.options())) return true;
  const std::size_t lost = sampled.truncated + sampled.failed;
  if (lost == 0) return false;
  const std::vector<std::size_t> commonest =
      rank_descending(std::vector<double>(tally.counts.begin(), tally.counts.end()));
  std::vector<Tally> completions(1 + std::min<std::size_t>(commonest.size(), 2), tally);
  completions.back().invalid += lost;
  for (std::size_t i = 0; i + 1 < completions.size(); ++i)
    completions[i].counts[commonest[i]] += lost;
  const Status status = test.run(tally).status;
  return std::ranges::any_of(completions,
                             [&](const Tally& one) { return test.run(one).status != status; });
}

RecordChange classify(const StatusOptions& options) {
  return [test = std::make_shared<StatusTest>(options), options](Record& record,
                                                                 Shortfalls& shortfalls) {
    const ByName<ContextSamples> all = record.get(kSamples);
    require_same_test(record, options);
    if (const auto drawn = as_count(member(record[kSampling], "samples")))
      require_enough_samples(*drawn, options);
    ByName<ContextStatus> statuses;
    for (const auto& [context, samples] : all) {
      ContextStatus& entry = statuses[context] =
          samples.unmeasured.empty()
              ? status_of(samples, read_sampled(record, context, samples), *test)
              : ContextStatus{.unmeasured = samples.unmeasured};
      entry.test = options;
      if (!entry.status && samples.unmeasured.empty())
        shortfalls.push_back(fmt::format("no status for `{}`: {}", context, entry.unmeasured));
    }
    record.set(kStatus, std::move(statuses));
  };
}

}  // namespace kgprobe
