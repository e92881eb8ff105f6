// The start of every program that `scripts/bench --suite scale` generates.

#include <coroutine>

extern "C" int printf(const char*, ...);
using u64 = unsigned long long;
using usize = decltype(sizeof 0);

// Weak definitions are opaque to the optimizer, like functions of another file.
#define OPAQUE __attribute__((weak, noinline))

u64 checksum;
long objects_alive;
usize largest_frame;
std::coroutine_handle<> parked;

OPAQUE void record(u64 value) { checksum = checksum * 31 + value; }
OPAQUE u64 produce(u64 seed) { return seed * 7 + 1; }
OPAQUE void fill(u64* buffer, u64 seed) {
  for (int i = 0; i < 8; ++i) buffer[i] = seed + i;
}
OPAQUE void drain(const u64* buffer) { record(buffer[0] + buffer[7]); }
OPAQUE void acquire(u64* slot, u64 id) { *slot = id; ++objects_alive; }
OPAQUE void release(u64* slot) noexcept { record(*slot); --objects_alive; }
OPAQUE void park(std::coroutine_handle<> handle) noexcept { parked = handle; }
OPAQUE bool is_ready() noexcept { return false; }
OPAQUE void* allocate_frame(usize size) {
  if (size > largest_frame) largest_frame = size;
  return ::operator new(size);
}

struct Request {
  u64 id;
  explicit Request(u64 value) { acquire(&id, value); }
  Request(const Request&) = delete;
  ~Request() { release(&id); }
};

struct Pause {
  bool await_ready() const noexcept { return is_ready(); }
  void await_suspend(std::coroutine_handle<> handle) const noexcept { park(handle); }
  void await_resume() const noexcept {}
};

struct Send : Pause {
  const Request& request;
  explicit Send(const Request& sent) : request(sent) {}
  u64 await_resume() const { return produce(request.id); }
};

struct Task {
  struct promise_type {
    static void* operator new(usize size) { return allocate_frame(size); }
    static void operator delete(void* frame) { ::operator delete(frame); }
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    Pause initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { __builtin_trap(); }
  };
  std::coroutine_handle<promise_type> handle;
};

OPAQUE void run(Task task) {
  while (!task.handle.done()) parked.resume();
  task.handle.destroy();
}
