// Loads a pass plugin as clang does, and asks it for its description.
#include <dlfcn.h>
#include <stdio.h>

struct Description {
  void *words[5];
};

int main(int count, char **arguments) {
  void *plugin = dlopen(arguments[1], RTLD_LAZY | RTLD_GLOBAL);
  if (!plugin) {
    fprintf(stderr, "%s\n", dlerror());
    return 2;
  }
  ((struct Description (*)(void))dlsym(plugin, "llvmGetPassPluginInfo"))();
}
