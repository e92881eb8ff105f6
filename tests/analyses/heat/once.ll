; Neither several calls nor a loop beside the call make a function repeated.

; finds: @leaf: not repeated
define void @leaf() {
entry:
  ret void
}

; finds: @caller: not repeated
define void @caller(i1 %again) {
entry:
  call void @leaf()
  br label %loop
loop:
  br i1 %again, label %loop, label %done
done:
  call void @leaf()
  ret void
}
