#include "report/summary.h"

namespace kgprobe {

std::string summary_json(std::span<const Headlines> all) {
  Json units = Json::array();
  for (const Headlines& own : all) {
    Json measures = Json::object();
    for (const auto& [name, headline] : own.measures) {
      const Estimate& estimate = headline.share;
      const Interval interval = estimate.interval();
      measures[name] = {{"value", 100 * estimate.value},
                        {"low", 100 * interval.low},
                        {"high", 100 * interval.high},
                        {"n", estimate.items}};
    }
    Json& unit = units.emplace_back(Json{{"study", own.study},
                                         {"model", own.unit.model},
                                         {"dataset", own.unit.dataset},
                                         {"variant", own.unit.variant_key()},
                                         {"condition", own.condition},
                                         {"measures", std::move(measures)}});
    if (!own.unit.shortfall.empty()) unit["partial"] = own.unit.shortfall;
  }
  return dumped({{"schema", 1}, {"units", units}}, 2) + '\n';
}

}  // namespace kgprobe
