#include <fmt/format.h>

#include "kgprobe/base/error.h"
#include "kgprobe/base/strings.h"
#include "pipeline/bindings.h"

namespace kgprobe::bind {
namespace {

constexpr std::size_t kMostRequests = 1024;

ModelSpec read_served_model(const GivenValue& given) {
  const Texts keys = {"url", "name", "tokenizer", "api_key_env", "concurrency", "patience"};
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
      server.api_key_env = text_of(field);
    } else if (entry.key == "patience") {
      server.patience = whole_number(field, 0, INT32_MAX);
    } else if (entry.key == "concurrency") {
      server.concurrency = whole_number(field, 1, kMostRequests);
    } else {
      throw InputError(fmt::format("a served model has no `{}`; did you mean `{}`?", entry.key,
                                   nearest(entry.key, keys)));
    }
  }
  if (server.url.empty() || spec.name.empty())
    throw InputError("a served model needs both `url` and `name`");
  server.url = ServerClient(server).base_url();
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
                 {"api_key_env", spec.server->api_key_env},
                 {"concurrency", spec.server->concurrency},
                 {"patience", spec.server->patience}};
  if (!spec.tokenizer.empty()) fields["tokenizer"] = spec.tokenizer;
  return fields;
}

}  // namespace

Binding model(std::optional<ModelSpec>& field) {
  const auto assign = [&field](const GivenValue& given) {
    field = given.value.text == "none" ? std::nullopt : std::optional(read_model(given));
  };
  return {.hint = "MODEL", .assign = assign, .show = [&field] {
            return field ? describe(*field) : Json();
          }};
}

Binding models(std::vector<ModelSpec>& field) {
  const auto assign = [&field](const GivenValue& given) {
    field.clear();
    for (const GivenValue& item : items_of(given)) {
      const ModelSpec spec = read_model(item);
      if (std::ranges::count(field, describe(spec), describe) > 0)
        throw InputError(spec.name + " is named twice; keep one");
      field.push_back(spec);
    }
  };
  const auto show = [&field] {
    Json list = Json::array();
    for (const ModelSpec& spec : field) list.push_back(describe(spec));
    return list;
  };
  return {.shape = Setting::Shape::kList, .hint = "MODEL", .assign = assign, .show = show};
}

}  // namespace kgprobe::bind
