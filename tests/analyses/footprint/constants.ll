; A field that is only ever given one value is constant, and the code that another value would lead to does not count.

declare void @keep(ptr)

; finds: @never_set: %object does not escape, and is not lent
; finds: @never_set: %object has bytes 0..1 read by %flag
; finds: @never_set: %object has bytes 0..1 written by store in %entry
; finds: @never_set: %object makes %flag i1 false
define void @never_set() {
entry:
  %object = alloca i1
  store i1 false, ptr %object
  %flag = load i1, ptr %object
  br i1 %flag, label %publish, label %done
publish:
  call void @keep(ptr %object)
  br label %done
done:
  ret void
}

; A later store counts too.
; finds: @set_later: %object escapes at @keep in %publish
define void @set_later() {
entry:
  %object = alloca i1
  store i1 false, ptr %object
  br label %loop
loop:
  %flag = load i1, ptr %object
  br i1 %flag, label %publish, label %set
set:
  store i1 true, ptr %object
  br label %loop
publish:
  call void @keep(ptr %object)
  ret void
}
