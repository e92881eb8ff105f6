
// Ways to have many calls on the native stack at once.

// A level gets itself as an argument, since a lambda has no name.
template <class Level> inline void enter_level(void* level, u64 number) { (*(Level*)level)(*(Level*)level, number); }
OPAQUE void call_back(void (*function)(void*, u64), void* context, u64 number) { function(context, number); }

template <bool by_callback, class Level> inline void descend(Level&& level, u64 levels) {
  if (!levels) return;
  if constexpr (by_callback) call_back(enter_level<std::remove_reference_t<Level>>, &level, levels);
  else level(level, levels);
}

struct PassOn : std::suspend_always {
  Handle next;
  void await_suspend(Handle) const noexcept {
    if (Handle handle = next) resume_catching(handle);
    // Else the resumption could be a tail call.
    record(0);
  }
};
