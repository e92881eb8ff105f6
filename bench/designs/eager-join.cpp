// Joins two tables with eagerly started tasks: both reads are begun, and then both are awaited.
// One read in sixteen misses the buffer pool and waits for the disk.
#include "pages.hpp"
#include <coroutine>
#include <exception>
#include <optional>
#include <utility>
#include <vector>

// Runs until it first has to wait. Dropped before it has finished, it goes on and frees itself.
template <class T> class Future {
public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct promise_type {
    std::optional<T> value;
    std::exception_ptr failure;
    std::coroutine_handle<> then;
    bool detached = false;

    struct Completion {
      bool detached;
      bool await_ready() noexcept { return detached; }
      std::coroutine_handle<> await_suspend(Handle self) noexcept {
        auto then = self.promise().then;
        return then ? then : std::noop_coroutine();
      }
      void await_resume() noexcept {}
    };
    Future get_return_object() { return Future(Handle::from_promise(*this)); }
    std::suspend_never initial_suspend() noexcept { return {}; }
    Completion final_suspend() noexcept { return {detached}; }
    void return_value(T result) { value = std::move(result); }
    void unhandled_exception() { failure = std::current_exception(); }
  };

  Future(Future &&other) noexcept : m_handle(std::exchange(other.m_handle, {})) {}
  ~Future() {
    if (!m_handle) return;
    if (m_handle.done()) m_handle.destroy();
    else m_handle.promise().detached = true;
  }

  bool isReady() const { return m_handle.done(); }
  T &get() {
    if (m_handle.promise().failure) std::rethrow_exception(m_handle.promise().failure);
    return *m_handle.promise().value;
  }

  struct Awaiter {
    Future &future;
    bool await_ready() const { return future.isReady(); }
    void await_suspend(std::coroutine_handle<> then) { future.m_handle.promise().then = then; }
    T await_resume() { return std::move(future.get()); }
  };
  Awaiter operator co_await() { return {*this}; }

private:
  explicit Future(Handle handle) : m_handle(handle) {}
  Handle m_handle;
};

struct Disk {
  std::vector<std::coroutine_handle<>> pending;

  struct Read {
    Disk *disk;
    bool await_ready() { return false; }
    void await_suspend(std::coroutine_handle<> reader) { disk->pending.push_back(reader); }
    void await_resume() {}
  };
  Read read() { return {this}; }
  void drain() {
    for (std::vector<std::coroutine_handle<>> done; !pending.empty(); done.clear()) {
      done.swap(pending);
      for (auto reader : done) reader.resume();
    }
  }
};

Future<u64> readPage(Disk &disk, u64 page) {
  if (!is_resident(page)) co_await disk.read();
  co_return page_contents(page);
}

Future<u64> joinRow(Disk &disk, u64 row) {
  auto left = readPage(disk, 2 * row);
  auto right = readPage(disk, 2 * row + 1);
  u64 a = co_await left;
  u64 b = co_await right;
  co_return merge_rows(a, b);
}

Future<u64> scan(Disk &disk, u64 begin, u64 end) {
  u64 total = 0;
  for (u64 row = begin; row != end; ++row) total += co_await joinRow(disk, row);
  co_return total;
}

int main() {
  Disk disk;
  std::vector<Future<u64>> parts;
  u64 rows = opaque(400'000);
  for (u64 part = 0; part < scans; ++part) parts.push_back(scan(disk, part * rows, (part + 1) * rows));
  disk.drain();
  u64 sum = 0;
  for (auto &part : parts) sum += part.get();
  std::printf("%lu\n", sum);
}
