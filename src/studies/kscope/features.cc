#include "studies/kscope/features.h"

#include <fmt/format.h>

#include <set>

#include "base/strings.h"
#include "model/perplexity.h"
#include "model/similarity.h"
#include "studies/kscope/feature_names.h"
#include "studies/kscope/question.h"
#include "studies/kscope/text_statistics.h"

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

  void set_predictability(std::string_view text_name, const Predictability& measured) {
    set(fmt::format("{}_perplexity", text_name), measured.perplexity, measured.reason);
    set(fmt::format("{}_entropy", text_name), measured.entropy, measured.reason);
    if (measured.is_cut) entry_["cut"] = true;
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
  FeatureMeter(Runtime* model, Runtime* embedder, std::vector<std::string> contexts)
      : contexts_(std::move(contexts)),
        meter_(model == nullptr ? nullptr : std::make_shared<PerplexityMeter>(*model)),
        embedder_(embedder == nullptr ? nullptr : std::make_shared<Similarity>(*embedder)) {}

  void operator()(Record& record, Shortfalls& shortfalls) {
    ComparedText question{record.question()};
    const Json& probed = member(member(record.fields, "sampling"), "name");
    if (meter_ && !probed.is_null() && probed != meter_->name()) {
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
    record.set("feature_models", {{"model", meter_ ? Json(meter_->name()) : Json()},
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
    const Predictability unknown{.reason = "no model was named"};
    entry.set_predictability("question", meter_ ? meter_->measure(question.text) : unknown);
    entry.set_predictability("context", meter_ ? meter_->measure(context.text) : unknown);
    return entry.finish();
  }

  std::vector<std::string> contexts_;
  std::shared_ptr<PerplexityMeter> meter_;
  std::shared_ptr<Similarity> embedder_;
};

}  // namespace

RecordChange add_features(Runtime* model, Runtime* embedder, std::vector<std::string> contexts) {
  return FeatureMeter(model, embedder, std::move(contexts));
}

}  // namespace kgprobe
