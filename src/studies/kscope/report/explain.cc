#include <fmt/format.h>

#include "base/strings.h"
#include "report/grid.h"
#include "studies/kscope/report/analysis.h"
#include "studies/kscope/report/response_counts.h"
#include "studies/kscope/report/sampled_results.h"

namespace kgprobe {
namespace {

std::string counts_text(const Json& bars) {
  constexpr double kBarLength = 25;
  double responses = 1e-9;
  for (const Json& bar : bars) responses += static_cast<double>(as_count(bar.at(1)).value_or(0));
  std::vector<Texts> lines;
  for (const Json& bar : bars) {
    const std::size_t times = as_count(bar.at(1)).value_or(0);
    lines.push_back(
        {"  " + printable(bar.at(0).get<std::string>()), bar.at(2) == true ? "right" : "",
         bar.at(3) == true ? "mode" : "", std::to_string(times),
         std::string(std::lround(kBarLength * static_cast<double>(times) / responses), '#')});
  }
  return lines.empty() ? "" : align_columns(lines, {true, true, true, false, true});
}

std::string reason_in(const Json& status) {
  const Json& reason = member(status, "unmeasured");
  return reason.is_string() ? ", since " + printable(reason.get<std::string>()) : "";
}

std::string commonest_text(const Json& responses) {
  constexpr std::size_t kShown = 3;
  std::string text;
  for (std::size_t i = 0; i < std::min(kShown, responses.size()); ++i) {
    const Json& one = responses[i];
    text += fmt::format("  {} read as {}: \"{}\"\n", one.at(2).dump(),
                        printable(one.at(1).get<std::string>()),
                        printable(one.at(0).get<std::string>()));
  }
  return text;
}

}  // namespace

std::string explain_responses(std::span<const Record> records, const Settings& /*settings*/) {
  SampledResults results({.partial = true, .resamples = 0});
  std::vector<std::size_t> places;
  places.reserve(records.size());
  for (const Record& record : records) places.push_back(results.add(record));
  std::vector<SampledUnit> units = results.take_units();
  Texts parts;
  for (auto place = places.begin(); const Record& record : records) {
    SampledUnit& unit = units[*place++];
    unit.name.shortfall.clear();
    std::string& text = parts.emplace_back(
        fmt::format("{}: question {}, by context\n{}", unit.name.heading(), printable(record.id()),
                    record.has("question") ? printable(record.question()) + '\n' : ""));
    for (const auto& [context, status] : record.fields.at("status").items()) {
      const Json& entry = member(member(record.fields, "samples"), context);
      const std::optional<Status> found = unit.find(record.id())->in(context).status;
      text += fmt::format("\n{}: {}\n{}{}", printable(context),
                          found ? in_words(*found) : "no status" + reason_in(status),
                          counts_text(bars_of(record, entry, status)),
                          commonest_text(distinct_responses(record, entry)));
    }
  }
  return join(parts, "\n");
}

}  // namespace kgprobe
