// As much of the standard headers as the cases need on Windows, whose own are not at hand.
#pragma once

using size_t = decltype(sizeof 0);
using uintptr_t = size_t;

extern "C" {
void* malloc(size_t);
void free(void*);
void* memset(void*, int, size_t);
int strcmp(const char*, const char*);
int printf(const char*, ...);
int puts(const char*);
int fflush(void*);
[[noreturn]] void abort();
[[noreturn]] void exit(int);
}
inline constexpr void* stdout = nullptr;

namespace std {
using ::abort, ::exit, ::fflush, ::free, ::malloc, ::memset, ::printf, ::puts, ::size_t, ::strcmp, ::uintptr_t;
[[noreturn]] inline void _Exit(int status) { exit(status); }
template <class T> __remove_reference_t(T)&& move(T&& value) noexcept { return static_cast<__remove_reference_t(T)&&>(value); }
template <class T, class U = T> T exchange(T& place, U&& value) noexcept { T old = place; place = value; return old; }
template <class T> void swap(T& a, T& b) noexcept { T old = move(a); a = move(b); b = move(old); }
template <class T> constexpr bool is_void_v = __is_void(T);
template <class T, class U> constexpr bool is_same_v = __is_same(T, U);

template <class T> struct initializer_list {
  const T *first, *last;
  const T* begin() const noexcept { return first; }
  const T* end() const noexcept { return last; }
};
}

// The support headers mention these. A case that uses one does not link.
using pthread_t = void*;
int pthread_create(pthread_t*, void*, void* (*)(void*), void*);
int pthread_join(pthread_t, void**);

extern "C" void* VirtualAlloc(void*, size_t, unsigned, unsigned);
extern "C" int VirtualProtect(void*, size_t, unsigned, unsigned*);
enum { PROT_NONE = 1, PROT_READ = 0, PROT_WRITE = 4, MAP_PRIVATE = 0x1000, MAP_ANONYMOUS = 0x2000 };
inline constexpr void* MAP_FAILED = nullptr;
inline void* mmap(void* at, size_t size, int access, int kind, int, int) noexcept { return VirtualAlloc(at, size, kind, access); }
inline int mprotect(void* at, size_t size, int access) noexcept { unsigned old; return !VirtualProtect(at, size, access, &old); }
