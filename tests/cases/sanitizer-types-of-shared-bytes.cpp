// TypeSanitizer reports nothing for locals of different types in consecutive scopes.
// since 20: flags: -fsanitize=type
// targets: x86_64
#include <unistd.h>

#include "coroutines.hpp"

template <class T> NOINLINE void set(T* cell) {
  CHECK(reinterpret_cast<std::uintptr_t>(cell) % alignof(T) == 0);
  *opaque(cell) = 1;
}

NOINLINE Job both() {
  { double real; set(&real); co_await std::suspend_always{}; set(&real); }
  { long whole; set(&whole); co_await std::suspend_always{}; set(&whole); }
}

int main() {
  // A report does not end the program.
  std::FILE* reports = std::tmpfile();
  CHECK(dup2(fileno(reports), STDERR_FILENO) != -1);
  Job job = both();
  job.h.resume(), job.h.resume(), job.h.destroy();
  CHECK(lseek(STDERR_FILENO, 0, SEEK_END) == 0);
  std::puts("ok");
}
