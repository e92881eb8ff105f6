/* What the example client does not reach: buffers, the list of options, and misuse. Reads counter.ll. */
#include <assert.h>
#include <corolith.h>
#include <stdio.h>
#include <string.h>

static void check_failure(corolith_result *result, const char *cause) {
  assert(!corolith_result_succeeded(result) && !corolith_result_output(result, NULL));
  assert(corolith_result_coroutine_count(result) == 0 && corolith_result_diagnostic_count(result) == 1);
  assert(!strcmp(corolith_result_diagnostic(result, 0)->severity, "error"));
  assert(strstr(corolith_result_diagnostic(result, 0)->message, cause));
  assert(strstr(corolith_result_json(result), cause) && !corolith_result_diagnostic(result, 1));
  corolith_result_dispose(result);
}

int main(void) {
  static char input[1 << 16];
  size_t size = fread(input, 1, sizeof input, stdin), count = 0;

  corolith_options *options = corolith_options_create();
  for (const corolith_option *option; (option = corolith_option_at(count)); ++count)
    assert(*option->help && !corolith_options_set(options, option->name, option->default_value));
  assert(count >= 3);
  assert(strstr(corolith_options_set(options, "level", "9"), "not '9'"));
  assert(!corolith_options_set(options, "alloca-allocator", "side_allocate"));

  corolith_result *bitcode = corolith_lower_buffer(input, size, NULL, COROLITH_BITCODE, options);
  assert(corolith_result_succeeded(bitcode) && corolith_result_coroutine_count(bitcode) == 1);
  const corolith_coroutine *counter = corolith_result_coroutine(bitcode, 0);
  assert(!strcmp(counter->symbol, "counter") && counter->align == 8 && counter->suspend_count == 1);
  assert(!counter->location.file);
  const corolith_slot *last = corolith_result_slot(bitcode, 0, counter->slot_count - 1);
  assert(last->offset + last->size == counter->size && last->reason);
  assert(!corolith_result_slot(bitcode, 0, counter->slot_count) && !corolith_result_slot(bitcode, 1, 0));
  assert(!corolith_result_coroutine(bitcode, 1));
  assert(strstr(corolith_result_json(bitcode), "\"symbol\":\"counter\""));

  const char *bytes = corolith_result_output(bitcode, &size);
  assert(!memcmp(bytes, "BC", 2));
  corolith_result *text = corolith_lower_buffer(bytes, size, NULL, COROLITH_TEXT, NULL);
  bytes = corolith_result_output(text, &size);
  assert(strlen(bytes) == size && strstr(bytes, "@side_allocate"));
  corolith_result_dispose(text);
  corolith_result_dispose(bitcode);
  corolith_options_dispose(options);

  corolith_result *bad = corolith_lower_buffer("\n  nonsense", 11, "bad.ll", COROLITH_TEXT, NULL);
  corolith_location place = corolith_result_diagnostic(bad, 0)->location;
  assert(!strcmp(place.file, "bad.ll") && place.line == 2 && place.column == 3);
  check_failure(bad, "expected top-level entity");
  check_failure(corolith_lower_module(NULL, NULL, NULL), "the module is null");
  check_failure(corolith_lower_buffer(NULL, 0, NULL, COROLITH_TEXT, NULL), "the input is null");
  check_failure(corolith_lower_buffer("", 0, NULL, (corolith_format)7, NULL), "7 is not a corolith_format");
  corolith_result_dispose(NULL);
  corolith_options_dispose(NULL);
  puts("ok");
}
