; A function is repeated if a loop calls it, directly or not, or if it calls itself.

; finds: @leaf: repeated
define void @leaf() {
entry:
  ret void
}

; finds: @middle: repeated
define void @middle() {
entry:
  call void @leaf()
  ret void
}

; finds: @loops: not repeated
define void @loops() {
entry:
  br label %loop
loop:
  call void @middle()
  br label %loop
}

; finds: @recursive: repeated
define void @recursive() {
entry:
  call void @recursive()
  ret void
}
