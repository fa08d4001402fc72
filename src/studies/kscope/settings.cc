#include "studies/kscope/settings.h"

#include "base/lists.h"
#include "base/strings.h"
#include "engine/bindings.h"

namespace kgprobe {
namespace {

constexpr std::size_t kMaxSamples = 100'000;
constexpr std::size_t kMaxWordings = 1000;
constexpr std::size_t kMaxDistractors = 25;

bind::Texts read_augmentations(const GivenValue& given) {
  bind::Texts words(kAugmentationNames.begin(), kAugmentationNames.end());
  words.emplace_back("none");
  bind::Texts names;
  for (const std::string& part : bind::comma_separated(given))
    place_of(names, words[bind::word_index(part, words)]);
  std::erase(names, "none");
  return names;
}

std::map<std::string, std::string> read_context_files(const GivenValue& given) {
  if (given.value.kind == YamlValue::Kind::kText && given.value.text == "none") return {};
  std::map<std::string, std::string> files;
  for (const YamlValue& entry : bind::entries_of(given, "{noisy: fullwiki.json}")) {
    if (entry.key == kNoContext)
      throw InputError("\"none\" stands for no context; name one that the file has");
    files[entry.key] = bind::resolved({entry, given.folder}, nullptr);
  }
  return files;
}

}  // namespace

bool generates_responses(const Settings& settings) {
  return settings.of<KscopeSettings>().sampling.source == ResponseSource::kGenerated;
}

Requirement features_requirement() {
  return {"`features`",
          [](const Settings& settings) { return settings.of<KscopeSettings>().measures_features; }};
}

// clang-format off
std::vector<Setting> kscope_settings(Settings& settings) {
  auto& kscope = settings.of<KscopeSettings>();
  SampleOptions& sampling = kscope.sampling;
  const Requirement generates = {"`responses: generated`", generates_responses};
  const Requirement allows_its_style = {generates.what, [](const Settings& given) {
    return generates_responses(given) || given.of<KscopeSettings>().sampling.style == AnswerStyle::kShort; }};
  const Requirement measures_features = features_requirement();
  return {
      {"contexts_from", "contexts_from", "Take these contexts from the same questions in other files",
       bind::read_into(kscope.context_files, bind::Shape::kOne, "{NAME: FILE}", read_context_files)},
      {"paraphrases", "paraphrases", "How many wordings of each question to ask, counting its own",
       bind::number(sampling.wordings, 1, kMaxWordings)},
      {"distractors", "distractors", "Wrong choices to write for an open question",
       bind::number(kscope.distractors, 1, kMaxDistractors)},
      {"writer", "writer", "The model that writes paraphrases, wrong choices and rewrites of contexts; by default the first model",
       bind::model(kscope.writer)},
      {"writer_temperature", "writer", "The writer's temperature",
       bind::real(kscope.writer_temperature, 0, 10)},
      {"augmentations", "augmenting", "Also try these rewrites of the context: credibility (a header that vouches for it), naive or constrained (summaries), combined, aware",
       bind::read_into(kscope.augmenting.built_in, bind::Shape::kList, "NAME,...|none", read_augmentations)},
      {"rewrites", "augmenting", "Your own rewrites: prompts with {context} and perhaps {question}",
       bind::named_texts(kscope.augmenting.rewrites, "{plain: \"Say this simply: {context}\"}", check_rewrite)},
      {"augment_context", "augmenting", "The context to rewrite",
       bind::text(kscope.augmenting.context, "NAME")},
      {"contexts", "contexts", "The contexts to ask each question in, such as none,gold or bm25:top@3; by default none and all that a question has",
       bind::labelled(bind::names(sampling.contexts, "NAME,..."), settings.report.labels)},
      {"samples", "sampling", "Responses to each question in each context",
       bind::number(sampling.samples, 1, kMaxSamples)},
      {"responses", "sampling", "Have the model write them, or draw them from the choices' probabilities, which is faster",
       bind::enumerator(sampling.source, kResponseSourceNames)},
      {"answer_form", "sampling", "Ask with the choices, or open-ended; auto is as each question comes",
       bind::enumerator(sampling.form, kAnswerFormNames)},
      {"answer_style", "sampling", "Ask the model to reason first, or for the answer alone; auto is short for T5",
       bind::enumerator(sampling.style, kAnswerStyleNames), "", allows_its_style},
      {"option_order", "sampling", "Whether the options move between responses",
       bind::enumerator(sampling.order, kOptionOrderNames)},
      {"reading", "sampling", "Where the option is read in a response with reasoning",
       bind::enumerator(sampling.reading, kAnswerReadingNames), "", generates},
      {"temperature", "sampling", "The responses' temperature; 0 is greedy",
       bind::real(sampling.temperature, 0, 10)},
      {"top_p", "sampling", "Draw from the likeliest tokens that hold this much probability",
       bind::real(sampling.top_p, 0.001, 1), "", generates},
      {"early_stop", "sampling", "Stop drawing once no further response could change the status",
       bind::flag(sampling.stops_early), "--no-early-stop{false}", generates},
      {"allow_invalid", "sampling", "Go on though nearly all responses to the first questions are invalid",
       bind::flag(sampling.allows_invalid), "", generates},
      {"judge", "judge", "A model that groups open answers by meaning, and checks paraphrases and wrong choices",
       bind::model(kscope.judge)},
      {"rule", "test", "Which statistical test turns a question's responses into its knowledge status",
       bind::enumerator(sampling.test.rule, kRuleNames)},
      {"alpha", "test", "The significance level of each step of that test",
       bind::real(sampling.test.alpha, 0.0001, 0.5)},
      {"features", "run", "Measure each context (length, overlap, perplexity), to find what makes one work",
       bind::flag(kscope.measures_features), "--no-features{false}"},
      {"embedder", "embedder", "The sentence encoder that compares texts, or none; with no judge, it also checks paraphrases",
       bind::model(kscope.embedder)},
      {"keep_models", "page", "Which regressions count in ranking the contexts' features: those that clearly beat guessing, or as in the paper",
       bind::lasting(bind::enumerator(kscope.keep_models, {"significant", "paper"})), "", measures_features},
  };
}
// clang-format on

}  // namespace kgprobe
