// The program defines `write` as an alias, as an interposer does.
// flags: -mllvm -corolith-verify
#include "coroutines.hpp"
#include <sys/syscall.h>
#include <unistd.h>

extern "C" ssize_t logged_write(int file, const void* bytes, size_t count) { return syscall(SYS_write, file, bytes, count); }
extern "C" ssize_t write(int, const void*, size_t) __attribute__((alias("logged_write")));

static Generator count(int n) {
  for (int i = 0; i < n; ++i) co_yield opaque(i);
}

NOINLINE void drain(Generator& numbers) { while (numbers.next()) {} }

int main() {
  Generator numbers = count(opaque(3));
  drain(numbers);
  std::puts("ok");
}
