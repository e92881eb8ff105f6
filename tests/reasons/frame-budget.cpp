// allocated: the option frame-budget
// help: keep less alive
// before: -mllvm -corolith-frame-budget=128
// after: -mllvm -corolith-frame-budget=128
#include "reasons.hpp"

#ifdef ADVISED
constexpr long SIZE = 8;
#else
constexpr long SIZE = 200;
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
  co_return co_await child();
}
void caller() {
  parent().run();
}
