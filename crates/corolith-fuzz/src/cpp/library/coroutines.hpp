
// The return types of coroutines.

enum class Start { Transfer, Nested, Eager };
enum class Awaiting { Separate, Itself, Consuming, Receiving };
enum class Ending { Plain, Inspects, FreesItself, FreesAndPosts, Detaches };
enum class Errors { Store, Rethrow, Abort };

template <Allocator> struct Allocates {};
template <> struct Allocates<Allocator::Custom> {
  static void* operator new(u64 size) { return heap::allocate(size, Allocator::Custom); }
  static void operator delete(void* block, u64 size) { heap::release(block, size, Allocator::Custom); }
};
template <> struct Allocates<Allocator::Hooked> {
  static void* operator new(u64 size) { return world.hook(), heap::allocate(size, Allocator::Hooked); }
  static void operator delete(void* block, u64 size) { heap::release(block, size, Allocator::Hooked), world.hook(); }
};

struct StoredError {
  bool failed = false;
  u64 code = 0;
  void unhandled_exception() noexcept { failed = true, code = current_error(); }
  void rethrow() const { if (failed) THROW(Error{code}); }
};
template <Errors> struct Handles : StoredError {};
template <> struct Handles<Errors::Rethrow> {
  void unhandled_exception() { THROW(); }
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

template <class P> inline void dispose(std::coroutine_handle<P> handle) {
  if constexpr (requires { handle.promise().detached; })
    if (!handle.done()) return void(handle.promise().detached = true);
  handle.destroy();
}

template <class P, bool wrapped> struct Owner {
  std::coroutine_handle<P> owned;
  Owner(std::coroutine_handle<P> handle) noexcept : owned(handle) {}
  Owner(Owner&& from) noexcept : owned(from.release()) {}
  ~Owner() { if (owned) dispose(owned); }
  std::coroutine_handle<P> handle() const noexcept { return owned; }
  std::coroutine_handle<P> release() noexcept { return take(owned); }
};
// Like a unique_ptr to the promise.
template <class P> struct Owner<P, true> {
  struct Pointer {
    P* promise;
    explicit Pointer(P* promise) noexcept : promise(promise) {}
    Pointer(Pointer&& from) noexcept : promise(take(from.promise)) {}
    ~Pointer() { if (promise) dispose(std::coroutine_handle<P>::from_promise(*promise)); }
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

// The awaiter of a task that frees itself. It owns the task until that has ended.
struct Receiver {
  Handle child;
  StoredError error;
  u64 value = 0;
  ~Receiver() { if (child) child.destroy(); }
};

template <Ending ending> struct Ends {
  struct Final : std::suspend_always {
    template <class P> Handle await_suspend(std::coroutine_handle<P> self) noexcept {
      if constexpr (ending == Ending::Inspects) expect_done(self, true), expect_done(self.promise().parent, false);
      return self.promise().parent;
    }
  };
  Final final_suspend() noexcept { return {}; }
};
template <bool posts> struct EndsFreed {
  Receiver* receiver = nullptr;
  struct Final : std::suspend_always {
    template <class P> Handle await_suspend(std::coroutine_handle<P> self) noexcept {
      Handle parent = self.promise().parent;
      if (Receiver* receiver = self.promise().receiver) {
        receiver->error = self.promise().stored_error();
        receiver->value = self.promise().result.get();
        receiver->child = nullptr;
        if (posts && receiver->value % 2 && !world.slots[0]) world.slots[0] = parent, parent = std::noop_coroutine();
        self.destroy();
      }
      return parent;
    }
  };
  Final final_suspend() noexcept { return {}; }
};
template <> struct Ends<Ending::FreesItself> : EndsFreed<false> {};
template <> struct Ends<Ending::FreesAndPosts> : EndsFreed<true> {};
template <> struct Ends<Ending::Detaches> {
  bool detached = false;
  struct Final : Ends<Ending::Plain>::Final {
    bool detached;
    bool await_ready() const noexcept { return detached; }
  };
  Final final_suspend() noexcept { return {{}, detached}; }
};

template <Start start, Ending ending, Errors errors, Allocator allocator, bool optional>
struct TaskState : Handles<errors>, Allocates<allocator>, Ends<ending> {
  Handle parent = std::noop_coroutine();
  Result<optional> result;
  auto initial_suspend() noexcept {
    if constexpr (start == Start::Eager) return std::suspend_never{};
    else return std::suspend_always{};
  }
  void return_value(u64 value) noexcept { result.set(value); }
  u64 outcome() const { return this->rethrow(), result.get(); }
  StoredError stored_error() const noexcept {
    if constexpr (errors == Errors::Store) return *this;
    else return {};
  }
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
template <class P> struct Receives : Receiver {
  auto handle() const noexcept { return std::coroutine_handle<P>::from_address(child.address()); }
  bool await_ready() const noexcept { return child.done(); }
  Handle await_suspend(Handle parent) noexcept {
    handle().promise().parent = parent;
    handle().promise().receiver = this;
    return child;
  }
  u64 await_resume() const { return child ? handle().promise().outcome() : (error.rethrow(), value); }
};
template <class P, Start start, Awaiting awaiting, bool wrapped> struct Awaitable : Owner<P, wrapped> {
  using Owner<P, wrapped>::Owner;
  auto operator co_await() noexcept {
    if constexpr (awaiting == Awaiting::Consuming) return Joins<Owner<P, wrapped>, start, awaiting>(this->release());
    else if constexpr (awaiting == Awaiting::Receiving) return Receives<P>{{this->release()}};
    else return Joins<Borrower<P>, start, awaiting>(this->handle());
  }
};
template <class P, Start start, bool wrapped>
struct Awaitable<P, start, Awaiting::Itself, wrapped> : Joins<Owner<P, wrapped>, start, Awaiting::Itself> {
  using Joins<Owner<P, wrapped>, start, Awaiting::Itself>::Joins;
};

// A macro, because an attribute cannot depend on a template argument.
#define DEFINE_TASK(Name, attribute)                                                                 \
  template <Start start, Awaiting awaiting, Ending ending, Errors errors, Allocator allocator,       \
            bool optional, bool wrapped>                                                             \
  struct Name##Types {                                                                               \
    struct Promise;                                                                                  \
    struct attribute Object : Awaitable<Promise, start, awaiting, wrapped> {                         \
      using promise_type = Promise;                                                                  \
      using Awaitable<Promise, start, awaiting, wrapped>::Awaitable;                                 \
    };                                                                                               \
    struct Promise : TaskState<start, ending, errors, allocator, optional> {                         \
      Object get_return_object() noexcept { return std::coroutine_handle<Promise>::from_promise(*this); } \
    };                                                                                               \
  };                                                                                                 \
  template <auto... choices> using Name = typename Name##Types<choices...>::Object;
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
    Generator get_return_object() noexcept { return std::coroutine_handle<promise_type>::from_promise(*this); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
  };
  Owner<promise_type, wrapped> owner;
  Generator(std::coroutine_handle<promise_type> handle) noexcept : owner(handle) {}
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
