#include <fmt/format.h>

#include <algorithm>

#include "base/resources.h"
#include "base/strings.h"
#include "stats/summary.h"
#include "studies/kscope/report/sampled_unit.h"
#include "studies/kscope/report/tables.h"

namespace kgprobe {
namespace {

// The paper's name for a data set, from a file's name; empty if it is none of the four.
std::string_view paper_dataset(const std::string& dataset) {
  const std::string name = ascii_lower(dataset);
  if (contains(name, "pubmed") || contains(name, "pqal")) return "pubmedqa";
  if (contains(name, "hotpot")) return "hotpotqa";
  if (contains(name, "hemonc")) return "hemonc";
  return name.starts_with("nq") || contains(name, "natural") ? "nq" : "";
}

void add_row(TableSection& section, std::string_view measure, std::string row,
             std::string_view source, double paper, const Estimate& ours) {
  section.rows.push_back({label(measure),
                          {.label = std::move(row)},
                          label(source),
                          cell({paper}),
                          cell(ours),
                          cell({ours.value - paper})});
}

void add_shares(TableSection& section, const SampledUnit& unit, const Json& published) {
  for (const std::string& context : unit.contexts) {
    const Json& by_model =
        member(published.at("shares"), fmt::format("{} {} {}", paper_dataset(unit.name.dataset),
                                                   unit.is_open ? "open" : "choices", context));
    if (by_model.is_null()) continue;
    const auto& models = by_model.get_ref<const Json::object_t&>();
    const auto same = std::ranges::find_if(models, [&](const auto& entry) {
      return family_of(entry.first) == family_of(unit.model) &&
             stated_size(entry.first) == stated_size(unit.model);
    });
    for (const Status status : kStatuses) {
      std::vector<double> shares;
      for (const auto& entry : models) {
        if (same == models.end() || same->first == entry.first)
          shares.push_back(entry.second.at(static_cast<std::size_t>(status)).get<double>() / 100);
      }
      add_row(section, "share", fmt::format("{}, {}", context, name_of(status)),
              same == models.end() ? "mean of nine models" : same->first, mean(shares),
              unit.share(status, context));
    }
  }
}

// The paper's run had 100 responses for any number of wordings, so those rows are only roughly
// alike.
void add_stability(TableSection& section, const Table& stability, const Json& published) {
  for (const TableSection& own : stability.sections) {
    if (own.unit != section.unit) continue;
    for (const Row& row : own.rows) {
      const std::string size = fmt::format("{}", row[2].numbers[0].value);
      const Json& paper =
          member(member(published.at("stability").at(row[1].label), row[0].label), size);
      if (paper.is_null()) continue;
      add_row(section, "statuses changed",
              fmt::format("{}, {} {}", row[0].label, size, row[1].label), "its own check",
              paper.get<double>() / 100, row[4].numbers[0]);
    }
  }
}

void add_rankings(TableSection& section, Regressions regressions, const Json& published) {
  for (const Status first : kStatuses) {
    const std::vector<double> shares = top_shares(regressions, first);
    for (std::size_t feature = 0; feature < shares.size(); ++feature) {
      const Json& paper =
          member(published.at("top_five").at(name_of(first)), kFeatureNames.at(feature));
      if (paper.is_null()) continue;
      add_row(section, "top five", fmt::format("{}, {}", name_of(first), kFeatureNames.at(feature)),
              "all its runs", paper.get<double>() / 100, {shares[feature]});
    }
  }
  for (const auto& [first, second, rho] : rank_agreements(regressions)) {
    add_row(section, "rho x 100", fmt::format("{}, {}", name_of(first), name_of(second)),
            "all its runs",
            published.at("spearman").at(fmt::format("{} {}", name_of(first), name_of(second))),
            {rho});
  }
}

}  // namespace

Table kscope_published_table(SampledUnits units, Regressions regressions, const Table& stability) {
  const Json published = Json::parse(resource("published/kscope.json"));
  Table table{.name = "kscope-published",
              .title = "KScope's published figures beside these (%)",
              .columns = {{"measure", "Measure"},
                          {"row", "Row"},
                          {"source", "The paper's is from"},
                          {"published", "Paper", Kind::kExactPercent},
                          {"ours", "Ours", Kind::kPercent},
                          {"difference", "Ours less the paper's", Kind::kExactPercent}}};
  for (const SampledUnit& unit : units) {
    TableSection& section = add_section(table, unit);
    add_shares(section, unit, published);
    if (section.rows.empty())
      section.notes.emplace_back(
          "The paper has no shares for a data set of this name, asked in this form.");
    add_stability(section, stability, published);
    if (unit.has("gold") && unit.has("gold+combined")) {
      add_row(section, "gain", "gold+combined over gold", "all its runs",
              published.at("combined_gain").get<double>() / 100,
              unit.gain("gold+combined", "gold"));
    }
    section.notes.push_back(published.at("caveat"));
  }
  if (!regressions.empty())
    add_rankings(add_pooled_section(table, regressions), regressions, published);
  return table;
}

}  // namespace kgprobe
