// allocated: left where other code finds it, as in a queue, and frees its own frame
#include "reasons.hpp"

static BasicJob<std::suspend_always, std::suspend_never> child() { co_return; }
std::vector<std::coroutine_handle<>> queue;
void caller() {
  queue.push_back(child().h);  // note
  unknown(nullptr);
  queue.back().resume();
}
