#pragma once

#include <set>

#include "analysis/methods_paragraphs.h"
#include "engine/policy_file.h"
#include "engine/run.h"
#include "engine/setting_table.h"
#include "report/page.h"

// What a study declares. Its commands, their flags and help, `run`, the dry run, `prompts` and the
// report all follow from this.
namespace kgprobe {

struct Stage {
  /// A run takes the phases in this order, whichever studies their stages are from.
  enum class Phase { kQuestions, kKnowledge, kMeasures };
  enum class Work {
    kLight,
    kScores,  ///< Its batches fill together with those of its neighbours.
    kAlone,   ///< It starts after the stages before it have ended, and ends before the next starts.
  };
  using Start = RecordStream(RecordStream, const Run&);

  std::string name;  ///< Of its command, and of its file in a run.
  std::string help;
  std::string example;  ///< What follows the command's name.
  std::string uses;     ///< The keys and topics of its settings, with spaces between.
  /// Those of them that it uses only if more holds.
  std::vector<std::pair<std::string, Requirement>> only_if{};
  Phase phase = Phase::kMeasures;
  Work work = Work::kLight;
  Requirement needs{};  ///< To be in a run.
  Start* start = nullptr;
  /// Stands in for `start` in a dry run and in `prompts`. Without one, a measure is left out there.
  Start* preview = nullptr;
  /// Where its last record has the error of a lower precision.
  const Field<PrecisionError>* check_field = nullptr;
  bool keeps_passages = false;  ///< As RowLayout's, where it is run alone.
};

/// One study's results, gathered from its records.
class Analysis {
 public:
  virtual ~Analysis() = default;

  virtual void add(const Record& record) = 0;
  /// Comes after the last record. Throws InputError if some are missing.
  virtual void close() = 0;

  /// Adds what it found to `content`. Unless `files` is null, it also draws its figures and writes
  /// its own further files. `all` has each study's analysis, or null, for the tables that cross
  /// them.
  virtual void report(PageContent& content, ReportFolder* files,
                      std::span<const std::unique_ptr<Analysis>> all) const = 0;

  /// For each column of the overview, and for the variants. They hold while this does.
  virtual std::vector<MeasureOffer> offers() const = 0;
  /// One for each unit that is no variant.
  virtual std::vector<UnitMethod> methods() const = 0;

  /// Its models, variants and conditions.
  virtual std::set<std::string> names() const = 0;
  /// Paired differences from its part `a` to the part `b` of the same study's `other`, the main
  /// table first. Each is among the names, or empty for the whole.
  virtual std::vector<Table> compare(const std::string& a, const Analysis& other,
                                     const std::string& b) const = 0;
};

/// Moves what a report needs of one study's fields, without any text, from the record to `kept`.
using Exporter = std::function<void(Record&, Json& kept)>;

struct Study {
  /// A further pass of a study's measures over each model, into a folder with that suffix.
  struct Pass {
    std::string suffix;
    Settings settings;
  };

  std::string name;
  std::string question;              ///< That it answers; the title of its page.
  std::string aim;                   ///< It follows "We" in the methods, as in "measured X".
  std::vector<std::string> starter;  ///< The resources that `init` writes, the config first.
  std::vector<Stage> stages;
  bool keeps_passages = false;  ///< As RowLayout's.
  /// Whether it is the one to run, when none is named and this is the first question.
  bool (*suits)(const Record&) = nullptr;
  std::vector<Setting> (*settings)(Settings&) = nullptr;
  /// Whether it needs scores, and not only replies.
  bool (*scores)(const Settings&) = nullptr;

  /// These two come before any work, so that a slip costs nothing. The first returns the stages
  /// that these questions do not need.
  std::set<std::string> (*check_questions)(const Run&) = nullptr;
  void (*check_models)(const Run&) = nullptr;
  std::vector<Pass> (*further_passes)(const Settings&) = nullptr;
  /// The manifest's entry for a model that has been run.
  Json (*describe)(const Run&, const Record& last) = nullptr;

  bool (*has_results)(const Record&) = nullptr;
  std::unique_ptr<Analysis> (*analyse)(const Settings&) = nullptr;
  std::vector<std::string> measures{};          ///< The names that its headlines may have.
  std::vector<std::string> further_measures{};  ///< That only its overview offers.
  /// For a terminal, from one question's records.
  std::string (*explain)(std::span<const Record>, const Settings&) = nullptr;
  Exporter (*exporter)() = nullptr;
  /// For `policy`, if it has one.
  FittedPolicy (*fit_policy)(RecordSource& results, const Settings&) = nullptr;
  RecordStream (*apply_policy)(const SavedRule&, const Run&) = nullptr;

  /// For the help.
  std::string heading() const { return "The " + name + " study. " + question; }
};

/// Listed in src/studies/studies.cc.
std::span<const Study> all_studies();

}  // namespace kgprobe
