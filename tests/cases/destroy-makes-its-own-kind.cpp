// A promise's destructor makes and destroys a frame of its own coroutine, on two paths.
// Its destroy function must not be inlined into itself.
#include "coroutines.hpp"
static long seen;
NOINLINE void report(const long* p) noexcept { seen += *opaque(p); }
struct Chain {
  struct promise_type {
    long* current = nullptr;
    long depth = 0;
    promise_type(long d) : depth(d) {}
    Chain get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(long& v) noexcept { current = &v; return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
    ~promise_type();
  };
  std::coroutine_handle<promise_type> h;
};
static Chain chain(long depth) { co_yield depth; }
inline Chain::promise_type::~promise_type() {
  report(current);
  if (depth) {
    Chain inner = chain(depth - 1);
    if (opaque(depth & 1)) { inner.h.destroy(); seen += opaque(100); }
    else { opaque(0); inner.h.destroy(); opaque(1); opaque(2); }
  }
}
int main() { auto c = chain(opaque(4)); opaque(c.h.address()); c.h.destroy(); CHECK(seen == 210); std::puts("ok"); }
