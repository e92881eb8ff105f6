// As much of the standard headers as the cases need, for targets whose own are not at hand. `windows.cpp` or `bare.cpp`
// defines the functions. A case that uses one which the target lacks does not link.
#pragma once

using size_t = __SIZE_TYPE__;
using ptrdiff_t = __PTRDIFF_TYPE__;
using uintptr_t = __UINTPTR_TYPE__;
using intptr_t = __INTPTR_TYPE__;
using uint8_t = __UINT8_TYPE__;
using uint16_t = __UINT16_TYPE__;
using uint32_t = __UINT32_TYPE__;
using uint64_t = __UINT64_TYPE__;
using int8_t = __INT8_TYPE__;
using int16_t = __INT16_TYPE__;
using int32_t = __INT32_TYPE__;
using int64_t = __INT64_TYPE__;
#define UINTPTR_MAX __UINTPTR_MAX__
#define offsetof __builtin_offsetof

using pthread_t = void*;
struct pthread_attr_t { size_t stack_bytes; };
struct sem_t { void* handle; };
struct alignas(16) jmp_state { char registers[256]; };
using jmp_buf = jmp_state[1];
enum { PROT_NONE = 1, PROT_READ = 0, PROT_WRITE = 4, MAP_PRIVATE = 0x1000, MAP_ANONYMOUS = 0x2000 };
inline constexpr void *stdout = nullptr, *MAP_FAILED = nullptr;

extern "C" {
void* malloc(size_t) noexcept;
void* calloc(size_t, size_t) noexcept;
void* aligned_alloc(size_t, size_t) noexcept;
size_t malloc_usable_size(void*) noexcept;
void free(void*) noexcept;
void* memcpy(void*, const void*, size_t) noexcept;
void* memmove(void*, const void*, size_t) noexcept;
void* memset(void*, int, size_t) noexcept;
int memcmp(const void*, const void*, size_t) noexcept;
int strcmp(const char*, const char*) noexcept;
size_t strlen(const char*) noexcept;
char* strchr(const char*, int) noexcept;
void qsort(void*, size_t, size_t, int (*)(const void*, const void*));
int snprintf(char*, size_t, const char*, ...) asm("_snprintf");
int printf(const char*, ...);
int puts(const char*);
int fflush(void*);
[[noreturn]] void abort() noexcept;
[[noreturn]] void exit(int) noexcept;

void* mmap(void*, size_t, int, int, int, int) noexcept;
int mprotect(void*, size_t, int) noexcept;
int munmap(void*, size_t) noexcept;
inline int pthread_attr_init(pthread_attr_t* attributes) noexcept { return attributes->stack_bytes = 0; }
inline int pthread_attr_setstacksize(pthread_attr_t* attributes, size_t bytes) noexcept { return !(attributes->stack_bytes = bytes); }
pthread_t pthread_self() noexcept;
int pthread_create(pthread_t*, pthread_attr_t*, void* (*)(void*), void*) noexcept;
int pthread_join(pthread_t, void**) noexcept;
int sem_init(sem_t*, int, unsigned) noexcept;
int sem_post(sem_t*) noexcept;
int sem_wait(sem_t*) noexcept;

// Given no frame to unwind to, Windows jumps as Linux does: it runs no destructors.
__attribute__((returns_twice)) int save_registers(jmp_buf, void* frame) noexcept asm("_setjmp");
#define setjmp(state) save_registers(state, nullptr)
[[noreturn]] void longjmp(jmp_buf, int) noexcept;
}

inline void* operator new(size_t, void* place) noexcept { return place; }

namespace std {
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;
using ::intptr_t, ::jmp_buf, ::ptrdiff_t, ::size_t, ::uintptr_t;
using ::abort, ::aligned_alloc, ::exit, ::fflush, ::free, ::longjmp, ::malloc, ::printf, ::puts;
using ::calloc, ::memcmp, ::memcpy, ::memmove, ::memset, ::qsort, ::snprintf, ::strchr, ::strcmp, ::strlen;
[[noreturn]] inline void _Exit(int status) noexcept { exit(status); }
[[noreturn]] inline void terminate() noexcept { abort(); }
enum class align_val_t : size_t {};
inline constexpr struct nothrow_t {} nothrow;
struct exception { virtual ~exception() = default; };

template <class T> __remove_reference_t(T)&& move(T&& value) noexcept { return static_cast<__remove_reference_t(T)&&>(value); }
template <class T> T&& forward(__remove_reference_t(T)& value) noexcept { return static_cast<T&&>(value); }
template <class T, class U = T> T exchange(T& place, U&& value) noexcept { T old = std::move(place); place = std::forward<U>(value); return old; }
template <class T> void swap(T& a, T& b) noexcept { T old = std::move(a); a = std::move(b); b = std::move(old); }
template <class T> constexpr bool is_void_v = __is_void(T);
template <class T, class U> constexpr bool is_same_v = __is_same(T, U);

template <class T> struct initializer_list {
  const T *first, *last;
  const T* begin() const noexcept { return first; }
  const T* end() const noexcept { return last; }
  size_t size() const noexcept { return last - first; }
};
}
inline void* operator new(size_t size, const std::nothrow_t&) noexcept { return malloc(size); }

#ifdef _WIN32
void __ExceptionPtrCopy(void*, const void*) noexcept;
void __ExceptionPtrAssign(void*, const void*) noexcept;
void __ExceptionPtrDestroy(void*) noexcept;
void __ExceptionPtrCurrentException(void*) noexcept;
[[noreturn]] void __ExceptionPtrRethrow(const void*);
extern "C" int __uncaught_exceptions() noexcept;

namespace std {
struct exception_ptr {
  void *record = nullptr, *count = nullptr;
  exception_ptr(decltype(nullptr) = nullptr) noexcept {}
  exception_ptr(const exception_ptr& other) noexcept { __ExceptionPtrCopy(this, &other); }
  exception_ptr& operator=(const exception_ptr& other) noexcept { return __ExceptionPtrAssign(this, &other), *this; }
  ~exception_ptr() { __ExceptionPtrDestroy(this); }
  explicit operator bool() const noexcept { return record; }
};
inline exception_ptr current_exception() noexcept { exception_ptr held; __ExceptionPtrCurrentException(&held); return held; }
[[noreturn]] inline void rethrow_exception(exception_ptr held) { __ExceptionPtrRethrow(&held); }
#ifdef __cpp_exceptions
template <class T> exception_ptr make_exception_ptr(T value) noexcept { try { throw value; } catch (...) { return current_exception(); } }
#endif
inline int uncaught_exceptions() noexcept { return __uncaught_exceptions(); }
}
#else
// Nothing can throw.
namespace std {
struct exception_ptr {
  exception_ptr(decltype(nullptr) = nullptr) noexcept {}
  explicit operator bool() const noexcept { return false; }
};
inline exception_ptr current_exception() noexcept { return nullptr; }
[[noreturn]] inline void rethrow_exception(exception_ptr) { abort(); }
}
#endif
