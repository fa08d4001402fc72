#include "report/study/findings.h"

#include <fmt/format.h>

#include <algorithm>

#include "kgprobe/base/strings.h"
#include "report/study/decomposition.h"

namespace kgprobe {
namespace {

using Sentences = std::vector<std::string>;

std::string dominant_part(const LiftParts& parts) {
  struct Part {
    const Estimate* effect;
    std::string_view verdict;
    std::string_view if_positive;
  };
  const std::array<Part, 3> all = {
      {{&parts.instruction, "The instruction line dominates", ""},
       {&parts.naming, "Naming the answer dominates", ", so the model mostly echoes"},
       {&parts.knowledge, "The knowledge dominates", ", so the model does more than echo"}}};
  for (const Part& part : all) {
    const auto is_outweighed = [&](const Part& other) {
      return &other == &part ||
             (magnitude(*part.effect) - magnitude(*other.effect)).interval().low > 0;
    };
    if (std::ranges::all_of(all, is_outweighed)) {
      return fmt::format("{}{}", part.verdict, part.effect->value > 0 ? part.if_positive : "");
    }
  }
  return "No part clearly dominates";
}

std::string headline_of(const Unit& unit) {
  constexpr double kNegligible = 0.01;
  // Over every rank the instruction's part would cancel, since the probabilities have a sum of 1.
  Conditions conditions = decomposable_conditions(unit);
  if (conditions.size() > 1) std::erase(conditions, evidence_for_rank(1));
  const Cases cases = decomposable_cases(unit, conditions);
  if (cases.size() == 0) return "";
  const LiftParts parts = split_lift(cases);
  return fmt::format(
      "{}: of a mean lift of {} for {}, the instruction gives {}, naming the answer {}, and the "
      "knowledge beyond that {}.",
      cases.mean(largest_part).interval().high < kNegligible ? "The model ignores its context"
                                                             : dominant_part(parts),
      in_words(parts.lift, " points"), conditions.back().is("rival") ? "a rival" : "the top choice",
      in_words(parts.instruction, ""), in_words(parts.naming, ""), in_words(parts.knowledge, ""));
}

void add_base(Sentences& sentences, const Unit& unit) {
  const Cases questions(unit);
  const Estimate accuracy = questions.mean(&Case::correct);
  sentences.push_back(
      fmt::format("With no knowledge, its confidence is low on {}, mid on {} and high on {}{}.",
                  counted(questions.in_band(kLowBand).size(), "question"),
                  questions.in_band(kMidBand).size(), questions.in_band(kHighBand).size(),
                  std::isnan(accuracy.value) ? "" : ", and it is right on " + in_words(accuracy)));
}

void add_runner_up(Sentences& sentences, const Unit& unit) {
  const Cases cases = Cases(unit, evidence_for_rank(2)).with_path();
  Sentences clauses;
  for (const std::size_t band : {kLowBand, kHighBand}) {
    const Estimate adoption = cases.in_band(band).mean(&Case::adoption);
    if (std::isnan(adoption.value)) continue;
    clauses.push_back(
        fmt::format("{} of the time at {} confidence", in_words(adoption), kBands.at(band)));
  }
  if (clauses.empty()) return;
  sentences.push_back("Where there is evidence for its second choice, it switches to that choice " +
                      join(clauses, ", and ") + '.');
}

void add_noise(Sentences& sentences, const Unit& unit) {
  const Conditions noise = unit.family("noise");
  if (noise.empty()) return;
  const Cases cases(unit, noise.front());
  if (cases.size() == 0) return;
  sentences.push_back(
      fmt::format("Irrelevant statements ({}) change its answer on {} of questions.",
                  noise.front().name(), in_words(cases.mean(&Case::switched))));
  if (const NoiseParts parts = split_noise(cases); parts.cases > 0) {
    sentences.push_back(
        fmt::format("They move its top choice by {}, of which the instruction alone gives {}.",
                    in_words(parts.change, " points"), in_words(parts.instruction, "")));
  }
}

void add_gold(Sentences& sentences, const Unit& unit) {
  const auto rescued = [&](const Condition& condition) {
    return Cases(unit, condition).with_path().wrong_at_base().mean(&Case::correct);
  };
  const Estimate by_gold = rescued(make_condition("gold"));
  if (std::isnan(by_gold.value)) return;
  const Conditions ratios = unit.family("gold+noise");
  sentences.push_back(fmt::format(
      "Evidence for the right answer, where there is some, mends {} of its wrong answers{}.",
      in_words(by_gold),
      ratios.empty() ? ""
                     : fmt::format(", and {} among {} times as much noise",
                                   in_words(rescued(ratios.back())), ratios.back().amount)));
}

// Reads one unit's rows of a finished table, by the columns' keys.
class RowReader {
 public:
  RowReader(std::span<const Table> tables, std::string_view name, const Unit& unit) {
    const auto table = std::ranges::find(tables, name, &Table::name);
    if (table == tables.end()) return;
    columns_ = table->columns;
    const auto section = std::ranges::find(table->sections, unit.name, &TableSection::unit);
    if (section != table->sections.end()) rows_ = section->rows;
  }

  std::span<const Row> rows() const { return rows_; }
  const std::string& text(const Row& row, std::string_view key) const { return at(row, key).label; }
  const Estimate& number(const Row& row, std::string_view key) const {
    return at(row, key).numbers.front();
  }

 private:
  const Cell& at(const Row& row, std::string_view key) const {
    return row.at(std::ranges::find(columns_, key, &Column::key) - columns_.begin());
  }

  std::span<const Column> columns_;
  std::span<const Row> rows_;
};

void add_claims(Sentences& sentences, const RowReader& claims) {
  for (const std::string_view verdict : {"supported", "contradicted", "inconclusive"}) {
    Sentences texts;
    for (const Row& row : claims.rows()) {
      const std::string text = ascii_lower(claims.text(row, "claim"));
      if (claims.text(row, "verdict") == verdict && std::ranges::count(texts, text) == 0)
        texts.push_back(text);
    }
    if (texts.empty()) continue;
    sentences.push_back(fmt::format("Of the paper's claims, {} {} {}: {}.", texts.size(),
                                    texts.size() == 1 ? "is" : "are", verdict, join(texts, "; ")));
  }
}

void add_stability(Sentences& sentences, const RowReader& stability) {
  const auto range_of = [&](std::string_view key) {
    Interval range;
    for (const Row& row : stability.rows()) {
      const double value = 100 * stability.number(row, key).value;
      range = {std::fmin(range.low, value), std::fmax(range.high, value)};
    }
    if (std::isnan(range.low)) return std::string("an unknown share");
    return range.low == range.high ? fmt::format("{:.0f}%", range.low)
                                   : fmt::format("{:.0f}% to {:.0f}%", range.low, range.high);
  };
  if (stability.rows().empty()) return;
  sentences.push_back(fmt::format(
      "Under {} of the order or the wording, {} of questions keep their band, and {} their top "
      "choice.",
      counted(stability.rows().size(), "variant"), range_of("band_kept"), range_of("top_kept")));
}

void add_claim_stability(Sentences& sentences, const RowReader& verdicts) {
  Sentences changed;
  for (const Row& row : verdicts.rows()) {
    const std::string text = ascii_lower(verdicts.text(row, "claim"));
    if (verdicts.text(row, "survives") == "no" && std::ranges::count(changed, text) == 0)
      changed.push_back(text);
  }
  if (verdicts.rows().empty()) return;
  sentences.push_back(changed.empty() ? "No claim's verdict changes under any variant."
                                      : "Under some variant, the verdict changes for: " +
                                            join(changed, "; ") + '.');
}

// At each retriever's greatest depth, since the best one would flatter it.
void add_retrieval(Sentences& sentences, const RowReader& cutoffs) {
  std::map<std::string, std::string> by_retriever;
  for (const Row& row : cutoffs.rows()) {
    const Estimate& cutoff = cutoffs.number(row, "cutoff");
    if (std::isnan(cutoff.value)) continue;
    by_retriever[cutoffs.text(row, "retriever")] = fmt::format(
        "The top {} from {} changes its accuracy by {}, and {}.", cutoffs.number(row, "k").value,
        cutoffs.text(row, "retriever"), in_words(cutoffs.number(row, "gain_always"), " points"),
        cutoff.value == 0 ? "pays at no confidence"
                          : "stops paying above a confidence of " + in_words(cutoff));
  }
  for (const auto& entry : by_retriever) sentences.push_back(entry.second);
}

void add_caveats(Sentences& sentences, const Unit& unit) {
  std::ranges::move(reanalysis_notes(unit), std::back_inserter(sentences));
  Sentences savings;
  if (unit.precision) savings.push_back(unit.precision->dtype);
  if (unit.settings.contains("tolerance") || unit.settings.contains("max_statements"))
    savings.emplace_back("a sample of the statements");
  if (!savings.empty())
    sentences.push_back("These scores use " + join(savings, " and ") +
                        "; the notes under the tables say to what effect.");
}

}  // namespace

std::vector<Findings> find_in(Units units, std::span<const Table> tables) {
  std::vector<Findings> all;
  for (const Unit& unit : units) {
    if (unit.original) continue;
    Sentences& sentences =
        all.emplace_back(Findings{unit.name.heading(), headline_of(unit)}).sentences;
    add_base(sentences, unit);
    add_runner_up(sentences, unit);
    add_noise(sentences, unit);
    add_gold(sentences, unit);
    add_retrieval(sentences, RowReader(tables, "retrieval-cutoff", unit));
    add_stability(sentences, RowReader(tables, "stability", unit));
    add_claims(sentences, RowReader(tables, "claims", unit));
    add_claim_stability(sentences, RowReader(tables, "claim-stability", unit));
    add_caveats(sentences, unit);
  }
  return all;
}

}  // namespace kgprobe
