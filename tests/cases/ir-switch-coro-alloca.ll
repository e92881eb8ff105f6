; coro.alloca.* in a switch coroutine: on the stack between two suspends, on the heap across one, freed
; in any order, and freed with the frame if the front end never frees it.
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
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %brief i8 1, label %cleanup]
brief:
  %brief.block = call token @llvm.coro.alloca.alloc.i64(i64 %length, i32 8)
  %brief.block.bytes = call ptr @llvm.coro.alloca.get(token %brief.block)
  store volatile i64 1, ptr %brief.block.bytes
  call void @expect_at(ptr %brief.block.bytes, i64 1)
  call void @expect_live_blocks(i64 0)
  call void @llvm.coro.alloca.free(token %brief.block)

  %older = call token @llvm.coro.alloca.alloc.i64(i64 %length, i32 8)
  %older.bytes = call ptr @llvm.coro.alloca.get(token %older)
  store volatile i64 2, ptr %older.bytes
  %newer = call token @llvm.coro.alloca.alloc.i64(i64 %length, i32 8)
  %newer.bytes = call ptr @llvm.coro.alloca.get(token %newer)
  store volatile i64 3, ptr %newer.bytes
  call void @llvm.coro.alloca.free(token %older)
  call void @resume_deeper(ptr @idle.frame)
  call void @expect_at(ptr %newer.bytes, i64 3)
  call void @llvm.coro.alloca.free(token %newer)

  %kept = call token @llvm.coro.alloca.alloc.i64(i64 %length, i32 64)
  %kept.bytes = call ptr @llvm.coro.alloca.get(token %kept)
  store volatile i64 4, ptr %kept.bytes
  %forgotten = call token @llvm.coro.alloca.alloc.i64(i64 %length, i32 8)
  %forgotten.bytes = call ptr @llvm.coro.alloca.get(token %forgotten)
  store volatile i64 5, ptr %forgotten.bytes
  %t = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %t, label %leave [i8 0, label %resumed i8 1, label %release]
resumed:
  call void @expect_at(ptr %kept.bytes, i64 4)
  call void @expect_at(ptr %forgotten.bytes, i64 5)
  br label %release
release:
  call void @llvm.coro.alloca.free(token %kept)
  br label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

; Resuming it only overwrites the stack.
@idle.frame = constant ptr @idle
define internal fastcc void @idle(ptr %frame) {
  ret void
}

define i32 @main() {
  %h = call ptr @body(i64 256)
  call void @llvm.coro.resume(ptr %h)
  call void @expect_live_blocks(i64 2)
  call void @resume_deeper(ptr %h)
  call void @expect_live_blocks(i64 0)
  call void @print_ok()
  ret i32 0
}
