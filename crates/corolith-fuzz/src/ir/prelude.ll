; Build with the run-time support that `corolith-fuzz --print-runtime` prints:
;   clang++-22 -std=c++20 cases.ll runtime.cpp

%Run = type { i64, i64 }
%Case = type { i64, ptr, ptr, i32 }
; An async function pointer: the function's offset, and the size of its context.
%Descriptor = type <{ i32, i32 }>
; The start of an async context: the caller's context, where to return, and where to wake up.
%Header = type { ptr, ptr, ptr }

declare void @observe(i64)
declare i64 @hide(i64)
declare ptr @expose(ptr, i64)
declare void @touch(ptr, i64)
declare void @scrub()
declare ptr @allocate(i64)
declare ptr @allocate_aligned(i64, i64)
declare ptr @allocate_context(ptr, i64)
declare ptr @relocate(ptr)
declare void @release(ptr)
declare void @enqueue(ptr, ptr, i64)
declare void @run_tasks(ptr, i64, i64)

define weak swiftcc void @throw(i64 %word, ptr swifterror %error) {
  %old = load ptr, ptr %error
  %event = ptrtoint ptr %old to i64
  call void @observe(i64 %event)
  %new = inttoptr i64 %word to ptr
  store ptr %new, ptr %error
  ret void
}

define internal ptr @same_context(ptr %context) {
  ret ptr %context
}

define internal ptr @caller_context(ptr %context) {
  %caller = load ptr, ptr %context
  ret ptr %caller
}
