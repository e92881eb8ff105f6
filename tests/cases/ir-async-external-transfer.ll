; A suspend takes no stack if this module only declares the function that it calls, whether or not that
; has the continuation's prototype. Nor does it if a helper makes a musttail call that its caller could not.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()

; Each jumps to the continuation that the context holds.
module asm ".text"
module asm "transfer: transfer_with_extra: jmp *(%rdi)"
declare swiftcc void @transfer(ptr)
declare swiftcc void @transfer_with_extra(ptr, i64)

define internal swiftcc void @helper(ptr %context, i64 %extra) {
  musttail call swiftcc void @transfer_with_extra(ptr %context, i64 %extra)
  ret void
}

define internal ptr @project(ptr %context) alwaysinline {
  ret ptr %context
}

@alike.descriptor = global <{ i32, i32 }> <{ i32 0, i32 16 }>
define swiftcc void @alike(ptr %context) noinline presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @alike.descriptor)
  %h = call ptr @llvm.coro.begin(token %id, ptr null)
  br label %loop
loop:
  %turn = phi i32 [0, %entry], [%next, %loop]
  %resume = call ptr @llvm.coro.async.resume()
  store ptr %resume, ptr %context
  call { ptr } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0s(i32 0, ptr %resume, ptr @project, ptr @transfer, ptr %context)
  %next = add i32 %turn, 1
  %more = icmp ult i32 %next, 3000000
  br i1 %more, label %loop, label %end
end:
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %h, i1 false)
  unreachable
}

@unlike.descriptor = global <{ i32, i32 }> <{ i32 0, i32 16 }>
define swiftcc void @unlike(ptr %context) noinline presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @unlike.descriptor)
  %h = call ptr @llvm.coro.begin(token %id, ptr null)
  br label %loop
loop:
  %turn = phi i32 [0, %entry], [%next, %loop]
  %resume = call ptr @llvm.coro.async.resume()
  store ptr %resume, ptr %context
  call { ptr } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0s(i32 0, ptr %resume, ptr @project, ptr @transfer_with_extra, ptr %context, i64 1)
  %next = add i32 %turn, 1
  %more = icmp ult i32 %next, 3000000
  br i1 %more, label %loop, label %end
end:
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %h, i1 false)
  unreachable
}

@helped.descriptor = global <{ i32, i32 }> <{ i32 0, i32 16 }>
define swiftcc void @helped(ptr %context) noinline presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @helped.descriptor)
  %h = call ptr @llvm.coro.begin(token %id, ptr null)
  br label %loop
loop:
  %turn = phi i32 [0, %entry], [%next, %loop]
  %resume = call ptr @llvm.coro.async.resume()
  store ptr %resume, ptr %context
  call { ptr } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0s(i32 0, ptr %resume, ptr @project, ptr @helper, ptr %context, i64 1)
  %next = add i32 %turn, 1
  %more = icmp ult i32 %next, 3000000
  br i1 %more, label %loop, label %end
end:
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %h, i1 false)
  unreachable
}

define i32 @main() {
  %context = alloca [64 x i8], align 16
  call swiftcc void @alike(ptr %context)
  call swiftcc void @unlike(ptr %context)
  call swiftcc void @helped(ptr %context)
  call void @print_ok()
  ret i32 0
}
