; Plain accesses, listed intrinsics and calls that promise to keep to their arguments are quiet.

declare void @fill(ptr) memory(argmem: write) nosync nounwind

; finds: @computes: @llvm.memset.p0.i64 in %entry is quiet
; finds: @computes: %bits is quiet
; finds: @computes: @fill in %entry is quiet
; finds: @computes: contained
define void @computes(ptr %p) {
entry:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 false)
  %x = load i64, ptr %p
  %bits = call i64 @llvm.ctpop.i64(i64 %x)
  store i64 %bits, ptr %p
  call void @fill(ptr %p)
  ret void
}
