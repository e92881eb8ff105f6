// allocated: stored in an object that outlives the caller
// help: keep it in a local variable
#include "reasons.hpp"

static Generator child() { co_yield 1; }
struct Server {
  std::coroutine_handle<> running;
  void start();
};
NOINLINE void Server::start() {
#ifdef ADVISED
  Generator local = child();
  local.next();
#else
  Generator made = child();
  running = std::exchange(made.h, nullptr);  // note
#endif
}
void caller() {
  Server server;
  server.start();
  if (server.running) server.running.destroy();
}
