#include <fmt/format.h>

#include "studies/rag/report/tables.h"

namespace kgprobe::rag {
namespace {

bool has_short_lists(const Unit& unit) {
  return std::ranges::any_of(unit.retrievers, [&](const Retriever& retriever) {
    return unit.count([&](const Asked& question) {
      const ReadReply* reply = question.reply(retriever.main());
      return reply != nullptr && reply->passages + reply->dropped < retriever.depth;
    }) > 0;
  });
}

std::string asking_method(const Unit& unit) {
  const auto lists = mapped(filtered(unit.retrievers, [](auto& one) { return one.depth > 0; }),
                            [&](const Retriever& one) {
                              const auto depths = mapped(
                                  one.depths, [](std::size_t k) { return std::to_string(k); });
                              return fmt::format("the top {} passages from {}", listed(depths),
                                                 unit.name.labels.of(one.name));
                            });
  return printable(fmt::format(
      "Each question was answered without passages{}, by greedy decoding of at most {} tokens. A "
      "reply was right if it stated an accepted answer.{}",
      lists.empty() ? "" : " and with " + listed(lists), unit.setting("max_new_tokens"),
      has_short_lists(unit) ? " A question with fewer passages got all that it had." : ""));
}

std::vector<std::string> control_methods(const Unit& unit) {
  const auto has = [&](std::string_view part) {
    return std::ranges::any_of(unit.conditions, [&](auto& one) { return contains(one, part); });
  };
  std::vector<std::string> sentences;
  if (has(kSwappedSuffix)) {
    sentences.push_back(
        "To create conflicts, we replaced the answer in a copy of the passages with a wrong one" +
        cite("longpre2021conflicts") + '.');
  }
  std::vector<std::string> controls;
  if (unit.has("echo")) controls.emplace_back("showed only a wrong answer's name");
  if (has(":gold-at") || has(":gold-last")) controls.emplace_back("moved the gold passage");
  if (has(":gold-alone")) controls.emplace_back("showed the gold passage alone");
  if (has(":no-gold")) controls.emplace_back("removed the gold passage");
  if (!controls.empty()) sentences.push_back("As controls, we " + listed(controls) + '.');
  return sentences;
}

std::string attribution_method(const Unit& unit) {
  const std::string sources = printable(unit.setting("sources"));
  const std::string method = unit.setting("attribution");
  const bool is_logged =
      std::ranges::any_of(unit.retrievers, [&](auto& one) { return unit.attributes_the_log(one); });
  const std::string lead =
      fmt::format("We attributed each {}reply to {}", is_logged ? "logged " : "", sources);
  if (method == "surrogate") {
    return fmt::format(
        "{} with a sparse linear fit of its probability on {} random sets of them{}.", lead,
        printable(unit.setting("masks")), cite("cohenwang2024contextcite"));
  }
  return method == "leave-one-out"
             ? lead + " by the fall in its log-probability when each was left out."
             : "";
}

}  // namespace

std::vector<std::string> method_of(const Unit& unit) {
  std::vector<std::string> sentences = control_methods(unit);
  if (!unit.has_choices && !unit.conditions.empty())
    sentences.insert(sentences.begin(), asking_method(unit));
  sentences.push_back(attribution_method(unit));
  return sentences;
}

}  // namespace kgprobe::rag
