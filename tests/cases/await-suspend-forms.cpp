// await_suspend may return void, bool or a handle. When it declines to suspend, or throws, the
// coroutine goes on with its values intact and sees what await_suspend wrote.
#include <type_traits>

#include "coroutines.hpp"

enum Action { suspend, go_on, fail };

template <class Result> struct Awaiter : std::suspend_always {
  Action action;
  long* calls;
  Result await_suspend(std::coroutine_handle<> self) {
    ++*calls;
    if (action == fail) throw 100L;
    if constexpr (std::is_same_v<Result, bool>) return action == suspend;
    else if constexpr (!std::is_void_v<Result>) return action == suspend ? std::noop_coroutine() : self;
    else if (action == go_on) self.resume();
  }
};

static long out;
template <class Result> NOINLINE Job body(Action action, long seed) {
  long calls = 0, sum = opaque(seed);
  for (int i = 0; i < 3; ++i) {
    try {
      co_await Awaiter<Result>{{}, action, &calls};
      sum += 1;
    } catch (long thrown) {
      sum += thrown;
    }
    CHECK(calls == i + 1);
  }
  out = sum;
}

template <class Result> static void check(Action action, int expected_resumes, long expected_out) {
  Job j = body<Result>(opaque(action), 7);
  int resumes = 0;
  for (; !j.h.done(); ++resumes) j.h.resume();
  j.h.destroy();
  CHECK(resumes == expected_resumes && out == expected_out);
}

template <class Result> static void check_form() {
  check<Result>(suspend, 3, 10);
  check<Result>(fail, 0, 307);
  check<Result>(go_on, 0, 10);
}

int main() {
  check_form<void>();
  check_form<bool>();
  check_form<std::coroutine_handle<>>();
  std::puts("ok");
}
