// A shared object makes frames on a thread that outlives it. `dlclose` must really unload it, and the thread must end.
#include "check.hpp"
#include <dlfcn.h>
#include <initializer_list>

constexpr auto path = "./libprobe.so";

static void* use_and_close(void* in_namespace) {
  void* library = in_namespace ? dlmopen(LM_ID_NEWLM, path, RTLD_NOW) : dlopen(path, RTLD_NOW | RTLD_GLOBAL);
  CHECK(library);
  ((void (*)())dlsym(library, "probe"))();
  // A namespace has a C library of its own.
  ((int (*)(FILE*))dlsym(library, "fflush"))(nullptr);
  CHECK(dlclose(library) == 0 && !dlopen(path, RTLD_NOW | RTLD_NOLOAD));
  return nullptr;
}

int main() {
  for (bool in_namespace : {false, false, true}) {
    pthread_t thread;
    CHECK(pthread_create(&thread, nullptr, use_and_close, (void*)in_namespace) == 0);
    CHECK(pthread_join(thread, nullptr) == 0);
  }
}
