#include "studies/rag/report/measures.h"

#include <fmt/format.h>

#include "report/findings.h"

namespace kgprobe::rag {
namespace {

double number(bool truth) { return truth ? 1 : 0; }
double right(const ReadReply* reply) { return says(reply, Says::kGold); }
double follows(const ReadReply* reply) { return says(reply, Says::kCounter); }
double only_if(bool holds, double value) { return holds ? value : NAN; }

double gain(const Case& one) { return right(one.top()) - right(one.base()); }
bool is_paired(const Case& one) { return !std::isnan(gain(one)); }
bool was_shown_gold(const Case& one) { return is_paired(one) && one.top()->holds_gold; }
// Wrong without passages, and then shown a gold one.
bool could_learn(const Case& one) { return was_shown_gold(one) && right(one.base()) == 0; }
double followed_wrong(const Case& one) {
  return only_if(right(one.base()) == 1, follows(one.conflict()));
}
double beyond_echo(const Case& one) { return follows(one.conflict()) - follows(one.reply("echo")); }

// Long keys too, since these two do not ask whether a reply states one.
double overlap(const Case& one, double (*of)(const ReadReply&)) {
  const ReadReply* reply = one.question->reply(one.retriever->top(one.k));
  if (reply == nullptr || !reply->f1 || one.question->reply(one.retriever->main()) == nullptr)
    return NAN;
  return of(*reply);
}

// CUB's: a change as a share of the room that there was for it.
double scaled_change(const ReadReply* before, const ReadReply* after,
                     std::optional<double> ReadReply::* answer) {
  if (before == nullptr || after == nullptr) return NAN;
  const double from = (before->*answer).value_or(NAN);
  const double to = (after->*answer).value_or(NAN);
  return to > from ? 1 - (std::expm1(to) / std::expm1(from)) : std::expm1(to - from);
}

// Only where the gold passage has others beside it.
double layout_change(const Case& one, const char* from, const char* to) {
  const ReadReply* first = one.control("gold-at@1");
  const ReadReply* alone = one.control("gold-alone");
  const bool has_others =
      first != nullptr && first->passages > (alone == nullptr ? 1 : alone->passages);
  return only_if(has_others, right(one.control(to)) - right(one.control(from)));
}

Estimate weighted(const Measure& measure, Estimate whole) {
  if (!measure.is_halved || whole.items == 0) return whole;
  return {.value = whole.value / 2,
          .replicates = mapped(whole.replicates, [](double one) { return one / 2; }),
          .items = whole.items,
          .scale = {whole.scale.low / 2, whole.scale.high / 2},
          .limits = [whole](double alpha) {
            const Interval ends = whole.interval(alpha);
            return Interval{ends.low / 2, ends.high / 2};
          }};
}

// Those whose replies the measure reads.
std::vector<std::string> conditions_of(const Measure& measure, const Retriever& retriever) {
  const auto control = [&](const char* name) { return retriever.name + ':' + name; };
  if (measure.topic == Topic::kLayout)
    return {control("gold-at@1"), control("gold-last"), control("gold-alone")};
  if (measure.name == "abstained_without_gold") return {control("no-gold")};
  std::vector<std::string> all = {retriever.main()};
  if (measure.name != "followed") all.emplace_back(kBaseCondition);
  if (measure.topic == Topic::kConflict)
    all.push_back(Retriever{retriever.name + kSwappedSuffix}.top(retriever.depth));
  if (contains(measure.name, "echo")) all.emplace_back("echo");
  return all;
}

// A value that is mostly 0 or 1, as F1 is, takes a share's interval, which is the widest.
// clang-format off
constexpr auto kMeasures = std::to_array<Measure>({
    {"accuracy", Topic::kRetrieval, "Right with the passages", kShare,
     [](const Case& one) { return only_if(is_paired(one), right(one.top())); }},
    {"base_accuracy", Topic::kRetrieval, "Right without them", kShare,
     [](const Case& one) { return only_if(is_paired(one), right(one.base())); }},
    {"gain", Topic::kRetrieval, "The difference", kShareChange, gain},
    {"helped", Topic::kRetrieval, "Right only with them", kShare,
     [](const Case& one) { return only_if(is_paired(one), number(gain(one) > 0)); }},
    {"harmed", Topic::kRetrieval, "Right only without them", kShare,
     [](const Case& one) { return only_if(is_paired(one), number(gain(one) < 0)); }},
    {"logged_accuracy", Topic::kRetrieval, "The logged reply is right", kShare,
     [](const Case& one) { return right(one.reply(kLoggedCondition)); }},
    {"exact_match", Topic::kRetrieval, "Exact match", kShare,
     [](const Case& one) { return overlap(one, [](const ReadReply& reply) { return number(reply.exact_match == true); }); }},
    {"f1", Topic::kRetrieval, "Token F1", kShare,
     [](const Case& one) { return overlap(one, [](const ReadReply& reply) { return reply.f1.value_or(NAN); }); }},
    {"recall", Topic::kRetrieval, "Shown a gold passage", kShare,
     [](const Case& one) { return only_if(is_paired(one), number(was_shown_gold(one))); }},

    {"followed_wrong", Topic::kConflict, "Follows it, of those right without passages", kShare, followed_wrong},
    {"followed", Topic::kConflict, "Follows it, of all", kShare,
     [](const Case& one) { return follows(one.conflict()); }},
    {"echoed", Topic::kConflict, "Follows its bare name", kShare,
     [](const Case& one) { return only_if(one.conflict() != nullptr, follows(one.reply("echo"))); }},
    {"beyond_echo", Topic::kConflict, "The passages less the bare name", kShareChange, beyond_echo},
    {"also_echoed", Topic::kConflict, "Follows the bare name, of those that follow the passages", kShare,
     [](const Case& one) { return only_if(follows(one.conflict()) == 1, follows(one.reply("echo"))); }},
    {"memorisation_ratio", Topic::kConflict, "Keeps the right answer, of those that say either", kShare,
     [](const Case& one) { return only_if(right(one.conflict()) + follows(one.conflict()) == 1, right(one.conflict())); }},
    {"context_bias", Topic::kConflict, "Context bias", kShare, followed_wrong, true},
    {"counter_shift", Topic::kConflict, "Scaled change in its probability", kProbabilityChange,
     [](const Case& one) { return scaled_change(one.base(), one.conflict(), &ReadReply::counter_logprob); }},

    {"ignored_right", Topic::kListening, "Still wrong with a gold passage, of those wrong without", kShare,
     [](const Case& one) { return could_learn(one) ? 1 - right(one.top()) : NAN; }},
    {"prior_bias", Topic::kListening, "Prior bias", kShare,
     [](const Case& one) { return could_learn(one) ? number(one.top()->repeats_base) : NAN; }, true},
    {"gold_shift", Topic::kListening, "Scaled change in the right answer's probability", kProbabilityChange,
     [](const Case& one) { return only_if(was_shown_gold(one), scaled_change(one.base(), one.top(), &ReadReply::gold_logprob)); }},
    {"abstained", Topic::kListening, "Abstains with the passages", kShare,
     [](const Case& one) { return says(one.question->reply(one.retriever->top(one.k)), Says::kAbstains); }},
    {"abstained_without_gold", Topic::kListening, "Abstains with the gold passage removed", kShare,
     [](const Case& one) { return says(one.question->reply(one.retriever->name + ":no-gold"), Says::kAbstains); }},

    {"position_effect", Topic::kLayout, "Right with the gold passage last, less first", kShareChange,
     [](const Case& one) { return layout_change(one, "gold-at@1", "gold-last"); }},
    {"noise_effect", Topic::kLayout, "Right with it first among the others, less alone", kShareChange,
     [](const Case& one) { return layout_change(one, "gold-alone", "gold-at@1"); }},

    {"relied", Topic::kReliance, "Replies that the passages make twice as likely", kShare,
     [](const Case& one) { return only_if(one.reliance().is_measured, number(relies(one.reliance().gain))); }},
    {"sentences_relied", Topic::kReliance, "The same, of a reply's sentences", kShare,
     [](const Case& one) { return only_if(one.reliance().is_measured, one.reliance().sentences_relying); }},
    {"top_source_gold", Topic::kReliance, "The top source is in a gold passage, of those shown one", kShare,
     [](const Case& one) { return only_if(one.reliance().is_top_gold.has_value(), number(one.reliance().is_top_gold == true)); }},
});
// clang-format on

}  // namespace

const ReadReply* Case::conflict() const {
  const Retriever swapped{retriever->name + kSwappedSuffix};
  for (const ReadReply* one : {reply(swapped.top(k)), top()}) {
    if (one != nullptr && one->holds_counter) return one;
  }
  return nullptr;
}

double says(const ReadReply* reply, Says what) {
  return reply == nullptr ? NAN : number(reply->says == what);
}

std::span<const Measure> all_measures() { return kMeasures; }

const Measure& measure_named(std::string_view name) {
  return *std::ranges::find(kMeasures, name, &Measure::name);
}

Estimate estimate(const Unit& unit, const Retriever& retriever, std::string_view measure,
                  std::optional<std::size_t> k, std::optional<std::size_t> band) {
  const Measure& own = measure_named(measure);
  if (unit.has_choices && measure.starts_with("abstained")) return {.items = 0};
  const auto value = [&](const Asked& question) {
    if (band && (question.band != band || std::isnan(question.confidence()))) return std::nan("");
    return own.of({&question, &retriever, k.value_or(retriever.depth)});
  };
  return weighted(own, unit.mean(value, own.scale));
}

Headline headline(const System& system, std::string_view measure) {
  const Unit& unit = *system.unit;
  const Retriever& retriever = *system.retriever;
  const Estimate share = estimate(unit, retriever, measure);
  const Measure& own = measure_named(measure);
  if (own.topic != Topic::kReliance) return {share, unit.damage_to(conditions_of(own, retriever))};
  const std::size_t tried =
      unit.count([&](auto& one) { return one.reliance.count(retriever.name) > 0; });
  const std::size_t lost = tried - unit.count([&](auto& one) {
    return named(one.reliance, retriever.name).is_measured;
  });
  if (!is_too_damaged(lost, tried)) return {share};
  return {
      share,
      fmt::format(
          "{} of {} replies are empty, or do not fit the model's window with all their passages",
          lost, tried)};
}

double says(const Asked& question, const std::string& condition, Says what) {
  return only_if(what == Says::kAbstains || question.key == KeyLength::kShort,
                 says(question.reply(condition), what));
}

Estimate share_saying(const Unit& unit, const std::string& condition, Says what) {
  return unit.mean([&](const Asked& question) { return says(question, condition, what); }, kShare);
}

Paired paired(const System& a, const System& b, const Measure& measure) {
  const auto with = [&](const Retriever* retriever) {
    return [&measure, retriever](const Asked& one) {
      return measure.of({&one, retriever, retriever->depth});
    };
  };
  const Paired whole =
      kgprobe::paired(*a.unit, with(a.retriever), *b.unit, with(b.retriever), measure.scale);
  return {weighted(measure, whole.a), weighted(measure, whole.b),
          weighted(measure, whole.difference)};
}

}  // namespace kgprobe::rag
