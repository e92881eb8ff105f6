/* Lowers a module in place through Corolith's C API, prints each frame, and writes the result.
 *
 *     cc examples/c-client/frames.c -Iinclude $(llvm-config-22 --cflags --ldflags) -o frames \
 *        -Ltarget/release -Wl,-rpath,"$PWD/target/release" -lcorolith_plugin -lLLVM-22
 *     ./frames in.ll out.ll level=2 keep-index
 */
#include <corolith.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void fail(const char *what, const char *cause) {
  fprintf(stderr, "frames: %s: %s\n", what, cause);
  exit(1);
}

static corolith_options *read_options(char **settings) {
  corolith_options *options = corolith_options_create();
  for (; *settings; ++settings) {
    char *value = strchr(*settings, '=');
    if (value)
      *value++ = '\0';
    const char *error = corolith_options_set(options, *settings, value);
    if (error)
      fail("bad option", error);
  }
  return options;
}

/* A real front end builds its module instead. */
static LLVMModuleRef read_module(LLVMContextRef context, const char *path) {
  LLVMMemoryBufferRef buffer;
  LLVMModuleRef module = NULL;
  char *error;
  if (LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &error) ||
      LLVMParseIRInContext2(context, buffer, &module, &error))
    fail(path, error);
  LLVMDisposeMemoryBuffer(buffer);
  return module;
}

static void print_diagnostics(const corolith_result *result, const char *input) {
  for (size_t index = 0; index < corolith_result_diagnostic_count(result); ++index) {
    const corolith_diagnostic *diagnostic = corolith_result_diagnostic(result, index);
    if (diagnostic->location.file)
      fprintf(stderr, "%s:%u", diagnostic->location.file, diagnostic->location.line);
    else
      fputs(input, stderr);
    fprintf(stderr, ": %s: %s\n", diagnostic->severity, diagnostic->message);
  }
}

static void print_frames(const corolith_result *result) {
  for (size_t index = 0; index < corolith_result_coroutine_count(result); ++index) {
    const corolith_coroutine *coroutine = corolith_result_coroutine(result, index);
    printf("%s: %s, %llu bytes\n", coroutine->name, coroutine->abi, (unsigned long long)coroutine->size);
    for (size_t number = 0; number < coroutine->slot_count; ++number) {
      const corolith_slot *slot = corolith_result_slot(result, index, number);
      printf("  %llu+%llu %s %s\n", (unsigned long long)slot->offset, (unsigned long long)slot->size, slot->kind,
             slot->name ? slot->name : "-");
    }
  }
}

int main(int argc, char **argv) {
  if (argc < 3)
    fail("usage", "frames INPUT OUTPUT [NAME=VALUE]...");
  corolith_options *options = read_options(argv + 3);
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = read_module(context, argv[1]);

  corolith_result *result = corolith_lower_module(module, NULL, options);
  print_diagnostics(result, argv[1]);
  print_frames(result);
  bool succeeded = corolith_result_succeeded(result);
  char *error;
  if (succeeded && LLVMPrintModuleToFile(module, argv[2], &error))
    fail(argv[2], error);

  corolith_result_dispose(result);
  corolith_options_dispose(options);
  LLVMDisposeModule(module);
  LLVMContextDispose(context);
  return !succeeded;
}
