#include "base/yaml.h"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "base/limits.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

// An alias can make a node its own child.
constexpr int kMaxDepth = 8;

std::string place(const std::string& file_name, const YAML::Mark& mark) {
  return fmt::format("{}, line {}", file_name, mark.line + 1);
}

YamlValue value_of_node(const YAML::Node& node, const std::string& file_name, int depth,
                        std::size_t& values) {
  YamlValue value;
  value.where = place(file_name, node.Mark());
  if (depth > kMaxDepth) throw InputError(value.where + ": nested too deeply; use plain values");
  if (++values > kMaxYamlValues) {
    throw InputError(fmt::format("{}: its aliases make over {} values; use plain ones", file_name,
                                 kMaxYamlValues));
  }
  if (node.IsScalar()) {
    value.kind = YamlValue::Kind::kText;
    value.text = node.Scalar();
  } else if (node.IsSequence()) {
    value.kind = YamlValue::Kind::kList;
    for (const auto& item : node)
      value.items.push_back(value_of_node(item, file_name, depth + 1, values));
  } else if (node.IsMap()) {
    value.kind = YamlValue::Kind::kMap;
    std::set<std::string> keys;
    for (const auto& entry : node) {
      YamlValue& item =
          value.items.emplace_back(value_of_node(entry.second, file_name, depth + 1, values));
      item.key = entry.first.Scalar();
      item.where = place(file_name, entry.first.Mark());
      if (!keys.insert(item.key).second) {
        throw InputError(fmt::format("{}: `{}` is given twice; keep one", item.where, item.key));
      }
    }
  }
  return value;
}

// At a comma outside brackets, yaml-cpp finds empty documents until memory runs out.
class StallDetector final : public YAML::EventHandler {
  using Mark = YAML::Mark;
  using Anchor = YAML::anchor_t;
  using Style = YAML::EmitterStyle::value;

 public:
  void OnDocumentStart(const Mark& mark) override {
    if (mark.pos == last_start_) throw YAML::ParserException(mark, "a stray comma or other sign");
    last_start_ = mark.pos;
  }

  // NOLINTBEGIN(readability-named-parameter)
  void OnDocumentEnd() override {}
  void OnNull(const Mark&, Anchor) override {}
  void OnAlias(const Mark&, Anchor) override {}
  void OnScalar(const Mark&, const std::string&, Anchor, const std::string&) override {}
  void OnSequenceStart(const Mark&, const std::string&, Anchor, Style) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const Mark&, const std::string&, Anchor, Style) override {}
  void OnMapEnd() override {}
  // NOLINTEND(readability-named-parameter)

 private:
  int last_start_ = -1;
};

std::vector<YAML::Node> load_documents(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  StallDetector detector;
  while (parser.HandleNextDocument(detector)) {
  }
  return YAML::LoadAll(text);
}

// The parser stumbles only some way after a no-break space that stands for an ordinary one. Within
// a text, one does no harm; so they are blamed only if ordinary ones mend the file.
std::optional<int> line_of_harmful_no_break_space(std::string_view text) {
  constexpr std::string_view kSpace = "\u00A0";
  try {
    load_documents(replace_all(text, kSpace, " "));
  } catch (const YAML::Exception&) {
    return std::nullopt;
  }
  std::size_t at = text.find(kSpace);
  while (at != std::string_view::npos && at > 0 && !contains(":-\n ", text.substr(at - 1, 1)))
    at = text.find(kSpace, at + 1);
  if (at == std::string_view::npos) return std::nullopt;
  return std::ranges::count(text.substr(0, at), '\n');
}

}  // namespace

std::optional<bool> parse_truth(const std::string& text) {
  const std::string word = ascii_lower(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return std::nullopt;
}

YamlValue parse_yaml_map(const std::string& text, const std::string& file_name) {
  std::vector<YAML::Node> documents;
  try {
    documents = load_documents(text);
  } catch (const YAML::Exception& error) {
    YAML::Mark mark = error.mark;
    const std::optional<int> space_line = line_of_harmful_no_break_space(text);
    mark.line = space_line.value_or(mark.line);
    throw InputError(fmt::format("{}: not valid YAML ({}); {}", place(file_name, mark), error.msg,
                                 space_line ? "replace its no-break spaces with ordinary ones"
                                            : "check the indentation and the quotes"));
  }
  std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
  if (documents.size() != 1 || !documents.front().IsMap()) {
    throw InputError(file_name + ": expected one YAML document of `key: value` lines");
  }
  std::size_t values = 0;
  return value_of_node(documents.front(), file_name, 0, values);
}

}  // namespace kgprobe
