#include "support/server.h"

#include <httplib.h>

#include <mutex>
#include <thread>

namespace kgprobe {
namespace {

void send(const ServedReply& reply, httplib::Response& response) {
  if (reply.status != 0) response.status = reply.status;
  for (const auto& [name, value] : reply.headers) response.set_header(name, value);
  if (!reply.break_after) {
    response.set_content(reply.body, "application/octet-stream");
    return;
  }
  response.set_content_provider(
      reply.body.size(), "application/octet-stream",
      [body = reply.body, most = *reply.break_after](std::size_t offset, std::size_t length,
                                                     httplib::DataSink& sink) {
        sink.write(body.data() + offset, std::min(length, most));
        return length <= most;
      });
}

}  // namespace

struct LoopbackServer::State {
  httplib::Server server;
  std::mutex mutex;
  int port = 0;
  std::jthread thread;
};

LoopbackServer::LoopbackServer(std::function<ServedReply(const ServedRequest&)> handle)
    : state_(std::make_unique<State>()) {
  const auto respond = [this, answer = std::move(handle)](const httplib::Request& request,
                                                          httplib::Response& response) {
    const std::scoped_lock lock(state_->mutex);
    send(answer({.method = request.method,
                 .path = request.path,
                 .range = request.get_header_value("Range"),
                 .authorization = request.get_header_value("Authorization"),
                 .body = request.body}),
         response);
  };
  state_->server.Get(".*", respond).Post(".*", respond);
  state_->port = state_->server.bind_to_any_port("127.0.0.1");
  state_->thread = std::jthread([this] { state_->server.listen_after_bind(); });
  state_->server.wait_until_ready();
}

LoopbackServer::~LoopbackServer() { state_->server.stop(); }

std::string LoopbackServer::url() const {
  return "http://127.0.0.1:" + std::to_string(state_->port);
}

}  // namespace kgprobe
