// What a rewritten Csmith program needs. With -DPLAIN its functions stay ordinary ones.

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// Csmith's own header would add a CRC that costs more to optimise than most programs do.
#define STATIC static inline
#define UNDEFINED(value) (value)
#define FUNC_NAME(name) (safe_##name)
#define LOG_INDEX
#define LOG_EXEC
#define UNSAFE_FLOAT
#include <csmith/safe_math.h>

inline uint64_t checksum = 1;
inline long frames_alive;
inline volatile long opaque_zero;

inline void note(uint64_t value) { checksum = checksum * 0x9E3779B97F4A7C15 + value; }
// Addresses differ from run to run, and so may the padding of a struct.
inline void note(...) {}

// Goes the other way now and then. Csmith's programs are well defined whichever way a branch goes.
inline bool waver(bool condition) {
  note(condition);
  return condition != (checksum >> 62 == 0);
}

// The same object, at an address that the optimiser can trace to it but cannot compute in advance.
#define ALIAS(global) (*(decltype(global) *)((char *)&global + opaque_zero + opaque_zero))

[[gnu::noinline]] inline void transparent_crc(uint64_t value, const char *, int) { note(value); }
inline void crc32_gentab() {}
inline void platform_main_begin() {}
#define platform_main_end(...) printf("checksum %llx, %ld frames alive\n", (unsigned long long)checksum, frames_alive)

#ifdef PLAIN

#define TASK(design, ...) __VA_ARGS__
#define AWAIT
#define RETURN return
#define PAUSE
#define RUN(call) (blocks_left = MOST_BLOCKS, call, exit_if_trivial())

// Blocks are counted, and not seconds, so that a seed gives the same program on a busy machine.
enum { FEWEST_BLOCKS = 80, MOST_BLOCKS = 1000000 };
inline long blocks_left = MOST_BLOCKS;

extern "C" [[gnu::no_sanitize("coverage")]] void __sanitizer_cov_trace_pc() {
  if (--blocks_left < 0) _Exit(1);
}

inline void exit_if_trivial() {
  if (__has_feature(coverage_sanitizer) && MOST_BLOCKS - blocks_left < FEWEST_BLOCKS) _Exit(1);
  blocks_left = MOST_BLOCKS;
}

#else

#include <coroutine>

#define TASK(design, ...) design<__remove_cv(__VA_ARGS__)>
#define AWAIT co_await
#define RETURN co_return
#define PAUSE co_await Pause{};
#define RUN(call) run([]() -> Lazy<int> { co_await call; co_return 0; }().handle)

using Handle = std::coroutine_handle<>;

// A program has one thread of control, so at most one coroutine sleeps.
inline Handle sleeper;

struct Pause : std::suspend_always {
  void await_suspend(Handle handle) { sleeper = handle; }
};

inline void run(Handle next) {
  for (; next; next = sleeper) {
    sleeper = nullptr;
    next.resume();
  }
}

// A `T` that can be assigned, although its members may be const.
template <class T> struct Cell {
  alignas(T) unsigned char bytes[sizeof(T)];
  void put(const T &value) { __builtin_memcpy(bytes, &value, sizeof(T)); }
  T get() { return *reinterpret_cast<T *>(bytes); }
};

struct Transfer : std::suspend_always {
  Handle next;
  Handle await_suspend(Handle) noexcept { return next; }
};

struct PromiseBase {
  Handle parent = std::noop_coroutine();
  PromiseBase() { ++frames_alive; }
  ~PromiseBase() { --frames_alive; }
  std::suspend_always initial_suspend() { return {}; }
  Transfer final_suspend() noexcept { return {{}, parent}; }
  void unhandled_exception() { abort(); }
};

template <class T, class Base> struct Promise : Base {
  Cell<T> result;
  std::coroutine_handle<Promise> get_return_object() { return std::coroutine_handle<Promise>::from_promise(*this); }
  void return_value(T value) { result.put(value); }
};

// A task whose destructor destroys its coroutine.
template <class T, class Base = PromiseBase> struct Owner {
  using promise_type = Promise<T, Base>;
  std::coroutine_handle<promise_type> handle;
  Owner(std::coroutine_handle<promise_type> handle) : handle(handle) {}
  Owner(Owner &&) = delete;
  ~Owner() { handle.destroy(); }
  bool await_ready() { return handle.done(); }
  T await_resume() { return handle.promise().result.get(); }
};

// Starts when it is awaited, by symmetric transfer.
template <class T> struct Lazy : Owner<T> {
  using Owner<T>::Owner;
  bool await_ready() { return false; }
  Handle await_suspend(Handle parent) {
    this->handle.promise().parent = parent;
    return this->handle;
  }
};

// The same, and the front end vouches for its lifetime.
template <class T> struct [[clang::coro_await_elidable]] Elidable : Lazy<T> {
  using Lazy<T>::Lazy;
};

struct StartsAtOnce : PromiseBase {
  std::suspend_never initial_suspend() { return {}; }
};

// Runs in its ramp until it first sleeps.
template <class T> struct Eager : Owner<T, StartsAtOnce> {
  using Owner<T, StartsAtOnce>::Owner;
  void await_suspend(Handle parent) { this->handle.promise().parent = parent; }
};

// Is resumed inside `await_suspend`, and its parent suspends only if it sleeps.
template <class T> struct Nested : Owner<T> {
  using Owner<T>::Owner;
  bool await_suspend(Handle parent) {
    this->handle.resume();
    this->handle.promise().parent = parent;
    return !this->handle.done();
  }
};

// Runs to its end in a loop of its own, so that its parent never suspends.
template <class T> struct Blocking : Owner<T> {
  using Owner<T>::Owner;
  bool await_ready() {
    run(this->handle);
    return true;
  }
  void await_suspend(Handle) { abort(); }
};

// Has no owner: it hands over its result, wakes its parent and flows off its end.
template <class T> struct SelfFreeing {
  struct promise_type : PromiseBase {
    Cell<T> *result;
    SelfFreeing get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    void return_value(T value) { result->put(value); }
    std::suspend_never final_suspend() noexcept {
      sleeper = parent;
      return {};
    }
  };
  std::coroutine_handle<promise_type> handle;
  Cell<T> result;
  bool await_ready() { return false; }
  Handle await_suspend(Handle parent) {
    handle.promise().parent = parent;
    handle.promise().result = &result;
    return handle;
  }
  T await_resume() { return result.get(); }
};

#endif
