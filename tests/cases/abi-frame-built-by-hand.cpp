// Libraries make a handle out of two C function pointers. Such a frame is resumed, destroyed and
// transferred to, also where the optimiser sees what its header holds.
// flags:
// flags: -flto
// targets: x86_64 aarch64 armv7 riscv64 powerpc
#include "coroutines.hpp"

struct Header {
  void (*resume)(Header*);
  void (*destroy)(Header*);
  int events;
};
static int constant_wakes;
static void wake(Header* self) { self->events = self->events * 10 + 1; }
static void drop(Header* self) { self->events = self->events * 10 + 2; }
static constexpr Header constant{[](Header*) { ++constant_wakes; }, nullptr, 0};

static std::coroutine_handle<> handle_of(const Header& header) {
  return std::coroutine_handle<>::from_address(const_cast<Header*>(&header));
}

NOINLINE static void fill_and_run(Header& header) {
  header.resume = wake;
  CHECK(header.events == 0);
  handle_of(header).resume();
  header.destroy = drop;
  handle_of(header).destroy();
}

struct TransferTo : std::suspend_always {
  Header& header;
  std::coroutine_handle<> await_suspend(std::coroutine_handle<>) noexcept { return header.resume = wake, handle_of(header); }
};
static LazyJob transfers(Header& header) { co_await TransferTo{{}, header}; }

int main() {
  Header header{};
  fill_and_run(header);
  LazyJob job = transfers(header);
  job.h.resume();
  job.h.destroy();
  handle_of(constant).resume();
  CHECK(header.events == 121 && constant_wakes == 1);
  std::puts("ok");
}
