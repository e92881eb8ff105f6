// A temporary that is passed by value lasts to the end of its expression, and a variable that clang marks no
// scope on lasts past a call of its destructor.
// flags:
// flags: -fsanitize=address
// On Windows the callee destroys its parameters.
// except: windows
#include <initializer_list>
#include <new>

#include "coroutines.hpp"

static int alive;
struct Object {
  long value;
  NOINLINE Object(long n) : value(n) { if (opaque(n) < 0) throw n; opaque(this), ++alive; }
  Object(const Object&) = delete;
  NOINLINE ~Object() { CHECK(opaque(this)->value > 0); value = 0, --alive; }
};
struct Filled : Object { Filled() : Object(3) {} };
struct Several { Filled objects[8]; };

static Object* seen;
NOINLINE static long note(Object object) { return opaque(seen = &object)->value; }
NOINLINE static long total(Several several) {
  long sum = 0;
  for (Object& object : opaque(&several)->objects) sum += object.value;
  return sum;
}
NOINLINE static void may_throw() { if (opaque(false)) throw 0; }

// Takes whatever bytes of the frame seem free.
#define TRAMPLE { long junk[16]; for (long& word : junk) *opaque(&word) = -1; co_await std::suspend_always{}; }

static Job in_one_expression() {
  for (long n = 1; n < opaque(3); ++n) {
    note(n), co_await std::suspend_always{}, [&] { CHECK(seen->value == n); }();
    TRAMPLE
    opaque(n == 1) ? note(5) : 0, co_await std::suspend_always{}, [&] { CHECK(n != 1 || seen->value == 5); }();
    CHECK(total(Several{}) == 24);
    try {
      note(7), note(-1);
    } catch (long) {
    }
    CHECK(alive == 0);
  }
}

static Job bypassed_storage() {
  if (opaque(false)) goto end;
  struct alignas(Object) { char bytes[sizeof(Object)]; } storage;
  seen = new (&storage) Object(1);
  may_throw();
  reinterpret_cast<Object*>(&storage)->~Object();
  co_await std::suspend_always{};
  new (seen) Object(2);
  TRAMPLE
  CHECK(seen->value == 2);
  seen->~Object();
end:;
}

static Job rebuilt_variable() {
  Object object(1);
  seen = &object;
  may_throw();
  object.~Object();
  new (opaque(seen)) Object(2);
  TRAMPLE
  CHECK(seen->value == 2);
}

int main() {
  for (Job (*start)() : {in_one_expression, bypassed_storage, rebuilt_variable}) {
    Job job = opaque(start)();
    while (!job.h.done()) resume_deeper(job.h);
    job.h.destroy();
    CHECK(alive == 0);
  }
  Job abandoned = opaque(in_one_expression)();
  CHECK(alive == 1);
  abandoned.h.destroy();
  CHECK(alive == 0);
  std::puts("ok");
}
