#include "kgprobe/base/line_reader.h"

#include <fmt/format.h>
#include <iconv.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <utility>

#include "kgprobe/base/error.h"
#include "kgprobe/base/held_warnings.h"
#include "kgprobe/base/limits.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

constexpr unsigned kChunkBytes = 64 * 1024;
constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

std::optional<std::string> converted_from(const char* encoding, std::string bytes) {
  std::string utf8(bytes.size() * 3, '\0');
  char* input = bytes.data();
  char* output = utf8.data();
  std::size_t input_left = bytes.size();
  std::size_t output_left = utf8.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  iconv(converter, &input, &input_left, &output, &output_left);
  iconv_close(converter);
  if (input_left > 0) return std::nullopt;
  utf8.resize(utf8.size() - output_left);
  return utf8;
}

// Western text has its accents among plain letters. A run of them is some other script's encoding,
// and a whole UTF-8 character among them is a sign of damage.
bool looks_western(std::string_view text) {
  std::size_t run = 0;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
    run = next_character(text, end) < 0x80 ? 0 : run + 1;
    if (run > 3 || end - start > 1 || text[start] == '\0') return false;
  }
  return true;
}

}  // namespace

LineReader::LineReader(const Path& path)
    : name_(path == "-" ? "standard input" : path.string()), file_(nullptr, gzclose) {
  FileDescriptor file = path == "-" ? FileDescriptor(dup(STDIN_FILENO)) : open_for_reading(path);
  file_.reset(gzdopen(file.get(), "rb"));
  if (!file_) throw_file_error("read", name_);
  pipe_ = std::make_unique<InputPipe>(file.get());
  file.release();
  // zlib inflates straight into a request that is at least twice its own buffer.
  gzbuffer(file_.get(), kChunkBytes / 2);
}

bool LineReader::read_more() {
  buffer_.erase(0, start_);
  start_ = 0;
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + kChunkBytes);
  const int count = gzread(file_.get(), buffer_.data() + kept, kChunkBytes);
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throw_file_error("read", name_);
  if (status != Z_OK) {
    throw InputError(fmt::format("{}: the gzip data is {}; download or compress the file again",
                                 name_, status == Z_BUF_ERROR ? "cut off" : "damaged"));
  }
  buffer_.resize(kept + count);
  return count > 0;
}

void LineReader::detect_encoding() {
  read_more();
  if (buffer_.starts_with("\xFF\xFE") || buffer_.starts_with("\xFE\xFF")) {
    while (read_more()) {
      if (buffer_.size() > kMostDocumentBytes)
        throw InputError(name_ + ": a UTF-16 file this large is not read; save it as UTF-8");
    }
    auto converted = converted_from("UTF-16", std::move(buffer_));
    if (!converted) throw InputError(name_ + ": the UTF-16 text is damaged; save it as UTF-8");
    buffer_ = std::move(*converted);
  }
  if (contains(buffer_, "\r") && !contains(buffer_, "\n")) line_end_ = '\r';
}

std::optional<std::string_view> LineReader::next() {
  if (!std::exchange(started_, true)) detect_encoding();
  std::size_t end = buffer_.find(line_end_, start_);
  while (end == std::string::npos) {
    const std::size_t searched = buffer_.size() - start_;
    const std::size_t most = buffer_[start_] == '[' ? kMostDocumentBytes : kMostLineBytes;
    if (searched > most) {
      throw InputError(
          fmt::format("{}, line {}: it is over {} MB long; check that this is the right file",
                      name_, line_number_ + 1, most >> 20U));
    }
    if (!read_more()) {
      if (buffer_.empty()) return std::nullopt;
      end = buffer_.size();
      break;
    }
    end = buffer_.find(line_end_, searched);
  }
  std::string_view line = std::string_view(buffer_).substr(start_, end - start_);
  start_ = std::min(end + 1, buffer_.size());
  ++line_number_;
  // On any line, since `cat` leaves each file's mark in the middle of its output.
  if (line.starts_with(kUtf8Mark)) line.remove_prefix(kUtf8Mark.size());
  return trim_end(line, "\r");
}

std::string LineReader::where() const { return fmt::format("{}, line {}", name_, line_number_); }

void LineReader::reject(std::string_view problem) const {
  throw InputError(fmt::format("{}: {}", where(), problem));
}

void LineReader::require_utf8(std::string_view text) const {
  if (text.find('\0') != std::string_view::npos)
    reject("this is not UTF-8 text, or has a stray NUL byte; save the file as UTF-8");
  if (!is_valid_utf8(text)) reject("this is not UTF-8 text; save the file as UTF-8");
}

std::string LineReader::as_utf8(std::string_view text) const {
  const bool is_western = !is_valid_utf8(text) && looks_western(text);
  const auto converted = is_western ? converted_from("CP1252", std::string(text)) : std::nullopt;
  if (!converted) {
    require_utf8(text);
    return std::string(text);
  }
  if (!std::exchange(has_warned_, true)) {
    warn_in_turn(where() +
                 ": this is not UTF-8, so it is read as Windows-1252; if it is not that, save the "
                 "file as UTF-8");
  }
  return *converted;
}

std::string read_text_file(const Path& path) {
  LineReader reader(path);
  std::string text;
  while (const auto line = reader.next()) {
    text.append(reader.as_utf8(*line)).push_back('\n');
  }
  return text;
}

}  // namespace kgprobe
