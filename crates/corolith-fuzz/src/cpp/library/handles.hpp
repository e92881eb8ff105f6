
// What can be done with a bare handle.

inline void step(Handle handle) { if (handle && !handle.done()) handle.resume(); }
inline void wake(int slot) { if (Handle handle = take(world.slots[slot])) handle.resume(); }
inline void keep(Handle handle) {
  Handle old = world.kept;
  world.kept = handle;
  if (old) old.destroy();
}
inline void forget_parked() { for (int i = 0; i < slot_count - 1; ++i) world.slots[i] = nullptr; }
inline void keep_parked() {
  for (int i = 0; i < slot_count - 1; ++i)
    if (world.slots[i]) return keep(take(world.slots[i]));
}
inline u64 status(Handle handle) noexcept { return handle ? 1 + handle.done() : 0; }
// A branch shows an undefined answer that arithmetic hides. A trap, unlike `fail`, is no unknown code.
inline void expect_done(Handle handle, bool done) noexcept { if (handle.done() != done) __builtin_trap(); }

template <bool of_parent> struct FindHandle : std::suspend_always {
  Handle found;
  template <class P> bool await_suspend(std::coroutine_handle<P> self) noexcept {
    if constexpr (of_parent) found = self.promise().parent;
    else found = self;
    return false;
  }
  Handle await_resume() const noexcept { return found; }
};
using OwnHandle = FindHandle<false>;
using ParentHandle = FindHandle<true>;

struct Listener {
  explicit Listener(Handle handle) noexcept { world.listener = handle; }
  ~Listener() { world.listener = nullptr; }
};
inline void interrupt() { if (Handle handle = take(world.listener)) handle.resume(); }

// The start of a frame, as every compiler lays it out.
struct HandmadeFrame {
  void (*resume)(HandmadeFrame*);
  void (*destroy)(HandmadeFrame*);
  Handle handle() noexcept { return Handle::from_address(this); }
};
