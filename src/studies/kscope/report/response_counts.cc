#include "studies/kscope/report/response_counts.h"

#include <algorithm>
#include <map>

namespace kgprobe {
namespace {

// Null unless the answers are open.
const Json& cluster_of(const Json& entry, std::size_t option) {
  return item_or_null(member(entry, "clusters"), option);
}

std::string option_name(const Record& record, const Json& entry, std::size_t option) {
  const Json& cluster = cluster_of(entry, option);
  const Json& name = cluster.is_null() ? item_or_null(member(record.fields, "choices"), option)
                                       : member(cluster, "text");
  return name.is_string() ? name.get<std::string>() : choice_label(option);
}

}  // namespace

Json bars_of(const Record& record, const Json& entry, const Json& status) {
  Json bars = Json::array();
  for (const Json& count : member(entry, "counts")) {
    const std::size_t option = bars.size();
    const Json& cluster = cluster_of(entry, option);
    const bool is_right = cluster.is_null() ? member(record.fields, "answer") == option
                                            : member(cluster, "correct") == true;
    const bool is_mode = member(status, "status") != "absent" &&
                         std::ranges::count(member(status, "modes"), Json(option)) > 0;
    bars.push_back(Json::array({option_name(record, entry, option), count, is_right, is_mode}));
  }
  for (const std::string ending : {"invalid", "truncated", "failed"}) {
    if (member(entry, ending) > 0)
      bars.push_back(Json::array({'(' + ending + ')', entry.at(ending), false, false}));
  }
  return bars;
}

Json distinct_responses(const Record& record, const Json& entry) {
  const Json& readings = member(entry, "readings");
  std::map<std::pair<std::string, std::string>, std::size_t> times;
  for (std::size_t i = 0; const Json& text : member(entry, "responses")) {
    const Json reading = readings.is_array() && i < readings.size() ? readings[i++] : Json("");
    const auto option = as_count(reading);
    if (!text.is_string() || (!option && !reading.is_string())) continue;
    ++times[{text, option ? option_name(record, entry, *option) : reading.get<std::string>()}];
  }
  std::multimap<std::size_t, Json, std::greater<>> sorted;
  for (const auto& [response, count] : times)
    sorted.emplace(count, Json::array({response.first, response.second, count}));
  Json list = Json::array();
  for (auto& one : sorted) list.push_back(std::move(one.second));
  return list;
}

}  // namespace kgprobe
