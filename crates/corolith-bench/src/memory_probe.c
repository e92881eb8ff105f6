// Preloaded into a benchmark, this counts its heap allocations and reports them at exit.
// It sits below operator new because some libraries take their frames straight from malloc.
#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static atomic_size_t allocations, bytes;

static size_t counted(size_t size) {
  allocations += 1;
  bytes += size;
  return size;
}

void *malloc(size_t size) { return __libc_malloc(counted(size)); }
void *realloc(void *block, size_t size) { return __libc_realloc(block, counted(size)); }
void *memalign(size_t alignment, size_t size) { return __libc_memalign(alignment, counted(size)); }
void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

void *calloc(size_t count, size_t size) {
  counted(count * size);
  return __libc_calloc(count, size);
}

int posix_memalign(void **result, size_t alignment, size_t size) {
  void *block = memalign(alignment, size);
  if (!block) return ENOMEM;
  *result = block;
  return 0;
}

// Runs after the shared libraries' initialisers and before the program's. What they and stdio
// allocate is left out, so that a program that allocates nothing reports zero.
__attribute__((constructor)) static void start(void) {
  static char stdout_buffer[BUFSIZ];
  setvbuf(stdout, stdout_buffer, _IOFBF, sizeof stdout_buffer);
  allocations = 0;
  bytes = 0;
}

// Not getrusage, whose maximum includes the process as it was before exec.
static size_t peak_resident_kib(void) {
  size_t kib = 0;
  FILE *status = fopen("/proc/self/status", "r");
  if (!status) return 0;
  for (char line[256]; fgets(line, sizeof line, status);) sscanf(line, "VmHWM: %zu", &kib);
  fclose(status);
  return kib;
}

__attribute__((destructor)) static void report(void) {
  // Read the counters first: opening a file allocates.
  size_t final_allocations = allocations, final_bytes = bytes;
  fprintf(stderr, "\nmemory-probe: %zu %zu %zu\n", final_allocations, final_bytes, peak_resident_kib() * 1024);
}
