
// Awaiters: each does one action in `await_suspend`, and may do one extra.

enum class Action {
  Pause, Park, ParkIfOdd, Swap, Decline, TransferToSelf, TransferViaProxy, TransferToParent,
  ResumeSelf, ResumeParent, ResumeOnThread, DestroySelf, DestroyIfOdd, Throw
};
enum class Extra { Nothing, OpaqueCall, Cancel, ThrowIfEven, Inspect };

template <Extra extra> struct AwaiterState {
  u64 value;
  u8 slot;
  bool ready, waiting = false;
  AwaiterState(u8 slot, bool ready, u64 value) noexcept : value(value), slot(slot), ready(ready) {}
  bool await_ready() const noexcept { return ready; }
  void begin_wait(Handle self) noexcept {
    value = value * 3 + 1;
    if constexpr (extra == Extra::Cancel) waiting = true;
    if constexpr (extra == Extra::OpaqueCall) record_opaquely(value);
    if constexpr (extra == Extra::Inspect) expect_done(self, false);
  }
  u64 await_resume() noexcept(extra != Extra::ThrowIfEven) {
    if constexpr (extra == Extra::Cancel) waiting = false;
    if constexpr (extra == Extra::ThrowIfEven) if (value % 2 == 0) THROW(Error{value});
    return value;
  }
};
template <Extra extra> struct AwaiterBase : AwaiterState<extra> { using AwaiterState<extra>::AwaiterState; };
template <> struct AwaiterBase<Extra::Cancel> : AwaiterState<Extra::Cancel> {
  using AwaiterState::AwaiterState;
  ~AwaiterBase() {
    record(value);
    if (waiting) world.slots[slot] = nullptr;
  }
};

template <Action action, Extra extra> struct Awaiter : AwaiterBase<extra> {
  using AwaiterBase<extra>::AwaiterBase;
  auto await_suspend(Handle self) noexcept(action != Action::Throw) {
    this->begin_wait(self);
    if constexpr (action == Action::Park) world.slots[this->slot] = self;
    if constexpr (action == Action::ParkIfOdd) {
      if (this->value % 2 == 0) return false;
      world.slots[this->slot] = self;
      return true;
    }
    if constexpr (action == Action::Swap) {
      Handle next = world.slots[this->slot];
      world.slots[this->slot] = self;
      return next ? next : Handle(std::noop_coroutine());
    }
    if constexpr (action == Action::Decline) return false;
    if constexpr (action == Action::TransferToSelf) return self;
    if constexpr (action == Action::ResumeSelf) resume_catching(self);
    if constexpr (action == Action::ResumeOnThread) resume_on_thread(self);
    if constexpr (action == Action::DestroySelf) self.destroy();
    if constexpr (action == Action::DestroyIfOdd) {
      u64 value = this->value;
      if (value % 2) self.destroy();
      return value % 2 != 0;
    }
    if constexpr (action == Action::Throw) THROW(Error{this->value});
  }
};
template <Extra extra> struct Awaiter<Action::TransferToParent, extra> : AwaiterBase<extra> {
  using AwaiterBase<extra>::AwaiterBase;
  template <class P> Handle await_suspend(std::coroutine_handle<P> self) noexcept {
    this->begin_wait(self);
    return self.promise().parent;
  }
};
template <Extra extra> struct Awaiter<Action::ResumeParent, extra> : AwaiterBase<extra> {
  using AwaiterBase<extra>::AwaiterBase;
  template <class P> void await_suspend(std::coroutine_handle<P> self) noexcept {
    this->begin_wait(self);
    resume_catching(self.promise().parent);
  }
};
template <Extra extra> struct Awaiter<Action::TransferViaProxy, extra> : AwaiterBase<extra> {
  using AwaiterBase<extra>::AwaiterBase;
  struct Proxy : HandmadeFrame { Handle target; } proxy;
  Handle await_suspend(Handle self) noexcept {
    this->begin_wait(self);
    proxy = {{[](HandmadeFrame* frame) { static_cast<Proxy*>(frame)->target.resume(); }}, self};
    return proxy.handle();
  }
};
