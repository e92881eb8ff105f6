
// Joins. A latch poses as the parent of several tasks, and resumes its waiter after the last.

template <class Self> struct Latch : std::suspend_always {
  // The waiter counts as one until it waits.
  u64 pending = 1;
  Handle waiter = std::noop_coroutine();
  Handle own_handle() noexcept { return static_cast<Self*>(this)->handle(); }
  Handle count_down() noexcept { return record(pending), --pending ? Handle(std::noop_coroutine()) : waiter; }
  void signal() { ++pending, own_handle().resume(); }
  template <class P> void launch(std::coroutine_handle<P> child, bool is_lazy) {
    if (child.done()) return;
    ++pending;
    child.promise().parent = own_handle();
    if (is_lazy) child.resume();
  }
  bool await_suspend(Handle self) noexcept { return waiter = self, --pending != 0; }
};

struct HandmadeLatch : HandmadeFrame, Latch<HandmadeLatch> {
  HandmadeLatch() noexcept {
    resume = [](HandmadeFrame* frame) { static_cast<HandmadeLatch*>(frame)->count_down().resume(); };
    destroy = [](HandmadeFrame* frame) { record(static_cast<HandmadeLatch*>(frame)->pending); };
  }
  HandmadeLatch(HandmadeLatch&&) = delete;
  ~HandmadeLatch() { handle().destroy(); }
};

struct CoroutineLatch : Latch<CoroutineLatch> {
  struct TransferTo : std::suspend_always {
    Handle next;
    Handle await_suspend(Handle) const noexcept { return next; }
  };
  using Counter = Generator<Errors::Abort, Allocator::Global, false, false>;
  Counter count() { for (;;) co_await TransferTo{{}, count_down()}; }
  Counter counter = count();
  Handle handle() const noexcept { return counter.handle(); }
  ~CoroutineLatch() { record(pending); }
};
