#include "model/server_behaviour.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <ranges>

#include "base/log.h"
#include "model/score_cache.h"
#include "model/server_words.h"

namespace kgprobe {
namespace {

// In nats. A logit in bfloat16 moves in steps of about the first.
constexpr double kSameWithin = 0.1;
constexpr double kClearlyApart = 0.3;
constexpr double kMaxNoise = 0.25;
constexpr std::size_t kRememberedBehaviours = 16;

using NamedNumbers = std::map<std::string, double>;

// A token that a list lacks is at most as likely as the last on it.
double one_way_gap(const NamedNumbers& one, const NamedNumbers& other) {
  const double least = other.empty() ? -INFINITY : std::ranges::min(other | std::views::values);
  double gap = 0;
  for (const auto& [name, value] : one) {
    const auto found = other.find(name);
    gap = std::max(gap, found == other.end() ? value - least : std::abs(value - found->second));
  }
  return gap;
}

double gap_between(const Behaviour& one, const Behaviour& other) {
  return std::max(one_way_gap(one.numbers, other.numbers), one_way_gap(other.numbers, one.numbers));
}

bool is_alike(const Behaviour& one, const Behaviour& other, double tolerance) {
  const double gap = gap_between(one, other);
  // Rounding that moves the numbers can also tip a greedy reply.
  const bool is_text_alike = gap > 0 || !one.text || !other.text || one.text == other.text;
  return one.identity == other.identity && is_text_alike &&
         gap <= tolerance + (2 * std::max(one.noise, other.noise));
}

void note_variation(Behaviour& seen, const std::optional<Behaviour>& again) {
  if (!again) return;
  seen.noise = std::min(std::max(seen.noise, gap_between(seen, *again)), kMaxNoise);
  if (again->text != seen.text) seen.text.reset();
}

Recognition recognised_as(const Json& fields) {
  return {Hasher().add(dumped(fields)).finish().hex(), Behaviour::from_json(fields)};
}

}  // namespace

Json Behaviour::to_json() const {
  const auto rounded = [](double value) { return std::round(value * 1e4) / 1e4; };
  Json fields = {{"identity", identity}};
  if (text) fields["text"] = *text;
  for (const auto& [name, value] : numbers) fields["numbers"][name] = rounded(value);
  if (rounded(noise) > 0) fields["noise"] = rounded(noise);
  return fields;
}

Behaviour Behaviour::from_json(const Json& fields) {
  Behaviour behaviour;
  if (member(fields, "identity").is_string()) behaviour.identity = fields.at("identity");
  if (member(fields, "text").is_string()) behaviour.text = fields.at("text").get<std::string>();
  if (member(fields, "noise").is_number()) behaviour.noise = fields.at("noise");
  for (const auto& entry : member(fields, "numbers").items()) {
    if (entry.value().is_number()) behaviour.numbers[entry.key()] = entry.value();
  }
  return behaviour;
}

bool Behaviour::clearly_differs(const Behaviour& other) const {
  return !is_alike(from_json(to_json()), from_json(other.to_json()), kClearlyApart);
}

Recognition recognise(const std::string& model_name, const ModelOptions& options,
                      const std::string& subject, std::optional<Behaviour> seen,
                      const std::function<std::optional<Behaviour>()>& ask_again) {
  if (!seen) {
    if (options.cache_folder)
      log_warning(model_name + " did not answer the probe, so no earlier result of it is used");
    std::random_device random;
    return {fmt::format("unknown {} {}", random(), random())};
  }
  if (!options.cache_folder) return recognised_as(seen->to_json());

  ScoreCache cache(options.cache_folder, model_name);
  const Hash128 key = Hasher().add("behaviours").add(subject).finish();
  Json known = parse_server_reply(cache.find_text(key).value_or(""));
  if (!known.is_array()) known = Json::array();
  const auto find_known = [&](const Behaviour& one) {
    return std::ranges::find_if(known,
                                [now = Behaviour::from_json(one.to_json())](const Json& then) {
                                  return is_alike(Behaviour::from_json(then), now, kSameWithin);
                                });
  };
  if (const auto found = find_known(*seen); found != known.end()) return recognised_as(*found);
  // A difference counts only beyond what the server shows between two replies now.
  note_variation(*seen, ask_again());
  if (const auto found = find_known(*seen); found != known.end()) return recognised_as(*found);

  if (!known.empty()) {
    log_warning(model_name +
                " no longer behaves as it did, so its earlier results in the cache are not used");
  }
  known.insert(known.begin(), seen->to_json());
  if (known.size() > kRememberedBehaviours) known.erase(kRememberedBehaviours);
  cache.store_text(key, dumped(known));
  return recognised_as(known.front());
}

void RestartWatch::check(const ServerClient& client, const Recognition& known,
                         const std::function<std::optional<Behaviour>()>& ask_again) {
  const std::scoped_lock lock(mutex_);
  const std::size_t restarts = client.restarts();
  if (restarts == restarts_ || !known.behaviour) return;
  if (std::optional<Behaviour> now = ask_again(); now && now->clearly_differs(*known.behaviour)) {
    note_variation(*now, ask_again());
    if (now->clearly_differs(*known.behaviour)) {
      throw InputError(client.base_url() +
                       " came back with another model or other settings; restore them and run "
                       "again to resume, or run again as it is to start anew");
    }
  }
  restarts_ = restarts;
}

}  // namespace kgprobe
