; A frame that fits the caller's buffer is there, and each continuation uses the buffer that it is given:
; the caller moves it between calls.
target triple = "x86_64-pc-linux-gnu"
declare void @print_ok()
declare void @expect(i64, i64)
declare { ptr, i64, ptr } @prototype(ptr, i1 zeroext, i64)

define internal ptr @never_allocate(i64 %size) {
  call void @expect(i64 %size, i64 -1)
  ret ptr null
}
declare void @free(ptr)

; Yields the sum of what it is sent, and its buffer.
define { ptr, i64, ptr } @sums(ptr %buffer, i64 %start) noinline {
entry:
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @prototype, ptr @never_allocate, ptr @free)
  %frame = call ptr @llvm.coro.begin(token %id, ptr null)
  br label %loop
loop:
  %sum = phi i64 [%start, %entry], [%next, %loop]
  %sent = call { i1, i64 } (...) @llvm.coro.suspend.retcon.sl_i1i64s(i64 %sum, ptr %buffer)
  %stop = extractvalue { i1, i64 } %sent, 0
  %term = extractvalue { i1, i64 } %sent, 1
  %next = add i64 %sum, %term
  br i1 %stop, label %done, label %loop
done:
  call void @llvm.coro.end(ptr %frame, i1 false, token none)
  unreachable
}

define internal ptr @step(ptr %continuation, ptr %from, ptr %to, i64 %term, i64 %sum) noinline {
  %bytes = load i64, ptr %from
  store volatile i64 -1, ptr %from
  store i64 %bytes, ptr %to
  %result = call { ptr, i64, ptr } %continuation(ptr %to, i1 zeroext false, i64 %term)
  %yielded = extractvalue { ptr, i64, ptr } %result, 1
  call void @expect(i64 %yielded, i64 %sum)
  %buffer = extractvalue { ptr, i64, ptr } %result, 2
  %got = ptrtoint ptr %buffer to i64
  %wanted = ptrtoint ptr %to to i64
  call void @expect(i64 %got, i64 %wanted)
  %next = extractvalue { ptr, i64, ptr } %result, 0
  ret ptr %next
}

define i32 @main() {
  %a = alloca i64
  %b = alloca i64
  %ramp = call ptr @llvm.coro.prepare.retcon(ptr @sums)
  %first = call { ptr, i64, ptr } %ramp(ptr %a, i64 10)
  %k0 = extractvalue { ptr, i64, ptr } %first, 0
  %k1 = call ptr @step(ptr %k0, ptr %a, ptr %b, i64 3, i64 13)
  %k2 = call ptr @step(ptr %k1, ptr %b, ptr %a, i64 4, i64 17)
  %last = call { ptr, i64, ptr } %k2(ptr %a, i1 zeroext true, i64 0)
  %k3 = extractvalue { ptr, i64, ptr } %last, 0
  %end = ptrtoint ptr %k3 to i64
  call void @expect(i64 %end, i64 0)
  call void @print_ok()
  ret i32 0
}
