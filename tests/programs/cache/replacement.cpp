// Each macro puts one function of the program in the place of a library's. All forward to glibc, so they may be mixed.
#include <cstddef>

#ifndef VISIBILITY
#define VISIBILITY "default"
#endif
#define DEFINE(result, name, symbol, parameters) \
  __attribute__((visibility(VISIBILITY))) result name parameters __asm__(symbol); \
  result name parameters

extern "C" void* __libc_malloc(std::size_t);
extern "C" void __libc_free(void*);

#ifdef NEW
DEFINE(void*, own_new, NEW, (std::size_t size)) { return __libc_malloc(size); }
#endif
#ifdef DELETE
DEFINE(void, own_delete, DELETE, (void* block)) { __libc_free(block); }
#endif
