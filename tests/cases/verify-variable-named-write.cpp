// The program has a variable named like the function that a failed claim calls.
// flags: -mllvm -corolith-verify
// targets: x86_64
#include <coroutine>
extern "C" int puts(const char*);
int write;
struct Job {
  struct promise_type {
    Job get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> h;
};
Job job() { ++write; co_return; }
std::coroutine_handle<> kept;
int main() {
  auto h = kept = job().h;
  puts("made");
  h.resume(), h.destroy();
  puts(write == 1 ? "ok" : "not run");
}
