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

ContextFeatures measure_context(ComparedText& question, const Context& context,
                                PerplexityMeter* meter, Similarity* embedder) {
  ContextFeatures entry;
  const auto set = [&](const std::string& name, double value, const std::string& if_not = "") {
    if (std::isfinite(value)) {
      feature(entry, name).number = value;
    } else {
      entry.reasons[name] = if_not.empty() ? "it is too large for a number" : if_not;
    }
  };
  if (!context.unusable.empty()) {
    for (const std::string_view name : kFeatureNames) set(std::string(name), NAN, context.unusable);
    return entry;
  }
  feature(entry, "length") = {static_cast<double>(character_count(context.text)), true};
  set("readability", readability(context.text).value_or(NAN), "the context has no words");
  feature(entry, "unique_tokens") = {static_cast<double>(unique_tokens(context.text)), true};
  set("similarity", embedder != nullptr ? embedder->between(question, context.text) : NAN,
      embedder != nullptr ? "a text has no tokens" : "no embedder was named");
  const Rouge rouge = rouge2(question.text, context.text);
  set("rouge2_recall", rouge.recall);
  set("rouge2_precision", rouge.precision);
  set("rouge2_f1", rouge.f1);
  for (const std::string name : {"question", "context"}) {
    const Predictability measured =
        meter != nullptr ? meter->measure(name == "question" ? question.text : context.text)
                         : Predictability{.reason = "no model was named"};
    set(name + "_perplexity", measured.perplexity, measured.reason);
    set(name + "_entropy", measured.entropy, measured.reason);
    entry.is_cut |= measured.is_cut;
  }
  return entry;
}

}  // namespace

RecordChange add_features(Runtime* model, Runtime* embedder, std::vector<std::string> contexts) {
  return [meter = model == nullptr ? nullptr : std::make_shared<PerplexityMeter>(*model),
          encoder = embedder == nullptr ? nullptr : std::make_shared<Similarity>(*embedder),
          names = std::move(contexts)](Record& record, Shortfalls& shortfalls) {
    ComparedText question{record.question()};
    const Json& probed = member(record[kSampling], "name");
    if (meter && !probed.is_null() && probed != meter->name()) {
      shortfalls.emplace_back("perplexity and entropy come from another model than the responses");
    }
    ByName<ContextFeatures> features;
    for (const Context& context : choose_contexts(record, names)) {
      const ContextFeatures& entry = features[context.name] =
          measure_context(question, context, meter.get(), encoder.get());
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
    record.set(kFeatureModels, {{"model", meter ? Json(meter->name()) : Json()},
                                {"embedder", encoder ? Json(encoder->name()) : Json()}});
  };
}

}  // namespace kgprobe
