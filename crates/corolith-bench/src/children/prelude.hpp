// The start of every program that `scripts/bench --suite children` generates.

#include <coroutine>

extern "C" int printf(const char*, ...);
using u64 = unsigned long long;

// Weak definitions are opaque to the optimizer, like functions of another file.
#define OPAQUE __attribute__((weak, noinline))

u64 checksum;
std::coroutine_handle<> parked;

OPAQUE u64 work(u64 value) {
  checksum = checksum * 31 + value;
  return value * 7 + 1;
}
OPAQUE u64 throw_if(bool condition, u64 value) { return condition ? throw value : value; }
OPAQUE void release(u64 id) noexcept { work(id); }
OPAQUE void park(std::coroutine_handle<> handle) noexcept { parked = handle; }

struct Guard {
  u64 id;
  ~Guard() { release(id); }
};

struct Pause : std::suspend_always {
  void await_suspend(std::coroutine_handle<> handle) noexcept { park(handle); }
};

struct ToParent : std::suspend_always {
  template <class Promise>
  std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> handle) noexcept {
    return handle.promise().parent;
  }
};

template <class Promise>
struct Owner {
  using promise_type = Promise;
  std::coroutine_handle<Promise> handle;
  explicit Owner(Promise& promise) : handle(std::coroutine_handle<Promise>::from_promise(promise)) {}
  Owner(Owner&& other) : handle(other.handle) { other.handle = {}; }
  ~Owner() {
    if (handle) handle.destroy();
  }
};

template <class Promise>
struct Awaitable : Owner<Promise> {
  using Owner<Promise>::Owner;
  bool await_ready() { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> parent) {
    this->handle.promise().parent = parent;
    return this->handle;
  }
};

// Each promise declares a constructor, or a coroutine's arguments would initialize its members.
struct TaskPromise {
  u64 value = 0;
  std::coroutine_handle<> parent = std::noop_coroutine();
  TaskPromise() = default;
  struct Task get_return_object();
  std::suspend_always initial_suspend() noexcept { return {}; }
  ToParent final_suspend() noexcept { return {}; }
  void return_value(u64 result) { value = result; }
  void unhandled_exception() noexcept { __builtin_trap(); }
};

struct Task : Awaitable<TaskPromise> {
  using Awaitable::Awaitable;
  u64 await_resume() { return handle.promise().value; }
};

inline Task TaskPromise::get_return_object() { return Task(*this); }

struct StreamPromise {
  u64 value;
  std::coroutine_handle<> parent;
  StreamPromise() = default;
  struct Stream get_return_object();
  std::suspend_always initial_suspend() noexcept { return {}; }
  ToParent final_suspend() noexcept { return {}; }
  ToParent yield_value(u64 next) noexcept {
    value = next;
    return {};
  }
  void return_void() {}
  void unhandled_exception() noexcept { __builtin_trap(); }
};

// Awaiting it tells whether it has another value.
struct Stream : Awaitable<StreamPromise> {
  using Awaitable::Awaitable;
  bool await_resume() { return !handle.done(); }
  u64 operator*() { return handle.promise().value; }
};

inline Stream StreamPromise::get_return_object() { return Stream(*this); }

struct GeneratorPromise {
  u64 value;
  GeneratorPromise() = default;
  struct Generator get_return_object();
  std::suspend_always initial_suspend() noexcept { return {}; }
  std::suspend_always final_suspend() noexcept { return {}; }
  std::suspend_always yield_value(u64 next) noexcept {
    value = next;
    return {};
  }
  void return_void() {}
  void unhandled_exception() { throw; }
};

struct Generator : Owner<GeneratorPromise> {
  using Owner::Owner;
  struct Iterator {
    std::coroutine_handle<GeneratorPromise> handle;
    void operator++() { handle.resume(); }
    u64 operator*() { return handle.promise().value; }
    bool operator!=(int) { return !handle.done(); }
  };
  Iterator begin() {
    handle.resume();
    return {handle};
  }
  int end() { return 0; }
};

inline Generator GeneratorPromise::get_return_object() { return Generator(*this); }

// Inline, so that a program pays only for those that it uses.
inline Task ready(u64 x) { co_return work(x); }

inline Task sleeper(u64 x) {
  co_await Pause{};
  co_return work(x);
}

inline Generator numbers(u64 count) {
  for (u64 i = 0; i < count; ++i) co_yield work(i);
}

OPAQUE u64 run(Task task) {
  task.handle.resume();
  while (!task.handle.done()) parked.resume();
  return task.handle.promise().value;
}

u64 top();

int main() {
  u64 result = top();
  printf("result=%llu checksum=%llu\n", result, checksum);
}
