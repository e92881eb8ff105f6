/* Corolith's C API: lowers LLVM coroutines in process. See docs/front-ends.md.
 *
 * Link with -lcorolith, which brings LLVM along. pkg-config knows it as libcorolith, and CMake as
 * Corolith::library. Threads may lower at the same time, each in a context of its own. No pointer may be
 * NULL unless its comment says so.
 */
#ifndef COROLITH_H
#define COROLITH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What LLVMModuleRef and LLVMTargetMachineRef point to, so that this header needs none of LLVM's. */
struct LLVMOpaqueModule;
struct LLVMOpaqueTargetMachine;

/* Options */

typedef struct corolith_options corolith_options;

typedef struct {
  const char *name;
  const char *default_value;
  const char *help;
} corolith_option;

/* Describes every option but "level", from index 0 until it returns NULL. The result is static. */
const corolith_option *corolith_option_at(size_t index);

/* Makes a set of options, all at their defaults. */
corolith_options *corolith_options_create(void);

/* Sets an option, or "level": one of "0" (the default), "1", "2", "3", "s" and "z". A boolean option takes
 * "true" or "false"; NULL or "" turns it on. Returns NULL, or for an unknown name or a bad value a
 * message, which lasts until `options` is next set or disposed of. */
const char *corolith_options_set(corolith_options *options, const char *name, const char *value);

/* `options` may be NULL. */
void corolith_options_dispose(corolith_options *options);

/* Lowering. Both functions always return a result, and take NULL `options` for the defaults. */

typedef struct corolith_result corolith_result;

typedef enum { COROLITH_TEXT = 0, COROLITH_BITCODE = 1 } corolith_format;

/* Lowers every coroutine in `module` in place, and optimises it. The caller keeps the module and the
 * machine, and no other thread may use them or the module's context meanwhile. If `machine` is NULL, one
 * is made from the module's triple. The context's diagnostic handler is set aside during the call.
 *
 * Optimisation may delete any function, block or instruction, so look them up again afterwards. After a
 * failure the module is fit only to be printed or disposed of. */
corolith_result *corolith_lower_module(struct LLVMOpaqueModule *module, struct LLVMOpaqueTargetMachine *machine,
                                       const corolith_options *options);

/* The same for `size` bytes of text or bitcode. `name`, which may be NULL, stands for them in diagnostics.
 * `format` is that of corolith_result_output. */
corolith_result *corolith_lower_buffer(const void *input, size_t size, const char *name, corolith_format format,
                                       const corolith_options *options);

/* Results. All that an accessor returns belongs to the result. An index out of range gives NULL. */

/* `file` is NULL if the place is unknown, and `column` is 0 if only the line is known. */
typedef struct {
  const char *file;
  uint32_t line;
  uint32_t column;
} corolith_location;

typedef struct {
  const char *symbol;
  const char *name; /* The symbol, demangled. */
  const char *abi;  /* "switch", "retcon", "retcon-once" or "async". */
  uint64_t size;    /* The bytes that one instance asks of its allocator, buffer or async context. */
  uint64_t align;
  size_t suspend_count;
  size_t slot_count;
  corolith_location location;
} corolith_coroutine;

/* Slots are ordered by offset and cover every byte. Those that overlap are never live together. */
typedef struct {
  uint64_t offset;
  uint64_t size;
  const char *kind;           /* "header", "promise", "index", "value", "local", "embedded" or "padding". */
  const char *name;           /* May be NULL. */
  const char *type;           /* May be NULL. */
  const char *reason;         /* Why it is kept. */
  corolith_location location; /* The place that the reason speaks of. */
} corolith_slot;

typedef struct {
  const char *severity; /* "error" or "warning". */
  const char *message;
  corolith_location location;
} corolith_diagnostic;

/* If false, at least one diagnostic is an error, and the result holds nothing else. */
bool corolith_result_succeeded(const corolith_result *result);

/* The module from a corolith_lower_buffer that succeeded, or else NULL. A NUL follows it, which `*size`
 * does not count. `size` may be NULL. */
const char *corolith_result_output(const corolith_result *result, size_t *size);

size_t corolith_result_coroutine_count(const corolith_result *result);
const corolith_coroutine *corolith_result_coroutine(const corolith_result *result, size_t index);
const corolith_slot *corolith_result_slot(const corolith_result *result, size_t coroutine, size_t index);

size_t corolith_result_diagnostic_count(const corolith_result *result);
const corolith_diagnostic *corolith_result_diagnostic(const corolith_result *result, size_t index);

/* The whole report. It also has each suspend, each slot's live ranges, and the calls of coroutines. */
const char *corolith_result_json(const corolith_result *result);

/* `result` may be NULL. */
void corolith_result_dispose(corolith_result *result);

#ifdef __cplusplus
}
#endif

#endif
