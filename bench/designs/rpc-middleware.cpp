// Clients share an event loop. Each request is a task moved into a middleware coroutine; of its
// children, one always waits for the loop and one seldom does. Results are in a std::variant.
#include "rpc.hpp"
#include <coroutine>
#include <deque>
#include <exception>
#include <utility>
#include <variant>
#include <vector>

template <class T> class task;

namespace detail {
class promise_base {
  struct final_awaitable {
    bool await_ready() const noexcept { return false; }
    template <class Promise> std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> coro) noexcept {
      return coro.promise().continuation_;
    }
    void await_resume() const noexcept {}
  };
  std::coroutine_handle<> continuation_ = std::noop_coroutine();

public:
  std::suspend_always initial_suspend() noexcept { return {}; }
  final_awaitable final_suspend() noexcept { return {}; }
  void set_continuation(std::coroutine_handle<> continuation) noexcept { continuation_ = continuation; }
};

template <class T> class promise final : public promise_base {
  std::variant<std::monostate, T, std::exception_ptr> result_;

public:
  task<T> get_return_object() noexcept { return task<T>{std::coroutine_handle<promise>::from_promise(*this)}; }
  void return_value(T value) { result_.template emplace<1>(std::move(value)); }
  void unhandled_exception() noexcept { result_.template emplace<2>(std::current_exception()); }
  T &&result() && {
    if (auto *error = std::get_if<2>(&result_)) std::rethrow_exception(*error);
    return std::get<1>(std::move(result_));
  }
};
} // namespace detail

template <class T> class [[nodiscard]] task {
public:
  using promise_type = detail::promise<T>;
  using handle_type = std::coroutine_handle<promise_type>;

  explicit task(handle_type coro) noexcept : coro_(coro) {}
  task(task &&other) noexcept : coro_(other.coro_) { other.coro_ = nullptr; }
  ~task() {
    if (coro_) coro_.destroy();
  }

  auto operator co_await() && noexcept {
    struct awaitable {
      handle_type coro;
      bool await_ready() const noexcept { return !coro || coro.done(); }
      std::coroutine_handle<> await_suspend(std::coroutine_handle<> awaiting) noexcept {
        coro.promise().set_continuation(awaiting);
        return coro;
      }
      T await_resume() { return std::move(coro.promise()).result(); }
    };
    return awaitable{coro_};
  }
  handle_type handle() const noexcept { return coro_; }

private:
  handle_type coro_;
};

class event_loop {
public:
  void post(std::coroutine_handle<> coro) { queue_.push_back(coro); }
  auto schedule() {
    struct operation : std::suspend_always {
      event_loop &loop;
      void await_suspend(std::coroutine_handle<> coro) { loop.post(coro); }
    };
    return operation{{}, *this};
  }
  void run() {
    while (!queue_.empty()) {
      auto coro = queue_.front();
      queue_.pop_front();
      coro.resume();
    }
  }

private:
  std::deque<std::coroutine_handle<>> queue_;
};

task<u64> fetch_row(event_loop &loop, u64 key) {
  co_await loop.schedule();
  co_return query(key);
}

task<u64> authenticate(event_loop &loop, u64 token) {
  if (session_is_cached(token)) co_return token >> 3;
  co_return co_await fetch_row(loop, token);
}

task<Reply> handle_request(event_loop &loop, u64 request) {
  u64 user = co_await authenticate(loop, request);
  u64 row = co_await fetch_row(loop, user + request);
  co_return render(user, row);
}

task<Reply> with_metrics(Metrics &metrics, task<Reply> inner) {
  ++metrics.calls;
  Reply reply = co_await std::move(inner);
  if (reply.status != 200) ++metrics.failures;
  co_return reply;
}

task<u64> client(event_loop &loop, Metrics &metrics, u64 first, u64 requests) {
  u64 received = 0;
  for (u64 request = first; request < first + requests; ++request) {
    Reply reply = co_await with_metrics(metrics, handle_request(loop, request));
    if (reply.status == 200) received += reply.body;
  }
  co_return received;
}

int main() {
  event_loop loop;
  Metrics metrics;
  std::vector<task<u64>> running;
  u64 requests = opaque(100'000);
  for (u64 id = 0; id < clients; ++id)
    loop.post(running.emplace_back(client(loop, metrics, id * 1'000'003, requests)).handle());
  loop.run();
  u64 sum = metrics.calls + metrics.failures;
  for (auto &finished : running) sum += std::move(finished.handle().promise()).result();
  std::printf("%lu\n", sum);
}
