#include <fmt/format.h>

#include "base/lists.h"
#include "base/strings.h"
#include "engine/bindings.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/hash.h"

namespace kgprobe::bind {
namespace {

constexpr std::size_t kMaxRequests = 1024;
constexpr std::string_view kHidden = "[hidden ";

// YAML leaves a scalar as text, so one that is a number or a truth value in JSON is taken as that.
Json json_of(const YamlValue& value) {
  if (value.kind == YamlValue::Kind::kNull) return nullptr;
  if (value.kind == YamlValue::Kind::kText) {
    if (value.text.starts_with(kHidden))
      throw InputError("a manifest hides the texts of `extra`; write them in again");
    const std::string word = ascii_lower(value.text);
    Json scalar = Json::parse(word, nullptr, /*allow_exceptions=*/false);
    return scalar.is_number() || scalar.is_boolean() ? std::move(scalar) : Json(value.text);
  }
  Json whole = value.kind == YamlValue::Kind::kMap ? Json::object() : Json::array();
  for (const YamlValue& item : value.items)
    (value.kind == YamlValue::Kind::kMap ? whole[item.key] : whole.emplace_back()) = json_of(item);
  return whole;
}

// The records would state kgprobe's own value for these.
Json read_extra(const YamlValue& value) {
  if (value.kind != YamlValue::Kind::kMap)
    throw InputError("`extra` is a map of request fields, such as {top_k: 40}");
  Json extra = json_of(value);
  const auto refuse = [](std::string_view field) {
    throw InputError(
        fmt::format("kgprobe sets `{}` from its own settings; remove it from `extra`", field));
  };
  for (const char* field : {"model", "messages", "prompt", "input", "echo", "n", "stream",
                            "logprobs", "max_tokens", "max_completion_tokens"}) {
    if (extra.contains(field)) refuse(field);
  }
  for (const char* field : {"temperature", "top_p", "seed"}) {
    if (!member(extra, field).is_null()) refuse(field);
  }
  if (member(extra, "chat_template_kwargs").contains("enable_thinking")) refuse("enable_thinking");
  return extra;
}

// Any text may be a secret. Its hash still tells two models apart.
Json with_texts_hidden(Json value) {
  if (value.is_string())
    return fmt::format("{}{:.8}]", kHidden, Hasher().add(value.get<std::string>()).finish().hex());
  if (value.is_structured()) {
    for (Json& item : value) item = with_texts_hidden(item);
  }
  return value;
}

// A key that is pasted here would be written into the manifest.
std::string read_key_variable(const GivenValue& given) {
  std::string name = text_of(given);
  if (!environment_variable(name.c_str()) &&
      name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != std::string::npos) {
    throw InputError(
        "`api_key_env` takes the name of a variable, such as OPENAI_API_KEY, and not a key");
  }
  return name;
}

ModelSpec read_served_model(const GivenValue& given) {
  const Texts keys = {"url",      "name",    "tokenizer", "api_key_env",      "concurrency",
                      "patience", "timeout", "extra",     "skip_cut_prompts", "label"};
  constexpr std::size_t kMaxSeconds = 1'000'000;
  ModelSpec spec;
  ServerSpec server;
  for (const YamlValue& entry : given.value.items) {
    const GivenValue field{.value = entry, .folder = given.folder};
    if (entry.key == "url") {
      server.url = text_of(field);
    } else if (entry.key == "name") {
      spec.name = text_of(field);
    } else if (entry.key == "tokenizer") {
      spec.tokenizer = resolved(field, is_hub_name);
    } else if (entry.key == "api_key_env") {
      server.api_key_env = read_key_variable(field);
    } else if (entry.key == "patience") {
      server.patience = whole_number(field, 0, INT32_MAX);
    } else if (entry.key == "timeout") {
      server.timeout = whole_number(field, 1, kMaxSeconds);
    } else if (entry.key == "concurrency") {
      server.concurrency = whole_number(field, 1, kMaxRequests);
    } else if (entry.key == "extra") {
      server.extra = read_extra(entry);
    } else if (entry.key == "skip_cut_prompts") {
      server.skips_cut_prompts = truth_of(field);
    } else if (entry.key == "label") {
      throw InputError("only one of `models` takes a `label`; remove it");
    } else {
      throw InputError(fmt::format("a served model has no `{}`; did you mean `{}`?", entry.key,
                                   nearest(entry.key, keys)));
    }
  }
  if (server.url.empty() || spec.name.empty())
    throw InputError("a served model needs both `url` and `name`");
  server.url = base_url_of(server);
  declare_server(server);
  spec.server = server;
  return spec;
}

ModelSpec read_model(const GivenValue& given) {
  if (given.value.kind == YamlValue::Kind::kMap) return read_served_model(given);
  // On the command line, a map comes as text.
  if (text_of(given).starts_with('{'))
    return read_served_model({parse_yaml_map(text_of(given), "its text"), given.folder});
  return {.name = resolved(given, is_hub_name)};
}

Json describe(const ModelSpec& spec) {
  if (!spec.server) return spec.name;
  Json fields = {{"url", spec.server->url},
                 {"name", spec.name},
                 {"concurrency", spec.server->concurrency},
                 {"patience", spec.server->patience},
                 {"timeout", spec.server->timeout}};
  if (!spec.server->api_key_env.empty()) fields["api_key_env"] = spec.server->api_key_env;
  if (!spec.server->extra.empty()) fields["extra"] = with_texts_hidden(spec.server->extra);
  if (spec.server->skips_cut_prompts) fields["skip_cut_prompts"] = true;
  if (!spec.tokenizer.empty()) fields["tokenizer"] = spec.tokenizer;
  return fields;
}

}  // namespace

Binding model(std::optional<ModelSpec>& field) {
  const auto read = [](const GivenValue& given) {
    auto spec = given.value.text == "none" ? std::nullopt : std::optional(read_model(given));
    if (spec && spec->server) spec->server->is_helper = true;
    return spec;
  };
  return read_into(field, Shape::kOne, "MODEL", read,
                   [](auto& spec) { return spec ? describe(*spec) : Json(); });
}

Binding models(std::vector<ModelSpec>& field) {
  const auto read = [](const GivenValue& given) {
    std::vector<ModelSpec> specs;
    for (const GivenValue& item : items_of(given)) {
      const ModelSpec spec = read_model(item);
      if (std::ranges::count(specs, describe(spec), describe) > 0)
        throw InputError(spec.name + " is named twice; keep one");
      specs.push_back(spec);
    }
    return specs;
  };
  return read_into(field, Shape::kList, "MODEL", read,
                   [](auto& specs) { return mapped(specs, describe); });
}

}  // namespace kgprobe::bind
