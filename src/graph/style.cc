#include "graph/style.h"

#include <fmt/format.h>

#include "base/line_reader.h"
#include "base/resources.h"
#include "base/strings.h"
#include "base/yaml.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/hash.h"

namespace kgprobe {
namespace {

using Kind = YamlValue::Kind;

void expect(bool holds, const YamlValue& value, std::string_view expected) {
  if (!holds)
    throw InputError(fmt::format("{}: `{}` must be {}", value.where, value.key, expected));
}

StatementStyle::Wordings read_wordings(const YamlValue& entry) {
  expect(entry.kind == Kind::kMap, entry, "a map from relations to their wordings");
  StatementStyle::Wordings wordings;
  for (const YamlValue& relation : entry.items) {
    const bool is_pair = relation.kind == Kind::kList && relation.items.size() == 2;
    const std::string& forward = is_pair ? relation.items[0].text : relation.text;
    const std::string& inverse = is_pair ? relation.items[1].text : relation.text;
    expect(!forward.empty() && !inverse.empty(), relation,
           "[forward, inverse], or one wording for both ways");
    wordings[lower(relation.key)] = {forward, inverse};
  }
  return wordings;
}

const std::string* find_wording(const StatementStyle::Wordings& wordings, const NamedStep& step) {
  const auto listed = wordings.find(lower(step.relation));
  return listed == wordings.end() ? nullptr : &listed->second.at(step.is_inverse ? 1 : 0);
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
  name_ = is_built_in(name_or_file) ? name_or_file : fmt::format("{:016x}", hash64(text));
  for (const YamlValue& entry : parse_yaml_map(text, name_or_file).items) {
    if (entry.key == "spaces_in_concepts") {
      const auto truth = parse_truth(entry.text);
      expect(truth.has_value(), entry, "true or false");
      spaces_in_concepts_ = truth == true;
    } else if (entry.key == "other_inverse" || entry.key == "other_negation") {
      expect(entry.kind == Kind::kText, entry, "a text, in quotes if it starts with {");
      (entry.key == "other_inverse" ? other_inverse_ : other_negation_) = entry.text;
    } else {
      expect(entry.key == "relations" || entry.key == "negations", entry,
             "spaces_in_concepts, other_inverse, other_negation, relations or negations");
      (entry.key == "relations" ? relations_ : negations_) = read_wordings(entry);
    }
  }
}

std::string StatementStyle::wording(const NamedStep& step) const {
  if (const std::string* listed = find_wording(relations_, step)) return *listed;
  return step.is_inverse ? replace_all(other_inverse_, "{relation}", step.relation)
                         : std::string(step.relation);
}

std::string StatementStyle::concept_text(std::string_view term) const {
  return replace_all(term, "_", spaces_in_concepts_ ? " " : "_");
}

std::string StatementStyle::step_text(const NamedStep& step) const {
  return fmt::format(" ({}) {}", wording(step), concept_text(step.term));
}

std::string StatementStyle::negated_step_text(const NamedStep& step) const {
  const std::string* listed = find_wording(negations_, step);
  return fmt::format(
      " ({}) {}",
      listed != nullptr ? *listed : replace_all(other_negation_, "{wording}", wording(step)),
      concept_text(step.term));
}

std::string StatementStyle::verbalise(const Graph& graph, const GraphPath& path) const {
  std::string text = concept_text(graph.term(path.start));
  for (const Edge& step : path.steps) {
    text += step_text({.relation = graph.relation(step.relation()),
                       .is_inverse = step.is_inverse(),
                       .term = graph.term(step.neighbour)});
  }
  return text;
}

}  // namespace kgprobe
