// A function that promises neither to keep nor to touch a promise keeps it, and a pointer in it is changed later on.
// verify says: in 'answer()': a pointer in its promise or its return object has been changed out of sight
#include "check.hpp"

struct Number {
  struct promise_type {
    struct Object {
      long value = 0;
      long*& out;
      Object(long*& out) : out(out) { out = &value; }
      ~Object() {}
      operator Number() const { return {value}; }
    };
    long* out;
    Object get_return_object() { return out; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    std::suspend_never yield_value(int);
    void return_value(long value) { *out = value; }
    void unhandled_exception() { std::abort(); }
  };
  long value;
};

static long** kept;
static long other;
extern "C" int keep(long** out) noexcept { return kept = out, 0; }
extern "C" void redirect() noexcept { *kept = &other; }

// The compiler sees only these declarations, as it would of functions in another file.
extern "C" [[gnu::const]] int look([[clang::noescape]] long**) noexcept;
extern "C" void elsewhere(int) noexcept;
asm(".set look, keep\n.set elsewhere, redirect");

NOINLINE static void tamper(long** out) noexcept { elsewhere(look(out)); }
inline std::suspend_never Number::promise_type::yield_value(int) { return tamper(&out), std::suspend_never{}; }

NOINLINE static Number answer() {
  co_yield 0;
  co_return 42;  // stops here
}

int main() { std::printf("%ld\n", answer().value); }
