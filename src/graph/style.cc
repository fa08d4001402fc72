#include "kgprobe/graph/style.h"

#include <fmt/format.h>

#include "kgprobe/base/error.h"
#include "kgprobe/base/line_reader.h"
#include "kgprobe/base/resources.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/base/yaml.h"

namespace kgprobe {
namespace {

using Kind = YamlValue::Kind;

void expect(bool holds, const YamlValue& value, std::string_view expected) {
  if (!holds)
    throw InputError(fmt::format("{}: `{}` must be {}", value.where, value.key, expected));
}

}  // namespace

bool StatementStyle::is_built_in(std::string_view name) {
  return name == "phrases" || name == "names" || name == "labels";
}

StatementStyle::StatementStyle(const std::string& name_or_file) {
  if (!is_built_in(name_or_file) && !std::filesystem::exists(name_or_file)) {
    throw InputError(fmt::format(
        "there is no style \"{}\"; use phrases, names, labels or a style file", name_or_file));
  }
  const std::string text = is_built_in(name_or_file)
                               ? std::string(resource("styles/" + name_or_file + ".yaml"))
                               : read_text_file(name_or_file);
  for (const YamlValue& entry : parse_yaml_map(text, name_or_file).items) {
    if (entry.key == "spaces_in_concepts") {
      const auto truth = parse_truth(entry.text);
      expect(truth.has_value(), entry, "true or false");
      spaces_in_concepts_ = truth == true;
    } else if (entry.key == "other_inverse") {
      expect(entry.kind == Kind::kText, entry, "a text, in quotes if it starts with {");
      other_inverse_ = entry.text;
    } else {
      expect(entry.key == "relations", entry, "spaces_in_concepts, other_inverse or relations");
      expect(entry.kind == Kind::kMap, entry, "a map from relations to their wordings");
      for (const YamlValue& relation : entry.items) {
        const bool is_pair = relation.kind == Kind::kList && relation.items.size() == 2;
        const Wording both{.forward = is_pair ? relation.items[0].text : relation.text,
                           .inverse = is_pair ? relation.items[1].text : relation.text};
        expect(!both.forward.empty() && !both.inverse.empty(), relation,
               "[forward, inverse], or one wording for both ways");
        relations_[lower(relation.key)] = both;
      }
    }
  }
}

std::string StatementStyle::wording(std::string_view relation, bool is_inverse) const {
  if (const auto listed = relations_.find(lower(relation)); listed != relations_.end()) {
    return is_inverse ? listed->second.inverse : listed->second.forward;
  }
  return is_inverse ? replace_all(other_inverse_, "{relation}", relation) : std::string(relation);
}

std::string StatementStyle::verbalise(const Graph& graph, const GraphPath& path) const {
  const auto concept_text = [&](ConceptId id) {
    return replace_all(graph.term(id), "_", spaces_in_concepts_ ? " " : "_");
  };
  std::string text = concept_text(path.start);
  for (const Edge& step : path.steps) {
    text += fmt::format(" ({}) {}", wording(graph.relation(step.relation()), step.is_inverse()),
                        concept_text(step.neighbour));
  }
  return text;
}

}  // namespace kgprobe
