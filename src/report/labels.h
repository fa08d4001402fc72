#pragma once

#include <map>
#include <string>

namespace kgprobe {

/// What readers see in place of names. Records, CSV, JSON and flags keep the names.
struct Labels {
  std::map<std::string, std::string> chosen{};  ///< By name.

  bool operator==(const Labels&) const = default;

  /// The chosen one, or else the name.
  std::string of(const std::string& name) const;
  /// "2nd choice" for rival@2, and "bm25, top 5 passages" for bm25:top@5.
  std::string condition(const std::string& name) const;
  /// One of KScope's: "no context" for none.
  std::string context(const std::string& name) const;
};

/// Without its owner or its folder: "flan-t5-small".
std::string short_model_name(const std::string& name);

struct PublishedData {
  std::string label;     ///< "CommonsenseQA dev"
  std::string citation;  ///< A key in references.bib; empty if the name is none that is known.
};

/// For a data set's or a graph's name, such as "commonsenseqa/dev".
PublishedData published_data(const std::string& name);

}  // namespace kgprobe
