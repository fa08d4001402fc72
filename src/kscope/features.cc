#include "kgprobe/kscope/features.h"

#include <fmt/format.h>

#include <set>

#include "kgprobe/base/strings.h"
#include "kgprobe/kscope/feature_names.h"
#include "kgprobe/kscope/question.h"
#include "kgprobe/kscope/text_statistics.h"
#include "kgprobe/model/machine.h"
#include "kgprobe/model/text_gauge.h"
#include "kscope/similarity.h"
#include "kscope/stage_stream.h"

namespace kgprobe {
namespace {

// One context's features, in the order of their names.
class FeatureEntry {
 public:
  FeatureEntry() {
    for (const std::string_view name : kFeatureNames) entry_[name] = nullptr;
  }

  void set(std::string_view name, double value, std::string_view reason_if_not = "") {
    if (std::isfinite(value)) {
      entry_[name] = value;
    } else {
      reasons_[name] = reason_if_not.empty() ? "it is too large for a number" : reason_if_not;
    }
  }

  void set_count(std::string_view name, std::size_t count) { entry_[name] = count; }

  void set_surprise(std::string_view text_name, const Surprise& surprise) {
    set(fmt::format("{}_perplexity", text_name), surprise.perplexity, surprise.reason);
    set(fmt::format("{}_entropy", text_name), surprise.entropy, surprise.reason);
    if (surprise.is_cut) entry_["cut"] = true;
  }

  Json finish() {
    if (!reasons_.empty()) entry_["reasons"] = reasons_;
    return entry_;
  }

 private:
  Json entry_ = Json::object();
  Json reasons_ = Json::object();
};

class FeatureMeter {
 public:
  explicit FeatureMeter(const FeatureOptions& options) : contexts_(options.contexts) {
    if (options.model) gauge_ = std::make_unique<TextGauge>(*options.model, options.model_options);
    if (options.embedder)
      embedder_ = std::make_unique<Similarity>(*options.embedder, options.model_options);
  }

  void operator()(Record& record, Shortfalls& shortfalls) {
    ComparedText question{record.question()};
    const Json& probed = member(member(record.fields, "sampling"), "name");
    if (gauge_ && !probed.is_null() && probed != gauge_->name()) {
      shortfalls.emplace_back("perplexity and entropy come from another model than the responses");
    }
    Json features = Json::object();
    for (const Context& context : choose_contexts(record, contexts_)) {
      const Json& entry = features[context.name] = measure(question, context);
      std::set<std::string> reasons;
      for (const Json& reason : member(entry, "reasons")) reasons.insert(reason.get<std::string>());
      for (const std::string& reason : reasons)
        shortfalls.push_back(fmt::format("null features for `{}`: {}", context.name, reason));
      if (entry.contains("cut"))
        shortfalls.push_back(fmt::format(
            "`{}` is beyond the model's window, so only its start has a perplexity and an entropy",
            context.name));
    }
    record.set("features", std::move(features));
    record.set("feature_models", {{"model", gauge_ ? Json(gauge_->name()) : Json()},
                                  {"embedder", embedder_ ? Json(embedder_->name()) : Json()}});
  }

 private:
  Json measure(ComparedText& question, const Context& context) {
    FeatureEntry entry;
    if (!context.unusable.empty()) {
      for (const std::string_view name : kFeatureNames) entry.set(name, NAN, context.unusable);
      return entry.finish();
    }
    entry.set_count("length", character_count(context.text));
    entry.set("readability", readability(context.text).value_or(NAN), "the context has no words");
    entry.set_count("unique_tokens", unique_tokens(context.text));
    entry.set("similarity", embedder_ ? embedder_->between(question, context.text) : NAN,
              embedder_ ? "a text has no tokens" : "no embedder was named");
    const Rouge rouge = rouge2(question.text, context.text);
    entry.set("rouge2_recall", rouge.recall);
    entry.set("rouge2_precision", rouge.precision);
    entry.set("rouge2_f1", rouge.f1);
    const Surprise unknown{.reason = "no model was named"};
    entry.set_surprise("question", gauge_ ? gauge_->measure(question.text) : unknown);
    entry.set_surprise("context", gauge_ ? gauge_->measure(context.text) : unknown);
    return entry.finish();
  }

  std::vector<std::string> contexts_;
  std::unique_ptr<TextGauge> gauge_;
  std::unique_ptr<Similarity> embedder_;
};

}  // namespace

RecordStream add_features(RecordStream input, const FeatureOptions& options) {
  const auto meter = std::make_shared<FeatureMeter>(options);
  // Each thread runs the models itself, and on a GPU holds buffers of its own.
  const std::string device = resolve_device(options.model_options.device);
  const std::size_t threads = device == "cpu"
                                  ? options.model_options.threads.value_or(cores_at_hand()) + 1
                                  : 2 * gpu_indices(device).size();
  return run_stage(
      std::move(input), {"features", threads},
      [meter](Record& record, Shortfalls& shortfalls) { (*meter)(record, shortfalls); });
}

}  // namespace kgprobe
