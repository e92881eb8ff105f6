// Prices orders through member coroutines that all finish at once. The task is its own awaiter,
// keeps its result in a std::optional, and is sometimes named before it is awaited.
#include "pricing.hpp"
#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

template <class T> class [[nodiscard]] Lazy {
public:
  struct promise_type {
    std::optional<T> result;
    std::exception_ptr exception;
    std::coroutine_handle<> waiter;

    Lazy get_return_object() { return Lazy{std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    auto final_suspend() noexcept {
      struct WakeWaiter : std::suspend_always {
        std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
          if (auto waiter = self.promise().waiter) return waiter;
          return std::noop_coroutine();
        }
      };
      return WakeWaiter{};
    }
    template <class U = T> void return_value(U &&value) { result.emplace(std::forward<U>(value)); }
    void unhandled_exception() { exception = std::current_exception(); }
  };

  Lazy(Lazy &&other) noexcept : coro_(std::exchange(other.coro_, nullptr)) {}
  ~Lazy() {
    if (coro_) coro_.destroy();
  }

  bool await_ready() const noexcept { return !coro_ || coro_.done(); }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> waiter) noexcept {
    coro_.promise().waiter = waiter;
    return coro_;
  }
  T await_resume() {
    promise_type &promise = coro_.promise();
    if (promise.exception) std::rethrow_exception(promise.exception);
    return std::move(promise.result).value();
  }

  T get() {
    if (!await_ready()) coro_.resume();
    return await_resume();
  }

private:
  explicit Lazy(std::coroutine_handle<promise_type> coro) : coro_(coro) {}
  std::coroutine_handle<promise_type> coro_;
};

class Shop {
public:
  Lazy<Quote> quote(u64 order) {
    auto rate = rate_for(order >> 2);
    u64 net = 0;
    for (unsigned position = 0; position <= order % 4; ++position) {
      Line line = line_of(order, position);
      net += co_await line_total(line);
    }
    co_return {net, net * co_await rate / 100};
  }
  u64 lookups() const { return lookups_; }

private:
  Lazy<u64> unit_price(u64 article) {
    ++lookups_;
    co_return catalogue_price(article);
  }
  Lazy<u64> line_total(const Line &line) {
    u64 total = co_await unit_price(line.article) * line.quantity;
    if (line.quantity >= 10) co_return total - total / 10;
    co_return total;
  }
  Lazy<unsigned> rate_for(u64 customer) { co_return tax_rate(customer); }

  u64 lookups_ = 0;
};

int main() {
  Shop shop;
  u64 turnover = 0;
  for (u64 order = 0, orders = opaque(3'000'000); order < orders; ++order) {
    Quote quote = shop.quote(order).get();
    turnover += quote.net + quote.tax;
  }
  std::printf("%lu\n", turnover + shop.lookups());
}
