; A dynamic alloca is still there after coro.free has said what to free.
; flags: -mllvm -corolith-alloca-allocator=counted_allocate -mllvm -corolith-alloca-deallocator=counted_free
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect_at(ptr, i64)
declare void @resume_deeper(ptr)
declare ptr @guarded_allocate(i64)
declare void @guarded_free(ptr)
declare void @expect_live_blocks(i64)

define ptr @body(i64 %length) noinline presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %block = alloca i8, i64 %length
  store i64 42, ptr %block
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %cleanup i8 1, label %cleanup]
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @expect_at(ptr %block, i64 42)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define i32 @main() {
  %h = call ptr @body(i64 64)
  call void @expect_live_blocks(i64 1)
  call void @resume_deeper(ptr %h)
  call void @expect_live_blocks(i64 0)
  call void @print_ok()
  ret i32 0
}
