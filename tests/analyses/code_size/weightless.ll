; Locals, addresses, casts, plain jumps, scope markers and Corolith's own notes become no code.

declare void @corolith.owns(ptr, ptr) nounwind willreturn nosync

; finds: @nothing: weighs 0
define void @nothing(i64 %n, ptr %p) {
entry:
  %local = alloca [16 x i8]
  call void @llvm.lifetime.start.p0(ptr %local)
  %field = getelementptr i8, ptr %local, i64 8
  %low = trunc i64 %n to i32
  call void @corolith.owns(ptr %p, ptr %field)
  br label %next
next:
  unreachable
}
