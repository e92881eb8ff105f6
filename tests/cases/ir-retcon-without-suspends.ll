; A returned-continuation coroutine with no suspend must still run its body
; and return a null continuation.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @expect_at(ptr, i64)
declare ptr @counted_allocate(i64)
declare void @counted_free(ptr)
declare void @expect_live_blocks(i64)

declare ptr @prototype(ptr, i1)

define ptr @once(ptr %buffer, ptr %out) noinline presplitcoroutine {
  %id = call token @llvm.coro.id.retcon(i32 16, i32 8, ptr %buffer, ptr @prototype, ptr @counted_allocate, ptr @counted_free)
  %h = call ptr @llvm.coro.begin(token %id, ptr null)
  store i64 42, ptr %out
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  unreachable
}

define i32 @main() {
  %buffer = alloca [2 x i64], align 8
  %out = alloca i64
  store i64 0, ptr %out
  %ramp = call ptr @llvm.coro.prepare.retcon(ptr @once)
  %k = call ptr %ramp(ptr %buffer, ptr %out)
  %end = ptrtoint ptr %k to i64
  call void @expect(i64 %end, i64 0)
  call void @expect_at(ptr %out, i64 42)
  call void @expect_live_blocks(i64 0)
  call void @print_ok()
  ret i32 0
}
