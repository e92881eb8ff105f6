; Each of these may reach other code or another thread.

declare void @may_synchronise(ptr) memory(argmem: write) nounwind
declare void @may_throw(ptr) memory(argmem: write) nosync

; finds: @atomic: %x is not quiet
; finds: @atomic: not contained
define void @atomic(ptr %p) {
entry:
  %x = load atomic i32, ptr %p acquire, align 4
  ret void
}

; finds: @volatile: store in %entry is not quiet
; finds: @volatile: not contained
define void @volatile(ptr %p) {
entry:
  store volatile i32 1, ptr %p
  ret void
}

; finds: @calls: @may_synchronise in %entry is not quiet
; finds: @calls: @may_throw in %entry is not quiet
; finds: @calls: call in %entry is not quiet
; finds: @calls: not contained
define void @calls(ptr %p) {
entry:
  call void @may_synchronise(ptr %p)
  call void @may_throw(ptr %p)
  call void %p()
  ret void
}
