// A fused generator yields what its loops would compute, in the same order, once its loop nest has been restored.
// That holds for empty rows, for rows of one element, and for a consumer that stops at any point.
// fused: two_loops in sum_two_loops
// fused: filter in sum_filter
// fused: loops_in_turn in sum_loops_in_turn
// fused: rows in flattened
// flags:
// flags: -g
#include "room.hpp"
#include <initializer_list>

using Size = std::size_t;
#define GRID const unsigned *cells, Size height, Size width
#define EACH(i, count) for (Size i = 0; i < (count); ++i)
#define CELL cells[y * width + x]

// A generator, the same loops without one, and a sum that can be vectorised.
#define NEST(name, loops) \
  static Generator name(GRID) { loops(co_yield unsigned) } \
  template <class Each> void plain_##name(GRID, Each each) { loops(each) } \
  extern "C" NOINLINE unsigned sum_##name(GRID) { \
    unsigned sum = 0; \
    for (Generator values = name(cells, height, width); values.next();) sum += values.value(); \
    return sum; \
  } \
  NOINLINE unsigned hash_##name(GRID, Size limit) { \
    unsigned hash = 0; \
    for (Generator values = name(cells, height, width); values.next() && limit--;) hash = hash * 31 + values.value(); \
    return hash; \
  } \
  void check_##name(GRID) { \
    unsigned sum = 0, hash = 0; \
    Size count = 0; \
    plain_##name(cells, height, width, [&](unsigned value) { \
      CHECK(hash_##name(cells, height, width, count++) == hash); \
      sum += value, hash = hash * 31 + value; \
    }); \
    CHECK(hash_##name(cells, height, width, count + 1) == hash); \
    CHECK(sum_##name(cells, height, width) == sum); \
  }

#define TWO_LOOPS(yield) EACH(y, height) EACH(x, width) yield(CELL);
#define THREE_LOOPS(yield) EACH(z, height / 2) EACH(y, height) EACH(x, width) yield(CELL ^ z);
#define TRIANGLE(yield) EACH(y, height) for (Size x = y; x < width; ++x) yield(CELL);
#define FILTER(yield) EACH(y, height) EACH(x, width) if (CELL & 1) yield(CELL);
#define TWO_YIELDS(yield) EACH(y, height) EACH(x, width) { yield(CELL); yield(CELL >> 3); }
#define HEADINGS(yield) EACH(y, height) { yield(y); EACH(x, width) yield(CELL); }
#define LOOPS_IN_TURN(yield) EACH(x, width) yield(cells[x]); EACH(y, height) yield(cells[y] >> 1);
#define INT_COUNTERS(yield) \
  for (int y = 0; y < int(height); ++y) for (int x = 0; x < int(width); ++x) yield(cells[y * int(width) + x]);
#define SHORT_ROWS(yield) EACH(y, height * width) EACH(x, 3) yield(cells[y + x]);
#define EARLY_EXITS(yield) EACH(y, height) EACH(x, width) { if (CELL % 8 == 0) break; if (CELL & 2) yield(CELL); }
NEST(two_loops, TWO_LOOPS)
NEST(three_loops, THREE_LOOPS)
NEST(triangle, TRIANGLE)
NEST(filter, FILTER)
NEST(two_yields, TWO_YIELDS)
NEST(headings, HEADINGS)
NEST(loops_in_turn, LOOPS_IN_TURN)
NEST(int_counters, INT_COUNTERS)
NEST(short_rows, SHORT_ROWS)
NEST(early_exits, EARLY_EXITS)

static Generator rows(Size height, Size width) { EACH(y, height) co_yield y * width; }
static Generator flattened(GRID) {
  for (Generator starts = rows(height, width); starts.next();)
    for (const unsigned *cell = cells + starts.value(), *end = cell + width; cell != end; ++cell) co_yield *cell;
}
extern "C" NOINLINE void store_flattened(GRID, unsigned* out) {
  for (Generator values = flattened(cells, height, width); values.next();) *out++ = values.value() + 1;
}

// It yields the address of a temporary, which could share its bytes of the frame with a wider counter.
struct References {
  struct promise_type {
    const unsigned* current;
    References get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(const unsigned& value) noexcept { return current = &value, std::suspend_always{}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<promise_type> h;
  ~References() { h.destroy(); }
};
#define THREE_PASSES(yield) \
  EACH(x, height * width) yield(cells[x] + 0); \
  EACH(x, height * width / 2) yield(cells[x] * 2); \
  EACH(x, width) yield(cells[x] >> 1);
static References three_passes(GRID) { THREE_PASSES(co_yield) }
extern "C" NOINLINE unsigned sum_three_passes(GRID) {
  unsigned sum = 0;
  References values = three_passes(cells, height, width);
  for (values.h.resume(); !values.h.done(); values.h.resume()) sum += *values.h.promise().current;
  return sum;
}

int main() {
  unsigned cells[256], out[256];
  EACH(i, 256) cells[i] = opaque(unsigned(i) * 2654435761u >> 7);
  for (Size height : {0, 1, 2, 5})
    for (Size width : {0, 1, 2, 3, 8, 9, 37}) {
      for (auto check : {check_two_loops, check_three_loops, check_triangle, check_filter, check_two_yields, check_headings,
                         check_loops_in_turn, check_int_counters, check_short_rows, check_early_exits})
        check(cells, height, width);

      out[height * width] = 0;
      store_flattened(cells, height, width, out);
      EACH(i, height * width) CHECK(out[i] == cells[i] + 1);
      CHECK(out[height * width] == 0);

      unsigned sum = 0;
      THREE_PASSES(sum +=)
      CHECK(sum_three_passes(cells, height, width) == sum);
    }
  std::puts("ok");
}
