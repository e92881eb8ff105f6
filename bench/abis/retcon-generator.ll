; Two returned-continuation generators in a pipeline, over many short records of text. @numbers
; parses a record and fits its caller's buffer. @window_sums keeps a window of the last four
; numbers and the buffer of @numbers, so its frame is allocated.

@format = private constant [6 x i8] c"%llu\0A\00"
@text = internal global [65536 x i8] zeroinitializer

declare i32 @printf(ptr, ...)
declare noalias ptr @malloc(i64)
declare void @free(ptr)
declare swiftcc { ptr, i64 } @continuation(ptr, i1 zeroext)

; Yields each run of digits in the record as a number. It stands for a library's generator, and
; stock LLVM cannot inline a ramp into another coroutine in any case.
define swiftcc { ptr, i64 } @numbers(ptr %buffer, ptr %begin, ptr %end) presplitcoroutine noinline {
entry:
  %id = call token @llvm.coro.id.retcon(i32 32, i32 8, ptr %buffer, ptr @continuation, ptr @malloc, ptr @free)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  br label %scan
scan:
  %at = phi ptr [ %begin, %entry ], [ %next, %digit ], [ %next, %separator ], [ %next, %emit ]
  %number = phi i64 [ 0, %entry ], [ %longer, %digit ], [ 0, %separator ], [ 0, %emit ]
  %in_number = phi i1 [ false, %entry ], [ true, %digit ], [ false, %separator ], [ false, %emit ]
  %at_end = icmp eq ptr %at, %end
  br i1 %at_end, label %flush, label %read
read:
  %byte = load i8, ptr %at
  %next = getelementptr inbounds i8, ptr %at, i64 1
  %offset = sub i8 %byte, 48
  %is_digit = icmp ult i8 %offset, 10
  br i1 %is_digit, label %digit, label %separator
digit:
  %value = zext i8 %offset to i64
  %shifted = mul i64 %number, 10
  %longer = add i64 %shifted, %value
  br label %scan
separator:
  br i1 %in_number, label %emit, label %scan
emit:
  %stop = call i1 (...) @llvm.coro.suspend.retcon.i1(i64 %number)
  br i1 %stop, label %done, label %scan
flush:
  br i1 %in_number, label %emit_last, label %done
emit_last:
  call i1 (...) @llvm.coro.suspend.retcon.i1(i64 %number)
  br label %done
done:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  unreachable
}

; Yields the sum of the last four numbers, after each number of the record.
define swiftcc { ptr, i64 } @window_sums(ptr %buffer, ptr %begin, ptr %end) presplitcoroutine {
entry:
  %inner = alloca [32 x i8], align 8
  %window = alloca [4 x i64], align 8
  %id = call token @llvm.coro.id.retcon(i32 32, i32 8, ptr %buffer, ptr @continuation, ptr @malloc, ptr @free)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  call void @llvm.memset.p0.i64(ptr %window, i8 0, i64 32, i1 false)
  %ramp = call ptr @llvm.coro.prepare.retcon(ptr @numbers)
  %first = call swiftcc { ptr, i64 } %ramp(ptr %inner, ptr %begin, ptr %end)
  br label %loop
loop:
  %step = phi { ptr, i64 } [ %first, %entry ], [ %next, %advance ]
  %count = phi i64 [ 0, %entry ], [ %counted, %advance ]
  %sum = phi i64 [ 0, %entry ], [ %new_sum, %advance ]
  %resume = extractvalue { ptr, i64 } %step, 0
  %finished = icmp eq ptr %resume, null
  br i1 %finished, label %done, label %slide
slide:
  %number = extractvalue { ptr, i64 } %step, 1
  %index = and i64 %count, 3
  %slot = getelementptr inbounds i64, ptr %window, i64 %index
  %oldest = load i64, ptr %slot
  store i64 %number, ptr %slot
  %change = sub i64 %number, %oldest
  %new_sum = add i64 %sum, %change
  %stop = call i1 (...) @llvm.coro.suspend.retcon.i1(i64 %new_sum)
  br i1 %stop, label %abandon, label %advance
advance:
  %counted = add i64 %count, 1
  %next = call swiftcc { ptr, i64 } %resume(ptr %inner, i1 zeroext false)
  br label %loop
abandon:
  call swiftcc { ptr, i64 } %resume(ptr %inner, i1 zeroext true)
  br label %done
done:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  unreachable
}

; Folds a record's sums into the checksum, and stops early at a multiple of 256.
define internal i64 @fold_record(i64 %seed, ptr %begin) {
entry:
  %buffer = alloca [32 x i8], align 8
  %end = getelementptr inbounds i8, ptr %begin, i64 128
  %ramp = call ptr @llvm.coro.prepare.retcon(ptr @window_sums)
  %first = call swiftcc { ptr, i64 } %ramp(ptr %buffer, ptr %begin, ptr %end)
  br label %loop
loop:
  %step = phi { ptr, i64 } [ %first, %entry ], [ %next, %fold ]
  %checksum = phi i64 [ %seed, %entry ], [ %folded, %fold ]
  %resume = extractvalue { ptr, i64 } %step, 0
  %finished = icmp eq ptr %resume, null
  br i1 %finished, label %done, label %fold
fold:
  %sum = extractvalue { ptr, i64 } %step, 1
  %scaled = mul i64 %checksum, 31
  %folded = add i64 %scaled, %sum
  %low = trunc i64 %sum to i8
  %stop = icmp eq i8 %low, 0
  %next = call swiftcc { ptr, i64 } %resume(ptr %buffer, i1 zeroext %stop)
  br label %loop
done:
  ret i64 %checksum
}

; Columns of three random digits and a comma.
define internal void @write_text() {
entry:
  br label %loop
loop:
  %at = phi i64 [ 0, %entry ], [ %next, %loop ]
  %state = phi i64 [ 1, %entry ], [ %random, %loop ]
  %scaled = mul i64 %state, 6364136223846793005
  %random = add i64 %scaled, 1442695040888963407
  %high = lshr i64 %random, 40
  %value = urem i64 %high, 10
  %narrow = trunc i64 %value to i8
  %digit = add i8 %narrow, 48
  %column = and i64 %at, 3
  %is_last = icmp eq i64 %column, 3
  %byte = select i1 %is_last, i8 44, i8 %digit
  %address = getelementptr inbounds i8, ptr @text, i64 %at
  store i8 %byte, ptr %address
  %next = add i64 %at, 1
  %more = icmp ult i64 %next, 65536
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @main() {
entry:
  call void @write_text()
  br label %loop
loop:
  %record = phi i64 [ 0, %entry ], [ %next, %loop ]
  %checksum = phi i64 [ 0, %entry ], [ %folded, %loop ]
  %stride = mul i64 %record, 131
  %offset = and i64 %stride, 32767
  %begin = getelementptr inbounds i8, ptr @text, i64 %offset
  %folded = call i64 @fold_record(i64 %checksum, ptr %begin)
  %next = add i64 %record, 1
  %more = icmp ult i64 %next, 1000000
  br i1 %more, label %loop, label %done
done:
  call i32 (ptr, ...) @printf(ptr @format, i64 %folded)
  ret i32 0
}
