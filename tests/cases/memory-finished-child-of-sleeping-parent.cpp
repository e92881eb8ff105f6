// Parents that sleep do not each carry the 3 KB frame of a child that has finished.
// allocated: handshake in connection: a parent that waits while it is not alive
#include "coroutines.hpp"
#include "measuring-new.hpp"

static std::coroutine_handle<> reader;
struct Read : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) { reader = h; }
};

static RethrowingTask handshake() {
  char packet[3000];
  opaque(+packet)[0] = 1;
  co_await Read{};
  CHECK(opaque(+packet)[0] == 1);
}
static RethrowingTask connection() {
  co_await handshake();
  co_await std::suspend_always{};
}

constexpr std::size_t count = 1000;
static RethrowingTask* sleepers[count];

int main() {
  for (auto& task : sleepers) (task = new RethrowingTask(connection()))->h.resume(), reader.resume();
  CHECK(peak_heap() < count * 800);
  for (auto task : sleepers) delete task;
  std::puts("ok");
}
