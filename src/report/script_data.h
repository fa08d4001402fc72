#pragma once

#include <string>

#include "base/strings.h"
#include "kgprobe/base/json.h"

// JSON for the page's scripts to read.
namespace kgprobe {

/// `list` is the inside of an array.
inline void append_item(std::string& list, const Json& item) {
  list += (list.empty() ? "" : ",") + dumped(item);
}

/// With no "<", nothing in it can end the element.
inline std::string data_element(const std::string& id, std::string_view json) {
  return R"(<script type="application/json" id=")" + id + "\">" +
         replace_all(json, "<", "\\u003c") + "</script>\n";
}

}  // namespace kgprobe
