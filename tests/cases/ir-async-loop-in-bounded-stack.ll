; An async loop hands its continuation to a helper that calls it at once, ten million times, in bounded
; stack. The caller reads the size of the context from a constant descriptor, by way of a stand-in.
target triple = "x86_64-pc-linux-gnu"
declare void @print_ok()
declare void @expect(i64, i64)
declare ptr @guarded_allocate(i64)

@descriptor = internal constant <{ i32, i32 }> <{ i32 0, i32 16 }>
@stand_in = internal constant <{ i32, i32 }> <{ i32 0, i32 0 }>

define internal ptr @same(ptr %context) {
  ret ptr %context
}

define internal swifttailcc void @hop(ptr %next, ptr %context, i64 %value) {
  musttail call swifttailcc void %next(ptr swiftasync %context, i64 %value)
  ret void
}

define swifttailcc void @count(ptr swiftasync %context, i64 %limit) {
entry:
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @descriptor)
  %frame = call ptr @llvm.coro.begin(token %id, ptr null)
  br label %loop
loop:
  %sum = phi i64 [0, %entry], [%next, %loop]
  %resume = call ptr @llvm.coro.async.resume()
  %arrived = call { ptr, i64 } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0i64s(i32 0, ptr %resume, ptr @same, ptr @hop, ptr %resume, ptr %context, i64 1)
  %one = extractvalue { ptr, i64 } %arrived, 1
  %next = add i64 %sum, %one
  %more = icmp ult i64 %next, %limit
  br i1 %more, label %loop, label %done
done:
  %return = load ptr, ptr %context
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %frame, i1 false, ptr @hop, ptr %return, ptr %context, i64 %next)
  unreachable
}

define internal swifttailcc void @finished(ptr swiftasync %context, i64 %sum) {
  call void @expect(i64 %sum, i64 10000000)
  call void @print_ok()
  ret void
}

define i32 @main() {
  call void @llvm.coro.async.size.replace(ptr @stand_in, ptr @descriptor)
  %field = load i32, ptr getelementptr (i8, ptr @stand_in, i64 4)
  %size = zext i32 %field to i64
  call void @expect(i64 %size, i64 32)
  %context = call ptr @guarded_allocate(i64 %size)
  store ptr @finished, ptr %context
  %ramp = call ptr @llvm.coro.prepare.async(ptr @count)
  call swifttailcc void %ramp(ptr swiftasync %context, i64 10000000)
  ret i32 0
}
