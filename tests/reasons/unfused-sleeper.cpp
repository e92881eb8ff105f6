// not fused: might see that the caller is not yet suspended
#include "reasons.hpp"

struct Posted : std::suspend_always {
  bool await_suspend(std::coroutine_handle<> h) noexcept { return unknown(h.address()), false; }  // note
};
static Task child() {
  co_await Posted();
  co_return 1;
}
NOINLINE static Task parent() {
  co_return co_await child();
}
void caller() {
  parent().run();
}
