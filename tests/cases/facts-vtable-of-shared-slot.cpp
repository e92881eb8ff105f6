// Objects of two dynamic types may take turns in the same bytes, though each one's vtable pointer is
// said never to change.
// flags: -fstrict-vtable-pointers
// flags: -fstrict-vtable-pointers -flto
#include "coroutines.hpp"

struct Base { virtual int id() = 0; };
template <int Id> struct Derived : Base {
  NOINLINE Derived() {}
  NOINLINE int id() override { return Id; }
};

Base* volatile last;
static int digits;
static int ask(Base& object) { return last = &object, object.id(); }
static void use(Base& object) { digits = digits * 10 + ask(object); }

NOINLINE static Job job() {
  { Derived<1> first; co_await std::suspend_always{}; use(first); }
  { Derived<2> second; use(second); co_await std::suspend_always{}; }
}

// Fused, this is a loop that builds the object in one turn and calls it in the next.
static Generator ids(double start) {
  Derived<3> object;
  co_yield static_cast<long>(start);
  co_yield ask(object);
}

NOINLINE static long sum_of_ids(double start) {
  long sum = 0;
  for (Generator values = ids(start); values.next();) sum += values.value();
  return sum;
}

int main() {
  CHECK(sum_of_ids(opaque(4)) == 7);
  Job running = job();
  running.h.resume(), running.h.resume(), running.h.destroy();
  CHECK(digits == 12);
  std::puts("ok");
}
