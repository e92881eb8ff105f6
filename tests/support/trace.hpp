// Records the order of events, one character each.
#pragma once
#include <cstring>

#include "check.hpp"

inline char events[256];
inline std::size_t event_count;

inline void note(char event) noexcept { events[event_count++] = event; }
struct NoteAtExit {
  char event;
  ~NoteAtExit() { note(event); }
};

// Compares the events since the last call, and forgets them.
NOINLINE inline bool traced(const char* expected) noexcept {
  events[event_count] = 0;
  event_count = 0;
  if (std::strcmp(events, expected) == 0) return true;
  std::printf("traced %s\n", events);
  return false;
}
