// Bare storage whose declaration a jump bypasses holds one object, and then another.
#include "coroutines.hpp"
#include <new>

struct Base {
  long id;
  NOINLINE explicit Base(long n) : id(n) {}
  NOINLINE ~Base() { opaque(id); }
};
struct Positive {
  NOINLINE explicit Positive(long n) { if (n <= 0) throw n; }
};
struct Checked : Base, Positive {};
struct Storage { alignas(long) unsigned char bytes[sizeof(long)]; };

NOINLINE static Job reuse(int mode, long n) {
  switch (mode) {
    Storage storage;
  case 0:
    void* spare = opaque<void*>(&storage);
    new (&storage) Checked{Base(n), Positive(n)};
    reinterpret_cast<Checked*>(&storage)->~Checked();
    long* kept = new (spare) long(42);
    co_await std::suspend_always{};
    CHECK(*kept == 42);
  }
}

int main() {
  Job job = reuse(opaque(0), opaque(1));
  scrub_stack();
  resume_deeper(job.h);
  job.h.destroy();
  std::puts("ok");
}
