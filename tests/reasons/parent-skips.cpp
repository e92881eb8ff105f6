// allocated: a parent that may not run it
// help: keep less alive
#include "reasons.hpp"

#ifdef ADVISED
constexpr long SIZE = 8;
#else
constexpr long SIZE = 1000;
#endif
struct Through : std::suspend_always {
  bool await_ready() noexcept { return three; }
};
static Task child() {
  volatile char bytes[SIZE] = {};
  co_await Through();
  bytes[three] = 1;
  co_return 1;
}
NOINLINE static Task parent() {
  co_return three ? co_await child() : 0;
}
void caller() {
  parent().run();
}
