// For programs that pass frames from one owner to another.
#pragma once
#include <utility>

#include "coroutines.hpp"
#include "poisoning-new.hpp"

inline Generator count_from(long n) { for (;;) co_yield n++; }
inline Generator no_generator() { return Generator(nullptr); }
inline long pull(Generator& g) { CHECK(g.next()); return g.value(); }

// What a move assignment does.
template <class Owner> void assign(Owner& to, Owner from) { std::swap(to.h, from.h); }

// Takes the next value once dead stack has been overwritten, and destroys the generator.
NOINLINE inline long pull_last(Generator& g) {
  scrub_stack();
  Generator last = std::move(g);
  return pull(last);
}

// Suspends, and leaves the handle for the program to resume.
inline std::coroutine_handle<> parked;
struct Park : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { parked = h; }
};
inline void unpark() { std::exchange(parked, nullptr).resume(); }
