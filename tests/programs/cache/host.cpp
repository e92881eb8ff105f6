// The `main` for a `probe.cpp` that is built apart. KEYS is how many keys of threads may be taken before it.
#include "check.hpp"

extern "C" void probe();

int main() {
#ifdef KEYS
  pthread_key_t first_free;
  CHECK(pthread_key_create(&first_free, nullptr) == 0 && first_free <= KEYS);
#endif
  probe();
}
