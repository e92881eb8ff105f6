/* A client of the installed C library, which needs nothing of LLVM's to build. */
#include <corolith.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  const char *module = "define void @f() { ret void }";
  corolith_result *result = corolith_lower_buffer(module, strlen(module), NULL, COROLITH_TEXT, NULL);
  puts(corolith_result_succeeded(result) ? "ok" : corolith_result_json(result));
  corolith_result_dispose(result);
}
