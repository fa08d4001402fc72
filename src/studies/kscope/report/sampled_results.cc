#include "studies/kscope/report/sampled_results.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/enum_names.h"
#include "studies/kscope/sample.h"

namespace kgprobe {
namespace {

using UnitSettings = UnitRegister::Settings;
using Troubles = std::set<std::pair<std::string, std::string>>;

double number_in(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  return value.is_number() ? value.get<double>() : NAN;
}

std::string text_in(const Json& object, std::string_view key, const char* fallback) {
  const Json& value = member(object, key);
  return value.is_string() ? value.get<std::string>() : fallback;
}

StatusOptions read_test(const Record& record) {
  std::optional<StatusOptions> test;
  for (const Json& entry : record.fields.at("status")) {
    const auto* const rule = std::ranges::find(kRuleNames, text_in(entry, "rule", "stepdown"));
    if (rule == kRuleNames.end())
      record.reject_field("status.rule", "stepdown, slides or released");
    StatusOptions own{static_cast<Rule>(rule - kRuleNames.begin())};
    if (member(entry, "alpha").is_number()) own.alpha = entry.at("alpha");
    if (test && (test->rule != own.rule || test->alpha != own.alpha)) {
      record.reject("its contexts were tested in different ways; run `kgprobe status` again");
    }
    test = own;
  }
  return test.value_or(StatusOptions());
}

// Without the questions.
SampledUnit describe_unit(const Record& record) {
  const Json& source =
      record.has("sampling") ? record.fields.at("sampling") : record.require("model");
  const Json& name = source.is_object() ? member(source, "name") : source;
  if (!name.is_string()) record.reject_field("model.name", "a string");
  const Json& samples = member(record.fields, "samples");
  const auto has_clusters = [](const Json& entry) { return entry.contains("clusters"); };
  SampledUnit unit{.model = name,
                   .settings = source.is_object() ? UnitSettings(source) : UnitSettings::object(),
                   .test = read_test(record),
                   .is_open = member(source, "answer_form") == "open" ||
                              std::ranges::any_of(samples, has_clusters),
                   .is_scored = member(source, "responses") == "scored"};
  unit.settings["name"] =
      unit.model + (unit.is_open ? ", open" : "") + (unit.is_scored ? ", scored" : "");
  unit.settings["rule"] = name_of(unit.test.rule, kRuleNames);
  unit.settings["alpha"] = unit.test.alpha;
  for (const auto& entry : member(record.fields, "feature_models").items())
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

std::vector<ReadResponse> read_responses(const Record& record, const std::string& context,
                                         const Sampled& sampled) {
  const Json& entry = record.fields.at("samples").at(context);
  const Json& wordings = member(entry, "wordings");
  std::vector<ReadResponse> responses;
  for (const Json& reading : member(entry, "readings")) {
    const auto choice = as_count(reading);
    const auto wording = as_count(item_or_null(wordings, responses.size()));
    if (!wording ||
        (!reading.is_string() && choice.value_or(SIZE_MAX) >= sampled.option_of.size())) {
      record.reject_field(fmt::format("samples.{}.readings", context),
                          "a list of choices' indices or of words, as long as `wordings`");
    }
    ReadResponse& response =
        responses.emplace_back(ReadResponse{.wording = static_cast<std::uint32_t>(*wording)});
    if (choice) {
      response.option = static_cast<std::int32_t>(sampled.option_of[*choice]);
    } else if (reading != "invalid") {
      response.option = ReadResponse::kLost;
    }
  }
  return responses;
}

Measured read_measured(const Record& record, const std::string& context, const Json& entry,
                       Troubles& troubles) {
  Measured measured;
  if (const auto* const name = std::ranges::find(kStatusNames, text_in(entry, "status", ""));
      name != kStatusNames.end()) {
    measured.status = static_cast<Status>(name - kStatusNames.begin());
  } else if (entry.is_object() && member(entry, "status").is_null()) {
    troubles.emplace(context, "no status: " + text_in(entry, "unmeasured", "no reason is given"));
  } else {
    record.reject_field(fmt::format("status.{}.status", context),
                        "null, or a status such as consistent_correct");
  }
  if (member(member(record.fields, "samples"), context).contains("counts")) {
    measured.responses =
        read_responses(record, context, measured.sampled.emplace(read_sampled(record, context)));
  }

  const Json& features = member(member(record.fields, "features"), context);
  std::ranges::transform(kFeatureNames, measured.features.begin(),
                         [&](std::string_view key) { return number_in(features, key); });
  for (const Json& reason : member(features, "reasons")) {
    if (measured.status && reason.is_string())
      troubles.emplace(context, "null features: " + reason.get<std::string>());
  }
  if (features.contains("cut"))
    troubles.emplace(context, "perplexity and entropy are of the text's start alone");
  const Json& checks = member(member(member(record.fields, "augmentation"), "rewrites"), context);
  measured.length_ratio = number_in(checks, "length_ratio");
  measured.words_kept = number_in(checks, "question_words_kept");
  return measured;
}

}  // namespace

bool is_sampled(const Record& record) {
  return member(record.fields, "status").is_object() ||
         member(record.fields, "samples").is_object();
}

std::size_t SampledResults::add(const Record& record) {
  const Json& statuses = record.require("status");
  if (!statuses.is_object())
    record.reject_field("status", "an object with an entry for each context; run `kgprobe status`");
  SampledUnit described = describe_unit(record);
  const std::size_t index = register_.add(record, described.settings, setup_of(described));
  if (index == units_.size()) units_.push_back(std::move(described));
  SampledUnit& unit = units_[index];

  SampledQuestion& question =
      unit.questions.emplace_back(SampledQuestion{.id = record.id(), .digest = digest_of(record)});
  errors_[register_.setup(index)].add_check(record, kSamplesCheckField);
  Troubles troubles;
  for (const auto& [context, entry] : statuses.get_ref<const Json::object_t&>()) {
    if (!unit.has(context))
      unit.contexts.insert(context == kNoContext ? unit.contexts.begin() : unit.contexts.end(),
                           context);
    question.contexts[context] = read_measured(record, context, entry, troubles);
  }
  if (number_in(member(record.fields, "paraphrasing"), "missing") > 0)
    troubles.emplace("", "the writer found too few wordings");
  if (number_in(member(record.fields, "distraction"), "missing") > 0 && !unit.is_open)
    troubles.emplace("", "the writer found too few distractors");
  if (number_in(member(record.fields, "paraphrasing"), "refuted") > 0)
    troubles.emplace("", "some written wordings failed the check of their meaning");
  if (number_in(member(record.fields, "distraction"), "refuted") > 0 && !unit.is_open)
    troubles.emplace("", "some written distractors failed the check that they are wrong");
  for (const auto& trouble : troubles) ++unit.troubles[trouble];
  return index;
}

std::vector<SampledUnit> SampledResults::take_units() {
  for (std::size_t i = 0; i < units_.size(); ++i) {
    SampledUnit& unit = units_[i];
    unit.precision = errors_[register_.setup(i)];
    unit.name = register_.name(i, options_.partial);
    // By id and with a fixed seed, so that the same records always give the same report.
    std::ranges::sort(unit.questions, {}, &SampledQuestion::id);
    StatusTest test(unit.test);
    for (SampledQuestion& question : unit.questions) {
      for (auto& [context, one] : question.contexts) {
        one.is_in_doubt = one.status ? one.sampled && is_in_doubt(*one.sampled, test)
                                     : !one.sampled || one.sampled->has_key;
      }
    }
    unit.resampler = std::make_shared<Resampler>(unit.questions.size(), options_.resamples, 0);
  }
  return std::move(units_);
}

}  // namespace kgprobe
