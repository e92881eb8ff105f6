// What Microsoft's static libraries would add to a program. It runs no constructors of globals.
#include "libc.hpp"

int main();
extern "C" void mainCRTStartup() { exit(main()); }
extern "C" void __std_terminate() { abort(); }
extern "C" { int _fltused; }
void* type_info_vtable asm("??_7type_info@@6B@");

__attribute__((weak)) void* operator new(size_t size) { return malloc(size); }
__attribute__((weak)) void operator delete(void* block) noexcept { free(block); }
__attribute__((weak)) void operator delete(void* block, size_t) noexcept { operator delete(block); }
