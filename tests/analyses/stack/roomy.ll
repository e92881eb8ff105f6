; A function that cannot be on the stack twice has all of stack-budget, less the frames that it holds.
target triple = "x86_64-pc-linux-gnu"

declare void @child(ptr)
declare void @unknown()
declare i32 @puts(ptr)

; finds: @holds_frame: has 108 bytes, has gained 100, may gain 32668
define void @holds_frame() {
entry:
  %own = alloca i64
  %frame = alloca [100 x i8], !corolith.frame !0
  ret void
}

; finds: @calls_known: has 0 bytes, has gained 0, may gain 32768
define void @calls_known(ptr %text) {
entry:
  call void @holds_frame()
  %written = call i32 @puts(ptr %text)
  ret void
}

; finds: @promises: has 0 bytes, has gained 0, may gain 32768
define void @promises() norecurse {
entry:
  call void @unknown()
  ret void
}

!0 = !{ptr @child, ptr @child, ptr @child}
