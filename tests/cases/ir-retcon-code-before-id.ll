; What comes before coro.id runs before the frame is allocated, and may read what the caller put in the buffer.
; The coroutine is called directly, with no coro.prepare.retcon.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect_at(ptr, i64)
declare ptr @counted_allocate(i64)
declare void @counted_free(ptr)
declare void @expect_live_blocks(i64)

declare ptr @prototype(ptr, i1)

define ptr @body(ptr %buffer) noinline presplitcoroutine {
  %local = alloca [4 x i64]
  call void @expect_live_blocks(i64 0)
  %given = load i64, ptr %buffer
  store i64 %given, ptr %local
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @prototype, ptr @counted_allocate, ptr @counted_free)
  %h = call ptr @llvm.coro.begin(token %id, ptr null)
  call void @expect_at(ptr %local, i64 42)
  call i1 (...) @llvm.coro.suspend.retcon.i1()
  call void @expect_at(ptr %local, i64 42)
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  unreachable
}

define i32 @main() {
  %buffer = alloca i64
  store i64 42, ptr %buffer
  %next = call ptr @body(ptr %buffer)
  call void @expect_live_blocks(i64 1)
  call ptr %next(ptr %buffer, i1 false)
  call void @expect_live_blocks(i64 0)
  call void @print_ok()
  ret i32 0
}
