// A temporary that is made on only one way to a suspend is not read on the other.
// flags: -fno-exceptions
// flags: -fno-exceptions -fsanitize=address
#include <initializer_list>

#include "coroutines.hpp"

static long total;
namespace {
struct Temporary {
  long first = 5, rest[7];
  NOINLINE Temporary() noexcept { for (long& other : rest) other = total; }
  ~Temporary() { total += first; }
};
} // namespace
NOINLINE static long pick(const Temporary& t) noexcept { return t.rest[total & 3]; }
struct One : std::suspend_always {
  long await_resume() noexcept { return 1; }
};

NOINLINE static Job body(bool makes) { total += (makes ? pick(Temporary{}) : 0, co_await One{}); }

int main() {
  for (bool makes : {true, false}) {
    Job job = body(opaque(makes));
    resume_deeper(job.h);
    job.h.destroy();
  }
  CHECK(total == 7);
  std::puts("ok");
}
