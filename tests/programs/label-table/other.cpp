#include "interpreter.hpp"

long interpret_elsewhere(const unsigned char* code, long step, long value) { return interpret("", code, step, value); }
