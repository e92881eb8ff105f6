
// A `when_all`: one wrapper coroutine for each task, and a counter beside their handles.

enum class Launching { Resumes, TransfersToLast };
enum class Waking { Transfer, Nested };
enum class Meddling { Nothing, Swap, Steal };

struct JoinDesign { bool atomic; Launching launching; Waking waking; Meddling meddling; bool opaque; };

struct Countdown {
  u64 left;
  Handle waiter;
  template <bool atomic> bool arrive() noexcept {
    if constexpr (atomic) return __atomic_sub_fetch(&left, 1, __ATOMIC_ACQ_REL) == 0;
    else return --left == 0;
  }
};

// The handles follow the counter, so whoever has the one can get at the others.
template <int count> struct Branches : Countdown { Handle handles[count]; };

template <Meddling meddling, int count> inline void meddle(Countdown* countdown) noexcept {
  Handle* handles = static_cast<Branches<count>*>(countdown)->handles;
  Handle first = take(handles[0]);
  if constexpr (meddling == Meddling::Steal) keep(first);
  else handles[0] = handles[count - 1], handles[count - 1] = first;
}
OPAQUE void call_opaquely(void (*function)(Countdown*), Countdown* countdown) noexcept { function(countdown); }

template <JoinDesign design, int count> struct Branch {
  struct promise_type : StoredError {
    Countdown* countdown;
    u64 value = 0;
    bool is_last = false;
    struct Final : std::suspend_always {
      auto await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        Countdown* countdown = self.promise().countdown;
        if constexpr (design.meddling != Meddling::Nothing) {
          constexpr auto meddler = meddle<design.meddling, count>;
          if (self.promise().is_last) design.opaque ? call_opaquely(meddler, countdown) : meddler(countdown);
        }
        bool wakes = countdown->arrive<design.atomic>();
        if constexpr (design.waking == Waking::Transfer) return wakes ? countdown->waiter : Handle(std::noop_coroutine());
        else if (wakes) resume_catching(countdown->waiter);
      }
    };
    Branch get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_value(u64 result) noexcept { value = result; }
  };
  Owner<promise_type, false> owner;
};

// The tag is a type of one program, which so has wrappers of its own.
template <class Tag, JoinDesign design, int count, class T> Branch<design, count> wrap(T task) { co_return co_await task; }

template <class Tag, JoinDesign design, int count> struct WhenAll : Branches<count> {
  static constexpr bool transfers = design.launching == Launching::TransfersToLast;
  struct Wrapped {};
  template <class... T> WhenAll(T&&... tasks) : WhenAll{Wrapped{}, wrap<Tag, design, count>(MOVE(tasks))...} {}
  // Unless it transfers, the waiter counts as one until it has started them all.
  template <class... B>
  WhenAll(Wrapped, B&&... branches) : Branches<count>{{count + !transfers}, {branches.owner.release()...}} {}
  WhenAll(WhenAll&&) = delete;
  ~WhenAll() { each([&](int index) { if (this->handles[index]) this->handles[index].destroy(); }); }

  template <int index = 0> static void each(auto action) {
    if constexpr (index < count) action(index), each<index + 1>(action);
  }
  auto& promise(int index) noexcept {
    using Promise = typename Branch<design, count>::promise_type;
    return std::coroutine_handle<Promise>::from_address(this->handles[index].address()).promise();
  }
  bool await_ready() const noexcept { return false; }
  auto await_suspend(Handle self) {
    this->waiter = self;
    promise(count - 1).is_last = true;
    each([&](int index) {
      promise(index).countdown = this;
      if (!transfers || index < count - 1) this->handles[index].resume();
    });
    if constexpr (transfers) return this->handles[count - 1];
    else return !this->template arrive<design.atomic>();
  }
  u64 await_resume() {
    u64 total = 0;
    each([&](int index) { if (this->handles[index]) promise(index).rethrow(), total = total * 3 + promise(index).value; });
    return total;
  }
};
