; Scope markers as LLVM 21 has them, which LLVM 22 upgrades as it reads. One on a part of a local does
; not end the rest of it.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect_at(ptr, i64)
declare void @resume_deeper(ptr)
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)

define ptr @body() noinline presplitcoroutine {
entry:
  %pair = alloca [2 x i64]
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  call void @llvm.lifetime.start.p0(i64 16, ptr %pair)
  store volatile i64 42, ptr %pair
  %second = getelementptr i8, ptr %pair, i64 8
  call void @llvm.lifetime.end.p0(i64 8, ptr %second)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %again
                              i8 1, label %cleanup]
again:
  call void @expect_at(ptr %pair, i64 42)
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
  call void @print_ok()
  ret i32 0
}
