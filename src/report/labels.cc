#include "report/labels.h"

#include <algorithm>

#include "base/strings.h"
#include "knowledge/condition.h"

namespace kgprobe {

std::string Labels::of(const std::string& name) const {
  const auto found = chosen.find(name);
  return found == chosen.end() ? name : found->second;
}

std::string Labels::condition(const std::string& name) const {
  if (chosen.contains(name)) return of(name);
  if (name == "base") return "no knowledge";
  std::optional<Condition> parsed = parse_condition(name);
  if (!parsed) return name;
  if (!parsed->framing.empty())
    return of(parsed->framing) + ": " + condition(name.substr(parsed->framing.size() + 1));
  if (parsed->retriever.empty()) return parsed->in_words();
  const std::string own = name.substr(parsed->retriever.size() + 1);
  const std::string retriever =
      parsed->is_swapped() && !chosen.contains(parsed->retriever)
          ? of(parsed->retriever.substr(0, parsed->retriever.rfind('+'))) + " with a wrong answer"
          : of(parsed->retriever);
  return retriever + ", " + (chosen.contains(own) ? of(own) : parsed->in_words());
}

std::string Labels::context(const std::string& name) const {
  if (chosen.contains(name)) return of(name);
  if (name == "none") return "no context";
  if (name == "gold" || name == "noisy") return name + " context";
  if (contains(name, "@") && parse_condition(name)) return condition(name);
  if (const std::size_t plus = name.rfind('+'); plus != std::string::npos && plus > 0)
    return context(name.substr(0, plus)) + " + " + of(name.substr(plus + 1));
  if (const std::size_t colon = name.find(':'); colon != std::string::npos)
    return of(name.substr(0, colon)) + ": " + context(name.substr(colon + 1));
  return name;
}

std::string short_model_name(const std::string& name) {
  // Words, such as "T5 w/ examples", are neither a Hub name nor a path.
  if (contains(name, " ") && !name.starts_with('/') && !name.starts_with('.')) return name;
  const std::string_view whole = trim_end(name, "/");
  return whole.empty() ? name : std::string(whole.substr(whole.rfind('/') + 1));
}

PublishedData published_data(const std::string& name) {
  static const std::map<std::string, PublishedData> kKnown = {
      {"commonsenseqa", {"CommonsenseQA", "talmor2019commonsenseqa"}},
      {"conceptnet", {"ConceptNet", "speer2017conceptnet"}},
      {"hotpotqa", {"HotpotQA", "yang2018hotpotqa"}},
      {"nq-open", {"Natural Questions", "kwiatkowski2019natural"}},
      {"pubmedqa", {"PubMedQA", "jin2019pubmedqa"}}};
  const std::size_t slash = std::min(name.find('/'), name.size());
  const auto known = kKnown.find(name.substr(0, slash));
  if (known == kKnown.end()) return {name, ""};
  return {known->second.label + replace_all(name.substr(slash), "/", " "), known->second.citation};
}

}  // namespace kgprobe
