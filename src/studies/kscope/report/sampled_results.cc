#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "studies/kscope/report/sampled_unit.h"
#include "studies/kscope/sample.h"

namespace kgprobe {
namespace {

using Troubles = std::set<std::pair<std::string, std::string>>;

// Without the questions.
SampledUnit describe_unit(const Record& record, const SampledResults::Added& read) {
  const Json& source = record.has(kSampling) ? record[kSampling] : record.require("model");
  const Json& name = source.is_object() ? member(source, "name") : source;
  if (!name.is_string()) record.reject_field("model.name", "a string");
  SampledUnit unit;
  unit.model = name;
  if (source.is_object()) unit.settings = source;
  if (!read.statuses.empty()) unit.test = read.statuses.front().second.test;
  if (std::ranges::any_of(read.statuses, [&](auto& one) { return one.second.test != unit.test; }))
    record.reject("its contexts were tested in different ways; run `kgprobe status` again");
  unit.is_open =
      member(source, "answer_form") == "open" ||
      std::ranges::any_of(read.samples, [](auto& one) { return one.second.clusters.has_value(); });
  unit.is_scored = member(source, "responses") == "scored";
  unit.settings["name"] =
      unit.model + (unit.is_open ? ", open" : "") + (unit.is_scored ? ", scored" : "");
  unit.settings["rule"] = name_of(unit.test.rule, kRuleNames);
  unit.settings["alpha"] = unit.test.alpha;
  for (const auto& entry : record[kFeatureModels].items())
    unit.settings["features." + entry.key()] = entry.value();
  return unit;
}

// One run may hold both open and multiple-choice questions.
UnitSettings setup_of(const SampledUnit& unit) {
  UnitSettings setup = unit.settings;
  setup["name"] = unit.model;
  for (const char* key : {"answer_form", "judge", "option_order", "reading", "early_stop",
                          "base_template", "knowledge_template"})
    setup.erase(key);
  return setup;
}

void read_responses(const Record& record, const std::string& context, const ContextSamples& samples,
                    Measured& measured) {
  const auto& option_of =
      measured.sampled.emplace(read_sampled(record, context, samples)).option_of;
  for (std::size_t i = 0; const Reading& reading : samples.readings) {
    if (i == samples.wordings.size() || reading.option >= option_of.size()) {
      record.reject_field(fmt::format("samples.{}.readings", context),
                          "a list of choices' indices or of words, as long as `wordings`");
    }
    ReadResponse& response = measured.responses.emplace_back();
    response.wording = samples.wordings[i++];
    if (reading.option) {
      response.option = static_cast<std::int32_t>(option_of[*reading.option]);
    } else if (!reading.is_invalid()) {
      response.option = ReadResponse::kLost;
    }
  }
}

void read_features(const std::string& context, const ContextFeatures& features, Measured& measured,
                   Troubles& troubles) {
  std::ranges::transform(features.values, measured.features.begin(),
                         &ContextFeatures::Value::number);
  for (const auto& reason : features.reasons) {
    if (measured.status) troubles.emplace(context, "null features: " + reason.second);
  }
  if (features.is_cut)
    troubles.emplace(context, "perplexity and entropy are of the text's start alone");
}

Troubles troubles_in_writing(const Writing& wordings, const Writing& distractors) {
  Troubles troubles;
  if (wordings.missing > 0) troubles.emplace("", "the writer found too few wordings");
  if (distractors.missing > 0) troubles.emplace("", "the writer found too few distractors");
  if (wordings.refuted > 0)
    troubles.emplace("", "some written wordings failed the check of their meaning");
  if (distractors.refuted > 0)
    troubles.emplace("", "some written distractors failed the check that they are wrong");
  return troubles;
}

void note_writers(SampledUnit& unit, const Writing& wordings, const Writing& distractors,
                  const Augmentation& augmentation) {
  const auto note = [&](const char* texts, const std::optional<std::string>& writer) {
    if (writer) place_of(unit.writers[texts], short_model_name(*writer));
  };
  note("other wordings", wordings.writer);
  note("wrong choices", distractors.writer);
  const auto is_asked = [&](const auto& rewrite) { return unit.has(rewrite.first); };
  if (std::ranges::any_of(augmentation.rewrites, is_asked)) note("rewrites", augmentation.writer);
}

}  // namespace

bool is_sampled(const Record& record) {
  return record[kStatus].is_object() || record[kSamples].is_object();
}

SampledResults::Added SampledResults::add(const Record& record) {
  if (record.has(kStatus) && !record[kStatus].is_object())
    record.reject_field("status", "an object with an entry for each context; run `kgprobe status`");
  Added read{
      .statuses = record.get(kStatus),
      .samples = record[kSamples].is_object() ? record.get(kSamples) : ByName<ContextSamples>()};
  const SampledUnit described = describe_unit(record, read);
  read.unit = enter(record, described, setup_of(described), {&kSamplesCheck});
  SampledUnit& own = unit(read.unit);
  SampledQuestion& question =
      own.questions.emplace_back(SampledQuestion{.id = record.id(), .digest = digest_of(record)});
  const ByName<ContextFeatures> features = record.get_if_ours(kFeatures);
  const Augmentation augmentation = record.get_if_ours(kAugmentation);
  const Writing wordings = record.get_if_ours(kParaphrasing);
  const Writing distractors = own.is_open ? Writing() : record.get_if_ours(kDistraction);
  Troubles troubles = troubles_in_writing(wordings, distractors);
  for (const auto& [context, entry] : read.statuses) {
    if (!own.has(context))
      own.contexts.insert(context == kNoContext ? own.contexts.begin() : own.contexts.end(),
                          context);
    Measured& measured = question.contexts[context] = {.status = entry.status};
    if (!entry.status) {
      troubles.emplace(context, "no status: " + (entry.unmeasured.empty() ? "no reason is given"
                                                                          : entry.unmeasured));
    }
    if (const ContextSamples& samples = named(read.samples, context); samples.counts)
      read_responses(record, context, samples, measured);
    read_features(context, named(features, context), measured, troubles);
    const Rewrite& rewrite = named(augmentation.rewrites, context);
    measured.length_ratio = rewrite.length_ratio.value_or(NAN);
    measured.words_kept = rewrite.words_kept.value_or(NAN);
  }
  for (const auto& trouble : troubles) ++own.troubles[trouble];
  note_writers(own, wordings, distractors, augmentation);
  return read;
}

}  // namespace kgprobe
