// A transfer, a resume and a destroy, with nothing else that a back end could refuse.
#include <coroutine>

void* allocate(decltype(sizeof 0));
void release(void*);

struct Job {
  struct promise_type {
    static void* operator new(decltype(sizeof 0) size) { return allocate(size); }
    static void operator delete(void* frame) { release(frame); }
    Job get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this).address()}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  void* frame;
};

struct GoesTo : std::suspend_always {
  void* next;
  std::coroutine_handle<> await_suspend(std::coroutine_handle<>) { return std::coroutine_handle<>::from_address(next); }
};

static Job pass_on(void* next) { co_await GoesTo{{}, next}; }
void* make(void* next) { return pass_on(next).frame; }
void resume(void* frame) { std::coroutine_handle<>::from_address(frame).resume(); }
void destroy(void* frame) { std::coroutine_handle<>::from_address(frame).destroy(); }
