; The address of an alloca is the same in every turn of its scope, also where a later turn overwrites the
; stored address on only some paths, or only after it has relied on it.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @resume_deeper(ptr)
declare ptr @malloc(i64)
declare void @free(ptr)

@kept = global ptr null
@never = global i1 false

define weak void @fill_kept(i64 %value) {
  %cell = load ptr, ptr @kept
  store i64 %value, ptr %cell
  ret void
}

define ptr @body() noinline presplitcoroutine {
entry:
  %cell = alloca i64
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  call void @llvm.lifetime.start.p0(ptr %cell)
  store ptr %cell, ptr @kept
  call void @fill_kept(i64 1)
  call void @llvm.lifetime.end.p0(ptr %cell)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  call void @llvm.lifetime.start.p0(ptr %cell)
  %never = load volatile i1, ptr @never
  br i1 %never, label %again, label %fill
again:
  store ptr null, ptr @kept
  call void @expect(i64 0, i64 1)
  br label %fill
fill:
  call void @fill_kept(i64 42)
  store ptr null, ptr @kept
  %value = load volatile i64, ptr %cell
  call void @llvm.lifetime.end.p0(ptr %cell)
  call void @expect(i64 %value, i64 42)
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
