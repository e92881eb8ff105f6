
// The visible side of a generated program: task types, awaiters and traced objects.

template <class T> inline T take(T& from) noexcept { T value = from; from = {}; return value; }
#define MOVE(x) static_cast<decltype(x)&&>(x)
#define NOINLINE __attribute__((noinline))

template <class T> inline T narrow(u64 value) noexcept { return (T)value; }
template <> inline float narrow(u64 value) noexcept { return (float)(value & 0xFFFF) * 1.5f; }
template <> inline double narrow(u64 value) noexcept { return (double)(value & 0xFFFFFFFF) * 1.5; }
template <> inline long double narrow(u64 value) noexcept { return narrow<double>(value); }

template <class T> inline void fill(T* to, u64 len, u64 first) noexcept {
  for (u64 i = 0; i < len; ++i) to[i] = narrow<T>(first + i * 7);
}
template <class T> static NOINLINE void fill_outlined(T* to, u64 len, u64 first) noexcept { fill(to, len, first); }
template <class T> static NOINLINE u64 digest(const T* from, u64 len) noexcept {
  u64 sum = 0;
  for (u64 i = 0; i < len; ++i) sum = sum * 31 + (u64)from[i];
  return sum;
}

struct Pair {
  u64 first, second;
  u64 mix() const noexcept { return first * 31 + second; }
};

struct Record { u64 items[4]; };
inline Record make_record(u64 first) noexcept { return {{first, first + 7, first + 14, first + 21}}; }

template <void trace(u64) noexcept> struct Traced {
  struct Guard {
    u64 id;
    explicit Guard(u64 id) noexcept : id(id) { trace(id); }
    ~Guard() { trace(~id); }
  };
  // Silent until it is moved, because the order in which arguments are made is unspecified.
  struct Token {
    u64 id;
    bool owns = true;
    explicit Token(u64 id) noexcept : id(id) {}
    Token(Token&& from) noexcept : id(from.id), owns(take(from.owns)) { trace(id); }
    ~Token() { if (owns) trace(~id); }
  };
  template <class T> struct Watch {
    T* watched;
    ~Watch() { trace((u64)*watched); }
  };
};
namespace inline_trace {
inline void trace(u64 event) noexcept { record(event); }
using Objects = Traced<record>;
}
namespace opaque_trace {
inline void trace(u64 event) noexcept { record_opaquely(event); }
using Objects = Traced<record_opaquely>;
}

template <class T> struct Exposure {
  static u64 bump(void* element) noexcept {
    u64 old = (u64)*(T*)element;
    *(T*)element = narrow<T>(old + 1);
    return old;
  }
  explicit Exposure(T* element) noexcept { world.exposed = element, world.bump_exposed = bump; }
  ~Exposure() { world.exposed = nullptr; }
};

inline void step(Handle handle) { if (handle && !handle.done()) handle.resume(); }
inline void wake(int slot) { if (Handle handle = take(world.slots[slot])) handle.resume(); }
inline void keep(Handle handle) {
  Handle old = world.kept;
  world.kept = handle;
  if (old) old.destroy();
}
inline void forget_parked() { for (int i = 0; i < slot_count - 1; ++i) world.slots[i] = nullptr; }

enum class Action {
  Pause, Park, ParkIfOdd, Swap, Decline, TransferToSelf, TransferToParent,
  ResumeSelf, ResumeParent, ResumeOnThread, DestroySelf, Throw
};
enum class Extra { Nothing, OpaqueCall, Cancel, ThrowIfEven };

template <Extra extra> struct AwaiterState {
  u64 value;
  u8 slot;
  bool ready, waiting = false;
  AwaiterState(u8 slot, bool ready, u64 value) noexcept : value(value), slot(slot), ready(ready) {}
  bool await_ready() const noexcept { return ready; }
  void begin_wait() noexcept {
    value = value * 3 + 1;
    if constexpr (extra == Extra::Cancel) waiting = true;
    if constexpr (extra == Extra::OpaqueCall) record_opaquely(value);
  }
  u64 await_resume() noexcept(extra != Extra::ThrowIfEven) {
    if constexpr (extra == Extra::Cancel) waiting = false;
    if constexpr (extra == Extra::ThrowIfEven) if (value % 2 == 0) throw Error{value};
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
    this->begin_wait();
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
    if constexpr (action == Action::ResumeSelf) {
      try { self.resume(); } catch (Error& error) { record(error.code); }
    }
    if constexpr (action == Action::ResumeOnThread) resume_on_thread(self);
    if constexpr (action == Action::DestroySelf) self.destroy();
    if constexpr (action == Action::Throw) throw Error{this->value};
  }
};
template <Extra extra> struct Awaiter<Action::TransferToParent, extra> : AwaiterBase<extra> {
  using AwaiterBase<extra>::AwaiterBase;
  template <class P> Handle await_suspend(std::coroutine_handle<P> self) noexcept {
    this->begin_wait();
    return self.promise().parent;
  }
};
template <Extra extra> struct Awaiter<Action::ResumeParent, extra> : AwaiterBase<extra> {
  using AwaiterBase<extra>::AwaiterBase;
  template <class P> void await_suspend(std::coroutine_handle<P> self) noexcept {
    this->begin_wait();
    try { self.promise().parent.resume(); } catch (Error& error) { record(error.code); }
  }
};

enum class Start { Transfer, Nested, Eager };
enum class Awaiting { Separate, Itself, Consuming };
enum class Errors { Store, Rethrow, Abort };

template <Allocator> struct Allocates {};
template <> struct Allocates<Allocator::Custom> {
  static void* operator new(u64 size) { return heap::allocate(size, Allocator::Custom); }
  static void operator delete(void* block, u64 size) { heap::release(block, size, Allocator::Custom); }
};

inline u64 current_error() noexcept {
  try { throw; } catch (Error& error) { return error.code; }
}
struct StoredError {
  bool failed = false;
  u64 code = 0;
  void unhandled_exception() noexcept { failed = true, code = current_error(); }
  void rethrow() const { if (failed) throw Error{code}; }
};
template <Errors> struct Handles : StoredError {};
template <> struct Handles<Errors::Rethrow> {
  void unhandled_exception() { throw; }
  void rethrow() const noexcept {}
};
template <> struct Handles<Errors::Abort> {
  void unhandled_exception() noexcept { __builtin_trap(); }
  void rethrow() const noexcept {}
};

// A result may be read before it is set: some programs resume a parent before its child ends.
template <bool optional> struct Result {
  u64 value = 0;
  void set(u64 result) noexcept { value = result; }
  u64 get() const noexcept { return value; }
};
template <> struct Result<true> {
  union { u64 value; };
  bool engaged = false;
  Result() noexcept {}
  void set(u64 result) noexcept { value = result, engaged = true; }
  u64 get() const noexcept { return engaged ? value : 0; }
};

template <class P, bool wrapped> struct Owner {
  std::coroutine_handle<P> owned;
  Owner(std::coroutine_handle<P> handle) noexcept : owned(handle) {}
  Owner(Owner&& from) noexcept : owned(from.release()) {}
  ~Owner() { if (owned) owned.destroy(); }
  std::coroutine_handle<P> handle() const noexcept { return owned; }
  std::coroutine_handle<P> release() noexcept { return take(owned); }
};
// Like a unique_ptr to the promise.
template <class P> struct Owner<P, true> {
  struct Pointer {
    P* promise;
    explicit Pointer(P* promise) noexcept : promise(promise) {}
    Pointer(Pointer&& from) noexcept : promise(take(from.promise)) {}
    ~Pointer() { if (promise) std::coroutine_handle<P>::from_promise(*promise).destroy(); }
  } owned;
  Owner(std::coroutine_handle<P> handle) noexcept : owned(&handle.promise()) {}
  std::coroutine_handle<P> handle() const noexcept {
    return owned.promise ? std::coroutine_handle<P>::from_promise(*owned.promise) : nullptr;
  }
  std::coroutine_handle<P> release() noexcept {
    auto released = handle();
    owned.promise = nullptr;
    return released;
  }
};

template <Start start, Errors errors, Allocator allocator, bool optional>
struct TaskState : Handles<errors>, Allocates<allocator> {
  Handle parent = std::noop_coroutine();
  Result<optional> result;
  struct Final : std::suspend_always {
    template <class P> Handle await_suspend(std::coroutine_handle<P> self) noexcept { return self.promise().parent; }
  };
  auto initial_suspend() noexcept {
    if constexpr (start == Start::Eager) return std::suspend_never{};
    else return std::suspend_always{};
  }
  Final final_suspend() noexcept { return {}; }
  void return_value(u64 value) noexcept { result.set(value); }
  u64 outcome() const { return this->rethrow(), result.get(); }
};

// The awaiter interface, over anything that has a handle().
template <class Holder, Start start, Awaiting awaiting> struct Joins : Holder {
  using Holder::Holder;
  bool await_ready() const noexcept {
    return (start == Start::Eager || awaiting == Awaiting::Separate) && this->handle().done();
  }
  auto await_suspend(Handle parent) noexcept(start != Start::Nested) {
    auto child = this->handle();
    if constexpr (start == Start::Nested) {
      child.resume();
      if (child.done()) return false;
    }
    child.promise().parent = parent;
    if constexpr (start == Start::Nested) return true;
    if constexpr (start == Start::Transfer) return child;
  }
  u64 await_resume() {
    if constexpr (awaiting == Awaiting::Consuming) return Holder(this->release()).handle().promise().outcome();
    else return this->handle().promise().outcome();
  }
};
template <class P> struct Borrower {
  std::coroutine_handle<P> borrowed;
  Borrower(std::coroutine_handle<P> handle) noexcept : borrowed(handle) {}
  std::coroutine_handle<P> handle() const noexcept { return borrowed; }
};
template <class P, Start start, Awaiting awaiting, bool wrapped> struct Awaitable : Owner<P, wrapped> {
  using Owner<P, wrapped>::Owner;
  auto operator co_await() noexcept {
    if constexpr (awaiting == Awaiting::Consuming) return Joins<Owner<P, wrapped>, start, awaiting>(this->release());
    else return Joins<Borrower<P>, start, awaiting>(this->handle());
  }
};
template <class P, Start start, bool wrapped>
struct Awaitable<P, start, Awaiting::Itself, wrapped> : Joins<Owner<P, wrapped>, start, Awaiting::Itself> {
  using Joins<Owner<P, wrapped>, start, Awaiting::Itself>::Joins;
};

// A macro, because an attribute cannot depend on a template argument.
#define DEFINE_TASK(Name, attribute)                                                                        \
  template <Start start, Awaiting awaiting, Errors errors, Allocator allocator, bool optional, bool wrapped> \
  struct Name##Promise;                                                                                     \
  template <Start start, Awaiting awaiting, Errors errors, Allocator allocator, bool optional, bool wrapped> \
  struct attribute Name                                                                                     \
      : Awaitable<Name##Promise<start, awaiting, errors, allocator, optional, wrapped>, start, awaiting, wrapped> { \
    using promise_type = Name##Promise<start, awaiting, errors, allocator, optional, wrapped>;              \
    using Awaitable<promise_type, start, awaiting, wrapped>::Awaitable;                                     \
  };                                                                                                        \
  template <Start start, Awaiting awaiting, Errors errors, Allocator allocator, bool optional, bool wrapped> \
  struct Name##Promise : TaskState<start, errors, allocator, optional> {                                    \
    Name<start, awaiting, errors, allocator, optional, wrapped> get_return_object() noexcept {              \
      return std::coroutine_handle<Name##Promise>::from_promise(*this);                                     \
    }                                                                                                       \
  };
DEFINE_TASK(Task, )
DEFINE_TASK(ElidableTask, [[clang::coro_await_elidable]])

template <bool by_pointer> struct Yields {
  u64 item;
  std::suspend_always yield_value(u64 value) noexcept { return item = value, std::suspend_always{}; }
  u64 current() const noexcept { return item; }
};
template <> struct Yields<true> {
  const u64* item;
  std::suspend_always yield_value(const u64& value) noexcept { return item = &value, std::suspend_always{}; }
  u64 current() const noexcept { return *item; }
};

template <Errors errors, Allocator allocator, bool by_pointer, bool wrapped> struct Generator {
  struct promise_type : Handles<errors>, Allocates<allocator>, Yields<by_pointer> {
    Generator get_return_object() noexcept { return Generator(*this); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
  };
  Owner<promise_type, wrapped> owner;
  explicit Generator(promise_type& promise) noexcept
      : owner(std::coroutine_handle<promise_type>::from_promise(promise)) {}
  auto handle() const noexcept { return owner.handle(); }
  auto release() noexcept { return owner.release(); }
  bool next() {
    if (handle().done()) return false;
    handle().resume();
    handle().promise().rethrow();
    return !handle().done();
  }
  u64 current() const noexcept { return handle().promise().current(); }
};

template <Allocator allocator> struct Detached {
  struct promise_type : Allocates<allocator> {
    Detached get_return_object() noexcept { return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { record(current_error()); }
  };
};
