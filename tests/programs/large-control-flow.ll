; The tests put code that computes %out = %n + 1 between two suspends.
target triple = "x86_64-pc-linux-gnu"
declare void @print_ok()
declare void @expect(i64, i64)
declare void @resume_deeper(ptr)
declare ptr @guarded_allocate(i64)

define ptr @body(i64 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @guarded_allocate(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %first = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %first, label %leave [i8 0, label %work]
work:
  ; CONTROL FLOW
  %second = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %second, label %leave [i8 0, label %check]
check:
  call void @expect(i64 %out, i64 12346)
  call void @print_ok()
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define i32 @main() {
  %handle = call ptr @body(i64 12345)
  call void @resume_deeper(ptr %handle)
  call void @resume_deeper(ptr %handle)
  ret i32 0
}
