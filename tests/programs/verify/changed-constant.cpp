// A function that promises neither to keep nor to touch an owner keeps it, and a field is changed later on.
// verify says: in 'reader()': a field in the owner of 'numbers()' has been changed out of sight
#include "coroutines.hpp"

static Generator numbers() { for (long n = 0;; ++n) co_yield n; }

// It points into itself, so LLVM leaves it in memory.
struct Cursor {
  Generator generator;
  long first = 1, second = 2;
  long* current = &first;
};

static Cursor* kept;
extern "C" int keep(Cursor* cursor) noexcept { return kept = cursor, 0; }
extern "C" void advance() noexcept { kept->current = &kept->second; }

// The compiler sees only these declarations, as it would of functions in another file.
extern "C" [[gnu::const]] int look([[clang::noescape]] Cursor*) noexcept;
extern "C" void elsewhere(int) noexcept;
asm(".set look, keep\n.set elsewhere, advance");

NOINLINE static long reader() {
  Cursor cursor{numbers()};
  elsewhere(look(&cursor));
  return *cursor.current;  // stops here
}

int main() { std::printf("%ld\n", reader()); }
