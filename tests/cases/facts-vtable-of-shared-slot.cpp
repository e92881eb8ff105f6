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
static void use(Base& object) { last = &object, digits = digits * 10 + object.id(); }

NOINLINE static Job job() {
  { Derived<1> first; co_await std::suspend_always{}; use(first); }
  { Derived<2> second; use(second); co_await std::suspend_always{}; }
}

int main() {
  Job running = job();
  running.h.resume(), running.h.resume(), running.h.destroy();
  CHECK(digits == 12);
  std::puts("ok");
}
