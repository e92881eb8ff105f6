// The runtime of a program that has no C library, no threads and no unwinder. It asks its host only to print and to exit.
#include "libc.hpp"

#ifdef __wasm__
// `node.mjs` provides these.
__attribute__((import_name("print"))) void print(const char*, size_t);
extern "C" __attribute__((import_name("exit"))) void exit(int) noexcept;
#else
#if defined(__arm__)
#define REGISTERS "r4", "r0", "r1", "r2"
// Thumb code may keep its frame pointer in r7.
#define SYSTEM_CALL "push {r7}; mov r7, r4; svc 0; pop {r7}"
#elif defined(__mips__)
#define REGISTERS "$2", "$4", "$5", "$6"
#define SYSTEM_CALL "addiu $2, $2, 4000; syscall"
#elif defined(__powerpc__)
#define REGISTERS "r0", "r3", "r4", "r5"
#define SYSTEM_CALL "sc"
#endif
#define BIND(...) BIND_EACH(__VA_ARGS__)
#define BIND_EACH(N, A, B, C) register long n asm(N) = number, a asm(A) = first, b asm(B) = second, c asm(C) = third
enum { EXIT = 1, WRITE = 4 };

// The kernel may change any register that a call may.
__attribute__((noinline)) void call_linux(long number, long first, long second = 0, long third = 0) {
  BIND(REGISTERS);
  asm volatile(SYSTEM_CALL : "+r"(n), "+r"(a), "+r"(b), "+r"(c) : : "memory");
}
static void print(const char* text, size_t length) { call_linux(WRITE, 1, reinterpret_cast<long>(text), length); }
void exit(int status) noexcept { for (;;) call_linux(EXIT, status); }
#endif

int main();
extern "C" void _start() { exit(main()); }
void abort() noexcept { exit(1); }

int puts(const char* text) { return print(text, strlen(text)), print("\n", 1), 0; }
// A failed check prints its line and its text. This shows only that one has failed.
int printf(const char* format, ...) { return puts(format); }
int fflush(void*) { return 0; }

// The optimiser would have these call themselves.
#pragma clang optimize off
size_t strlen(const char* text) noexcept { size_t length = 0; while (text[length]) ++length; return length; }
void* memset(void* to, int byte, size_t size) noexcept { while (size--) static_cast<char*>(to)[size] = byte; return to; }
void* memcpy(void* to, const void* from, size_t size) noexcept {
  while (size--) static_cast<char*>(to)[size] = static_cast<const char*>(from)[size];
  return to;
}
#ifdef __arm__
extern "C" void __aeabi_memset8(void* to, size_t size, int byte) { while (size--) static_cast<char*>(to)[size] = byte; }
// Thumb-1 has no atomic instructions.
int fetch_add(int* at, int more) asm("__atomic_fetch_add_4"), fetch_sub(int* at, int less) asm("__atomic_fetch_sub_4");
int load(int* at) asm("__atomic_load_4");
int fetch_add(int* at, int more) { return std::exchange(*at, *at + more); }
int fetch_sub(int* at, int less) { return fetch_add(at, -less); }
int load(int* at) { return *at; }
#endif
#pragma clang optimize on

// There is a list of freed blocks for each multiple of 16 bytes.
struct alignas(16) Block { Block *next, **list; };
// Bytes, since clang takes seconds over so many structs.
alignas(Block) static char heap[160 << 20];
static Block* freed[1024];
static size_t used;

void* malloc(size_t size) noexcept {
  size_t units = (size + sizeof(Block) - 1) / sizeof(Block);
  if (units >= sizeof freed / sizeof *freed) abort();
  Block* block = freed[units];
  if (!block) {
    block = reinterpret_cast<Block*>(heap + used);
    used += (1 + units) * sizeof(Block);
    if (used > sizeof heap) abort();
    block->list = &freed[units];
  }
  freed[units] = block->next;
  return block + 1;
}
void free(void* memory) noexcept {
  if (!memory) return;
  Block* block = static_cast<Block*>(memory) - 1;
  block->next = std::exchange(*block->list, block);
}

__attribute__((weak)) void* operator new(size_t size) { return malloc(size); }
__attribute__((weak)) void operator delete(void* block) noexcept { free(block); }
__attribute__((weak)) void operator delete(void* block, size_t) noexcept { operator delete(block); }
