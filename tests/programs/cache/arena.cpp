// The program's `operator new`, in another file, serves frames from an arena, which a parameter of the coroutine releases.
// Its `operator delete` does not touch them, and nor may the coroutine's own code.
#include "coroutines.hpp"
#include <utility>

constexpr std::size_t page = 65536;
extern void* arena;

#ifdef OPERATORS
void* arena;
void* operator new(std::size_t size) { return arena ? arena : std::malloc(size); }
void operator delete(void* block) noexcept { if (block != arena) std::free(block); }
void operator delete(void* block, std::size_t) noexcept { operator delete(block); }
#else
struct Lease {
  bool holds = true;
  Lease() { arena = mmap(nullptr, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }
  Lease(Lease&& other) noexcept : holds(std::exchange(other.holds, false)) {}
  ~Lease() { if (holds) CHECK(mprotect(arena, page, PROT_NONE) == 0); }
};

template <class Final> NOINLINE static BasicJob<std::suspend_never, Final> work(Lease) { co_await std::suspend_always{}; }

int main() {
  for (int turn = 0; turn < opaque(2); ++turn) {
    work<std::suspend_never>(Lease()).h.resume();
    work<std::suspend_never>(Lease()).h.destroy();
    auto finished = work<std::suspend_always>(Lease()).h;
    finished.resume();
    finished.destroy();
  }
  std::puts("ok");
}
#endif
