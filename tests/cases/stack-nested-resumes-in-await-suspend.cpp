// Coroutines that resume each other inside await_suspend nest on the native stack, so large frames stay off it.
// allocated: lines in stage: too large for the native stack
#include <vector>

#include "coroutines.hpp"

static Generator lines(long n) {
  char buffer[20000];
  for (long i = 0; i < n; ++i) {
    opaque(+buffer)[i] = 1;
    co_yield opaque(+buffer)[i];
  }
}

static std::vector<Generator> stages;
static long total;
struct PassOn : std::suspend_always {
  std::size_t next;
  void await_suspend(std::coroutine_handle<>) const {
    if (next < stages.size()) stages[next].h.resume();
    opaque(0);  // so that the resume is no tail call
  }
};
static Generator stage(std::size_t index) {
  for (Generator source = lines(3); source.next();) total += source.value();
  co_await PassOn{{}, index + 1};
}

int main() {
  for (std::size_t i = 0; i < 1000; ++i) stages.push_back(stage(i));
  stages[0].next();
  CHECK(total == 3000);
  std::puts("ok");
}
