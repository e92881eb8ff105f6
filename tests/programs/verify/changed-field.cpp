// A function that promises neither to keep nor to touch an owner keeps it, and the handle is replaced later on.
// verify says: in 'reader()': a field in the owner of 'numbers()' has been changed out of sight
#include "coroutines.hpp"

static Generator numbers() { for (long n = 0;; ++n) co_yield n; }

// It points into itself, so LLVM leaves it in memory.
struct Cursor {
  Generator generator;
  long position = 1;
  long* current = &position;
};

static Cursor* kept;
extern "C" int keep(Cursor* cursor) noexcept { return kept = cursor, 0; }
extern "C" void release() noexcept { kept->generator.h = {}; }

// The compiler sees only these declarations, as it would of functions in another file.
extern "C" [[gnu::const]] int look([[clang::noescape]] Cursor*) noexcept;
extern "C" void elsewhere(int) noexcept;
asm(".set look, keep\n.set elsewhere, release");

NOINLINE static long reader() {
  Cursor cursor{numbers()};
  elsewhere(look(&cursor));
  return cursor.generator.h ? *cursor.current : 0;  // stops here
}

int main() { std::printf("%ld\n", reader()); }
