#pragma once

#include <map>

#include "base/lists.h"
#include "base/strings.h"
#include "kgprobe/base/json.h"

namespace kgprobe {

/// The questions that a study's script in data/page lists, as script elements of JSON.
class Explorer {
 public:
  /// It keeps each unit's first `limit` questions. `prefix` starts the elements' ids.
  Explorer(std::size_t limit, std::string prefix) : limit_(limit), prefix_(std::move(prefix)) {}

  /// Counts a question, and says whether it is to be added.
  bool admits(std::size_t unit) { return ++seen_[unit] <= limit_; }
  void append(const std::string& list, const Json& item) {
    lists_[list] += (lists_[list].empty() ? "" : ",") + dumped(item);
  }
  std::size_t bytes(const std::string& list) { return lists_[list].size(); }

  /// `index` has what the study's script needs besides the units.
  std::string to_html(const auto& units, Json index = Json::object()) const {
    std::size_t omitted = 0;
    for (const auto& entry : seen_) omitted += std::max(entry.second, limit_) - limit_;
    index.update({{"units", mapped(units, [](auto& unit) { return unit.name.heading(); })},
                  {"omitted", omitted}});
    std::string html = element("index", dumped(index));
    for (const auto& [name, items] : lists_) html += element(name, '[' + items + ']');
    return html;
  }

 private:
  // With no "<", nothing in it can end the element.
  std::string element(const std::string& name, std::string_view json) const {
    return R"(<script type="application/json" id=")" + prefix_ + name + "-data\">" +
           replace_all(json, "<", "\\u003c") + "</script>\n";
  }

  std::size_t limit_;
  std::string prefix_;
  std::map<std::size_t, std::size_t> seen_;  ///< By unit.
  /// The items of JSON arrays. Only the questions are parsed when the page opens.
  std::map<std::string, std::string> lists_ = {{"questions", ""}, {"details", ""}, {"texts", ""}};
};

}  // namespace kgprobe
