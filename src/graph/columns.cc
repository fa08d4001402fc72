#include "graph/columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/strings.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

constexpr std::array<std::string_view, kRoleCount> kRoleNames = {"relation", "head", "tail",
                                                                 "weight"};

// A column of names is read before one of ids. A loose word, such as "source", often means
// something else, and counts only where there is no better.
enum class Fit { kAsked, kName, kPlain, kLoose };

struct KnownColumns {
  EdgeRole role;
  Fit fit;
  std::string_view words;  // As header_word gives them.
};

constexpr auto kKnownColumns = std::to_array<KnownColumns>({
    {kRelationRole, Fit::kName,
     "relation;label label;label displayrelation relationname relationlabel predicatename "
     "predicatelabel propertylabel"},
    {kRelationRole, Fit::kPlain, "relation rel predicate pred relationship metaedge verb r p"},
    {kRelationRole, Fit::kLoose,
     "label type relationtype reltype relationshiptype edgetype edgelabel edge property "
     "interaction "
     "relationid"},
    {kHeadRole, Fit::kName,
     "node1;label xname headname headlabel subjectname subjectlabel sourcename sourcelabel"},
    {kTailRole, Fit::kName,
     "node2;label yname tailname taillabel objectname objectlabel targetname targetlabel"},
    {kHeadRole, Fit::kPlain,
     "head subject subj node1 entity1 concept1 arg1 e1 h s headentity headid subjectid xindex"},
    {kTailRole, Fit::kPlain,
     "tail object obj node2 entity2 concept2 arg2 e2 t o tailentity tailid objectid yindex"},
    {kHeadRole, Fit::kLoose, "source src start from sourceid startid sourcenode startnode"},
    {kTailRole, Fit::kLoose, "target dst destination end to targetid endid targetnode endnode"},
    {kWeightRole, Fit::kPlain, "weight weights edgeweight weight(optional) optionalweight"},
    {kWeightRole, Fit::kLoose, "score confidence strength"},
});

const KnownColumns* known_column(std::string_view cell) {
  constexpr std::size_t kMaxWordBytes = 24;
  static const auto kByWord = [] {
    std::unordered_map<std::string_view, const KnownColumns*> table;
    for (const KnownColumns& known : kKnownColumns) {
      for (const std::string_view word : split(known.words, ' ')) table[word] = &known;
    }
    return table;
  }();
  if (cell.size() > kMaxWordBytes) return nullptr;
  const auto found = kByWord.find(header_word(cell));
  return found == kByWord.end() ? nullptr : found->second;
}

struct ColumnCandidate {
  Fit fit;
  std::size_t place;
};
using CandidatesByRole = std::array<std::vector<ColumnCandidate>, kRoleCount>;

// Single letters are as likely a toy graph's concepts, unless they make one of the usual sets.
bool has_role_letters(const std::vector<std::string>& cells) {
  std::string letters;
  for (const std::string& cell : cells) {
    if (const std::string word = header_word(cell); word.size() == 1) letters += word;
  }
  std::ranges::sort(letters);
  return std::ranges::includes(letters, std::string_view("hrt")) ||
         std::ranges::includes(letters, std::string_view("ops"));
}

// The best first.
CandidatesByRole column_candidates(const std::vector<std::string>& cells,
                                   const std::array<std::string, kRoleCount>& asked) {
  const bool do_letters_count = has_role_letters(cells);
  CandidatesByRole candidates;
  for (std::size_t place = 0; place < cells.size(); ++place) {
    if (cells[place].empty()) continue;
    const std::size_t role = std::ranges::find(asked, lower(cells[place]), lower) - asked.begin();
    const KnownColumns* known =
        cells[place].size() > 1 || do_letters_count ? known_column(cells[place]) : nullptr;
    if (role < kRoleCount) {
      candidates.at(role).push_back({Fit::kAsked, place});
    } else if (known != nullptr && asked.at(known->role).empty()) {
      candidates.at(known->role).push_back({known->fit, place});
    }
  }
  for (auto& some : candidates) std::ranges::stable_sort(some, {}, &ColumnCandidate::fit);
  return candidates;
}

// An end's best column wins only along with the other end's: in "subject, source, target", either
// of the first two may be the head.
bool has_rival(const CandidatesByRole& candidates, std::size_t role) {
  const auto& own = candidates.at(role);
  if (own.size() < 2) return false;
  if (own[0].fit == own[1].fit) return true;
  if (role != kHeadRole && role != kTailRole) return false;
  const auto& other = candidates.at(role == kHeadRole ? kTailRole : kHeadRole);
  return !other.empty() && other[0].fit > own[0].fit;
}

[[noreturn]] void reject_columns(std::string_view problem) {
  throw InputError(fmt::format(
      "graph_columns {}; give the roles in order, as in head,relation,tail,weight with - for a "
      "column to skip, or all by the header's names, as in head=drug,tail=disease",
      problem));
}

}  // namespace

std::string header_word(std::string_view cell) {
  std::string word = ascii_lower(cell);
  std::erase_if(word, [](char one) {
    return one == ' ' || one == '_' || one == '-' || one == ':' || one == '?';
  });
  return word;
}

bool is_known_column(std::string_view cell) { return known_column(cell) != nullptr; }

ColumnRules::ColumnRules(const std::vector<std::string>& setting) {
  if (setting.empty()) return;
  const bool is_by_name = contains(setting.front(), "=");
  EdgeColumns columns{.width = setting.size()};
  for (std::size_t place = 0; place < setting.size(); ++place) {
    const std::string_view item = setting[place];
    if (contains(item, "=") != is_by_name) reject_columns("mixes two forms");
    if (item == "-") continue;
    const std::string word = ascii_lower(trim(item.substr(0, item.find('='))));
    const std::size_t role = std::ranges::find(kRoleNames, word) - kRoleNames.begin();
    if (role == kRoleCount) reject_columns(fmt::format("has no role \"{}\"", word));
    if (columns.by_role.at(role).place != EdgeColumn::kAbsent)
      reject_columns(fmt::format("gives the {} twice", word));
    columns.by_role.at(role).place = place;
    if (!is_by_name) continue;
    names_.at(role) = trim(item.substr(item.find('=') + 1));
    if (names_.at(role).empty()) reject_columns(fmt::format("gives the {} no name", word));
  }
  if (is_by_name) return;
  for (const EdgeRole role : {kRelationRole, kHeadRole, kTailRole}) {
    if (columns.by_role.at(role).place == EdgeColumn::kAbsent)
      reject_columns(fmt::format("lacks the {}", kRoleNames.at(role)));
  }
  in_order_ = columns;
}

bool ColumnRules::needs_header() const {
  return std::ranges::any_of(names_, [](const std::string& name) { return !name.empty(); });
}

std::size_t ColumnRules::roles_named(const std::vector<std::string>& cells) const {
  const CandidatesByRole candidates = column_candidates(cells, names_);
  return std::count_if(candidates.begin(), candidates.begin() + kWeightRole,
                       [](const auto& some) { return !some.empty(); });
}

EdgeColumns ColumnRules::read_header(const std::vector<std::string>& cells,
                                     const DelimitedReader& rows) const {
  if (in_order_) return {in_order_->by_role, std::max(in_order_->width, cells.size())};
  const CandidatesByRole candidates = column_candidates(cells, names_);
  EdgeColumns columns{.width = cells.size()};
  for (std::size_t role = 0; role < kRoleCount; ++role) {
    const auto& own = candidates.at(role);
    if (own.empty() && !names_.at(role).empty()) {
      rows.reject(fmt::format("the header has no column \"{}\" for the {}; mend graph_columns",
                              names_.at(role), kRoleNames.at(role)));
    }
    if (own.empty() && role == kWeightRole) continue;
    if (own.empty()) {
      rows.reject(fmt::format(
          "the header has no column for the {0}; add one, or give its name with --graph-columns "
          "{0}=NAME",
          kRoleNames.at(role)));
    }
    if (has_rival(candidates, role)) {
      rows.reject(fmt::format(
          R"(the columns "{1}" and "{2}" could both be the {0}; choose with --graph-columns {0}=NAME)",
          kRoleNames.at(role), cells[own[0].place], cells[own[1].place]));
    }
    const bool has_ids = own.size() > 1 && own[0].fit == Fit::kName;
    columns.by_role.at(role) = {.place = own[0].place,
                                .id_place = has_ids ? own[1].place : EdgeColumn::kAbsent,
                                .holds_kgtk_labels = cells[own[0].place].ends_with(";label")};
  }
  return columns;
}

}  // namespace kgprobe
