// What the cache of frames must survive. Each argument names one trial, which gets a process of its own.
// With -DWATCHED a tool has the heap and the cache is off, so bytes are not counted.
#include "frames.hpp"
#include <atomic>
#include <csignal>
#include <cstring>
#include <new>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>
#include <utility>

#ifdef WATCHED
#define CHECK_BYTES(condition) (void)(condition)
#else
#define CHECK_BYTES CHECK
#endif

// The status of a process that runs `body`.
template <class Body> static int in_child(Body body) {
  std::fflush(stdout);
  int status, child = fork();
  if (child == 0) body(), std::exit(0);
  CHECK(waitpid(child, &status, 0) == child);
  return status;
}

// Runs `body` on one thread after another. The first sets up what glibc keeps for all.
template <class Body> static void check_threads_leave_nothing(Body body) {
  std::thread(body).join();
  long before = bytes_in_use();
  for (int i = 0; i < 8; ++i) std::thread(body).join();
  CHECK_BYTES(bytes_in_use() - before < 200);
}

static void bound() {
  long before = bytes_in_use();
  churn<200, 2000>(), churn<400, 2000>(), churn<1500, 200>();
  long of_glibc = 7 * (240 + 440);
  CHECK_BYTES(bytes_in_use() - before <= with_headers + of_glibc);
}

// One size has filled the cache, and the program goes on to another.
static void change_of_size() {
  churn<200, 2000>();
  for (int i = 0; i < 100; ++i) churn<400>();
  long before = bytes_in_use();
  std::coroutine_handle<> frames[batch / 2];
  for (auto& frame : frames) frame = make<400>();
  CHECK_BYTES(bytes_in_use() == before);
  for (auto frame : frames) finish(frame);
}

static std::size_t requested;
struct Noting {
  static void* operator new(std::size_t size) { return ::operator new(requested = size); }
  static void operator delete(void* block, std::size_t size) { ::operator delete(block, size); }
};

// Code that knows nothing of the cache may free any of its blocks, with the frame's size.
template <int Bytes> static void check_block() {
  churn<Bytes, 4, Noting>();
  void* block = opaque(sleeper<Bytes, Noting>(1).h).address();
  CHECK(malloc_usable_size(block) >= requested);
  ::operator delete(block, requested);
}

static void exact_sizes() {
  CHECK_BYTES((keeps_frames<200, Noting>()));
  check_block<8>(), check_block<16>(), check_block<24>(), check_block<32>(), check_block<8>();
  check_block<2024>(), check_block<2032>(), check_block<2040>(), check_block<5000>();
}

struct FromMalloc {
  static void* operator new(std::size_t size) { return std::malloc(size); }
  static void operator delete(void* block) { std::free(block); }
};

static void other_allocator() { CHECK_BYTES(!(keeps_frames<200, FromMalloc>())); }

// Like `std::generator`, it notes behind the frame how to free it.
struct Indirect {
  using Free = void (*)(void*, std::size_t);
  static Free& note(void* block, std::size_t size) { return *(Free*)((std::uintptr_t(block) + size + 7) / 8 * 8); }
  static void free(void* block, std::size_t size) { ::operator delete(block, size + 16); }
  static void* operator new(std::size_t size) {
    void* block = ::operator new(size + 16);
    return note(block, size) = free, block;
  }
  static void operator delete(void* block, std::size_t size) { note(block, size)(block, size); }
};

// The same function frees blocks of sizes that have no list.
static void indirect_free() {
  CHECK_BYTES((keeps_frames<200, Indirect>()));
  churn<8, 4, Indirect>(), churn<2016, 4, Indirect>(), churn<2024, 4, Indirect>(), churn<5000, 4, Indirect>();
  for (std::size_t size : {0, 1, 8, 15, 17, 20, 228, 2049, 2056, 2064, 4096}) {
    for (int i = 0; i < 4; ++i) opaque(&Indirect::free)(::operator new(size), size - 16);
    churn<200, batch, Indirect>();
  }
  check_threads_leave_nothing([] { churn<200, batch, Indirect>(), churn<5000, 4, Indirect>(); });
}

static void end_of_thread() {
  std::thread([] { CHECK_BYTES(keeps_frames()); }).join();
  check_threads_leave_nothing([] { churn<200>(), churn<400, 200>(); });
}

// Each thread frees what the others have made, all at once.
static void other_threads() {
  static std::atomic<void*> mailbox[16];
  auto trade = [] {
    for (int i = 0; i < 3000; ++i) {
      auto frame = i % 3 ? make<40>(i) : make<200>(i);
      if (void* other = mailbox[i % 16].exchange(frame.address())) finish(std::coroutine_handle<>::from_address(other));
    }
  };
  std::thread threads[] = {std::thread(trade), std::thread(trade), std::thread(trade)};
  for (auto& thread : threads) thread.join();
  for (auto& slot : mailbox) finish(std::coroutine_handle<>::from_address(slot));

  std::coroutine_handle<> frames[1000];
  for (auto& frame : frames) frame = make();
  std::thread([&] {
    long before = bytes_in_use();
    for (auto frame : frames) finish(frame);
    CHECK_BYTES(before - bytes_in_use() > 1000 * 200 - with_headers);
  }).join();
}

struct Owner {
  std::coroutine_handle<> frame = make();
  ~Owner() { finish(frame), churn(); }
};

// In the first round, the destructor is the first to free a frame.
static void thread_local_destructor() {
  check_threads_leave_nothing([] { thread_local Owner owner; });
  check_threads_leave_nothing([] {
    thread_local Owner owner;
    churn();
  });
}

// This key is younger than the cache's, so its destructor runs later, and in every round.
static void after_draining() {
  static pthread_key_t key;
  auto destructor = [](void* frame) {
    finish(std::coroutine_handle<>::from_address(frame)), churn();
    if (thread_local int rounds = 0; ++rounds < 3) pthread_setspecific(key, make().address());
  };
  CHECK(pthread_key_create(&key, destructor) == 0);
  check_threads_leave_nothing([] { pthread_setspecific(key, make().address()); });
  check_threads_leave_nothing([] { churn(), pthread_setspecific(key, make().address()); });
}

static void static_destructor() {
  static Owner owner;
  churn();
  std::atexit(churn<>);
}

// This frame comes from plain `operator new`, before the constructor of the cache has run.
static std::coroutine_handle<> early_frame;
[[gnu::constructor(100)]] static void start_early() { churn<56>(), early_frame = make<56>(); }

static void early_frames() { churn<56>(), finish(early_frame), churn<56>(); }

static void forking() {
  churn();
  auto frame = make();
  CHECK(in_child([&] { finish(frame), churn(), end_of_thread(); }) == 0);
  finish(frame), churn();
}

// One loop makes frames on several threads. On each it must get the blocks of that thread.
static ucontext_t fiber, *scheduler;
static void* freed_by_fiber;
static void run_fiber() {
  for (;;) {
    // The ramp is inlined, so the loop holds the access to the cache.
    auto frame = opaque([]() -> LazyJob { co_return; }().h);
    freed_by_fiber = frame.address();
    frame.destroy();
    swapcontext(&fiber, scheduler);
  }
}

static void fibers() {
  static char stack[1 << 18];
  getcontext(&fiber);
  fiber.uc_stack = {stack, 0, sizeof stack};
  makecontext(&fiber, run_fiber, 0);
  auto turn = [] {
    ucontext_t here;
    swapcontext(scheduler = &here, &fiber);
    return freed_by_fiber;
  };
  turn();
  void* of_main = turn();
  for (int i = 0; i < 4; ++i) {
    std::thread([&] { turn(), turn(); CHECK_BYTES(turn() != of_main); }).join();
    CHECK_BYTES(turn() == of_main);
  }
}

static void exhaustion() {
  churn();
  rlimit none{0, 0};
  CHECK(setrlimit(RLIMIT_AS, &none) == 0);
  static int calls;
  std::set_new_handler([] { if (++calls == 2) std::set_new_handler(nullptr); });
  std::coroutine_handle<> last;
  try {
    for (;;) last = make();
  } catch (std::bad_alloc&) {}
  CHECK(calls == 2);
  finish(last), finish(make());
}

// The frame is alone in its list, or has others before it.
template <class Misuse> static void check_crashes(Misuse misuse) {
  for (bool is_alone : {true, false}) {
    int status = in_child([&] {
      rlimit no_core{0, 0};
      setrlimit(RLIMIT_CORE, &no_core);
      churn<400>();
      if (!is_alone) churn();
      auto frame = make();
      frame.destroy();
      misuse(opaque(frame));
    });
    CHECK(WIFSIGNALED(status));
  }
}

static void stale_resume() {
  check_crashes([](auto frame) { if (!frame.done()) frame.resume(); });
}

static void second_destroy() {
  check_crashes([](auto frame) { frame.destroy(); });
  // As where the compiler knows the frame, this call does not go through its header.
  auto model = make();
  auto destroy = ((void (**)(void*))model.address())[1];
  check_crashes([&](auto frame) { destroy(frame.address()); });
}

// For Valgrind to find.
static void stale_read() {
  churn();
  auto frame = make();
  frame.destroy();
  opaque(((volatile char*)frame.address())[100]);
}

// For a sanitizer to find, though it has not instrumented this file.
static void second_free() {
  churn();
  auto frame = make();
  frame.destroy();
  ::operator delete(opaque(frame.address()));
}

#define TRIAL(name) {#name, name}
constexpr std::pair<const char*, void (*)()> trials[] = {
    TRIAL(bound),          TRIAL(change_of_size),    TRIAL(exact_sizes),  TRIAL(other_allocator),
    TRIAL(end_of_thread),  TRIAL(other_threads),     TRIAL(thread_local_destructor),
    TRIAL(after_draining), TRIAL(static_destructor), TRIAL(early_frames), TRIAL(forking),
    TRIAL(fibers),         TRIAL(exhaustion),        TRIAL(stale_resume), TRIAL(second_destroy),
    TRIAL(stale_read),     TRIAL(second_free),       TRIAL(indirect_free)};

int main(int count, char** arguments) {
  int run = 0;
  for (int i = 1; i < count; ++i)
    for (auto [name, trial] : trials)
      if (!std::strcmp(name, arguments[i])) {
        if (int status = in_child(trial)) return std::printf("%s: status %d\n", name, status), 1;
        ++run;
      }
  CHECK(run == count - 1);
  std::puts("ok");
}
