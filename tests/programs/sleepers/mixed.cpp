// Sleepers among frames that have died in every way. No coroutine whose name begins with `dead` may be listed.
// It prints the handle of each reader.
#include <semaphore.h>
#include <unistd.h>

#include <cstring>
#include <initializer_list>

#include "join.hpp"
#include "stopping.hpp"

// It leaves the header of a freed frame as it is.
struct Pool {
  static inline void* spare[64];
  static inline int count;
  NOINLINE static void* operator new(std::size_t size) { return std::malloc(size); }
  NOINLINE static void operator delete(void* frame) noexcept { spare[count++] = frame; }
};
// It frees nothing, so no trace of the deallocation is left in optimised code.
struct Arena {
  static inline char* next;
  static void* operator new(std::size_t size) { return std::exchange(next, next + (size + 15) / 16 * 16); }
  static void operator delete(void*) noexcept {}
};
template <class Allocator> using DetachedIn = BasicJob<std::suspend_never, std::suspend_never, Allocator>;

template <class Allocator, int bytes> NOINLINE DetachedIn<Allocator> dead_job() {
  char buffer[bytes];
  opaque(+buffer);
  co_await Park{};
  co_await Park{};
  opaque(+buffer);
}
template <class Allocator> NOINLINE BasicJob<std::suspend_never, std::suspend_always, Allocator> dead_owned() {
  co_await Park{};
  co_await Park{};
}

// Enough of each size fill the cache of frames and glibc's, so that the rest go to its bins or are merged.
template <class Allocator, int bytes> static void kill_jobs(int count) {
  std::coroutine_handle<> handles[400];
  for (int i = 0; i < count; ++i) handles[i] = dead_job<Allocator, bytes>().h;
  for (int i = 0; i < count; ++i) {
    if (i % 3 > 0) handles[i].resume();
    i % 3 == 2 ? handles[i].resume() : handles[i].destroy();
  }
  auto asleep = dead_owned<Allocator>().h, finished = dead_owned<Allocator>().h;
  finished.resume(), finished.resume();
  asleep.destroy(), finished.destroy();
}

static Task dead_leaf() { co_await Park{}; co_return 1; }
static Task dead_middle() { co_return co_await dead_leaf() + 1; }
static Generator dead_numbers() { for (long i = 0;; ++i) co_yield i; }
NOINLINE DetachedIn<Pool> dead_parent() { co_await dead_middle(); }

// A copy of a sleeper's first bytes is what a spilled register looks like.
static void* original;
NOINLINE void* copy_to_stack(void*) noexcept {
  alignas(16) char copy[32768];
  std::memcpy(copy, original, 24);
  asm volatile("" : : "r"(copy) : "memory");
  return nullptr;
}

static Task reader() {
  co_await Park{};  // reader
  co_return 1;
}
static Task request() {
  co_return co_await reader() + 1;  // request
}
NOINLINE Detached connection() {
  for (;;) co_await request();  // connection
}

NOINLINE Detached survivor() {
  long kept = co_await dead_middle();
  co_await Park{};  // survivor
  opaque(kept);
}

// At its suspend, the embedded frame may be alive for all that the compiler knows.
NOINLINE Detached quitter(bool quits) {
  Generator source = dead_numbers();
  source.next();
  opaque(source.h.address());
  if (quits) Generator gone = std::move(source);
  co_await Park{};  // quitter
}

static Generator numbers() {
  for (long i = 0;; ++i) co_yield i;  // numbers
}
NOINLINE Detached consumer() {
  Generator source = numbers();
  source.next();
  opaque(source.h.address());
  co_await Park{};  // consumer
  source.next();
}

static Task branch() {
  co_await Park{};  // branch
  co_return 1;
}
NOINLINE Detached joiner() {
  co_await join(branch(), branch());  // joiner
}

NOINLINE Task descend(int depth) {
  if (depth == 0) co_await Park{};  // bottom
  co_return depth ? co_await descend(depth - 1) : 0;  // descend
}
NOINLINE Task unstarted() { co_return 0; }  // unstarted

template <class Allocator> NOINLINE DetachedIn<Allocator> guest() {
  co_await Park{};  // guest
}

static sem_t is_blocked;
NOINLINE Task blocked() {
  co_await Park{};
  // Nothing marks the moment at which a thread has begun to wait, so both calls have one line.
  for (;;) sem_post(&is_blocked), pause(), opaque(co_await dead_leaf());  // blocked
}
NOINLINE Detached behind_blocked() {
  co_await blocked();  // behind_blocked
}

static Task stopper() {
  co_await Park{};
  Task before = dead_middle();
  before.h.resume(), parked.resume();
  { Task gone = std::move(before); }
  stop();  // stopper
  co_return opaque(1);
}
NOINLINE Detached behind_stopper() {
  opaque(co_await stopper());  // behind_stopper
}

int main() {
  for (int i = 0; i < 5; ++i) {
    connection();
    std::printf("reader %p\n", parked.address());
  }
  std::fflush(stdout);
  survivor(), parked.resume();
  quitter(opaque(true));
  consumer();
  joiner();
  Task deep = descend(4), lazy = unstarted();
  deep.h.resume();
  Generator own = numbers();
  own.next();
  opaque(own.h.address()), opaque(lazy.h.address());

  alignas(16) char buffer[4096], unused[64];
  Arena::next = buffer;
  static void* volatile in_arena;
  in_arena = guest<Arena>().h.address();
  original = guest<Pool>().h.address();
  std::memcpy(unused + 16, original, 24);
  opaque(+unused);

  pthread_t thread;
  sem_init(&is_blocked, 0, 0);
  behind_blocked();
  auto resume = [](void* frame) -> void* { return std::coroutine_handle<>::from_address(frame).resume(), nullptr; };
  CHECK(pthread_create(&thread, nullptr, resume, parked.address()) == 0);
  sem_wait(&is_blocked);
  CHECK(pthread_create(&thread, nullptr, copy_to_stack, nullptr) == 0 && pthread_join(thread, nullptr) == 0);

  behind_stopper();
  std::coroutine_handle<> last = parked;
  kill_jobs<GlobalNew, 8>(400), kill_jobs<GlobalNew, 300>(400), kill_jobs<GlobalNew, 3000>(30);
  kill_jobs<Pool, 8>(6), kill_jobs<Arena, 8>(6);
  dead_parent().h.destroy();
  dead_parent(), parked.resume();
  {
    Generator abandoned = dead_numbers();
    abandoned.next();
    opaque(abandoned.h.address());
  }
  copy_to_stack(nullptr);
  last.resume();
  std::_Exit(0);
}
