#include "studies/acceptance/settings.h"

#include "base/strings.h"
#include "engine/bindings.h"

namespace kgprobe {
namespace {

Setting::Binding bind_band_edges(std::optional<BandEdges>& field) {
  const auto assign = [&field](const GivenValue& given) {
    std::vector<double> edges;
    for (const std::string& part : bind::comma_separated(given))
      edges.push_back(parse_number(part).value_or(-1));
    if (edges.size() != 2 || edges[0] < 0 || edges[0] > edges[1] || edges[1] > 1) {
      throw InputError("give two rising numbers from 0 to 1, such as 0.65,0.85");
    }
    field = BandEdges{.low = edges[0], .high = edges[1]};
  };
  return {.shape = Setting::Shape::kList, .hint = "LOW,HIGH", .assign = assign, .show = [&field] {
            return field.value_or(BandEdges()).to_json();
          }};
}

}  // namespace

// clang-format off
std::vector<Setting> acceptance_settings(Settings& settings) {
  auto& own = settings.of<AcceptanceSettings>();
  return {
      {"band_edges", "reanalysis", "Where mid confidence starts and ends; confidence is the top choice's probability with no knowledge",
       bind_band_edges(own.reanalysis.band_edges)},
      {"aggregation", "reanalysis", "How the scores under a condition's several statements are combined",
       bind::enumerator(own.reanalysis.aggregation, kAggregationNames)},
      {"skip_pathless", "results", "Leave out choices with no evidence; the paper counts them as resisting",
       bind::flag(own.skip_pathless), "--no-skip-pathless{false}"},
  };
}
// clang-format on

ResultOptions result_options(const Settings& settings) {
  const auto& own = settings.of<AcceptanceSettings>();
  return {.reanalysis = own.reanalysis,
          .partial = settings.report.partial,
          .skip_pathless = own.skip_pathless,
          .resamples = settings.report.resamples,
          .labels = settings.report.labels};
}

}  // namespace kgprobe
