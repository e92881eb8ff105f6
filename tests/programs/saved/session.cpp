#include "task.hpp"
static Task receive() {
  char buffer[64];
  use(buffer);
  co_await Sleep{};
}
Task session() {
  co_await receive();
}
void accept_café() { spawn(session()); }
