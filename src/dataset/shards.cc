#include "dataset/shards.h"

#include <fmt/format.h>

#include <array>
#include <map>
#include <utility>

#include "kgprobe/base/error.h"
#include "kgprobe/base/hash.h"

namespace kgprobe {
namespace {

// The fields in which the stages note their settings.
constexpr auto kSettingFields =
    std::to_array<std::string_view>({"grounding", "extraction", "model", "band_edges",
                                     "intervention", "sampling", "feature_models"});

std::optional<Shard> shard_of(const Record& record) {
  if (!record.has("shard")) return std::nullopt;
  const Json& given = record.fields.at("shard");
  const Shard shard{as_count(member(given, "index")).value_or(SIZE_MAX),
                    as_count(member(given, "of")).value_or(0)};
  if (shard.index >= shard.of)
    record.reject_field("shard", "an object with an `index` below its `of`");
  return shard;
}

class MergedShards final : public RecordSource {
 public:
  explicit MergedShards(std::vector<RecordStream> streams) {
    for (RecordStream& stream : streams) add(std::move(stream));
    for (std::size_t index = 0; index < count_; ++index) {
      if (parts_.contains(index)) continue;
      throw InputError(
          fmt::format("shard {}/{} is missing; run it, and merge them all", index, count_));
    }
  }

  std::optional<Record> next() override {
    if (given_ == total_) {
      for (const auto& entry : parts_) {
        if (const auto& extra = entry.second.head)
          extra->reject(
              "the shard has a record too many; give each file once, with one model in it");
      }
      return std::nullopt;
    }
    Part& part = parts_.at(given_ % count_);
    std::optional<Record> record = std::exchange(part.head, part.rest->next());
    if (!record || record->count("index") != given_ || record->count("of") != total_) {
      throw InputError(fmt::format("{}: shard {}/{} lacks record {} of {}; run it again",
                                   record ? record->origin : part.origin, given_ % count_, count_,
                                   given_, total_));
    }
    ++given_;
    require_same_settings(*record);
    require_same_writers(*record);
    record->fields.erase("shard");
    return record;
  }

 private:
  struct Part {
    std::optional<Record> head;
    RecordStream rest;
    std::string origin;
  };

  struct Seen {
    nlohmann::json settings;
    std::string origin;
  };

  void add(RecordStream stream) {
    std::optional<Record> first = stream->next();
    if (!first) return;
    const auto shard = shard_of(*first);
    if (!shard) first->reject("this is no shard; merge the outputs of commands that had --shard");
    const Json inputs = member(first->fields.at("shard"), "inputs");
    if (parts_.empty()) {
      count_ = shard->of;
      total_ = first->count("of");
      inputs_ = inputs;
    } else if (shard->of != count_ || first->count("of") != total_ || inputs != inputs_) {
      first->reject(
          fmt::format("it is from other questions, or another number of shards, than {}; merge one "
                      "run's shards",
                      parts_.begin()->second.origin));
    }
    if (const auto same = parts_.find(shard->index); same != parts_.end()) {
      first->reject(fmt::format("shard {}/{} is also at {}; give each once", shard->index, count_,
                                same->second.origin));
    }
    std::string origin = first->origin;
    parts_[shard->index] = {std::move(first), std::move(stream), std::move(origin)};
  }

  // Within a data set, only a variant's wording and a question's answer form change the settings.
  void require_same_settings(const Record& record) {
    nlohmann::json settings;
    for (const std::string_view name : kSettingFields) settings[name] = record[name];
    settings["status"] = record.has("sampling") && record.has("status");
    const Json& statuses = record["status"];
    if (statuses.is_object() && !statuses.empty())
      settings["status"] = {member(statuses.front(), "rule"), member(statuses.front(), "alpha")};
    const std::string group =
        dumped(Json::array({record["dataset"], record["variant"], record["templates"],
                            member(record["sampling"], "answer_form")}));
    const Seen& first = seen_.try_emplace(group, Seen{settings, record.origin}).first->second;
    for (const auto& entry : settings.items()) {
      if (entry.value() == first.settings.at(entry.key())) continue;
      // The same settings give another precision on another kind of device.
      const auto dtype = nlohmann::json::json_pointer("/" + entry.key() + "/dtype");
      if (settings.contains(dtype) && first.settings.contains(dtype) &&
          settings[dtype] != first.settings[dtype]) {
        record.reject(
            fmt::format("its `{}` has the dtype {}, but that at {} has {}; make every shard with "
                        "the same --dtype",
                        entry.key(), dumped(Json(settings[dtype])), first.origin,
                        dumped(Json(first.settings[dtype]))));
      }
      record.reject(fmt::format(
          "its `{}` differs from that at {}; make every shard with the same stages and settings",
          entry.key(), first.origin));
    }
  }

  // Only some questions need a writer.
  void require_same_writers(const Record& record) {
    for (const char* field : {"paraphrasing", "distraction", "augmentation"}) {
      const nlohmann::json writer = member(record[field], "writer");
      if (writer.is_null()) continue;
      const Seen& first = seen_.try_emplace(field, Seen{writer, record.origin}).first->second;
      if (writer == first.settings) continue;
      record.reject(fmt::format(
          "its `{}` is by another writer than that at {}; make every shard with the same settings",
          field, first.origin));
    }
  }

  std::map<std::size_t, Part> parts_;
  std::size_t count_ = 0;
  std::size_t total_ = 0;
  Json inputs_;
  std::size_t given_ = 0;
  std::map<std::string, Seen> seen_;
};

}  // namespace

RecordStream take_shard(RecordStream input, Shard shard, std::string inputs) {
  return records_from([input = std::move(input), shard,
                       inputs = std::move(inputs)]() mutable -> std::optional<Record> {
    while (auto record = input->next()) {
      // A pipe cannot be hashed before it is read, but every shard sees its first question.
      if (inputs.empty())
        inputs = Hasher().add(record->id()).add(dumped((*record)["question"])).finish().hex();
      if (const auto own = shard_of(*record)) {
        if (own->index == shard.index && own->of == shard.of) return record;
        record->reject(
            fmt::format("this is already shard {}/{}; leave out --shard, or merge the shards first",
                        own->index, own->of));
      }
      if (record->count("of") < shard.of) {
        throw InputError(fmt::format("{} questions cannot fill {} shards; use fewer",
                                     record->count("of"), shard.of));
      }
      if (record->count("index") % shard.of != shard.index) continue;
      record->fields["shard"] = {{"index", shard.index}, {"of", shard.of}, {"inputs", inputs}};
      return record;
    }
    return std::nullopt;
  });
}

std::size_t shard_count(const Record& record) { return shard_of(record).value_or(Shard()).of; }

RecordStream merge_shards(std::vector<RecordStream> shards) {
  return std::make_unique<MergedShards>(std::move(shards));
}

}  // namespace kgprobe
