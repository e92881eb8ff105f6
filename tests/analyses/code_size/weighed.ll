; An operation weighs 1, a call 1 more for each argument, a switch 1 for each way, and a resume 2.

declare void @corolith.resume(ptr)
declare void @keep(ptr)

; finds: @operations: weighs 4
define i64 @operations(ptr %p) {
entry:
  %x = load i64, ptr %p
  %y = add i64 %x, 1
  store i64 %y, ptr %p
  ret i64 %y
}

; finds: @calls: weighs 5
define void @calls(ptr %p) {
entry:
  call void @keep(ptr %p)
  call void @corolith.resume(ptr %p)
  ret void
}

; finds: @chooses: weighs 4
define void @chooses(i8 %n) {
entry:
  switch i8 %n, label %done [i8 0, label %done i8 1, label %done]
done:
  ret void
}
