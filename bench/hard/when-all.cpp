// Builds product pages from parts that are fetched together by a variadic when_all, nested two deep.
#include "lazy.hpp"
#include <atomic>
#include <optional>
#include <tuple>

// Counts the branches, and the parent as one more. The last to arrive continues the parent.
struct Latch {
  std::atomic<unsigned> pending;
  std::coroutine_handle<> parent = nullptr;
  bool arrive() noexcept { return pending.fetch_sub(1, std::memory_order_acq_rel) == 1; }
};

// A wrapper coroutine that awaits one task and reports to the latch.
template <class T> class Branch {
public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct Arrive : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle self) noexcept {
      Latch &latch = *self.promise().latch;
      return latch.arrive() ? latch.parent : std::noop_coroutine();
    }
  };
  struct promise_type {
    Latch *latch = nullptr;
    std::optional<T> value;
    std::exception_ptr error;
    Branch get_return_object() { return Branch(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Arrive final_suspend() noexcept { return {}; }
    void return_value(T result) { value = std::move(result); }
    void unhandled_exception() { error = std::current_exception(); }
  };

  Branch(Branch &&other) noexcept : handle(std::exchange(other.handle, {})) {}
  ~Branch() {
    if (handle) handle.destroy();
  }
  void start(Latch &latch) {
    handle.promise().latch = &latch;
    handle.resume();
  }
  T take() {
    if (handle.promise().error) std::rethrow_exception(handle.promise().error);
    return std::move(*handle.promise().value);
  }

private:
  explicit Branch(Handle h) : handle(h) {}
  Handle handle;
};

template <class T> Branch<T> branch(Lazy<T> task) { co_return co_await std::move(task); }

template <class... Ts> struct WhenAll {
  std::tuple<Branch<Ts>...> branches;
  Latch latch{sizeof...(Ts) + 1};

  bool await_ready() const noexcept { return false; }
  bool await_suspend(std::coroutine_handle<> parent) {
    latch.parent = parent;
    std::apply([this](auto &...each) { (each.start(latch), ...); }, branches);
    return !latch.arrive();
  }
  std::tuple<Ts...> await_resume() {
    return std::apply([](auto &...each) { return std::tuple<Ts...>{each.take()...}; }, branches);
  }
};

template <class... Ts> WhenAll<Ts...> when_all(Lazy<Ts>... tasks) { return {{branch(std::move(tasks))...}}; }

struct Rating {
  unsigned stars, votes;
};

Lazy<u64> list_price(u64 product) { co_return mix(product) >> 48; }
Lazy<unsigned> discount(u64 product) { co_return mix(product + 7) >> 59; }
Lazy<bool> in_stock(u64 product) { co_return mix(~product) >> 61 != 0; }
Lazy<Rating> rating(u64 product) {
  u64 row = mix(product * 5);
  co_return Rating{unsigned(row >> 62) + 1, unsigned(row >> 20) & 0x3FF};
}
Lazy<u64> price(u64 product) {
  auto [list, percent] = co_await when_all(list_price(product), discount(product));
  co_return list * (100 - percent);
}
Lazy<u64> page(u64 product) {
  auto [cost, available, score] = co_await when_all(price(product), in_stock(product), rating(product));
  co_return (available ? cost : 0) + score.stars * score.votes;
}
Lazy<u64> catalogue(u64 products) {
  u64 sum = 0;
  for (u64 product = 0; product < products; ++product) sum = sum * 3 + co_await page(product);
  co_return sum;
}

int main() { std::printf("%lu\n", run(catalogue(opaque(1'800'000)))); }
