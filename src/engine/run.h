#pragma once

#include "engine/runner.h"
#include "engine/settings.h"
#include "knowledge/planner.h"

namespace kgprobe {

class Preview;

/// What a command's stages work with: its settings, its graph, and a runtime for each model. Copies
/// share the last two. It must outlive the streams that are made from it. Thread-safe.
class Run {
 public:
  enum class Mode { kStage, kWhole, kPreview, kTrial };

  Run(Settings settings, Mode mode);
  /// The same for one of its models, which is then the probed one.
  Run for_model(std::size_t index, Preview* preview = nullptr) const;
  Run with(Settings settings) const;
  /// With the same graph, and runtimes that keep nothing.
  Run as_trial() const;

  const Settings& settings() const { return *settings_; }
  Mode mode() const { return mode_; }
  /// Throws std::logic_error in any other mode.
  Preview& preview() const;

  /// Null if none is named.
  const Graph* graph() const;
  /// Throws InputError instead.
  const Graph& named_graph() const;
  Planner planner(ConditionList conditions, Framings framings = {}, bool takes_graph = true) const;

  /// With `only_samples`, a served model needs no tokenizer here.
  Runtime& runtime(const ModelSpec& spec, bool only_samples = false) const;
  /// Throws InputError unless the settings name exactly one model, or this is for one of them.
  Runtime& probed(bool only_samples = false) const;
  /// Empty if the user gave it none.
  std::string probed_label() const;
  /// Its weights stay while the probed models come and go.
  void keep_loaded(const ModelSpec& spec) const;
  /// Frees the weights of all other models than those and the probed one.
  void unload_others() const;
  /// Call it when the streams are gone. It logs each model's work.
  void rest() const;

  /// As change_records. In a preview, a record that would need a model is left as it is, or given
  /// what `stand_in` makes up if its prompts are only counted.
  RecordStream change(RecordStream records, StageWork work, RecordChange change,
                      std::function<void(Record&)> stand_in = {}) const;

 private:
  struct OpenGraph;
  struct Runtimes;

  std::shared_ptr<const Settings> settings_;
  Mode mode_;
  std::optional<std::size_t> probed_;
  Preview* preview_ = nullptr;
  std::shared_ptr<OpenGraph> graph_;
  std::shared_ptr<Runtimes> runtimes_;
};

}  // namespace kgprobe
