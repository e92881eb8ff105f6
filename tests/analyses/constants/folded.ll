; Constants pass through arithmetic, casts, comparisons and selects, and decide branches.

; finds: @chain: %sum is i32 3
; finds: @chain: %narrow is i8 3
; finds: @chain: %same is i1 true
; finds: @chain: %chosen is i8 7
; finds: @chain: %entry goes to %yes
; finds: @chain: %yes goes to %seven
define void @chain(i8 %unknown) {
entry:
  %sum = add i32 1, 2
  %narrow = trunc i32 %sum to i8
  %same = icmp eq i8 %narrow, 3
  %chosen = select i1 %same, i8 7, i8 %unknown
  br i1 %same, label %yes, label %no
yes:
  switch i8 %chosen, label %no [i8 7, label %seven]
seven:
  ret void
no:
  ret void
}
