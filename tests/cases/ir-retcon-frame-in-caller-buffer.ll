; A returned-continuation coroutine whose state fits the caller's buffer must keep it there,
; allocate nothing, write nothing past the buffer and yield 10, 13, 16.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare ptr @counted_allocate(i64)
declare void @counted_free(ptr)
declare void @expect_live_blocks(i64)

declare { ptr, i64 } @prototype(ptr, i1)

define { ptr, i64 } @steps(ptr %buffer, i64 %start, i64 %stride) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.retcon(i32 32, i32 8, ptr %buffer, ptr @prototype, ptr @counted_allocate, ptr @counted_free)
  %h = call ptr @llvm.coro.begin(token %id, ptr null)
  br label %loop
loop:
  %v = phi i64 [ %start, %entry ], [ %next, %more ]
  %stop = call i1 (...) @llvm.coro.suspend.retcon.i1(i64 %v)
  br i1 %stop, label %done, label %more
more:
  %next = add i64 %v, %stride
  br label %loop
done:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  unreachable
}

define i32 @main() {
  %buffer = alloca [5 x i64], align 8
  %canary = getelementptr i64, ptr %buffer, i64 4
  store volatile i64 777, ptr %canary
  %ramp = call ptr @llvm.coro.prepare.retcon(ptr @steps)
  %r0 = call { ptr, i64 } %ramp(ptr %buffer, i64 10, i64 3)
  call void @expect_live_blocks(i64 0)
  %k0 = extractvalue { ptr, i64 } %r0, 0
  %v0 = extractvalue { ptr, i64 } %r0, 1
  call void @expect(i64 %v0, i64 10)
  %r1 = call { ptr, i64 } %k0(ptr %buffer, i1 false)
  %k1 = extractvalue { ptr, i64 } %r1, 0
  %v1 = extractvalue { ptr, i64 } %r1, 1
  call void @expect(i64 %v1, i64 13)
  %r2 = call { ptr, i64 } %k1(ptr %buffer, i1 false)
  %k2 = extractvalue { ptr, i64 } %r2, 0
  %v2 = extractvalue { ptr, i64 } %r2, 1
  call void @expect(i64 %v2, i64 16)
  %r3 = call { ptr, i64 } %k2(ptr %buffer, i1 true)
  %k3 = extractvalue { ptr, i64 } %r3, 0
  %end = ptrtoint ptr %k3 to i64
  call void @expect(i64 %end, i64 0)
  %c = load volatile i64, ptr %canary
  call void @expect(i64 %c, i64 777)
  call void @print_ok()
  ret i32 0
}
