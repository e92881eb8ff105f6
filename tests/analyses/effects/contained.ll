; A callee's body can speak for it, as can the runtime's name. The body of an inline function is relied on.

declare void @abort()

; finds: @inline: @abort in %entry is not quiet
; finds: @inline: contained
define linkonce_odr void @inline() unnamed_addr {
entry:
  call void @abort()
  unreachable
}

; finds: @recursive: @inline in %entry is not quiet
; finds: @recursive: @recursive in %entry is not quiet
; finds: @recursive: contained
; finds: @recursive: relies on @inline
define internal void @recursive() {
entry:
  call void @inline()
  call void @recursive()
  ret void
}
