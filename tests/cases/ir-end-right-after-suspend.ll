; coro.end may come between a suspend and the branch on its result. Only the first call gets to that branch.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect_at(ptr, i64)
declare void @resume_deeper(ptr)
declare ptr @guarded_allocate(i64)

define ptr @body(ptr %log) noinline presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  switch i8 %s, label %suspended [i8 0, label %leave i8 1, label %leave]
suspended:
  store i64 1, ptr %log
  br label %leave
leave:
  ret ptr %h
}

define i32 @main() {
  %log = alloca i64
  store i64 0, ptr %log
  %h = call ptr @body(ptr %log)
  call void @expect_at(ptr %log, i64 1)
  store i64 2, ptr %log
  call void @resume_deeper(ptr %h)
  call void @expect_at(ptr %log, i64 2)
  call void @print_ok()
  ret i32 0
}
