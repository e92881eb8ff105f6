; rule: must be a coro.async.resume
@descriptor = global <{ i32, i32 }> <{ i32 0, i32 16 }>
define swiftcc void @broken(ptr %context) presplitcoroutine {
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @descriptor)
  %h = call ptr @llvm.coro.begin(token %id, ptr null)
  %culprit = call { ptr } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0s(i32 0, ptr null, ptr @project, ptr @park)
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %h, i1 false)
  unreachable
}
declare ptr @project(ptr)
declare swiftcc void @park()
