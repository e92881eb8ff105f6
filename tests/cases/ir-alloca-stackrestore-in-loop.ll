; A stackrestore after a suspend frees the dynamic allocas made since its stacksave and no others, so
; a loop does not pile them up. Destroying the coroutine frees the rest. One that is dead by the next
; suspend stays on the stack.
; flags: -Wl,--wrap=malloc,--wrap=free
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @expect_at(ptr, i64)
declare void @resume_deeper(ptr)
declare ptr @guarded_allocate(i64)
declare void @guarded_free(ptr)
declare ptr @__real_malloc(i64)
declare void @__real_free(ptr)

@live = global i64 0

define ptr @__wrap_malloc(i64 %size) noinline {
  atomicrmw volatile add ptr @live, i64 1 seq_cst
  %block = call ptr @__real_malloc(i64 %size)
  ret ptr %block
}

define void @__wrap_free(ptr %block) noinline {
  %present = icmp ne ptr %block, null
  %count = zext i1 %present to i64
  atomicrmw volatile sub ptr @live, i64 %count seq_cst
  call void @__real_free(ptr %block)
  ret void
}

define ptr @body(i64 %turns) noinline presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %outer = alloca i64, i64 %turns
  store volatile i64 77, ptr %outer
  br label %loop
loop:
  %i = phi i64 [1, %entry], [%next, %resumed]
  %mark = call ptr @llvm.stacksave.p0()
  %next = add i64 %i, 1
  %first = alloca i64, i64 %next
  %second = alloca i64, i64 %i
  %last = getelementptr i64, ptr %first, i64 %i
  store volatile i64 %i, ptr %last
  store volatile i64 %next, ptr %second
  %inner.mark = call ptr @llvm.stacksave.p0()
  %scratch = alloca i64, i64 %i
  store volatile i64 5, ptr %scratch
  call void @expect_at(ptr %scratch, i64 5)
  call void @expect_at(ptr @live, i64 3)
  call void @llvm.stackrestore.p0(ptr %inner.mark)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  call void @expect_at(ptr %last, i64 %i)
  call void @expect_at(ptr %second, i64 %next)
  call void @llvm.stackrestore.p0(ptr %mark)
  call void @expect_at(ptr @live, i64 1)
  call void @expect_at(ptr %outer, i64 77)
  %more = icmp ult i64 %i, %turns
  br i1 %more, label %loop, label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define i32 @main() {
  %finished = call ptr @body(i64 3)
  call void @resume_deeper(ptr %finished)
  call void @llvm.coro.resume(ptr %finished)
  call void @resume_deeper(ptr %finished)
  call void @expect_at(ptr @live, i64 0)
  %abandoned = call ptr @body(i64 3)
  call void @resume_deeper(ptr %abandoned)
  call void @llvm.coro.destroy(ptr %abandoned)
  call void @expect_at(ptr @live, i64 0)
  call void @print_ok()
  ret i32 0
}
