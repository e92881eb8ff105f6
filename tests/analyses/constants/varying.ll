; Nothing follows from a parameter, from memory, from undef or from an operation that yields poison.

@flag = global i1 true

; finds: @varies: %entry goes to %second, %done
; finds: @varies: %second goes to %third, %done
; finds: @varies: %third goes to %fourth, %done
; finds: @varies: %fourth goes to %last, %done
define void @varies(i32 %n) {
entry:
  %given = icmp eq i32 %n, 0
  br i1 %given, label %second, label %done
second:
  %loaded = load i1, ptr @flag
  br i1 %loaded, label %third, label %done
third:
  %any = freeze i1 undef
  br i1 %any, label %fourth, label %done
fourth:
  %quotient = udiv i32 1, 0
  %is_zero = icmp eq i32 %quotient, 0
  br i1 %is_zero, label %last, label %done
last:
  ret void
done:
  ret void
}
