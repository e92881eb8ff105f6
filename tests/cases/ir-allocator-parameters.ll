; Parameters that go to the allocator keep their values after a suspend, both as a front end stores
; them and as mem2reg leaves them.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @expect_at(ptr, i64)
declare void @resume_deeper(ptr)
declare ptr @guarded_allocate(i64)
declare void @guarded_free(ptr)

@arena = internal global i64 11

define ptr @allocate(i64 %size, ptr %arena, i64 %tag) noinline {
  call void @expect_at(ptr %arena, i64 11)
  call void @expect(i64 %tag, i64 22)
  %mem = call ptr @guarded_allocate(i64 %size)
  ret ptr %mem
}

define ptr @in_memory(ptr %arena, i64 %tag) noinline presplitcoroutine {
entry:
  %arena.addr = alloca ptr
  %tag.addr = alloca i64
  store ptr %arena, ptr %arena.addr
  store i64 %tag, ptr %tag.addr
  %arena.early = load ptr, ptr %arena.addr
  %tag.early = load i64, ptr %tag.addr
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @allocate(i64 %size, ptr %arena.early, i64 %tag.early)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  %arena.late = load ptr, ptr %arena.addr
  %tag.late = load i64, ptr %tag.addr
  call void @expect_at(ptr %arena.late, i64 11)
  call void @expect(i64 %tag.late, i64 22)
  call void @expect(i64 %tag.early, i64 22)
  br label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define ptr @in_registers(ptr %arena, i64 %tag) noinline presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @allocate(i64 %size, ptr %arena, i64 %tag)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  call void @expect_at(ptr %arena, i64 11)
  call void @expect(i64 %tag, i64 22)
  br label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define i32 @main() {
  %a = call ptr @in_memory(ptr @arena, i64 22)
  %b = call ptr @in_registers(ptr @arena, i64 22)
  call void @resume_deeper(ptr %a)
  call void @resume_deeper(ptr %b)
  call void @print_ok()
  ret i32 0
}
