; What the optimiser finds out about the body of a prototype, here that it never returns and reads no
; parameter, says nothing about the continuations.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare ptr @counted_allocate(i64)
declare void @counted_free(ptr)

define internal { ptr, i64 } @prototype(ptr %buffer, i1 %abandoned) {
  unreachable
}

define { ptr, i64 } @body(ptr %buffer, i64 %first) presplitcoroutine {
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @prototype, ptr @counted_allocate, ptr @counted_free)
  %h = call ptr @llvm.coro.begin(token %id, ptr null)
  call i1 (...) @llvm.coro.suspend.retcon.i1(i64 0)
  call i1 (...) @llvm.coro.suspend.retcon.i1(i64 %first)
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  unreachable
}

define i32 @main() {
  %buffer = alloca i64
  %ramp = call ptr @llvm.coro.prepare.retcon(ptr @body)
  %started = call { ptr, i64 } %ramp(ptr %buffer, i64 42)
  %next = extractvalue { ptr, i64 } %started, 0
  %resumed = call { ptr, i64 } %next(ptr %buffer, i1 false)
  %value = extractvalue { ptr, i64 } %resumed, 1
  call void @expect(i64 %value, i64 42)
  call void @print_ok()
  ret i32 0
}
