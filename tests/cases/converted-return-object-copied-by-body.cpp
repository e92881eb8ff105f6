// A local that the body copied from the promise keeps its value after a suspend, also if get_return_object
// copied that value from the object that it returns.
#include "coroutines.hpp"

struct Id { long words[4]; };
NOINLINE static void fill(Id& id) noexcept { for (long i = 0; i < 4; ++i) id.words[i] = opaque(i + 1); }
struct OwnId {};

struct Work {
  struct promise_type {
    Id id;
    Id get_return_object() noexcept {
      Id fresh;
      fill(fresh);
      id = fresh;
      return fresh;
    }
    struct Get : std::suspend_never { Id& id; Id await_resume() noexcept { return id; } };
    Get yield_value(OwnId) noexcept { return {{}, id}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  Id id;
  Work(const Id& given) : id(given) {}
};

static std::coroutine_handle<> waiting;
struct Wait : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { waiting = h; }
};

Id finished;
NOINLINE static Work job() {
  Id mine = co_yield OwnId{};
  co_await Wait{};
  finished = mine;
}

int main() {
  Work work = job();
  scrub_stack();
  resume_deeper(waiting);
  for (int i = 0; i < 4; ++i) CHECK(work.id.words[i] == i + 1 && finished.words[i] == i + 1);
  std::puts("ok");
}
