#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <pugixml.hpp>

#include "base/limits.h"
#include "base/strings.h"
#include "dataset/formats/rows.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

// Some writers give every name a prefix, as in <x:row>.
std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

std::vector<pugi::xml_node> children(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node node : parent) {
    if (local_name(node.name()) == name) found.push_back(node);
  }
  return found;
}

pugi::xml_node child(pugi::xml_node parent, std::string_view name) {
  return parent.find_child([&](pugi::xml_node node) { return local_name(node.name()) == name; });
}

// Plain, or in runs of several fonts. A phonetic guide is no part of it.
std::string rich_text(pugi::xml_node item) {
  std::string text = child(item, "t").child_value();
  for (const pugi::xml_node run : children(item, "r")) text += child(run, "t").child_value();
  return replace_all(text, "_x000D_", "");
}

// A cell shows 50% or a date where the file holds 0.5 or a count of days.
enum class NumberFormat { kPlain, kPercent, kDate, kTime };

NumberFormat format_of(unsigned id, std::string_view code) {
  if (id == 9 || id == 10) return NumberFormat::kPercent;
  if ((id >= 14 && id <= 17) || id == 22) return NumberFormat::kDate;
  if ((id >= 18 && id <= 21) || (id >= 45 && id <= 47)) return NumberFormat::kTime;
  std::string bare;
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (code[i] == '"' || code[i] == '[') {
      i = std::min(code.find(code[i] == '[' ? ']' : '"', i + 1), code.size());
    } else if (code[i] == '\\') {
      ++i;
    } else {
      bare += code[i];
    }
  }
  if (contains(bare, "%")) return NumberFormat::kPercent;
  if (bare.find_first_of("yYdD") != std::string::npos) return NumberFormat::kDate;
  return contains(bare, ":") ? NumberFormat::kTime : NumberFormat::kPlain;
}

class Workbook {
 public:
  explicit Workbook(const Path& path)
      : name_(path.string()), archive_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
    const pugi::xml_document book = part("xl/workbook.xml");
    if (book.document_element().empty()) {
      throw InputError(name_ +
                       " is a zip file, but no whole .xlsx workbook; unpack it, or save it as "
                       ".xlsx or CSV");
    }
    counts_from_1904_ =
        child(book.document_element(), "workbookPr").attribute("date1904").as_bool();
    const pugi::xml_document strings = part("xl/sharedStrings.xml");
    for (const pugi::xml_node item : children(strings.document_element(), "si"))
      strings_.push_back(rich_text(item));
    read_formats();
    sheet_ = part(first_sheet(book.document_element()));
    row_ = child(sheet_.document_element(), "sheetData").first_child();
  }

  std::optional<CellRow> next() {
    CellRow row;
    for (; row.cells.empty() && !row_.empty(); row_ = row_.next_sibling()) {
      row_number_ = row_.attribute("r").as_uint(row_number_ + 1);
      row.origin = fmt::format("{}, row {}", name_, row_number_);
      std::size_t column = 0;
      std::size_t bytes = 0;
      for (const pugi::xml_node cell : children(row_, "c")) {
        column = column_of(cell.attribute("r").value(), column + 1);
        std::string text(trim(text_of(cell)));
        bytes += text.size();
        if (column > kMaxColumns || bytes > kMaxLineBytes || !is_valid_utf8(text)) reject();
        if (text.empty()) continue;
        row.cells.resize(std::max(row.cells.size(), column));
        row.cells[column - 1] = std::move(text);
      }
    }
    return row.cells.empty() ? std::nullopt : std::optional(std::move(row));
  }

 private:
  [[noreturn]] void reject() const {
    throw InputError(name_ + " is a damaged workbook; save it again, or as CSV");
  }

  // Empty if there is none.
  pugi::xml_document part(const std::string& name) const {
    pugi::xml_document document;
    zip_stat_t status{};
    if (!archive_ || zip_stat(archive_.get(), name.c_str(), 0, &status) != 0) return document;
    if (status.size > kMaxSheetBytes) {
      throw InputError(
          fmt::format("{} unpacks to over {} MB; save it as CSV", name_, kMaxSheetBytes >> 20U));
    }
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
        zip_fopen(archive_.get(), name.c_str(), 0), zip_fclose);
    // Asking for one byte more makes libzip check the sum.
    std::string bytes(status.size + 1, '\0');
    if (!file || std::cmp_not_equal(zip_fread(file.get(), bytes.data(), bytes.size()), status.size))
      reject();
    if (!document.load_buffer(bytes.data(), status.size,
                              pugi::parse_default | pugi::parse_ws_pcdata_single)) {
      reject();
    }
    return document;
  }

  std::string first_sheet(pugi::xml_node book) const {
    const pugi::xml_node sheet = child(book, "sheets").find_child([](pugi::xml_node one) {
      return std::string_view(one.attribute("state").as_string("visible")) == "visible";
    });
    const pugi::xml_attribute id = sheet.find_attribute(
        [](pugi::xml_attribute one) { return local_name(one.name()) == "id"; });
    const pugi::xml_document links = part("xl/_rels/workbook.xml.rels");
    const std::string target = links.document_element()
                                   .find_child_by_attribute("Id", id.value())
                                   .attribute("Target")
                                   .value();
    return target.starts_with('/') ? target.substr(1) : "xl/" + target;
  }

  void read_formats() {
    const pugi::xml_document styles = part("xl/styles.xml");
    std::map<unsigned, std::string_view> codes;
    for (const pugi::xml_node one : child(styles.document_element(), "numFmts"))
      codes[one.attribute("numFmtId").as_uint()] = one.attribute("formatCode").value();
    for (const pugi::xml_node style : child(styles.document_element(), "cellXfs")) {
      const unsigned id = style.attribute("numFmtId").as_uint();
      formats_.push_back(format_of(id, codes[id]));
    }
  }

  // From 1, as in "AB12".
  static std::size_t column_of(std::string_view reference, std::size_t otherwise) {
    std::size_t column = 0;
    for (const char letter : reference.substr(0, 4)) {
      if (letter >= 'A' && letter <= 'Z') column = (column * 26) + (letter - 'A' + 1);
    }
    return column == 0 ? otherwise : column;
  }

  std::string text_of(pugi::xml_node cell) const {
    const std::string_view type = cell.attribute("t").as_string("n");
    const pugi::xml_text value = child(cell, "v").text();
    if (type == "inlineStr") return rich_text(child(cell, "is"));
    if (type == "e" || (type == "n" && value.empty() && !child(cell, "f").empty())) {
      throw InputError(fmt::format(
          "{}, cell {}: its formula has no value; mend it, or open and save the workbook", name_,
          cell.attribute("r").value()));
    }
    if (value.empty()) return "";
    if (type == "b") return value.as_bool() ? "TRUE" : "FALSE";
    if (type == "n") return number_text(value.as_double(), cell.attribute("s").as_uint());
    if (type != "s") return value.get();
    if (value.as_ullong() >= strings_.size()) reject();
    return strings_[value.as_ullong()];
  }

  std::string number_text(double value, std::size_t style) const {
    using namespace std::chrono;
    constexpr double kLastDay = 2'958'465;  // The end of 9999.
    const NumberFormat format = style < formats_.size() ? formats_[style] : NumberFormat::kPlain;
    if (format == NumberFormat::kPercent) return fmt::format("{:.15g}%", 100 * value);
    const bool may_be_date = value >= 0 && value <= kLastDay;
    if (format == NumberFormat::kPlain || !may_be_date) return fmt::format("{:.15g}", value);
    const seconds elapsed(std::llround(value * 86'400));
    const hh_mm_ss time(format == NumberFormat::kTime ? elapsed : elapsed % days(1));
    std::string clock = fmt::format("{}:{:02}", time.hours().count(), time.minutes().count());
    if (time.seconds().count() > 0) clock += fmt::format(":{:02}", time.seconds().count());
    if (format == NumberFormat::kTime) return clock;
    const year_month_day day(sys_days(counts_from_1904_ ? 1904y / 1 / 1 : 1899y / 12 / 30) +
                             floor<days>(elapsed));
    return fmt::format("{}-{:02}-{:02}{}", static_cast<int>(day.year()),
                       static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()),
                       clock == "0:00" ? "" : ' ' + clock);
  }

  std::string name_;
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive_;
  bool counts_from_1904_ = false;
  std::vector<std::string> strings_;
  std::vector<NumberFormat> formats_;
  pugi::xml_document sheet_;
  pugi::xml_node row_;
  unsigned row_number_ = 0;
};

}  // namespace

CellRows read_workbook(const Path& path) {
  return [book = std::make_shared<Workbook>(path)] { return book->next(); };
}

}  // namespace kgprobe
