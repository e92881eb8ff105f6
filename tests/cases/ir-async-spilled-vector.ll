; A part of an async coroutine realigns its stack to spill a vector, and ends in a call that pops its own
; arguments. It must return to its caller. Needs a CPU with AVX.
target triple = "x86_64-pc-linux-gnu"
declare void @print_ok()
declare void @expect(i64, i64)
declare ptr @guarded_allocate(i64)

@descriptor = internal constant <{ i32, i32 }> <{ i32 0, i32 16 }>
@vector = global <4 x double> <double 1.0, double 2.0, double 3.0, double 4.0>
@last = global i64 0

define internal ptr @same(ptr %context) {
  ret ptr %context
}

define internal swifttailcc void @hop(ptr %next, ptr %context) {
  musttail call swifttailcc void %next(ptr swiftasync %context)
  ret void
}

define weak void @clear() {
  store <4 x double> zeroinitializer, ptr @vector
  ret void
}

define weak swifttailcc void @finish(ptr swiftasync %context, <4 x double> %kept) #0 {
  %element = extractelement <4 x double> %kept, i32 3
  %integer = fptosi double %element to i64
  store i64 %integer, ptr @last
  ret void
}

define weak swifttailcc void @task(ptr swiftasync %context) #0 {
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @descriptor)
  %frame = call ptr @llvm.coro.begin(token %id, ptr null)
  %resume = call ptr @llvm.coro.async.resume()
  %arrived = call { ptr } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0s(i32 0, ptr %resume, ptr @same, ptr @hop, ptr %resume, ptr %context)
  %kept = load <4 x double>, ptr @vector
  call void @clear()
  notail call swifttailcc void @finish(ptr swiftasync %context, <4 x double> %kept)
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %frame, i1 false)
  unreachable
}

define i32 @main() {
  %context = call ptr @guarded_allocate(i64 128)
  call swifttailcc void @task(ptr swiftasync %context)
  %last = load i64, ptr @last
  call void @expect(i64 %last, i64 4)
  call void @print_ok()
  ret i32 0
}

attributes #0 = { "frame-pointer"="all" "target-features"="+avx" }
