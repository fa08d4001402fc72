#include "analysis/methods_paragraphs.h"

#include <fmt/format.h>

#include "base/lists.h"

namespace kgprobe {
namespace {

// "flan-t5 (google/flan-t5; int8; plain prompts) on 40 questions of dev"
std::string introduce(const UnitHead& unit) {
  std::vector<std::string> details;
  // A folder's path is no part of a paper.
  const bool is_public = std::ranges::count(unit.model, '/') == 1 && !unit.model.starts_with('.');
  const std::string name = is_public ? unit.model : short_model_name(unit.model);
  if (name != unit.name.model_label()) details.push_back(name);
  if (const std::string dtype = unit.setting("dtype"); !dtype.empty()) details.push_back(dtype);
  if (const std::string format = unit.setting("format"); !format.empty())
    details.push_back(format + " prompt format");
  if (const std::string shots = unit.setting("shots"); !shots.empty() && shots != "0")
    details.push_back(shots + "-shot");
  if (!unit.setting("system_prompt").empty()) details.emplace_back("with a system prompt");
  if (unit.setting("thinking") == "true") details.emplace_back("with thinking");
  const std::string& shortfall = unit.name.shortfall;
  const std::string questions = shortfall.empty() ? counted(unit.size, "question") : shortfall;
  return printable(fmt::format("{}{} on {} of {}", unit.name.system(),
                               details.empty() ? "" : " (" + join(details, "; ") + ')', questions,
                               unit.name.dataset_label()));
}

std::string variants_method(const UnitHead& unit, const std::vector<const UnitHead*>& variants) {
  if (variants.empty()) return "";
  const auto named = mapped(variants, [](const UnitHead* one) {
    return fmt::format("{} ({})", one->name.labels.of(one->name.variant),
                       counted(one->size, "question"));
  });
  return printable(fmt::format(" We also probed {} on these variants of {}: {}.",
                               unit.name.model_label(), unit.name.dataset_label(), listed(named)));
}

// It follows the list of what was probed.
std::string rest_of(const std::vector<std::string>& body, const std::vector<std::string>& first) {
  const auto news = filtered(body, [&](auto& one) { return std::ranges::count(first, one) == 0; });
  if (&body == &first || body.size() != first.size() || news.size() == body.size())
    return ". " + join(body, " ");
  return " in the same way, but for the following. " + join(news, " ");
}

}  // namespace

std::vector<std::string> methods_paragraphs(const std::string& aim,
                                            std::span<const UnitMethod> methods) {
  std::vector<std::vector<std::string>> bodies;
  std::vector<std::vector<std::string>> subjects;
  std::string ending;
  std::set<std::string> cited;
  for (auto [unit, sentences, variants] : methods) {
    std::erase(sentences, "");
    const std::size_t place = place_of(bodies, sentences);
    subjects.resize(bodies.size());
    ending += variants_method(*unit, variants);
    const std::string citation = published_data(unit->name.dataset).citation;
    subjects[place].push_back(introduce(*unit) +
                              (cited.insert(citation).second ? cite(citation) : ""));
  }
  std::vector<std::string> paragraphs;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    const std::string opening =
        i > 0 ? "We also"
              : fmt::format("We {}, using kgprobe {}{}. We", aim, KGPROBE_VERSION, cite("kgprobe"));
    paragraphs.push_back(
        fmt::format("{} probed {}{}", opening, listed(subjects[i]), rest_of(bodies[i], bodies[0])));
  }
  if (!paragraphs.empty()) {
    paragraphs.back() +=
        ending +
        " Intervals are 95% intervals over questions: score intervals for shares and means, and "
        "order statistics for medians.";
  }
  return paragraphs;
}

}  // namespace kgprobe
