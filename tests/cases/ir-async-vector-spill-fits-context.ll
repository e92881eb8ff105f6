; An async coroutine that keeps a 32-byte vector across a suspend must stay within
; the context size it publishes, and get the vector back.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)

; Context header: the continuation at offset 0, 16 bytes in all.
@body.descriptor = global <{ i32, i32 }> <{ i32 0, i32 16 }>
@input = global <4 x i64> <i64 1, i64 2, i64 3, i64 4>
@output = global <4 x i64> zeroinitializer
@storage = global [256 x i8] zeroinitializer, align 64

define internal ptr @same_context(ptr %c) alwaysinline {
  ret ptr %c
}

define swiftcc void @park(ptr %c) noinline {
  call void asm sideeffect "", "~{memory}"()
  ret void
}

define internal swiftcc void @call_park(ptr %c) alwaysinline {
  tail call swiftcc void @park(ptr %c)
  ret void
}

define swiftcc void @body(ptr swiftasync %context) presplitcoroutine {
  %local = alloca [48 x i8], align 16
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @body.descriptor)
  %h = call ptr @llvm.coro.begin(token %id, ptr null)
  %v = load volatile <4 x i64>, ptr @input
  call void asm sideeffect "", "r,~{memory}"(ptr %local)
  %resume = call ptr @llvm.coro.async.resume()
  store ptr %resume, ptr %context
  %r = call { ptr } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0s(i32 0, ptr %resume, ptr @same_context, ptr @call_park, ptr %context)
  call void asm sideeffect "", "r,~{memory}"(ptr %local)
  store volatile <4 x i64> %v, ptr @output
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %h, i1 false)
  unreachable
}

define i32 @main() {
  %size.ptr = getelementptr i8, ptr @body.descriptor, i64 4
  %size32 = load volatile i32, ptr %size.ptr
  %size = zext i32 %size32 to i64
  %canary = getelementptr i8, ptr @storage, i64 %size
  store volatile i64 777, ptr %canary
  %ramp = call ptr @llvm.coro.prepare.async(ptr @body)
  call swiftcc void %ramp(ptr swiftasync @storage)
  %k = load volatile ptr, ptr @storage
  call swiftcc void %k(ptr swiftasync @storage)
  %c = load volatile i64, ptr %canary
  call void @expect(i64 %c, i64 777)
  %v = load volatile <4 x i64>, ptr @output
  %sum = call i64 @llvm.vector.reduce.add.v4i64(<4 x i64> %v)
  call void @expect(i64 %sum, i64 10)
  call void @print_ok()
  ret i32 0
}
