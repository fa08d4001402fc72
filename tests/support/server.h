#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

namespace kgprobe {

struct ServedRequest {
  std::string method;
  std::string path;
  std::string range;
  std::string authorization;
  std::string body;
};

struct ServedReply {
  int status = 0;  ///< 0 is a success, which honours a range; 200 is one that does not.
  std::string body{};
  std::map<std::string, std::string> headers{};
  std::optional<std::size_t> break_after{};  ///< Drops the connection after this many bytes.
};

/// An HTTP server on a free loopback port. It handles one request at a time.
class LoopbackServer {
 public:
  explicit LoopbackServer(std::function<ServedReply(const ServedRequest&)> handle);
  LoopbackServer(const LoopbackServer&) = delete;
  LoopbackServer& operator=(const LoopbackServer&) = delete;
  ~LoopbackServer();

  std::string url() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kgprobe
