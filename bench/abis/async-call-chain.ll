; Async functions as Swift emits them: 64 clients each await a chain of three calls per request.
; Contexts are stacked in memory that the task owns, every transfer is a tail call, and one read in
; sixteen waits in a run queue.

; The caller's context, where to return, the end of this context, and where to wake up.
%Header = type { ptr, ptr, ptr, ptr }
; The function's offset, which direct calls do not need, and the size of its context.
%Descriptor = type <{ i32, i32 }>

@read_row.descriptor = global %Descriptor <{ i32 0, i32 32 }>
@look_up.descriptor = global %Descriptor <{ i32 0, i32 32 }>
@serve.descriptor = global %Descriptor <{ i32 0, i32 32 }>
@client.descriptor = global %Descriptor <{ i32 0, i32 32 }>

@format = private constant [6 x i8] c"%llu\0A\00"
@task_memory = internal global [64 x [1024 x i8]] zeroinitializer, align 16
@queue = internal global [64 x ptr] zeroinitializer
@enqueued = internal global i64 0
@checksum = internal global i64 0

declare i32 @printf(ptr, ...)

define internal void @lay_out_context(ptr %context, ptr %descriptor) alwaysinline {
  %size.field = getelementptr inbounds %Descriptor, ptr %descriptor, i32 0, i32 1
  %size = load i32, ptr %size.field
  %padded = add i32 %size, 15
  %rounded = and i32 %padded, -16
  %end = getelementptr inbounds i8, ptr %context, i32 %rounded
  %end.field = getelementptr inbounds %Header, ptr %context, i32 0, i32 2
  store ptr %end, ptr %end.field
  ret void
}

define internal ptr @push_context(ptr %caller, ptr %descriptor) alwaysinline {
  %end.field = getelementptr inbounds %Header, ptr %caller, i32 0, i32 2
  %context = load ptr, ptr %end.field
  store ptr %caller, ptr %context
  call void @lay_out_context(ptr %context, ptr %descriptor)
  ret ptr %context
}

define internal ptr @caller_context(ptr %context) alwaysinline {
  %caller = load ptr, ptr %context
  ret ptr %caller
}

define internal ptr @same_context(ptr %context) alwaysinline {
  ret ptr %context
}

define internal swifttailcc void @enter(ptr %callee, ptr %context, ptr %return_to, i64 %argument) alwaysinline {
  %return.field = getelementptr inbounds %Header, ptr %context, i32 0, i32 1
  store ptr %return_to, ptr %return.field
  musttail call swifttailcc void %callee(ptr swiftasync %context, i64 %argument)
  ret void
}

define internal swifttailcc void @leave(ptr %context, i64 %result) alwaysinline {
  %return.field = getelementptr inbounds %Header, ptr %context, i32 0, i32 1
  %return_to = load ptr, ptr %return.field
  musttail call swifttailcc void %return_to(ptr swiftasync %context, i64 %result)
  ret void
}

define internal swifttailcc void @enqueue(ptr %context, ptr %wake_at) alwaysinline {
  %wake.field = getelementptr inbounds %Header, ptr %context, i32 0, i32 3
  store ptr %wake_at, ptr %wake.field
  %count = load i64, ptr @enqueued
  %index = and i64 %count, 63
  %slot = getelementptr inbounds ptr, ptr @queue, i64 %index
  store ptr %context, ptr %slot
  %more = add i64 %count, 1
  store i64 %more, ptr @enqueued
  ret void
}

define swifttailcc void @read_row(ptr swiftasync %context, i64 %key) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.async(i32 32, i32 16, i32 0, ptr @read_row.descriptor)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  %scaled = mul i64 %key, -7046029254386353131
  %high = lshr i64 %scaled, 32
  %row = xor i64 %scaled, %high
  %page = and i64 %key, 15
  %is_cached = icmp ne i64 %page, 0
  br i1 %is_cached, label %done, label %wait
wait:
  %resume = call ptr @llvm.coro.async.resume()
  call { ptr, i64 } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0i64s(
      i32 0, ptr %resume, ptr @same_context, ptr @enqueue, ptr %context, ptr %resume)
  br label %done
done:
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %handle, i1 false, ptr @leave, ptr %context, i64 %row)
  unreachable
}

define swifttailcc void @look_up(ptr swiftasync %context, i64 %key) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.async(i32 32, i32 16, i32 0, ptr @look_up.descriptor)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  %row.context = call ptr @push_context(ptr %context, ptr @read_row.descriptor)
  %row.resume = call ptr @llvm.coro.async.resume()
  %row.step = call { ptr, i64 } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0i64s(
      i32 0, ptr %row.resume, ptr @caller_context,
      ptr @enter, ptr @read_row, ptr %row.context, ptr %row.resume, i64 %key)
  %row = extractvalue { ptr, i64 } %row.step, 1
  %field = lshr i64 %row, 8
  %value = add i64 %field, %key
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %handle, i1 false, ptr @leave, ptr %context, i64 %value)
  unreachable
}

define swifttailcc void @serve(ptr swiftasync %context, i64 %request) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.async(i32 32, i32 16, i32 0, ptr @serve.descriptor)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  %user.context = call ptr @push_context(ptr %context, ptr @look_up.descriptor)
  %user.resume = call ptr @llvm.coro.async.resume()
  %user.step = call { ptr, i64 } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0i64s(
      i32 0, ptr %user.resume, ptr @caller_context,
      ptr @enter, ptr @look_up, ptr %user.context, ptr %user.resume, i64 %request)
  %user = extractvalue { ptr, i64 } %user.step, 1
  %account = add i64 %request, 5
  %balance.context = call ptr @push_context(ptr %context, ptr @look_up.descriptor)
  %balance.resume = call ptr @llvm.coro.async.resume()
  %balance.step = call { ptr, i64 } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0i64s(
      i32 0, ptr %balance.resume, ptr @caller_context,
      ptr @enter, ptr @look_up, ptr %balance.context, ptr %balance.resume, i64 %account)
  %balance = extractvalue { ptr, i64 } %balance.step, 1
  %weighted = mul i64 %user, 31
  %total = add i64 %weighted, %balance
  %response = xor i64 %total, %request
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %handle, i1 false, ptr @leave, ptr %context, i64 %response)
  unreachable
}

define swifttailcc void @client(ptr swiftasync %context, i64 %number) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.async(i32 32, i32 16, i32 0, ptr @client.descriptor)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  %first = shl i64 %number, 32
  br label %loop
loop:
  %sent = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %new_sum, %loop ]
  %request = add i64 %first, %sent
  %response.context = call ptr @push_context(ptr %context, ptr @serve.descriptor)
  %response.resume = call ptr @llvm.coro.async.resume()
  %response.step = call { ptr, i64 } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0i64s(
      i32 0, ptr %response.resume, ptr @caller_context,
      ptr @enter, ptr @serve, ptr %response.context, ptr %response.resume, i64 %request)
  %response = extractvalue { ptr, i64 } %response.step, 1
  %new_sum = add i64 %sum, %response
  %next = add i64 %sent, 1
  %more = icmp ult i64 %next, 320000
  br i1 %more, label %loop, label %done
done:
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %handle, i1 false, ptr @leave, ptr %context, i64 %new_sum)
  unreachable
}

define internal swifttailcc void @client_done(ptr swiftasync %context, i64 %sum) {
  %old = load i64, ptr @checksum
  %scaled = mul i64 %old, 31
  %new = add i64 %scaled, %sum
  store i64 %new, ptr @checksum
  ret void
}

define i32 @main() {
entry:
  %client = call ptr @llvm.coro.prepare.async(ptr @client)
  br label %spawn
spawn:
  %number = phi i64 [ 0, %entry ], [ %spawned, %spawn ]
  %root = getelementptr inbounds [1024 x i8], ptr @task_memory, i64 %number
  call void @lay_out_context(ptr %root, ptr @client.descriptor)
  call swifttailcc void @enter(ptr %client, ptr %root, ptr @client_done, i64 %number)
  %spawned = add i64 %number, 1
  %more = icmp ult i64 %spawned, 64
  br i1 %more, label %spawn, label %poll
poll:
  %woken = phi i64 [ 0, %spawn ], [ %next, %wake ]
  %count = load i64, ptr @enqueued
  %is_idle = icmp eq i64 %woken, %count
  br i1 %is_idle, label %done, label %wake
wake:
  %index = and i64 %woken, 63
  %slot = getelementptr inbounds ptr, ptr @queue, i64 %index
  %context = load ptr, ptr %slot
  %wake.field = getelementptr inbounds %Header, ptr %context, i32 0, i32 3
  %wake_at = load ptr, ptr %wake.field
  call swifttailcc void %wake_at(ptr swiftasync %context, i64 0)
  %next = add i64 %woken, 1
  br label %poll
done:
  %checksum = load i64, ptr @checksum
  call i32 (ptr, ...) @printf(ptr @format, i64 %checksum)
  ret i32 0
}
