#include "studies/kscope/status.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/enum_names.h"
#include "stats/distribution.h"
#include "studies/kscope/design.h"

namespace kgprobe {
namespace {

constexpr std::size_t kMaxResponses = 1'000'000;

Json describe(const TestResult& result, const Sampled& sampled) {
  Json modes = Json::array();
  for (std::size_t choice = 0; choice < sampled.option_of.size(); ++choice) {
    if (std::ranges::count(result.modes, sampled.option_of[choice]) > 0) modes.push_back(choice);
  }
  Json p_values = Json::object();
  p_values["step1"] = result.step1;
  if (result.step2) p_values["step2"] = *result.step2;
  if (!result.step3.empty()) p_values["step3"] = result.step3;
  if (result.step4) p_values["step4"] = *result.step4;
  Json entry = Json::object();
  entry["status"] = name_of(result.status, kStatusNames);
  entry["modes"] = std::move(modes);
  entry["decided_at"] = result.decided_at;
  entry["p_values"] = std::move(p_values);
  return entry;
}

std::size_t responses_in(const Tally& tally) {
  return std::reduce(tally.counts.begin(), tally.counts.end(), tally.invalid);
}

std::string describe_loss(const Sampled& sampled) {
  const std::size_t read = responses_in(sampled.tally);
  const std::string amount = sampled.truncated + sampled.failed > read ? "most" : "too many";
  if (sampled.truncated >= sampled.failed) return amount + " responses were cut off";
  return amount + " requests failed" + (sampled.failure.empty() ? "" : ": " + sampled.failure);
}

Json status_of(const Sampled& sampled, StatusTest& test) {
  if (!sampled.unmeasured.empty()) return {{"status", nullptr}, {"unmeasured", sampled.unmeasured}};
  const Tally& tally = sampled.tally;
  const TestResult result = test.run(tally);
  Json entry = describe(result, sampled);
  const std::size_t lost = sampled.truncated + sampled.failed;
  if ((result.status == Status::kAbsent && is_absent_by_loss(tally, lost, test)) ||
      (lost > 0 && responses_in(tally) < fewest_responses(test.options()))) {
    entry.update({{"status", nullptr}, {"unmeasured", describe_loss(sampled)}});
  } else if (!sampled.has_key) {
    entry.update({{"status", nullptr}, {"unmeasured", "the question has no answer key"}});
  }
  return entry;
}

void require_same_test(const Record& record, const StatusOptions& options) {
  const Json& used = member(member(record.fields, "sampling"), "early_stop");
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

Sampled read_sampled(const Record& record, const std::string& context) {
  const Json& entry = member(record.require("samples"), context);
  const auto reject = [&](std::string_view key, std::string_view expected) {
    record.reject_field(fmt::format("samples.{}.{}", context, key), expected);
  };
  const auto count_of = [&](const Json& value, std::string_view key) {
    const std::size_t count =
        value.is_null() && key != "counts" ? 0 : as_count(value).value_or(SIZE_MAX);
    if (count > kMaxResponses)
      reject(key, fmt::format("made of whole numbers from 0 to {}", kMaxResponses));
    return count;
  };
  if (const Json& reason = member(entry, "unmeasured"); reason.is_string())
    return {.tally = {}, .unmeasured = reason};

  const Json& counts = member(entry, "counts");
  const Json& clusters = member(entry, "clusters");
  const Json& options = clusters.is_null() ? member(record.fields, "choices") : clusters;
  if (!counts.is_array() ||
      (options.is_null() ? counts.size() < 2 : counts.size() != options.size())) {
    reject("counts", "a list with a number for each choice or cluster");
  }
  Sampled sampled;
  if (clusters.is_null()) {
    sampled = options_of(record, counts.size());
  } else {
    sampled.tally = {.counts = Counts(counts.size()), .is_open = true};
    for (const Json& cluster : clusters) {
      if (!member(cluster, "correct").is_boolean())
        reject("clusters", "a list of objects that say whether they are `correct`");
      if (cluster.at("correct") == true) sampled.tally.right.push_back(sampled.option_of.size());
      sampled.option_of.push_back(sampled.option_of.size());
    }
  }
  for (std::size_t i = 0; i < counts.size(); ++i)
    sampled.tally.counts[sampled.option_of[i]] += count_of(counts[i], "counts");
  sampled.tally.invalid = count_of(member(entry, "invalid"), "invalid");
  sampled.truncated = count_of(member(entry, "truncated"), "truncated");
  sampled.failed = count_of(member(entry, "failed"), "failed");
  if (const Json& failure = member(entry, "failure"); failure.is_string())
    sampled.failure = failure;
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
    const Json& samples = record.require("samples");
    if (!samples.is_object())
      record.reject_field("samples", "an object with an entry for each context");
    require_same_test(record, options);
    if (const auto drawn = as_count(member(member(record.fields, "sampling"), "samples")))
      require_enough_samples(*drawn, options);
    Json statuses = Json::object();
    for (const auto& entry : samples.get_ref<const Json::object_t&>()) {
      const Sampled sampled = read_sampled(record, entry.first);
      Json status = status_of(sampled, *test);
      if (status.contains("unmeasured") && sampled.unmeasured.empty()) {
        shortfalls.push_back(fmt::format("no status for `{}`: {}", entry.first,
                                         status["unmeasured"].get<std::string>()));
      }
      status["rule"] = name_of(options.rule, kRuleNames);
      status["alpha"] = options.alpha;
      statuses[entry.first] = std::move(status);
    }
    record.set("status", std::move(statuses));
  };
}

}  // namespace kgprobe
