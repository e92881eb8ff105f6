; An alloca marked !coro.outside.frame stays on the native stack, though its address escapes and
; it is used on both sides of a suspend. Its unmarked neighbour keeps its value.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @resume_deeper(ptr)
declare ptr @malloc(i64)
declare void @free(ptr)

@escaped = internal global ptr null

define ptr @body() noinline presplitcoroutine {
entry:
  %outside = alloca [4096 x i8], align 8, !coro.outside.frame !{}
  %inside = alloca i64
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %times_held = udiv i64 %size, 4096
  call void @expect(i64 %times_held, i64 0)
  %mem = call ptr @malloc(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  store volatile ptr %outside, ptr @escaped
  store volatile i64 1, ptr %outside
  store volatile i64 42, ptr %inside
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  store volatile i64 2, ptr %outside
  %kept = load volatile i64, ptr %inside
  call void @expect(i64 %kept, i64 42)
  call void @print_ok()
  br label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define i32 @main() {
  %h = call ptr @body()
  call void @resume_deeper(ptr %h)
  ret i32 0
}
