// Stands in for the function WRAPPED of the C library, with `--wrap`. Like a mock that `main` sets up, it cannot be
// called before that.
#include <cstdlib>

extern "C" void mock() __asm__("__wrap_" WRAPPED);
void mock() { std::abort(); }
