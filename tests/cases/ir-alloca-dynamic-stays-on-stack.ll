; Dynamic allocas that cross no suspend cost no malloc: one is captured but popped before each
; suspend, and the other is never captured or used again.
; flags: -Wl,--wrap=malloc
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @expect_at(ptr, i64)
declare void @resume_deeper(ptr)
declare ptr @guarded_allocate(i64)
declare void @guarded_free(ptr)
declare void @abort()

define ptr @__wrap_malloc(i64 %size) {
  call void @abort()
  unreachable
}

define ptr @body(i64 %turns) noinline presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %private = alloca i64, i64 %turns
  store i64 7, ptr %private
  %seven = load i64, ptr %private
  call void @expect(i64 %seven, i64 7)
  br label %loop
loop:
  %i = phi i64 [1, %entry], [%next, %resumed]
  %mark = call ptr @llvm.stacksave.p0()
  %scratch = alloca i64, i64 %i
  store i64 %i, ptr %scratch
  call void @expect_at(ptr %scratch, i64 %i)
  call void @llvm.stackrestore.p0(ptr %mark)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  %next = add i64 %i, 1
  %more = icmp ult i64 %i, %turns
  br i1 %more, label %loop, label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define i32 @main() {
  %h = call ptr @body(i64 2)
  call void @resume_deeper(ptr %h)
  call void @resume_deeper(ptr %h)
  call void @print_ok()
  ret i32 0
}
