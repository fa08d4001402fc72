#include "base/line_reader.h"

#include <fmt/format.h>
#include <iconv.h>
#include <simdjson.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "base/limits.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

using namespace std::string_view_literals;
using Converter = std::unique_ptr<void, int (*)(void*)>;

constexpr unsigned kChunkBytes = 64 * 1024;
constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

constexpr auto kMarkedEncodings = std::to_array<std::pair<std::string_view, const char*>>({
    {"\xFF\xFE\0\0"sv, "UTF-32LE"},
    {"\0\0\xFE\xFF"sv, "UTF-32BE"},
    {"\xFF\xFE", "UTF-16LE"},
    {"\xFE\xFF", "UTF-16BE"},
    {kUtf8Mark, kDefaultEncoding},
    // So that one config can serve every stage of a pipe.
    {"{\"schema\":", kDefaultEncoding},
});

Converter open_converter(const std::string& encoding) {
  // A suffix such as //IGNORE would drop characters.
  iconv_t converter = iconv_open("UTF-8", contains(encoding, "/") ? "?" : encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) != -1) return {converter, iconv_close};
  throw InputError(fmt::format(
      "there is no encoding \"{}\"; give one such as windows-1252, macintosh, gbk or shift_jis",
      encoding));
}

bool is_text(std::string_view bytes) {
  return !contains(bytes, "\0"sv) && simdjson::validate_utf8(bytes.data(), bytes.size());
}

}  // namespace

void check_encoding(const std::string& encoding) { open_converter(encoding); }

LineReader::LineReader(const Path& path, std::optional<std::string> encoding)
    : name_(path == "-" ? "standard input" : path.string()),
      setting_(std::move(encoding)),
      file_(nullptr, gzclose),
      converter_(nullptr, iconv_close) {
  FileDescriptor file = path == "-" ? FileDescriptor(dup(STDIN_FILENO)) : open_for_reading(path);
  file_.reset(gzdopen(file.get(), "rb"));
  if (!file_) throw_file_error("read", name_);
  pipe_ = std::make_unique<InputPipe>(file.get());
  file.release();
  // zlib inflates straight into a request that is at least twice its own buffer.
  gzbuffer(file_.get(), kChunkBytes / 2);
}

bool LineReader::read_more() {
  buffer_.erase(0, std::exchange(start_, 0));
  const std::size_t kept = buffer_.size();
  std::string& bytes = converter_ ? undecoded_ : buffer_;
  const std::size_t filled = bytes.size();
  bytes.resize(filled + kChunkBytes);
  const int count = gzread(file_.get(), bytes.data() + filled, kChunkBytes);
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throw_file_error("read", name_);
  if (status != Z_OK) {
    throw InputError(fmt::format("{}: the gzip data is {}; download or compress the file again",
                                 name_, status == Z_BUF_ERROR ? "cut off" : "damaged"));
  }
  bytes.resize(filled + count);
  if (encoding_.empty()) choose_encoding();
  if (converter_) decode(count == 0);
  unify_line_ends(kept);
  return count > 0 || buffer_.size() > kept;
}

void LineReader::choose_encoding() {
  const auto* const marked = std::ranges::find_if(
      kMarkedEncodings, [&](const auto& entry) { return buffer_.starts_with(entry.first); });
  encoding_ =
      marked == kMarkedEncodings.end() ? setting_.value_or(kDefaultEncoding) : marked->second;
  if (ascii_lower(encoding_) == kDefaultEncoding) return;
  converter_ = open_converter(encoding_);
  undecoded_ = std::exchange(buffer_, {});
}

void LineReader::decode(bool is_at_end) {
  constexpr std::size_t kMaxGrowth = 12;  // TSCII has four letters in one byte.
  char* input = undecoded_.data();
  std::size_t input_left = undecoded_.size();
  std::size_t room = (input_left + 1) * kMaxGrowth;
  buffer_.resize(buffer_.size() + room);
  char* output = buffer_.data() + buffer_.size() - room;
  errno = 0;
  iconv(converter_.get(), &input, &input_left, &output, &room);
  const bool is_damaged = input_left > 0 && (is_at_end || errno == EILSEQ);
  if (is_at_end) iconv(converter_.get(), nullptr, nullptr, &output, &room);
  buffer_.resize(buffer_.size() - room);
  undecoded_.erase(0, is_damaged ? std::string::npos : undecoded_.size() - input_left);
  if (is_damaged) buffer_ += '\xFF';  // Refused in its turn, with its line.
}

void LineReader::unify_line_ends(std::size_t from) {
  if (!follows_return_ && buffer_.find('\r', from) == std::string::npos) return;
  std::size_t end = from;
  for (const char byte : std::string_view(buffer_).substr(from)) {
    if (!std::exchange(follows_return_, byte == '\r') || byte != '\n')
      buffer_[end++] = byte == '\r' ? '\n' : byte;
  }
  buffer_.resize(end);
}

std::string_view LineReader::peek(std::size_t least) {
  while (buffer_.size() - start_ < std::max(least, kUtf8Mark.size()) && read_more()) {
  }
  // On any line, since `cat` leaves each file's mark in the middle of its output.
  if (!is_inside_line_ && std::string_view(buffer_).substr(start_).starts_with(kUtf8Mark))
    start_ += kUtf8Mark.size();
  return std::string_view(buffer_).substr(start_);
}

std::string_view LineReader::take(std::size_t count) {
  const std::string_view taken = std::string_view(buffer_).substr(start_, count);
  start_ += taken.size();
  for (std::string_view rest = taken; !rest.empty();) {
    const std::size_t end = rest.find('\n');
    if (!std::exchange(is_inside_line_, end == std::string::npos)) ++line_number_;
    if (!is_text(rest.substr(0, end))) reject_encoding();
    rest.remove_prefix(is_inside_line_ ? rest.size() : end + 1);
  }
  return taken;
}

std::optional<std::string_view> LineReader::next() {
  std::string_view ahead = peek();
  std::size_t end = ahead.find('\n');
  for (std::size_t searched = 0; end == std::string::npos && ahead.size() > searched;) {
    searched = ahead.size();
    if (searched > kMaxLineBytes) {
      throw InputError(
          fmt::format("{}, line {}: it is over {} MB long; check that this is the right file",
                      name_, line_number_ + 1, kMaxLineBytes >> 20U));
    }
    ahead = peek(searched + 1);
    end = ahead.find('\n', searched);
  }
  if (ahead.empty()) return std::nullopt;
  return take(end == std::string::npos ? end : end + 1).substr(0, end);
}

std::string LineReader::where() const { return fmt::format("{}, line {}", name_, line_number_); }

void LineReader::reject(std::string_view problem) const {
  throw InputError(fmt::format("{}: {}", where(), problem));
}

void LineReader::reject_encoding() const {
  reject(fmt::format("this is not {} text; save the file as UTF-8{}",
                     converter_ ? encoding_ : "UTF-8",
                     setting_ ? ", or name its encoding, as in --encoding windows-1252" : ""));
}

std::string read_text_file(const Path& path) {
  LineReader reader(path);
  std::string text;
  while (const auto line = reader.next()) {
    text.append(*line).push_back('\n');
    if (text.size() > kMaxSettingsBytes) {
      reader.reject(fmt::format("the file is over {} MB; check that it is the right one",
                                kMaxSettingsBytes >> 20U));
    }
  }
  return text;
}

}  // namespace kgprobe
