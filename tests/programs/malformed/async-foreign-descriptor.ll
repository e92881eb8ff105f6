; rule: must be a global of this module
@descriptor = external global <{ i32, i32 }>

define swiftcc void @broken(ptr %context) {
  %culprit = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @descriptor)
  %frame = call ptr @llvm.coro.begin(token %culprit, ptr null)
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %frame, i1 false)
  unreachable
}
