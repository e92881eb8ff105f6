
// Ways for the program's own code to run where no call of it is written.

using Hook = void() noexcept;

template <class Code> struct Deferred {
  Code code;
  ~Deferred() { code(); }
};
template <class Code> Deferred(Code) -> Deferred<Code>;

template <Hook hook> struct HookedError : Error {
  ~HookedError() { hook(); }
};

template <Hook hook> struct Pool {};
template <Hook hook> NOINLINE void* operator new(u64, Pool<hook>) noexcept { return hook(), &world.pool; }

inline void* arm(bool armed) noexcept { return world.armed = armed, world.landing; }

struct Arena {
  u64 start = heap::position();
  ~Arena() { heap::reset(start); }
};
