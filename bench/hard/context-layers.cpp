// Account queries pass through four layers of lazy tasks, which hand down an executor and a cancellation
// token. The lowest layer reads from a virtual store that now and then throws.
#include "store.hpp"
#include <coroutine>
#include <exception>
#include <utility>
#include <variant>

struct CurrentContext {};

template <class T> class Task {
public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct Awaiter : std::suspend_always {
    Handle child;
    explicit Awaiter(Handle h) : child(h) {}
    Awaiter(Awaiter &&) = delete;
    ~Awaiter() {
      if (child) child.destroy();
    }
    Handle await_suspend(std::coroutine_handle<> parent) noexcept {
      child.promise().parent = parent;
      return child;
    }
    T await_resume() {
      auto outcome = std::move(child.promise().outcome);
      child.destroy();
      child = nullptr;
      if (outcome.index() == 2) std::rethrow_exception(std::get<2>(outcome));
      return std::get<1>(std::move(outcome));
    }
  };
  struct ToParent : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle self) noexcept { return self.promise().parent; }
  };
  struct ReadyContext : std::suspend_never {
    const Context &context;
    const Context &await_resume() const noexcept { return context; }
  };
  struct promise_type {
    std::coroutine_handle<> parent = std::noop_coroutine();
    Context context;
    std::variant<std::monostate, T, std::exception_ptr> outcome;
    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    ToParent final_suspend() noexcept { return {}; }
    void return_value(T value) { outcome.template emplace<1>(std::move(value)); }
    void unhandled_exception() { outcome.template emplace<2>(std::current_exception()); }
    ReadyContext await_transform(CurrentContext) { return {{}, context}; }
    template <class U> auto await_transform(Task<U> task) { return std::move(task).within(context); }
  };

  Task(Task &&other) noexcept : handle(std::exchange(other.handle, {})) {}
  ~Task() {
    if (handle) handle.destroy();
  }
  Awaiter within(const Context &context) && {
    handle.promise().context = context;
    return Awaiter(std::exchange(handle, {}));
  }
  T run(const Context &context) && {
    Awaiter root = std::move(*this).within(context);
    root.child.resume();
    return root.await_resume();
  }

private:
  explicit Task(Handle h) : handle(h) {}
  Handle handle;
};

Task<u64> read_block(const Store &store, u64 key) {
  const Context &context = co_await CurrentContext{};
  if (context.token.requested()) throw Cancelled{};
  ++context.executor->reads;
  co_return store.read(key);
}
Task<u64> read_row(const Store &store, u64 key) {
  u64 index = co_await read_block(store, key);
  co_return index ^ co_await read_block(store, index >> 20);
}
Task<bool> is_open(const Store &store, u64 account) { co_return (co_await read_row(store, ~account) & 0x700) != 0; }
Task<u64> balance(const Store &store, u64 account) {
  if (!co_await is_open(store, account)) co_return 0;
  co_return co_await read_row(store, account) >> 40;
}
Task<u64> audit(const Store &store, u64 accounts) {
  u64 sum = 0;
  for (u64 account = 0; account < accounts; ++account) {
    try {
      sum += co_await balance(store, account);
    } catch (const BadBlock &bad) {
      sum ^= bad.key;
    }
  }
  co_return sum;
}

int main() {
  FlakyStore store;
  Executor executor;
  std::atomic<bool> stop{false};
  u64 sum = audit(*opaque<Store *>(&store), opaque(2'500'000)).run({&executor, {opaque(&stop)}});
  std::printf("%lu\n", sum + executor.reads);
}
