// The optimiser may compare or subtract pointers into a local after its scope has ended, and after
// a suspend. Both must still be those of the call in which the local lived.
#include <initializer_list>

#include "coroutines.hpp"

__attribute__((weak)) char* advance(char* p, long n) noexcept { return p + n; }
__attribute__((weak)) void note(long) noexcept {}
static std::uintptr_t seen;

static Job compared(long n, bool& right) {
  bool is_empty;
  {
    char buffer[64];
    is_empty = advance(buffer, n - 5) == buffer;
  }
  co_await std::suspend_always{};
  right = is_empty;
}

static Job subtracted(long n, bool& right) {
  long length;
  {
    char buffer[64];
    note(advance(buffer, 1) - buffer);
    length = advance(buffer, n) - buffer;
  }
  co_await std::suspend_always{};
  right = length == 5;
}

static Job as_integer(long, bool& right) {
  std::uintptr_t address;
  {
    char buffer[64];
    seen = address = reinterpret_cast<std::uintptr_t>(buffer);
  }
  co_await std::suspend_always{};
  right = seen == address;
}

int main() {
  for (auto start : {compared, subtracted, as_integer}) {
    bool right = false;
    Job job = opaque(start)(opaque(5), right);
    resume_deeper(job.h);
    job.h.destroy();
    CHECK(right);
  }
  std::puts("ok");
}
