// A loop with a suspend may keep the address of a short-lived local as a number. That number stays what it
// was, and if the local has it again in the next turn, then what was recorded is still its address.
#include <initializer_list>
#include <span>

#include "coroutines.hpp"

static std::uintptr_t bound;
static std::uintptr_t number(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }
NOINLINE static void bind(const void* cell) { bound = number(cell); }
NOINLINE static void check(const void* cell) { CHECK(bound == number(cell)); }
NOINLINE static void bind_number(std::uintptr_t key) { bound = key; }
NOINLINE static void check_number(std::uintptr_t key) { CHECK(bound == key); }

#define EACH_TURN(name, kept, ...) \
  NOINLINE static Job name(int turns) { \
    kept; \
    for (int turn = 0; turn < turns; ++turn) { \
      { __VA_ARGS__; } \
      co_await std::suspend_always{}; \
    } \
  }

static void use(std::uintptr_t& last, std::span<char> bytes) {
  if (last != number(bytes.data())) bind(bytes.data());
  last = number(bytes.data());
  check(bytes.data());
}
static void use_own(std::uintptr_t& last) {
  char buffer[8];
  use(last, buffer);
}

EACH_TURN(kept_integer, std::uintptr_t key, long cell = turn;
          if (opaque(turn) > 0) check_number(key); bind_number(key = number(&cell)))
EACH_TURN(in_span, std::uintptr_t last = 0, char buffer[64]; use(last, buffer))
EACH_TURN(in_helper, std::uintptr_t last = 0, use_own(last))
EACH_TURN(as_pointer, const void* last = nullptr, char buffer[64];
          if (last != buffer) bind(buffer), last = buffer; check(buffer))

int main() {
  for (auto start : {kept_integer, in_span, in_helper, as_pointer}) {
    Job running = start(opaque(3));
    while (!running.h.done()) resume_deeper(running.h);
    running.h.destroy();
  }
  std::puts("ok");
}
