
// Numbers, and objects that trace what happens to them.

// A program of several files is this one text, compiled once with each -DFILE_NUMBER.
#ifdef FILE_NUMBER
#define IN_FILE(number) (FILE_NUMBER == number)
#define LOCAL inline
#else
#define IN_FILE(number) 1
#define LOCAL static
#endif

#ifndef __clang__
#define __builtin_assume_separate_storage(first, second)
#endif

template <class T> inline T take(T& from) noexcept { T value = from; from = {}; return value; }
#define MOVE(x) static_cast<std::remove_reference_t<decltype(x)>&&>(x)
#define NOINLINE __attribute__((noinline))

template <class T> inline T narrow(u64 value) noexcept { return (T)value; }
template <> inline float narrow(u64 value) noexcept { return (float)(value & 0xFFFF) * 1.5f; }
template <> inline double narrow(u64 value) noexcept { return (double)(value & 0xFFFFFFFF) * 1.5; }
template <> inline long double narrow(u64 value) noexcept { return narrow<double>(value); }

template <class T> inline void fill(T* to, u64 len, u64 first) noexcept {
  for (u64 i = 0; i < len; ++i) to[i] = narrow<T>(first + i * 7);
}
template <class T> LOCAL NOINLINE void fill_outlined(T* to, u64 len, u64 first) noexcept { fill(to, len, first); }
template <class T> LOCAL NOINLINE u64 digest(const T* from, u64 len) noexcept {
  u64 sum = 0;
  for (u64 i = 0; i < len; ++i) sum = sum * 31 + (u64)from[i];
  return sum;
}

struct Pair {
  u64 first, second;
  u64 mix() const noexcept { return first * 31 + second; }
};

struct Record { u64 items[4]; };
inline Record make_record(u64 first) noexcept { return {{first, first + 7, first + 14, first + 21}}; }

template <void trace(u64) noexcept> struct Traced {
  struct Guard {
    u64 id;
    explicit Guard(u64 id) noexcept : id(id) { trace(id); }
    ~Guard() { trace(~id); }
  };
  // Silent until it is moved, because the order in which arguments are made is unspecified.
  struct Token {
    u64 id;
    bool owns = true;
    explicit Token(u64 id) noexcept : id(id) {}
    Token(Token&& from) noexcept : id(from.id), owns(take(from.owns)) { trace(id); }
    ~Token() { if (owns) trace(~id); }
  };
  template <class T> struct Watch {
    T* watched;
    ~Watch() { trace((u64)*watched); }
  };
};
namespace inline_trace {
inline void trace(u64 event) noexcept { record(event); }
using Objects = Traced<record>;
}
namespace opaque_trace {
inline void trace(u64 event) noexcept { record_opaquely(event); }
using Objects = Traced<record_opaquely>;
}

template <class T> struct Exposure {
  static u64 bump(void* element) noexcept {
    u64 old = (u64)*(T*)element;
    *(T*)element = narrow<T>(old + 1);
    return old;
  }
  explicit Exposure(T* element) noexcept { world.exposed = element, world.bump_exposed = bump; }
  ~Exposure() { world.exposed = nullptr; }
};

inline bool precedes(const void* first, const void* second) noexcept { return (u64)first < (u64)second; }

// Each kind gives back the number that it was made from, but only through its own virtual table.
struct Base {
  u64 shifted;
  virtual u64 number() const noexcept = 0;
};
template <u64 kind> struct Derived : Base {
  explicit Derived(u64 number) noexcept requires(kind == 0) { shifted = number; }
  NOINLINE explicit Derived(u64 number) noexcept requires(kind != 0) { shifted = number + kind; }
  NOINLINE u64 number() const noexcept override { return shifted - kind; }
};
inline u64 ask(const Base& object) noexcept { return world.escaped = &object, object.number(); }

// All files share the table, so it must match the copy of the function that each one calls. The
// unused parameter lets the optimiser give a private copy another convention.
template <u64 seed> inline u64 dispatch(const char*, u64 code, u64 value) noexcept {
  static void* const labels[] = {&&add, &&triple, &&stop};
  u64 bits = code % 16 + 16;
  goto* labels[bits % 2];
add:
  value += code, bits /= 2;
  goto* labels[bits > 1 ? bits % 2 : 2];
triple:
  value *= 3, bits /= 2;
  goto* labels[bits > 1 ? bits % 2 : 2];
stop:
  return value;
}
