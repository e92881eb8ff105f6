; A pointer is lost once it is stored, numbered, given to unknown code or ordered against another object.

declare void @keep(ptr)

; finds: @loses: %p is captured by %is_before
; finds: @loses: %p is read and written and captured by %number
; finds: @loses: %p is read and written and captured by @keep in %entry
; finds: @loses: %p is read and written and captured by store in %entry
; finds: @loses: %q is captured by %is_before
; finds: @loses: %q is written by store in %entry
define void @loses(ptr %p, ptr %q) {
entry:
  store ptr %p, ptr %q
  %number = ptrtoint ptr %p to i64
  call void @keep(ptr %p)
  %is_before = icmp ult ptr %p, %q
  ret void
}

; One that a loop advances stands for itself.
; finds: @walks: %start is passed on by %cursor
; finds: @walks: %start is passed on by %cursor
; finds: @walks: %start is passed on by %next
; finds: @walks: %cursor may be %start + 0, %cursor + 1
define void @walks(ptr %start) {
entry:
  br label %loop
loop:
  %cursor = phi ptr [%start, %entry], [%next, %loop]
  %next = getelementptr i8, ptr %cursor, i64 1
  br label %loop
}
