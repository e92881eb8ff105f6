; A body does not count if the linker may replace it, or if it calls unknown code in its turn.

declare void @unknown()

; finds: @weak: contained
define weak void @weak() {
entry:
  ret void
}

; finds: @calls_weak: @weak in %entry is not quiet
; finds: @calls_weak: not contained
define void @calls_weak() {
entry:
  call void @weak()
  ret void
}

; finds: @middle: @unknown in %entry is not quiet
; finds: @middle: not contained
define internal void @middle() {
entry:
  call void @unknown()
  ret void
}

; finds: @top: @middle in %entry is not quiet
; finds: @top: not contained
define void @top() {
entry:
  call void @middle()
  ret void
}
