// Prints whether freed frames are kept. With -DLIBRARY, `host.cpp` has the `main`.
#include "frames.hpp"

extern "C" void probe() { std::puts(keeps_frames() ? "on" : "off"); }

#ifndef LIBRARY
int main() { probe(); }
#endif
