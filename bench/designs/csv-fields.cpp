// Sums a table with short-lived generators, two for each line. They yield by value into a
// std::optional, and own their frames through a move-only handle wrapper.
#include "csv.hpp"
#include <coroutine>
#include <optional>
#include <utility>

template <class Promise> class unique_coroutine {
public:
  unique_coroutine() = default;
  explicit unique_coroutine(Promise &promise) : raw(std::coroutine_handle<Promise>::from_promise(promise)) {}
  unique_coroutine(unique_coroutine &&other) noexcept { reset(other.release()); }
  unique_coroutine &operator=(unique_coroutine &&other) noexcept {
    reset(other.release());
    return *this;
  }
  ~unique_coroutine() { reset(); }

  std::coroutine_handle<Promise> release() noexcept { return std::exchange(raw, nullptr); }
  void reset(std::coroutine_handle<Promise> replacement = nullptr) noexcept {
    if (auto old = std::exchange(raw, replacement)) old.destroy();
  }
  const std::coroutine_handle<Promise> *operator->() const noexcept { return &raw; }
  explicit operator bool() const noexcept { return bool(raw); }

private:
  std::coroutine_handle<Promise> raw;
};

template <class T> struct sequence {
  struct promise_type {
    std::optional<T> slot;
    sequence get_return_object() { return {unique_coroutine<promise_type>(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(T value) {
      slot = std::move(value);
      return {};
    }
    void return_void() {}
    void unhandled_exception() { throw; }
  };

  std::optional<T> next() {
    if (!coro || coro->done()) return std::nullopt;
    coro->resume();
    return std::exchange(coro->promise().slot, std::nullopt);
  }

  unique_coroutine<promise_type> coro;
};

sequence<std::string_view> split(std::string_view text, char separator) {
  std::size_t start = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != separator) continue;
    co_yield text.substr(start, i - start);
    start = i + 1;
  }
  if (start < text.size()) co_yield text.substr(start);
}

sequence<u64> numbers(std::string_view line) {
  auto fields = split(line, ',');
  while (auto field = fields.next()) co_yield to_number(*field);
}

u64 weighted_sum(std::string_view table) {
  u64 sum = 0;
  auto lines = split(table, '\n');
  while (auto line = lines.next()) {
    auto row = numbers(*line);
    for (u64 weight = 1; auto number = row.next(); ++weight) sum += weight * *number;
  }
  return sum;
}

int main() {
  std::string table = make_table(10'000);
  u64 sum = 0;
  for (int pass = 0, passes = opaque(600); pass < passes; ++pass) sum = mix(sum) + weighted_sum(table);
  std::printf("%lu\n", sum);
}
