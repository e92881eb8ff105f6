// Two coroutines keep an address that belongs to one thread across a suspend, and one does not.
#include <cerrno>

#include "coroutines.hpp"

thread_local long counter;

Job keeps_counter() {
  long* kept = &counter;
  co_await std::suspend_always{};
  ++*kept;
}

Job keeps_errno() {
  int& kept = errno;
  co_await std::suspend_always{};
  kept = 0;
}

Job asks_again() {
  counter += errno;
  co_await std::suspend_always{};
  counter += errno;
}
