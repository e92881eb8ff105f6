// An inline function with a static table of its own labels. The unused parameter makes the code of an
// internal copy differ from that of the shared one.
inline long interpret(const char*, const unsigned char* code, long step, long value) {
  static void* const table[] = {&&add, &&twice, &&stop};
  goto* table[*code++];
add:
  value += step;
  goto* table[*code++];
twice:
  value *= 2;
  goto* table[*code++];
stop:
  return value;
}
long interpret_elsewhere(const unsigned char* code, long step, long value);
