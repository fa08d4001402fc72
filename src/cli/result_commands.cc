#include <fmt/ranges.h>

#include <ranges>

#include "analysis/export.h"
#include "base/file_list.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "engine/inputs.h"
#include "engine/report.h"

namespace kgprobe {
namespace {

Report read_report(Settings settings, bool has_page, bool has_gates = false) {
  if (!has_page) settings.report.explorer_limit = 0;
  if (!has_gates) settings.report.gates.clear();
  Report report(settings);
  const RecordStream records = open_results(settings);
  while (const auto record = records->next()) report.add(*record);
  return report;
}

// Each study's tables.
using Comparisons = std::vector<std::vector<Table>>;

Comparisons compare_parts(const Settings& settings, const std::string& a, const std::string& b) {
  Report report = read_report(settings, /*has_page=*/false);
  Comparisons found;
  std::set<std::string> known;
  for (const std::unique_ptr<Analysis>& analysis : report.close()) {
    if (!analysis) continue;
    std::set<std::string> names = analysis->names();
    if (names.contains(a) && names.contains(b)) found.push_back(analysis->compare(a, *analysis, b));
    known.merge(names);
  }
  for (const std::string& name : {a, b}) {
    if (known.contains(name)) continue;
    throw InputError(
        fmt::format("the records have no model, variant or condition \"{}\"; name one of {}", name,
                    join({known.begin(), known.end()}, ", ")));
  }
  return found;
}

Comparisons compare_runs(Settings settings) {
  std::vector<Report> sides;
  for (const std::string& operand : settings.operands) {
    if (!std::filesystem::exists(operand)) {
      throw InputError(
          fmt::format("there is no {}; name a run's folder or a file of records, or give -i RUN to "
                      "name its models",
                      operand));
    }
    settings.questions = {operand};
    sides.push_back(read_report(settings, /*has_page=*/false));
  }
  const auto a = sides.at(0).close();
  const auto b = sides.at(1).close();
  Comparisons found;
  for (std::size_t study = 0; study < a.size(); ++study) {
    if (a[study] && b[study]) found.push_back(a[study]->compare("", *b[study], ""));
  }
  return found;
}

// The main tables' rows are a name, a measure, N, A, B and their difference.
std::vector<Headlines> differences_in(const Comparisons& found) {
  std::vector<Headlines> differences;
  for (const std::vector<Table>& tables : found) {
    for (const TableSection& section : tables.front().sections) {
      for (const Row& row : section.rows) {
        differences.push_back({.study = "", .unit = section.unit, .condition = row.at(0).label});
        differences.back().measures[row.at(1).label] = {row.at(5).numbers.front()};
      }
    }
  }
  return differences;
}

std::vector<Record> find_question(const RecordStream& records, const std::string& wanted) {
  constexpr std::size_t kMaxListed = 3;
  std::map<std::string, std::vector<Record>> found;
  std::string example;
  while (auto record = records->next()) {
    const std::string id = record->id();
    if (example.empty()) example = id;
    if (id == wanted || found.contains(id) ||
        (id.starts_with(wanted) && found.size() < kMaxListed)) {
      found[id].push_back(std::move(*record));
    }
  }
  if (found.contains(wanted)) return std::move(found[wanted]);
  if (found.size() == 1) return std::move(found.begin()->second);
  if (found.empty()) {
    throw InputError(
        fmt::format(R"(no question has the id "{}"; give one from the records, such as "{}")",
                    wanted, example));
  }
  throw InputError(fmt::format("several ids start with \"{}\", such as {}; give more of it", wanted,
                               fmt::join(std::views::keys(found), ", ")));
}

}  // namespace

void report_command(const Settings& settings) {
  const Path folder = output_folder(settings);
  OutputSet outputs;
  Report report = read_report(settings, !folder.empty(), /*has_gates=*/true);
  const std::string text = report.finish(folder, outputs);
  if (!folder.empty()) FileList(folder, "report").commit(outputs);
  write_file("-", text);
  report.enforce_gates();
}

void compare_command(const Settings& settings) {
  const std::string& a = settings.operands.at(0);
  const std::string& b = settings.operands.at(1);
  Comparisons found =
      settings.questions.empty() ? compare_runs(settings) : compare_parts(settings, a, b);
  std::erase_if(found, [](const std::vector<Table>& tables) { return tables.empty(); });
  if (found.empty()) {
    throw InputError(fmt::format(
        "{} and {} are not of one kind; name two runs of one study, or two of a run's models, "
        "variants, conditions, retrievers or contexts",
        a, b));
  }
  const std::vector<Headlines> differences = differences_in(found);
  std::vector<std::string> measures = headline_measures();
  for (const Headlines& one : differences) place_of(measures, one.measures.begin()->first);
  require_known_measures(settings.report.gates, measures);
  const Path folder = output_folder(settings);
  OutputSet outputs;
  std::vector<std::string> shown;
  for (const std::vector<Table>& tables : found) {
    shown.push_back(to_terminal(tables.front()));
    if (folder.empty()) continue;
    for (const Table& table : tables) write_table(table, folder, outputs);
  }
  if (!folder.empty()) FileList(folder, "compare").commit(outputs);
  write_file("-", join(shown, "\n\n"));
  enforce_gates(settings.report.gates, differences);
}

void explain_command(const Settings& settings) {
  std::map<const Study*, std::vector<Record>> by_study;
  for (const Record& record : find_question(open_results(settings), settings.operands.at(0))) {
    for (const Study* study : studies_in(record)) by_study[study].push_back(record);
  }
  auto parts =
      mapped(by_study, [&](auto& one) { return one.first->explain(one.second, settings); });
  std::erase(parts, "");
  write_file(settings.output.empty() ? "-" : settings.output, join(parts, "\n"));
}

void export_command(const Settings& settings) {
  std::map<const Study*, Exporter> exporters;
  for (const Study& study : all_studies()) exporters[&study] = study.exporter();
  write_records(transform_records(open_results(settings),
                                  [&](Record& record) {
                                    Json kept = identity_of(record);
                                    for (const Study* study : studies_in(record))
                                      exporters.at(study)(record, kept);
                                    record.fields = std::move(kept);
                                  }),
                settings);
}

}  // namespace kgprobe
