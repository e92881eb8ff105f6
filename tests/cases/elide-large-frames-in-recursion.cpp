// Each level of these ordinary functions holds 16 KiB of frames, four times its share of the
// stack. Not all of the recursion can be seen in the call graph.
// allocated: buffered in direct: too large for the native stack
// allocated: buffered in mutual: too large for the native stack
// allocated: buffered in indirect: too large for the native stack
// allocated: buffered in across_files: too large for the native stack
// allocated: buffered in many_small: too large for the native stack
// elided: buffered in helper
#include "owners.hpp"

constexpr long depth = 2000, stack_bytes = 8 << 20;

template <int Bytes> static Generator buffered(long n) {
  char buffer[Bytes];
  opaque(+buffer)[Bytes - 1] = 1;
  co_yield n;
  co_yield opaque(+buffer)[Bytes - 1];
}

template <int Bytes, class Rest> __attribute__((always_inline)) static long around(long n, Rest rest) {
  Generator g = buffered<Bytes>(n);
  CHECK(pull(g) == n);
  long below = rest();
  return below + pull(g);
}

static long direct(long n) { return n ? around<16384>(n, [=] { return direct(n - 1); }) : 0; }

static long mutual(long n);
NOINLINE static long partner(long n) { return opaque(mutual(n - 1)); }
static long mutual(long n) { return n ? around<16384>(n, [=] { return partner(n); }) : 0; }

static long indirect(long n) { return n ? around<16384>(n, [=] { return opaque(&indirect)(n - 1); }) : 0; }

// The compiler sees only a declaration, as it would of a function in another file.
extern "C" long elsewhere(long n);
extern "C" long across_files(long n) { return n ? around<16384>(n, [=] { return elsewhere(n - 1); }) : 0; }
asm(".set elsewhere, across_files");

// The helper does not recurse, but is inlined into a function that does.
static long helper(long n) { return around<16384>(n, [] { return 0L; }); }
static long through_a_helper(long n) { return n ? helper(n) + opaque(through_a_helper(n - 1)) : 0; }

// No single frame is large.
template <int Count> static long many_small(long n) {
  if constexpr (Count == 0) return n > 1 ? many_small<32>(n - 1) - 31 : -31;
  else return around<512>(n, [=] { return many_small<Count - 1>(n); });
}

static void* run(void*) {
  CHECK(direct(opaque(depth)) == depth);
  CHECK(mutual(opaque(depth)) == depth);
  CHECK(indirect(opaque(depth)) == depth);
  CHECK(across_files(opaque(depth)) == depth);
  CHECK(through_a_helper(opaque(depth)) == depth);
#ifdef __OPTIMIZE__
  CHECK(many_small<32>(opaque(depth)) == depth);
#endif
  return nullptr;
}

int main() {
  pthread_attr_t attributes;
  pthread_t thread;
  CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, stack_bytes) == 0);
  CHECK(pthread_create(&thread, &attributes, run, nullptr) == 0 && pthread_join(thread, nullptr) == 0);
  CHECK(live_blocks() == 0);
  std::puts("ok");
}
