#include "base/strings.h"
#include "engine/bindings.h"
#include "studies/acceptance/report/results.h"
#include "studies/acceptance/study.h"

namespace kgprobe {
namespace {

Setting::Binding bind_band_edges(std::optional<BandEdges>& field) {
  const auto read = [](const GivenValue& given) {
    const auto edges = mapped(bind::comma_separated(given),
                              [](auto& part) { return parse_number(part).value_or(-1); });
    if (edges.size() != 2 || edges[0] < 0 || edges[0] > edges[1] || edges[1] > 1)
      throw InputError("give two rising numbers from 0 to 1, such as 0.65,0.85");
    return BandEdges{.low = edges[0], .high = edges[1]};
  };
  return bind::read_into(field, Setting::Shape::kList, "LOW,HIGH", read,
                         [](auto& edges) { return edges.value_or(BandEdges()).to_json(); });
}

}  // namespace

// clang-format off
std::vector<Setting> acceptance_settings(Settings& settings) {
  auto& own = settings.of<AcceptanceSettings>();
  return {
      {"band_edges", "reanalysis", "Where mid confidence starts and ends; confidence is the top choice's probability with no knowledge",
       bind_band_edges(own.reanalysis.band_edges)},
      {"aggregation", "reanalysis", "How the scores under a condition's several statements are combined",
       bind::lasting(bind::enumerator(own.reanalysis.aggregation, kAggregationNames))},
      {"skip_pathless", "results", "Leave out choices with no evidence; the paper counts them as resisting",
       bind::lasting(bind::flag(own.skip_pathless)), "--no-skip-pathless{false}"},
  };
}
// clang-format on

}  // namespace kgprobe
