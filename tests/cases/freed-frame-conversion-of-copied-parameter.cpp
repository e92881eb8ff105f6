// The result is converted from the return object alone: by then the frame may be gone.
#include <initializer_list>

#include "coroutines.hpp"

struct Request { long id, words[15]; };

struct Ticket {
  struct Proxy {
    Request request;
    operator Ticket() noexcept { return {request}; }
  };
  struct promise_type : Guarded {
    Request request;
    promise_type(Request& given, int) { given.id = 7, request = given; }
    Proxy get_return_object() noexcept { return {request}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  Request request;
};

struct Elsewhere : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { resume_elsewhere(h); }
};

NOINLINE long sum(const long* first, const long* last) noexcept {
  long total = 0;
  for (; first != last; ++first) total += *first;
  return total;
}

static long seen;
NOINLINE static Ticket job(Request request, int count) {
  co_await Elsewhere{};
  seen = sum(request.words, request.words + count);
}

// Goes on for one turn, and then finds that the service is shut down.
static int turns = 1;
struct NextTurn : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { turns-- ? resume_elsewhere(h) : h.destroy(); }
};

NOINLINE static Ticket endless(Request request, int count) {
  for (;;) {
    co_await NextTurn{};
    seen = sum(request.words, request.words + count);
  }
}

NOINLINE static Ticket after_a_handler(Request request, int count) {
  try { throw 1; } catch (int) {}
  co_await Elsewhere{};
  seen = sum(request.words, request.words + count);
}

int main() {
  for (auto start : {job, endless, after_a_handler}) {
    seen = 0;
    Ticket ticket = start({0, {1, 2, 3}}, opaque(3));
    CHECK(ticket.request.id == 7 && ticket.request.words[2] == 3 && seen == 6);
  }
  std::puts("ok");
}
