// A recursive coroutine keeps large locals on the heap, as with stock LLVM, though it never outlives its first call.
// Bounds: 512 bytes of stack for each level, and no allocation for locals that are small at any one time.
#include "counting-new.hpp"
#include "result.hpp"

static char* deepest;
NOINLINE static Result bottom(int error) { return deepest = (char*)__builtin_frame_address(0), Result{1, error}; }
template <int size> struct Buffer {
  char bytes[size];
  Buffer() { opaque(+bytes)[0] = 1; }
  ~Buffer() { CHECK(opaque(+bytes)[0] == 1); }
};

static Result large(int depth) {
  Buffer<4096> buffer;
  co_return co_await (depth ? large(depth - 1) : bottom(2));
}
static Result small_in_turn(int depth) {
  { Buffer<120> first; co_await bottom(0); }
  { Buffer<120> second; co_await bottom(0); }
  Buffer<120> third;
  co_return co_await (depth ? small_in_turn(depth - 1) : bottom(2));
}

int main() {
  const int levels = 200;
  char* top = (char*)__builtin_frame_address(0);
  CHECK(small_in_turn(opaque(levels)).error == 2);
  at_most("allocations", allocations, 0);
  at_most("stack for each level", (top - deepest) / levels, 512);
  CHECK(large(opaque(levels)).error == 2);
  at_most("stack for each large level", (top - deepest) / levels, 512);
  std::puts("ok");
}
