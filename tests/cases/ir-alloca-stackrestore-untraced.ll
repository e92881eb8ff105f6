; A stack pointer that was saved before a suspend may come back through memory or a select. Restoring it
; does not move the continuation's stack to where the first call's was.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @resume_deeper(ptr)
declare ptr @guarded_allocate(i64)
declare void @guarded_free(ptr)

@saved = global ptr null

define ptr @body(i64 %length, i1 %chooses) noinline presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %outer = call ptr @llvm.stacksave()
  store volatile ptr %outer, ptr @saved
  %first = alloca i8, i64 %length
  store volatile i64 1, ptr %first
  %inner = call ptr @llvm.stacksave()
  %chosen = select i1 %chooses, ptr %inner, ptr %outer
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed i8 1, label %cleanup]
resumed:
  call void @llvm.stackrestore(ptr %chosen)
  call void @overwrite_stack()
  %loaded = load volatile ptr, ptr @saved
  call void @llvm.stackrestore(ptr %loaded)
  call void @overwrite_stack()
  br label %loop

; One that was saved since does pop the stack, or else this loop would overflow it.
loop:
  %turn = phi i64 [0, %resumed], [%next, %loop]
  %fresh = call ptr @llvm.stacksave()
  store volatile ptr %fresh, ptr @saved
  %block = alloca i8, i64 %length
  store volatile i64 2, ptr %block
  %again = load volatile ptr, ptr @saved
  call void @llvm.stackrestore(ptr %again)
  %next = add i64 %turn, 1
  %more = icmp ult i64 %next, 1000000
  br i1 %more, label %loop, label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define void @overwrite_stack() noinline {
  %junk = alloca [16384 x i8]
  call void @llvm.memset.p0.i64(ptr %junk, i8 -85, i64 16384, i1 true)
  ret void
}

define i32 @main() {
  %h = call ptr @body(i64 64, i1 true)
  call void @resume_deeper(ptr %h)
  call void @print_ok()
  ret i32 0
}
