// What Microsoft's static libraries would add to a program, and the rest of `libc.hpp` in terms of Windows.
#include "libc.hpp"

extern "C" {
void* VirtualAlloc(void*, size_t, unsigned, unsigned) noexcept;
int VirtualProtect(void*, size_t, unsigned, unsigned*) noexcept;
void* CreateThread(void*, size_t, void* (*)(void*), void*, unsigned, unsigned*) noexcept;
void* CreateSemaphoreA(void*, long, long, const char*) noexcept;
int ReleaseSemaphore(void*, long, long*) noexcept;
unsigned WaitForSingleObject(void*, unsigned) noexcept;
int VirtualFree(void*, size_t, unsigned) noexcept;
unsigned GetCurrentThreadId() noexcept;
size_t _msize(void*) noexcept;
}

constexpr unsigned FOR_EVER = -1, RELEASE = 0x8000, WHOLE_STACK = 0x10000;

void* mmap(void* at, size_t size, int access, int kind, int, int) noexcept { return VirtualAlloc(at, size, kind, access); }
int mprotect(void* at, size_t size, int access) noexcept { unsigned old; return !VirtualProtect(at, size, access, &old); }
int munmap(void* at, size_t) noexcept { return !VirtualFree(at, 0, RELEASE); }
// Windows cannot `free` its own aligned blocks, so this waits for one that is aligned by chance.
void* aligned_alloc(size_t align, size_t size) noexcept {
  for (size_t more = 0;; more += 16)
    if (void* block = malloc(size + more % align); reinterpret_cast<uintptr_t>(block) % align == 0) return block;
}
pthread_t pthread_self() noexcept { return reinterpret_cast<void*>(uintptr_t{GetCurrentThreadId()}); }
size_t malloc_usable_size(void* block) noexcept { return _msize(block); }
int pthread_create(pthread_t* thread, pthread_attr_t* attributes, void* (*run)(void*), void* argument) noexcept {
  return !(*thread = CreateThread(nullptr, attributes ? attributes->stack_bytes : 0, run, argument, WHOLE_STACK, nullptr));
}
int pthread_join(pthread_t thread, void**) noexcept { return WaitForSingleObject(thread, FOR_EVER); }
int sem_init(sem_t* sem, int, unsigned count) noexcept { return !(sem->handle = CreateSemaphoreA(nullptr, count, 1 << 30, nullptr)); }
int sem_post(sem_t* sem) noexcept { return !ReleaseSemaphore(sem->handle, 1, nullptr); }
int sem_wait(sem_t* sem) noexcept { return WaitForSingleObject(sem->handle, FOR_EVER); }

// The linker sorts the sections of a group by what follows the `$`.
using Constructor = void (*)();
__attribute__((section(".CRT$XCA"))) extern const Constructor before_constructors = nullptr;
__attribute__((section(".CRT$XCZ"))) extern const Constructor after_constructors = nullptr;
__attribute__((section(".tls"))) char before_thread_locals = 0;
__attribute__((section(".tls$ZZZ"))) char after_thread_locals = 0;

int main();
extern "C" {
unsigned _tls_index;
extern const struct { void *start, *end, *index, *callbacks; unsigned zeros, flags; } _tls_used = {
    &before_thread_locals, &after_thread_locals, &_tls_index};
__attribute__((used)) int _fltused;

void mainCRTStartup() {
  for (const Constructor* volatile next = &before_constructors; next != &after_constructors; next = next + 1)
    if (*next) (*next)();
  exit(main());
}
// No global is destroyed.
int atexit(void (*)()) { return 0; }
void __std_terminate() { abort(); }
}
void* type_info_vtable asm("??_7type_info@@6B@");

__attribute__((weak)) void* operator new(size_t size) { return malloc(size); }
__attribute__((weak)) void operator delete(void* block) noexcept { free(block); }
__attribute__((weak)) void operator delete(void* block, size_t) noexcept { operator delete(block); }
__attribute__((weak)) void* operator new(size_t size, std::align_val_t align) { return aligned_alloc(size_t(align), size); }
__attribute__((weak)) void operator delete(void* block, size_t, std::align_val_t) noexcept { free(block); }
