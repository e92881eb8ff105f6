// Prints the bytes that one chain of awaits holds while it sleeps, and the allocations that it has made.
#include "saved/task.hpp"
#include <stdio.h>
#include <stdlib.h>
static Task leaf() {
  // An array would be aligned to 16, and stock's remark rounds a size up to the alignment.
  struct { long words[8]; } buffer;
  use(&buffer);
  co_await Sleep{};
}
[[gnu::noinline]] static Task apart() { co_await leaf(); }
[[gnu::noinline]] static Task factory() { return apart(); }
static Task middle() {
  co_await factory();
}
Task top() {
  co_await middle();
}

static size_t bytes, allocations;
[[gnu::noinline]] void *operator new(size_t size) {
  bytes += size, ++allocations;
  return malloc(size);
}
[[gnu::noinline]] void use(void *address) { asm volatile("" : : "r"(address) : "memory"); }
[[gnu::noinline]] void Sleep::await_suspend(std::coroutine_handle<>) noexcept {}
std::coroutine_handle<> sleeper;
[[gnu::noinline]] void spawn(Task task) noexcept {
  sleeper = task.handle, task.handle = {};
  sleeper.resume();
}
int main() {
  spawn(top());
  printf("%zu %zu", bytes, allocations);
}
