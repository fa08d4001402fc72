#include "base/strings.h"
#include "model/server_behaviour.h"

namespace kgprobe {
namespace {

Json entry_named(const Json& list, const char* key, const std::string& name) {
  for (const Json& entry : list) {
    if (member(entry, key) == name || member(entry, key) == name + ":latest") return entry;
  }
  return nullptr;
}

std::map<std::string, double> numeric_parameters(std::string_view lines) {
  std::map<std::string, double> parameters;
  for (const std::string_view line : split(lines, '\n')) {
    const std::size_t space = std::min(line.find(' '), line.size());
    if (const auto value = parse_number(trim(line.substr(space))))
      parameters[std::string(line.substr(0, space))] = *value;
  }
  return parameters;
}

}  // namespace

ModelListing look_up_listing(const ServerClient& client, const std::string& name) {
  const Json reply = client.look_up(client.base_url() + "/models");
  const Json& list = member(reply, "data");
  Json entry = entry_named(list, "id", name);
  // llama.cpp serves its one model under any name.
  if (entry.is_null() && list.size() == 1) entry = item_or_null(list, 0);
  const Json& meta = member(entry, "meta");
  ModelListing listing{
      .weights = dumped(Json::array({member(entry, "root"), member(meta, "size")})),
      .is_llama_cpp = member(entry, "owned_by") == "llamacpp"};
  for (const Json* window : {&member(entry, "context_length"), &member(entry, "context_window"),
                             &member(entry, "max_model_len"), &member(meta, "n_ctx")}) {
    if (as_count(*window) > 1U) listing.window = as_count(*window);
  }
  return listing;
}

OllamaModel look_up_ollama_model(const ServerClient& client, const std::string& name) {
  const std::string root = client.base_url().substr(0, client.base_url().rfind("/v1"));
  const Json loaded = entry_named(member(client.look_up(root + "/api/ps"), "models"), "name", name);
  const Json shown = client.look_up(root + "/api/show", {{"model", name}});
  OllamaModel model{.window = as_count(member(loaded, "context_length")),
                    .digest = dumped(member(loaded, "digest"))};
  if (shown.is_null() || shown.contains("choices")) return model;
  const Json& lines = member(shown, "parameters");
  model.parameters = numeric_parameters(lines.is_string() ? lines.get<std::string>() : "");
  const Json& facts = member(shown, "model_info");
  if (const Json& family = member(facts, "general.architecture"); family.is_string())
    model.trained_length = as_count(member(facts, family.get<std::string>() + ".context_length"));
  return model;
}

}  // namespace kgprobe
