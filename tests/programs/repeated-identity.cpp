// Asks for the thread's identity again and again where it cannot have changed.
#include <cerrno>

#include "coroutines.hpp"

void use(pthread_t, int*) noexcept;
#define THRICE() use(pthread_self(), &errno), use(pthread_self(), &errno), use(pthread_self(), &errno)

extern "C" void ordinary() { THRICE(); }

extern "C" Job coroutine(int turns) {
  THRICE();
  co_await std::suspend_always{};
  THRICE();
  for (int i = 0; i < turns; ++i) use(pthread_self(), &errno);
}
