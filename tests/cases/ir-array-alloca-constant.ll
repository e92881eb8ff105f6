; An alloca with a constant element count must keep all its elements across a suspend.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @resume_deeper(ptr)
declare ptr @malloc(i64)
declare void @free(ptr)

@out = internal global i64 0

define ptr @body(i64 %n) noinline presplitcoroutine {
entry:
  %array = alloca i64, i32 5
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %last = sub i64 %n, 1
  %p = getelementptr i64, ptr %array, i64 %last
  store volatile i64 30, ptr %array
  store volatile i64 12, ptr %p
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  %a = load volatile i64, ptr %array
  %b = load volatile i64, ptr %p
  %sum = add i64 %a, %b
  store i64 %sum, ptr @out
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

define i32 @main(i32 %argc) {
  %one = zext i32 %argc to i64
  %n = add i64 %one, 4
  %h = call ptr @body(i64 %n)
  call void @resume_deeper(ptr %h)
  call void @llvm.coro.destroy(ptr %h)
  %got = load i64, ptr @out
  call void @expect(i64 %got, i64 42)
  call void @print_ok()
  ret i32 0
}
