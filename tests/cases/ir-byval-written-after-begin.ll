; A store to a byval argument between coro.begin and a suspend must be visible after the suspend.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @resume_deeper(ptr)
declare ptr @malloc(i64)
declare void @free(ptr)

@out = internal global i64 0

define ptr @body(ptr byval([4 x i64]) align 8 %arg) noinline presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  store volatile i64 42, ptr %arg
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  %v = load volatile i64, ptr %arg
  store i64 %v, ptr @out
  %f = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %f, label %leave [i8 0, label %never
                              i8 1, label %cleanup]
never:
  unreachable
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define i32 @main() {
  %value = alloca [4 x i64], align 8
  store [4 x i64] [i64 1, i64 2, i64 3, i64 4], ptr %value
  %h = call ptr @body(ptr byval([4 x i64]) align 8 %value)
  call void @resume_deeper(ptr %h)
  call void @llvm.coro.destroy(ptr %h)
  %got = load i64, ptr @out
  call void @expect(i64 %got, i64 42)
  call void @print_ok()
  ret i32 0
}
