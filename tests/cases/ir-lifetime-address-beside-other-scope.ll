; An address that is taken in the first turn of a scope stays good in the next, also past the scope of
; another local of the same size.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @resume_deeper(ptr)
declare ptr @malloc(i64)
declare void @free(ptr)

define weak void @fill(i64 %address, i64 %value, ptr %copy) {
  %cell = inttoptr i64 %address to ptr
  store i64 %value, ptr %cell
  store i64 %value, ptr %copy
  ret void
}

define ptr @body() noinline presplitcoroutine {
entry:
  %cell = alloca i64
  %other = alloca i64
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  call void @llvm.lifetime.start.p0(ptr %cell)
  %address = ptrtoint ptr %cell to i64
  call void @fill(i64 %address, i64 1, ptr %cell)
  call void @llvm.lifetime.end.p0(ptr %cell)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  call void @llvm.lifetime.start.p0(ptr %cell)
  call void @llvm.lifetime.start.p0(ptr %other)
  call void @fill(i64 %address, i64 42, ptr %other)
  call void @llvm.lifetime.end.p0(ptr %other)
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
