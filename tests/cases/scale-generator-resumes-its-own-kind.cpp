// A recursive generator resumes a frame of its own kind several times. Were its resume function fused into itself,
// each copy would hold all the earlier ones. The other coroutines only give the file room to grow.
#include "coroutines.hpp"
#define TEN(x) x x x x x x x x x x
static long calls;
NOINLINE void work() noexcept { calls += opaque(1); }
template <int> Generator other() { TEN(TEN(work(); work();)) co_yield 1; }
Generator (*others[])() = {other<0>, other<1>, other<2>, other<3>, other<4>, other<5>, other<6>, other<7>, other<8>, other<9>,
  other<10>, other<11>, other<12>, other<13>, other<14>, other<15>, other<16>, other<17>, other<18>, other<19>};
void use() { for (auto f : others) f(); }
Generator walk(long depth) {
  if (depth) {
    Generator inner = walk(depth - 1);
    TEN(inner.h.resume(); inner.h.resume(); inner.h.resume();)
  }
  for (;;) { work(); co_yield 0; }
}
int main() { use(); Generator g = walk(opaque(1)); g.next(); CHECK(calls == 31); std::puts("ok"); }
