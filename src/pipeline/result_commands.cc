#include <fmt/format.h>

#include <deque>

#include "kgprobe/base/error.h"
#include "kgprobe/base/file_list.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/pipeline/commands.h"
#include "kgprobe/report/compare.h"
#include "kgprobe/report/explain.h"
#include "kgprobe/report/export.h"
#include "pipeline/inputs.h"

namespace kgprobe {
namespace {

std::vector<const Unit*> units_of_model(Units units, const std::string& name) {
  std::vector<const Unit*> found;
  std::set<std::string> known;
  for (const Unit& unit : units) {
    if (name.empty() || unit.name.model == name || unit.setting("name") == name)
      found.push_back(&unit);
    known.insert(unit.name.model);
  }
  if (!found.empty()) return found;
  throw InputError(fmt::format("the records have no model \"{}\"; name one of {}", name,
                               join({known.begin(), known.end()}, ", ")));
}

}  // namespace

void report_command(const Settings& settings) {
  const Path folder = output_folder(settings);
  ReportOptions options = settings.report;
  if (folder.empty()) options.explorer_limit = 0;
  Report report(options);
  const RecordStream records = open_results(settings);
  while (const auto record = records->next()) report.add(*record);
  OutputSet outputs;
  const std::string text = report.finish(folder, outputs);
  if (!folder.empty()) FileList(folder, "report").commit(outputs);
  write_file("-", text);
  if (!folder.empty()) log_info("wrote " + (folder / "index.html").lexically_normal().string());
}

// With -i, A and B are models of those records; else each is a run's folder or a file.
void compare_command(const Settings& settings) {
  const bool names_models = !settings.questions.empty();
  std::deque<Results> results;
  std::deque<std::vector<Unit>> units;
  std::vector<std::vector<const Unit*>> sides;
  for (const std::string& operand : settings.operands) {
    if (!names_models && !std::filesystem::exists(operand)) {
      throw InputError(
          fmt::format("there is no {}; name a run's folder or a file of records, or give -i RUN to "
                      "name its models",
                      operand));
    }
    if (!names_models || units.empty()) {
      Settings own = settings;
      if (!names_models) own.questions = {operand};
      units.push_back(read_units(open_results(own), results.emplace_back(settings.report.results)));
    }
    sides.push_back(units_of_model(units.back(), names_models ? operand : ""));
  }
  const std::vector<Table> tables = compare(sides.at(0), sides.at(1));
  if (const Path folder = output_folder(settings); !folder.empty()) {
    OutputSet outputs;
    for (const Table& table : tables) write_table(table, folder, outputs);
    FileList(folder, "compare").commit(outputs);
  }
  write_file("-", to_terminal(tables.front()));
}

void explain_command(const Settings& settings) {
  write_file(
      settings.output.empty() ? "-" : settings.output,
      explain(open_results(settings), settings.operands.at(0), settings.report.results.reanalysis));
}

void export_command(const Settings& settings) {
  write_records(export_scores(open_results(settings)), settings);
}

}  // namespace kgprobe
