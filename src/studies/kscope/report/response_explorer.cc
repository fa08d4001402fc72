#include "studies/kscope/report/response_explorer.h"

#include <algorithm>

#include "report/script_data.h"
#include "studies/kscope/report/response_counts.h"

namespace kgprobe {
namespace {

// A whole study's reasoning is gigabytes. Beyond this, questions have only their counts.
constexpr std::size_t kMaxBytes = 30'000'000;

}  // namespace

void ResponseExplorer::add(std::size_t unit, const Record& record) {
  kept_.resize(std::max(kept_.size(), unit + 1));
  if (kept_[unit] == limit_) {
    ++omitted_;
    return;
  }
  ++kept_[unit];
  Json statuses = Json::array();
  Json detail = Json::array();
  for (const auto& [context, status] :
       record.fields.at("status").get_ref<const Json::object_t&>()) {
    const Json& name = member(status, member(status, "status").is_null() ? "unmeasured" : "status");
    statuses.push_back(Json::array({context, name.is_string() ? name : "no status"}));
    const Json& entry = member(member(record.fields, "samples"), context);
    detail.push_back(
        Json::array({context, bars_of(record, entry, status),
                     details_.size() < kMaxBytes ? distinct_responses(record, entry) : Json()}));
  }
  append_item(questions_,
              Json::array({unit, record.id(), record.has("question") ? record.question() : "",
                           std::move(statuses)}));
  append_item(details_, dumped(detail));
}

std::string ResponseExplorer::to_html(SampledUnits units) const {
  Json index = {{"units", Json::array()}, {"statuses", kStatusNames}, {"omitted", omitted_}};
  for (const SampledUnit& unit : units) index["units"].push_back(unit.name.heading());
  return data_element("sampled-index-data", dumped(index)) +
         data_element("sampled-questions-data", '[' + questions_ + ']') +
         data_element("sampled-details-data", '[' + details_ + ']');
}

}  // namespace kgprobe
