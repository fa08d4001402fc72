#include <fmt/format.h>

#include <set>

#include "base/strings.h"
#include "model/perplexity.h"
#include "model/similarity.h"
#include "studies/kscope/fields.h"
#include "studies/kscope/question.h"
#include "studies/kscope/stages.h"
#include "studies/kscope/text_statistics.h"

namespace kgprobe {
namespace {

ContextFeatures::Value& feature(ContextFeatures& features, std::string_view name) {
  return features.values.at(std::ranges::find(kFeatureNames, name) - kFeatureNames.begin());
}

class FeatureMeter {
 public:
  FeatureMeter(Runtime* model, Runtime* embedder, std::vector<std::string> contexts)
      : contexts_(std::move(contexts)),
        meter_(model == nullptr ? nullptr : std::make_shared<PerplexityMeter>(*model)),
        embedder_(embedder == nullptr ? nullptr : std::make_shared<Similarity>(*embedder)) {}

  void operator()(Record& record, Shortfalls& shortfalls) {
    ComparedText question{record.question()};
    const Json& probed = member(record[kSampling], "name");
    if (meter_ && !probed.is_null() && probed != meter_->name()) {
      shortfalls.emplace_back("perplexity and entropy come from another model than the responses");
    }
    ByName<ContextFeatures> features;
    for (const Context& context : choose_contexts(record, contexts_)) {
      const ContextFeatures& entry = features[context.name] = measure(question, context);
      std::set<std::string> reasons;
      for (const auto& reason : entry.reasons) reasons.insert(reason.second);
      for (const std::string& reason : reasons)
        shortfalls.push_back(fmt::format("null features for `{}`: {}", context.name, reason));
      if (entry.is_cut)
        shortfalls.push_back(fmt::format(
            "`{}` is beyond the model's window, so only its start has a perplexity and an entropy",
            context.name));
    }
    record.set(kFeatures, std::move(features));
    record.set(kFeatureModels, {{"model", meter_ ? Json(meter_->name()) : Json()},
                                {"embedder", embedder_ ? Json(embedder_->name()) : Json()}});
  }

 private:
  ContextFeatures measure(ComparedText& question, const Context& context) {
    ContextFeatures entry;
    const auto set = [&](const std::string& name, double value, const std::string& if_not = "") {
      if (std::isfinite(value)) {
        feature(entry, name).number = value;
      } else {
        entry.reasons[name] = if_not.empty() ? "it is too large for a number" : if_not;
      }
    };
    if (!context.unusable.empty()) {
      for (const std::string_view name : kFeatureNames)
        set(std::string(name), NAN, context.unusable);
      return entry;
    }
    feature(entry, "length") = {static_cast<double>(character_count(context.text)), true};
    set("readability", readability(context.text).value_or(NAN), "the context has no words");
    feature(entry, "unique_tokens") = {static_cast<double>(unique_tokens(context.text)), true};
    set("similarity", embedder_ ? embedder_->between(question, context.text) : NAN,
        embedder_ ? "a text has no tokens" : "no embedder was named");
    const Rouge rouge = rouge2(question.text, context.text);
    set("rouge2_recall", rouge.recall);
    set("rouge2_precision", rouge.precision);
    set("rouge2_f1", rouge.f1);
    for (const std::string name : {"question", "context"}) {
      const Predictability measured =
          meter_ ? meter_->measure(name == "question" ? question.text : context.text)
                 : Predictability{.reason = "no model was named"};
      set(name + "_perplexity", measured.perplexity, measured.reason);
      set(name + "_entropy", measured.entropy, measured.reason);
      entry.is_cut |= measured.is_cut;
    }
    return entry;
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
