// Coroutines that need no library, for targets that are only compiled for. They stress what differs
// between targets: exception handling, the passing of parameters, and tail calls.
#include <coroutine>

int work(int);
void look(const void*) noexcept;
bool enqueue(void*);

// 32-bit Windows passes this in the caller's argument block (`inalloca`).
struct Object {
  Object(int);
  Object(const Object&);
  ~Object();
  int value;
};
struct Plain { int values[9]; };

template <class Initial, bool rethrows> struct [[clang::coro_await_elidable]] BasicTask {
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;
  struct promise_type {
    promise_type() = default;
    int value = 0;
    std::coroutine_handle<> parent = std::noop_coroutine();
    struct Final : std::suspend_always {
      std::coroutine_handle<> await_suspend(Handle h) noexcept { return h.promise().parent; }
    };
    BasicTask get_return_object() { return BasicTask(Handle::from_promise(*this)); }
    Initial initial_suspend() { return {}; }
    Final final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int v) { value = v; return {}; }
    void return_value(int v) { value = v; }
    void unhandled_exception() {
#ifdef __cpp_exceptions
      if (rethrows) throw;
#endif
    }
  };
  Handle h;
  explicit BasicTask(Handle h) : h(h) {}
  BasicTask(BasicTask&& other) : h(other.h) { other.h = {}; }
  ~BasicTask() { if (h) h.destroy(); }
  bool await_ready() { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> parent) { h.promise().parent = parent; return h; }
  int await_resume() { return h.promise().value; }
};
using Task = BasicTask<std::suspend_always, false>;
using RethrowingTask = BasicTask<std::suspend_never, true>;

struct Queued : std::suspend_always {
  bool await_suspend(std::coroutine_handle<> h) { return enqueue(h.address()); }
  int await_resume() { return work(0); }
};

static Task numbers(int n) {
  Object local(n);
  for (int i = 0; i < n; ++i) co_yield work(i);
  co_return 0;
}

int fused(int n) {
  Task task = numbers(n);
  int sum = 0;
  for (task.h.resume(); !task.h.done(); task.h.resume()) sum += task.h.promise().value;
  return sum;
}

Task recursive(int n) { co_return n < 2 ? n : co_await recursive(n - 1) + co_await recursive(n - 2); }

RethrowingTask parameters(Object object, Plain plain, int n, double x) {
  look(&plain);
  co_await Queued{};
  look(&object);
  co_return work(object.value + plain.values[n]) * x;
}

Task passes_objects(Object object, int n) {
  co_await Queued{};
  co_return co_await parameters(object, {}, n, 2);
}

Task dynamic_alloca(int n) {
  void* block = __builtin_alloca(n);
  look(block);
  co_yield work(n);
  look(block);
  co_return 0;
}

#ifdef __cpp_exceptions
template <class Result> Result handlers(int n) {
  Object outer(n);
  int stage = work(n);
  for (int i = 0; i < n; ++i) {
    try {
      Object inner(i);
      stage += co_await Queued{};
      try {
        stage = work(stage);
        stage += co_await numbers(stage);
      } catch (int code) {
        stage += work(code);
      }
      co_yield stage;
    } catch (Object by_value) {
      look(&by_value);
      stage += by_value.value;
    } catch (const Plain& by_reference) {
      stage += fused(by_reference.values[i]);
    } catch (...) {
      if (work(stage)) throw;
    }
    co_yield stage;
  }
  co_return stage;
}
template Task handlers(int);
template RethrowingTask handlers(int);

// The compiler's own calls inside a cleanup funclet need its operand bundle.
struct RunsInDestructor {
  int n;
  ~RunsInDestructor() { work(fused(n)); }
};
RethrowingTask cleanups(int n) {
  RunsInDestructor guard{n};
  Task child = numbers(n);
  co_return co_await child + co_await Queued{};
}
#endif
