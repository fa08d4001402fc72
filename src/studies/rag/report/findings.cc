#include <fmt/format.h>

#include "studies/rag/report/tables.h"

namespace kgprobe::rag {
namespace {

// One retriever's sentences.
class Finder {
 public:
  Finder(Findings& found, const Unit& unit, const Retriever& retriever)
      : found_(&found), unit_(&unit), retriever_(&retriever) {}

  void add_retrieval() {
    const Estimate gain = of("gain");
    if (unit_->has_choices ||
        !admits("whether " + passages() + " help", gain, {kBaseCondition, retriever_->main()}))
      return;
    const std::string sentence = fmt::format(
        "With {}, it is right on {} of {}, against {} without: a change of {}. They correct {} of "
        "the replies and break {}.",
        passages(), in_words(of("accuracy")), counted(gain.items, "question"),
        in_words(of("base_accuracy")), in_words(gain, " points"), in_words(of("helped")),
        in_words(of("harmed")));
    lead_with(sentence, fmt::format("With {}, it is right on {} of {}, against {} without.",
                                    passages(), roughly(of("accuracy")),
                                    counted(gain.items, "question"), roughly(of("base_accuracy"))));
    std::vector<std::string> gains;
    for (const std::size_t k : retriever_->depths) {
      if (k < retriever_->depth && unit_->damage_to({retriever_->top(k)}).empty())
        gains.push_back(fmt::format("{} with {}",
                                    in_words(estimate(*unit_, *retriever_, "gain", k), " points"),
                                    counted(k, "passage")));
    }
    if (!gains.empty())
      found_->say("With fewer passages from {}, the change in accuracy from none is {}.", source(),
                  join(gains, ", and "));
    if (retriever_->depth < retriever_->depths.back()) {
      found_->say(
          "No finding on more passages from {}: too many of those prompts are beyond the "
          "model's window, or have no reply; raise --max-tokens if it has room.",
          source());
    }
    const Estimate unsure = estimate(*unit_, *retriever_, "gain", {}, 0);
    const Estimate sure = estimate(*unit_, *retriever_, "gain", {}, 2);
    if (std::min(unsure.items, sure.items) < kFewestQuestions) return;
    found_->say(
        "With {}, accuracy changes by {} on the {} questions that it was least sure of, and {} on "
        "the {} surest.",
        passages(), in_words(unsure, " points"), unsure.items, in_words(sure, ""), sure.items);
  }

  void add_conflict() {
    const Estimate all = of("followed");
    if (all.items == 0) return;
    const Retriever swapped{retriever_->name + kSwappedSuffix};
    const std::string where = "a wrong answer in " + source() + "'s passages";
    if (!admits(where, all,
                {unit_->has(swapped.top(retriever_->depth)) ? swapped.top(retriever_->depth)
                                                            : retriever_->main()}))
      return;
    if (const Estimate knew = of("followed_wrong"); found_->admits(
            where + ", where it knew better", knew.items, unit_->damage_to({kBaseCondition}))) {
      found_->say("With {}, it gives that on {} of the {} that it had right without them.", where,
                  in_words(knew), counted(knew.items, "question"));
      found_->in_short("");
    }
    found_->say("Of all {} with {}, it gives that on {}.", counted(all.items, "question"), where,
                in_words(all));
    found_->answer.push_back(
        fmt::format("When passages from {} state a wrong answer, it repeats that on {}.", source(),
                    roughly(all)));
    const Estimate beyond = of("beyond_echo");
    if (beyond.items == 0 || !admits("echo", beyond, {"echo"})) return;
    found_->sentences.back() += fmt::format(
        " With only that answer's name in their place it does so on {}, so the passages add {} to "
        "an echo.",
        in_words(of("echoed")), in_words(beyond, " points"));
  }

  void add_listening() {
    if (const Estimate ignored = of("ignored_right");
        admits(source() + "'s gold passages", ignored, {kBaseCondition, retriever_->main()})) {
      found_->say(
          "Of the {} that it had wrong, and for which {} shows it a gold passage, {} stay wrong.",
          counted(ignored.items, "question"), source(), in_words(ignored));
      found_->in_short(
          fmt::format("Where it was wrong and {} shows it the right passage, it stays wrong on {}.",
                      source(), roughly(ignored)));
    }
    if (const Estimate without = of("abstained_without_gold");
        admits("abstaining", without, {retriever_->name + ":no-gold"})) {
      found_->say("With the gold passage removed from {}'s, it abstains on {} of {}.", source(),
                  in_words(without), counted(without.items, "question"));
    } else if (const Estimate any = of("abstained");
               without.items == 0 && admits("abstaining", any, {retriever_->main()})) {
      found_->say("With {}, it abstains on {} of {}.", passages(), in_words(any),
                  counted(any.items, "question"));
    }
  }

  void add_layout() {
    const std::string first = retriever_->name + ":gold-at@1";
    if (const Estimate moved = of("position_effect");
        admits("position", moved, {first, retriever_->name + ":gold-last"})) {
      found_->say("Moving {}'s gold passage from first to last changes its accuracy by {}, on {}.",
                  source(), in_words(moved, " points"), counted(moved.items, "question"));
    }
    if (const Estimate noise = of("noise_effect");
        admits("noise", noise, {first, retriever_->name + ":gold-alone"})) {
      found_->say(
          "Putting {}'s other passages after the gold one changes its accuracy by {}, on {}.",
          source(), in_words(noise, " points"), counted(noise.items, "question"));
    }
  }

  void add_reliance() {
    const auto [relied, damage] = headline({unit_, retriever_}, "relied");
    const std::size_t tried =
        unit_->count([&](auto& one) { return one.reliance.count(retriever_->name) > 0; });
    const char* replies = unit_->attributes_the_log(*retriever_) ? "logged replies" : "replies";
    if (tried == 0 || !found_->admits("reliance on " + source(), relied.items, damage)) return;
    std::string sentence =
        fmt::format("Of {} {}, {} rely on {}'s passages, which make them at least twice as likely.",
                    relied.items, replies, in_words(relied), source());
    if (const Estimate gold = of("top_source_gold"); gold.items >= kFewestQuestions)
      sentence += fmt::format(" Of the {} with a gold passage, {} rest most on that.", gold.items,
                              in_words(gold));
    lead_with(sentence, found_->answer.empty()
                            ? fmt::format("Of {} {}, {} rely on the passages from {}.",
                                          relied.items, replies, roughly(relied), source())
                            : "");
  }

  void add_policy(double alpha) {
    if (!unit_->damage_to({kBaseCondition, retriever_->main()}).empty()) return;
    for (const RetrievalRule& rule : retrieval_rules(*unit_)) {
      if (rule.retriever != retriever_) continue;
      if (rule.keeps_surer) {
        found_->sentences.back() +=
            fmt::format(" Also keeping its first reply where that is surer gains {}.",
                        in_words(rule.fitted.gain, ""));
        continue;
      }
      found_->say(
          "{}. Held out, retrieving only when it is unsure gains {}, and retrieves for "
          "{} of the questions.",
          shows_a_cutoff(rule.fitted.cutoff, alpha)
              ? fmt::format("{} stops helping above a confidence of {}", source(),
                            in_words(rule.fitted.cutoff))
              : "These data show no confidence at which to stop retrieving from " + source(),
          in_words(rule.fitted.gain, " points"), in_words(rule.fitted.retrieved));
    }
  }

 private:
  Estimate of(std::string_view measure) const { return estimate(*unit_, *retriever_, measure); }
  std::string source() const { return unit_->name.labels.of(retriever_->name); }
  // `plain` stands for it in the answer, unless it is empty.
  void lead_with(std::string sentence, std::string plain) {
    if (!plain.empty()) {
      found_->answered.insert(sentence);
      found_->answer.push_back(std::move(plain));
    }
    (found_->headline.empty() ? found_->headline : found_->sentences.emplace_back()) =
        std::move(sentence);
  }

  // It says what was really shown, since a list may be shorter than k.
  std::string passages() const {
    std::set<std::size_t> counts;
    for (const Asked& question : unit_->questions) {
      if (const ReadReply* reply = question.reply(retriever_->main()))
        counts.insert(reply->passages);
    }
    return fmt::format("{}{} from {}", counts.size() > 1 ? "up to " : "",
                       counted(counts.empty() ? retriever_->depth : *counts.rbegin(), "passage"),
                       source());
  }

  // With no case at all, `add_gaps` says what is missing.
  bool admits(const std::string& topic, const Estimate& value,
              const std::vector<std::string>& conditions) {
    const bool has_keys = unit_->count([](auto& one) { return one.key == KeyLength::kShort; }) > 0;
    const std::string damage = unit_->damage_to(conditions);
    return (value.items > 0 || (has_keys && !damage.empty())) &&
           found_->admits(topic, value.items, damage);
  }

  Findings* found_;
  const Unit* unit_;
  const Retriever* retriever_;
};

void add_logged(Findings& found, const Unit& unit) {
  const Estimate logged = share_saying(unit, kLoggedCondition, Says::kGold);
  if (logged.items == 0 || !found.admits("the logged replies' accuracy", logged.items)) return;
  found.say(
      "The logged replies are right on {} of {}. All other accuracies are of this "
      "model's own replies.",
      in_words(logged), counted(logged.items, "question"));
}

// One line for each thing to add.
void add_gaps(Findings& found, const Unit& unit) {
  const auto has_any = [&](const char* measure) {
    return std::ranges::any_of(unit.retrievers,
                               [&](auto& one) { return estimate(unit, one, measure).items > 0; });
  };
  const std::size_t keyed = unit.count([](auto& one) { return one.key == KeyLength::kShort; });
  const std::size_t long_keys = unit.count([](auto& one) { return one.key == KeyLength::kLong; });
  if (long_keys > 0) {
    found.say(
        "{} are in no measure of accuracy, since their keys have over eight words; add short "
        "`answers`.",
        long_keys == unit.size ? "The questions" : fmt::format("{} of the questions", long_keys));
  }
  if (unit.conditions.empty()) {
    found.say(
        "For accuracy, conflicts, position and noise, run `kgprobe answer` on questions with "
        "`answers`.");
  } else if (keyed + long_keys == 0) {
    found.say(
        "For accuracy, conflicts, position, noise and a policy, give the questions `answers`.");
  } else if (unit.retrievers.empty()) {
    found.say("For all but accuracy without passages, give the questions `passages`.");
  } else if (keyed > 0 && !has_any("recall")) {
    found.say("For what retrieval does, add top to `conditions`.");
  }
  if (keyed > 0 && has_any("recall") && !has_any("followed"))
    found.say(
        "For conflicts, `conditions` needs swapped, a pipe `kgprobe swap`, and the passages an "
        "answer that can be swapped; or give `counter_answers` that they state.");
  if (keyed > 0 && has_any("recall") && !has_any("position_effect"))
    found.say(
        "For position and noise, a question needs a gold passage among others, and `conditions` "
        "gold-alone, gold-at@1 and gold-last.");
  if (!unit.has_confidence && !unit.conditions.empty() && !has_any("relied"))
    found.say(
        "Attribution, passage worth, confidence and a policy need scores, and so a local model "
        "that is not made to think.");
}

Findings find_among(std::span<const Rivalry> all) {
  Findings found{"Which system to ship"};
  for (const auto& [first, other] : all) {
    const auto [a, b, difference] = paired(first, other, measure_named("accuracy"));
    std::string damage = first.unit->damage_to({first.retriever->main()});
    if (damage.empty()) damage = other.unit->damage_to({other.retriever->main()});
    if (a.items == 0 || !found.admits(name_of(other), a.items, damage)) continue;
    found.say("Against {}, {} changes accuracy by {}, on {} of {}.", name_of(first), name_of(other),
              in_words(difference, " points"), counted(a.items, "question"),
              other.unit->name.dataset_label());
  }
  return found;
}

}  // namespace

std::vector<Findings> findings(Units units) {
  std::size_t systems = 0;
  for (const Unit& unit : units) systems += unit.original ? 0 : unit.retrievers.size();
  const std::vector<Rivalry> rivals = rivalries(units);
  std::vector<Findings> all;
  for (const Unit& unit : units) {
    if (unit.original) continue;
    Findings& found = all.emplace_back(
        Findings{unit.name.heading() + (unit.has_choices ? ", by its passages" : "")});
    if (const Estimate alone = share_saying(unit, kBaseCondition, Says::kGold);
        unit.retrievers.empty() && !unit.has_choices && alone.items > 0 &&
        found.admits("accuracy", alone.items, unit.damage_to({kBaseCondition}))) {
      found.say("It is right on {} of {}.", in_words(alone), counted(alone.items, "question"));
      found.in_short(fmt::format("With no passages, it is right on {} of {}.", roughly(alone),
                                 counted(alone.items, "question")));
    }
    add_logged(found, unit);
    for (const Retriever& retriever : unit.retrievers) {
      Finder finder(found, unit, retriever);
      finder.add_retrieval();
      finder.add_conflict();
      finder.add_listening();
      finder.add_layout();
      finder.add_reliance();
      finder.add_policy(kVerdictAlpha / static_cast<double>(systems));
    }
    add_gaps(found, unit);
    if (rivals.empty() && !unit.has_choices)
      found.sentences.emplace_back(
          "To choose what to ship, run another model, prompt or retriever, and give both runs to "
          "`kgprobe compare`.");
  }
  if (Findings among = find_among(rivals); !among.sentences.empty())
    all.push_back(std::move(among));
  return all;
}

}  // namespace kgprobe::rag
