// A pointer that is kept across a suspend still aliases the static or thread-local array that it points
// into, and the block that only a static points to.
#include "coroutines.hpp"

static long grid[8][8];
static thread_local long own_grid[8][8];
static long* block;

#define VISIT(name, cell_at, same_cell) \
  NOINLINE static Generator name(long row, long column) { \
    long& cell = cell_at; \
    co_yield cell; \
    same_cell = 1; \
    cell = 5; \
    co_yield same_cell; \
  }
VISIT(in_static, grid[row][column], grid[2][3])
VISIT(in_thread_local, own_grid[row][column], own_grid[2][3])
VISIT(in_block, block[row * 8 + column], block[19])

NOINLINE static void allocate() { block = static_cast<long*>(std::calloc(opaque(64), sizeof(long))); }

static long second(Generator values) { return values.next(), values.next(), values.value(); }

int main() {
  allocate();
  CHECK(second(in_static(opaque(2), opaque(3))) == 5);
  CHECK(second(in_thread_local(opaque(2), opaque(3))) == 5);
  CHECK(second(in_block(opaque(2), opaque(3))) == 5);
  std::puts("ok");
}
