; A stackrestore pops only what was made since its stacksave, not what the same alloca made in an earlier turn.
; flags: -mllvm -corolith-alloca-allocator=counted_allocate -mllvm -corolith-alloca-deallocator=counted_free
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @expect_at(ptr, i64)
declare void @resume_deeper(ptr)
declare ptr @guarded_allocate(i64)
declare void @guarded_free(ptr)
declare void @expect_live_blocks(i64)

@first = global ptr null

define ptr @body(i64 %length, i64 %turns) noinline presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %turn = phi i64 [0, %entry], [%next, %keep]
  %saved = call ptr @llvm.stacksave()
  %block = alloca i8, i64 %length
  store i64 %turn, ptr %block
  %next = add i64 %turn, 1
  %more = icmp ult i64 %next, %turns
  br i1 %more, label %keep, label %pop
keep:
  store volatile ptr %block, ptr @first
  br label %loop
pop:
  call void @llvm.stackrestore(ptr %saved)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed i8 1, label %cleanup]
resumed:
  %kept = load volatile ptr, ptr @first
  call void @expect_at(ptr %kept, i64 0)
  br label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

; Here the earlier block comes through a phi.
define ptr @chain(i64 %length) noinline presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %previous = phi ptr [@first, %entry], [%block, %wait]
  %block = alloca i8, i64 %length
  store volatile i64 7, ptr %block
  %value = load volatile i64, ptr %previous
  call void @expect(i64 %value, i64 7)
  br label %wait
wait:
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %loop i8 1, label %cleanup]
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define i32 @main() {
  %h = call ptr @body(i64 64, i64 2)
  call void @resume_deeper(ptr %h)
  store i64 7, ptr @first
  %chain = call ptr @chain(i64 64)
  call void @resume_deeper(ptr %chain)
  call void @resume_deeper(ptr %chain)
  call void @llvm.coro.destroy(ptr %chain)
  call void @expect_live_blocks(i64 0)
  call void @print_ok()
  ret i32 0
}
