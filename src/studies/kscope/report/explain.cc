// One question's responses, for a terminal and for the page.
#include <fmt/format.h>

#include "base/lists.h"
#include "report/grid.h"
#include "studies/kscope/report/tables.h"

namespace kgprobe {
namespace {

// An option, or another way for responses to end.
struct Bar {
  std::string name;
  std::size_t count = 0;
  bool is_right = false;
  bool is_mode = false;

  Json to_json() const { return Json::array({name, count, is_right, is_mode}); }
};

struct DistinctResponse {
  std::string text;
  std::string reading;
  std::size_t times = 0;

  Json to_json() const { return Json::array({text, reading, times}); }
};

std::string option_name(const Record& record, const ContextSamples& samples, std::size_t option) {
  if (samples.clusters) return samples.clusters->at(option).text.value_or(choice_label(option));
  const Json& choice = item_or_null(record["choices"], option);
  return choice.is_string() ? choice.get<std::string>() : choice_label(option);
}

std::vector<Bar> bars_of(const Record& record, const ContextSamples& samples,
                         const ContextStatus& status) {
  std::vector<Bar> bars;
  for (const std::size_t count : samples.counts.value_or(Counts())) {
    const std::size_t option = bars.size();
    bars.push_back(
        {option_name(record, samples, option), count,
         samples.clusters ? samples.clusters->at(option).is_correct : record["answer"] == option,
         status.status != Status::kAbsent && status.modes &&
             std::ranges::count(*status.modes, option) > 0});
  }
  for (const Bar& other : {Bar{"(invalid)", samples.invalid}, Bar{"(truncated)", samples.truncated},
                           Bar{"(failed)", samples.failed}}) {
    if (other.count > 0) bars.push_back(other);
  }
  return bars;
}

// The commonest first.
std::vector<DistinctResponse> distinct_responses(const Record& record,
                                                 const ContextSamples& samples) {
  std::map<std::pair<std::string, std::string>, std::size_t> times;
  for (std::size_t i = 0; samples.counts && i < samples.responses.size(); ++i) {
    const Reading reading = i < samples.readings.size() ? samples.readings[i] : Reading();
    ++times[{samples.responses[i],
             reading.option ? option_name(record, samples, *reading.option) : reading.ending}];
  }
  auto distinct = mapped(times, [](auto& one) {
    return DistinctResponse{one.first.first, one.first.second, one.second};
  });
  std::ranges::stable_sort(distinct, std::greater(), &DistinctResponse::times);
  return distinct;
}

std::string responses_text(const std::vector<Bar>& bars,
                           std::span<const DistinctResponse> distinct) {
  constexpr double kBarLength = 25;
  constexpr std::size_t kShown = 3;
  double responses = 1e-9;
  for (const Bar& bar : bars) responses += static_cast<double>(bar.count);
  std::vector<Texts> lines;
  lines.reserve(bars.size());
  for (const auto& [name, count, is_right, is_mode] : bars) {
    lines.push_back(
        {"  " + printable(name), is_right ? "right" : "", is_mode ? "mode" : "",
         std::to_string(count),
         std::string(std::lround(kBarLength * static_cast<double>(count) / responses), '#')});
  }
  std::string text = lines.empty() ? "" : align_columns(lines, {true, true, true, false, true});
  for (const DistinctResponse& one : distinct.first(std::min(kShown, distinct.size())))
    text += fmt::format("  {} read as {}: \"{}\"\n", one.times, printable(one.reading),
                        printable(one.text));
  return text;
}

}  // namespace

std::string explain_responses(std::span<const Record> records, const Settings& /*settings*/) {
  SampledResults results({.partial = true, .resamples = 0});
  std::vector<SampledResults::Added> found =
      mapped(records, [&](const Record& record) { return results.add(record); });
  std::vector<SampledUnit> units = results.take_units();
  Texts parts;
  for (const Record& record : records) {
    const SampledResults::Added& read = found[parts.size()];
    units[read.unit].name.shortfall.clear();
    std::string& text = parts.emplace_back(fmt::format(
        "{}: question {}, by context\n{}", units[read.unit].name.heading(), printable(record.id()),
        record.has("question") ? printable(record.question()) + '\n' : ""));
    for (const auto& [context, entry] : read.statuses) {
      const ContextSamples& samples = named(read.samples, context);
      const std::string reason = entry.unmeasured.empty() ? "" : ", since " + entry.unmeasured;
      text += fmt::format(
          "\n{}: {}\n{}", printable(context),
          entry.status ? in_words(*entry.status) : "no status" + printable(reason),
          responses_text(bars_of(record, samples, entry), distinct_responses(record, samples)));
    }
  }
  return join(parts, "\n");
}

void explore(Explorer& explorer, const Record& record, const SampledResults::Added& read) {
  // A whole study's reasoning is gigabytes. Beyond this, questions have only their counts.
  constexpr std::size_t kMaxBytes = 30'000'000;
  if (!explorer.admits(read.unit)) return;
  Json statuses = Json::array();
  Json detail = Json::array();
  for (const auto& [context, entry] : read.statuses) {
    const std::string if_none = entry.unmeasured.empty() ? "no status" : entry.unmeasured;
    statuses.push_back(Json::array({context, entry.status ? name_of(*entry.status) : if_none}));
    const ContextSamples& samples = named(read.samples, context);
    std::vector<Bar> bars = bars_of(record, samples, entry);
    std::optional<std::vector<DistinctResponse>> distinct;
    if (explorer.bytes("details") < kMaxBytes) distinct = distinct_responses(record, samples);
    detail.push_back(Json::array({context, encode(bars), encode(distinct)}));
  }
  const std::string question = record.has("question") ? record.question() : "";
  explorer.append("questions", Json::array({read.unit, record.id(), question, statuses}));
  explorer.append("details", dumped(detail));
}

}  // namespace kgprobe
