#include "engine/run.h"

#include <list>

#include "engine/inputs.h"
#include "engine/preview.h"
#include "prompt/prompt_template.h"

namespace kgprobe {

struct Run::OpenGraph {
  std::mutex mutex;
  std::optional<Graph> graph;
};

struct Run::Runtimes {
  std::mutex mutex;
  std::shared_ptr<LoadedModels> loaded = std::make_shared<LoadedModels>();
  std::set<std::string> lasting;
  std::set<std::string> kept;
  std::list<Runtime> all;
};

Run::Run(Settings settings, Mode mode)
    : settings_(std::make_shared<Settings>(std::move(settings))),
      mode_(mode),
      graph_(std::make_shared<OpenGraph>()),
      runtimes_(std::make_shared<Runtimes>()) {}

Run Run::for_model(std::size_t index, Preview* preview) const {
  Run own = *this;
  own.probed_ = index;
  own.preview_ = preview;
  return own;
}

Run Run::with(Settings settings) const {
  Run own = *this;
  own.settings_ = std::make_shared<Settings>(std::move(settings));
  return own;
}

Run Run::as_trial() const {
  Run own = *this;
  own.mode_ = Mode::kTrial;
  own.runtimes_ = std::make_shared<Runtimes>();
  return own;
}

Preview& Run::preview() const {
  if (preview_ == nullptr) throw std::logic_error("this run is no preview");
  return *preview_;
}

const Graph* Run::graph() const { return settings().graph.empty() ? nullptr : &named_graph(); }

const Graph& Run::named_graph() const {
  const std::scoped_lock lock(graph_->mutex);
  std::optional<Graph>& opened = graph_->graph;
  return opened ? *opened : opened.emplace(open_graph(settings()));
}

Planner Run::planner(ConditionList conditions, Framings framings, bool takes_graph) const {
  Planner made(std::move(conditions), settings().sampling, takes_graph ? graph() : nullptr,
               StatementStyle(settings().style), std::move(framings));
  const PromptOptions& prompt = settings().prompt;
  for (const auto& wording : {prompt.base_template, prompt.knowledge_template}) {
    if (wording && PromptTemplate(*wording).has_context()) made.note_context_in_template();
  }
  return made;
}

Runtime& Run::runtime(const ModelSpec& spec, bool only_samples) const {
  const std::scoped_lock lock(runtimes_->mutex);
  runtimes_->kept.insert(spec.name);
  runtimes_->loaded->keep_only(runtimes_->kept);
  ModelOptions options = model_options(settings());
  options.only_samples = only_samples && spec.server;
  options.loaded = runtimes_->loaded;
  for (Runtime& known : runtimes_->all) {
    if (known.spec() == spec && known.options().only_samples == options.only_samples) return known;
  }
  Runtime::Mode own = mode_ == Mode::kTrial ? Runtime::Mode::kTrial : Runtime::Mode::kReal;
  if (mode_ == Mode::kPreview) own = Runtime::Mode::kDry;
  return runtimes_->all.emplace_back(spec, std::move(options), own);
}

Runtime& Run::probed(bool only_samples) const {
  return runtime(probed_ ? settings().models.at(*probed_) : only_model(settings()), only_samples);
}

std::string Run::probed_label() const {
  return probed_ && *probed_ < settings().model_labels.size() ? settings().model_labels[*probed_]
                                                              : "";
}

void Run::keep_loaded(const ModelSpec& spec) const {
  const std::scoped_lock lock(runtimes_->mutex);
  runtimes_->lasting.insert(spec.name);
}

void Run::unload_others() const {
  const std::scoped_lock lock(runtimes_->mutex);
  runtimes_->kept = runtimes_->lasting;
  if (probed_) runtimes_->kept.insert(settings().models.at(*probed_).name);
  runtimes_->loaded->keep_only(runtimes_->kept);
}

void Run::rest() const {
  const std::scoped_lock lock(runtimes_->mutex);
  for (Runtime& one : runtimes_->all) one.rest();
}

RecordStream Run::change(RecordStream records, StageWork work, RecordChange change,
                         std::function<void(Record&)> stand_in) const {
  if (mode_ != Mode::kPreview)
    return change_records(std::move(records), std::move(work), std::move(change));
  auto if_cached = [&shown = preview(), name = work.name, real = std::move(change),
                    make_up = std::move(stand_in)](Record& record, Shortfalls&) {
    try {
      Shortfalls unsaid;
      real(record, unsaid);
    } catch (const NotCached&) {
      shown.add_pending(name);
      if (make_up && !shown.prints()) make_up(record);
    }
  };
  return change_records(std::move(records), {.name = work.name}, std::move(if_cached));
}

}  // namespace kgprobe
