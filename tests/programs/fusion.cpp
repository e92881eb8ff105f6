// Callers whose coroutines can vanish, and one whose coroutine cannot.
#include <exception>

#include "coroutines.hpp"

// Yields by address and keeps an exception, as library generators do.
struct Stream {
  struct promise_type {
    promise_type() = default;
    const long* current = nullptr;
    std::exception_ptr error;
    Stream get_return_object() noexcept { return Stream(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(const long& value) noexcept { current = &value; return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { error = std::current_exception(); }
  };
  std::coroutine_handle<promise_type> h;
  explicit Stream(std::coroutine_handle<promise_type> c) : h(c) {}
  Stream(Stream&& o) noexcept : h(o.h) { o.h = {}; }
  ~Stream() { if (h) h.destroy(); }
  const long* next() { h.resume(); return h.done() ? nullptr : h.promise().current; }
};

static Stream around(long n) { co_yield n - 1; co_yield n + 1; }
static Stream doubled(Stream in) { while (const long* value = in.next()) co_yield 2 * *value; }

extern "C" long generators(long n) {
  long sum = 0;
  for (Stream stream = doubled(around(n)); const long* value = stream.next();) sum += *value;
  return sum;
}

[[gnu::always_inline]] static inline const long* next_or_throw(Stream& stream) {
  stream.h.resume();
  if (stream.h.done() && stream.h.promise().error) std::rethrow_exception(stream.h.promise().error);
  return stream.h.done() ? nullptr : stream.h.promise().current;
}

// A stage that may throw is destroyed along several paths, each of which frees its frame.
static Stream checked(Stream in) { while (const long* value = next_or_throw(in)) co_yield *value + 1; }

extern "C" long throwing_stages(long n) {
  long sum = 0;
  for (Stream stream = checked(checked(around(n))); const long* value = next_or_throw(stream);) sum += *value;
  return sum;
}

static Task square(long n) { co_return n * n; }
static Task squares(long n) { co_return co_await square(n) + co_await square(n + 1); }
extern "C" long tasks(long n) { return squares(n).run(); }

std::coroutine_handle<> kept;
static LazyJob job() { co_return; }
extern "C" void keeps() { kept = job().h; }
