#include <fmt/format.h>

#include "base/escape.h"
#include "engine/unit_analysis.h"
#include "studies/rag/report/tables.h"

namespace kgprobe::rag {
namespace {

std::string replies_csv(Units units) {
  const auto number = [](std::optional<double> value) {
    return value && !std::isnan(*value) ? fmt::format("{:.6g}", *value) : "";
  };
  std::string text =
      "model,dataset,variant,id,condition,says,f1,confidence,logprob,gold_logprob,counter_logprob,"
      "passages,holds_gold,holds_counter,cut_off,partial\n";
  for (const Unit& unit : units) {
    for (const Asked& question : unit.questions) {
      for (const auto& [condition, reply] : question.replies) {
        text +=
            fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{},{}\n", unit.name.csv_fields(),
                        escape_csv(question.id), escape_csv(condition),
                        reply.says ? kgprobe::name_of(*reply.says, kSaysNames) : "",
                        number(reply.f1), number(reply.confidence()), number(reply.logprob),
                        number(reply.gold_logprob), number(reply.counter_logprob), reply.passages,
                        reply.holds_gold, reply.holds_counter, reply.cut_off, unit.name.shortfall);
      }
    }
  }
  return text;
}

// A grade is the number of times that the passage makes the right answer ten times likelier.
std::string worth_qrels(const Unit& unit) {
  constexpr double kBestGrade = 4;
  const auto word = [](const std::string& id) { return replace_all(printable(id), " ", "_"); };
  std::string text;
  for (const Asked& question : unit.questions) {
    std::set<std::string> seen;
    for (const Worth& worth : question.worth | std::views::values | std::views::join) {
      const double grade = std::clamp(std::floor(worth.gain / std::numbers::ln10), 0.0, kBestGrade);
      if (seen.insert(word(worth.id)).second)
        text +=
            fmt::format("{} 0 {} {}\n", word(question.id), word(worth.id), static_cast<int>(grade));
    }
  }
  return text;
}

// With several units, each file has its unit's model and place in its name.
void write_qrels(Units units, ReportFolder& files) {
  for (std::size_t place = 1; const Unit& unit : units) {
    std::string model = unit.model.substr(unit.model.rfind('/') + 1, 100);
    std::ranges::replace_if(model, [](unsigned char one) { return std::isalnum(one) == 0; }, '-');
    const std::string name =
        units.size() == 1 ? "worth" : fmt::format("worth-{}-{}", place++, model);
    if (const std::string text = worth_qrels(unit); !text.empty())
      files.add_file(name + ".qrels").write(text);
  }
}

class ReplyAnalysis final : public UnitAnalysis<Results> {
 public:
  explicit ReplyAnalysis(const Settings& settings) : UnitAnalysis(settings, "replied-") {}

  void add(const Record& record) override { explore(explorer(), record, results().add(record)); }

  void report(PageContent& content, ReportFolder* files,
              std::span<const std::unique_ptr<Analysis>> /*all*/) const override {
    content.add(findings(units()), result_tables(units()), run_tables(units()));
    content.main_tables.insert({"rag-retrieval", "rag-conflicts", "rag-listening", "rag-layout",
                                "rag-reliance", "rag-left-out"});
    if (files == nullptr) return;
    files->add_figures(figures(units()), content.figures);
    if (std::ranges::all_of(units(), &Unit::has_choices)) return;
    files->add_file("replies.csv").write(replies_csv(units()));
    write_qrels(units(), *files);
    content.add_explorer("replies", explorer().to_html(units()));
  }
};

}  // namespace

std::unique_ptr<Analysis> analyse(const Settings& settings) {
  return std::make_unique<ReplyAnalysis>(settings);
}

}  // namespace kgprobe::rag
