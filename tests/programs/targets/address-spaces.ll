; A coroutine for a target whose stack, and perhaps code, is outside address space 0. The test
; supplies the data layout.

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @look(ptr addrspace(5))
declare void @print(i32)

define ptr @nothing() {
  %noop = call ptr @llvm.coro.noop()
  ret ptr %noop
}

define ptr @body(i32 %n, ptr addrspace(5) byval([4 x i32]) %given) presplitcoroutine {
entry:
  %promise = alloca i32, addrspace(5)
  %local = alloca [4 x i32], addrspace(5)
  store i32 %n, ptr addrspace(5) %local
  %flat = addrspacecast ptr addrspace(5) %promise to ptr
  %id = call token @llvm.coro.id(i32 16, ptr %flat, ptr null, ptr null)
  %needed = call i1 @llvm.coro.alloc(token %id)
  br i1 %needed, label %allocate, label %begin
allocate:
  %size = call i64 @llvm.coro.size.i64()
  %block = call ptr @malloc(i64 %size)
  br label %begin
begin:
  %memory = phi ptr [null, %entry], [%block, %allocate]
  %h = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store i32 %n, ptr addrspace(5) %promise
  call void @look(ptr addrspace(5) %local)
  %first = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %first, label %leave [i8 0, label %resumed
                                  i8 1, label %cleanup]
resumed:
  call void @look(ptr addrspace(5) %local)
  call void @look(ptr addrspace(5) %given)
  call void @look(ptr addrspace(5) %promise)
  call void @print(i32 %n)
  %last = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %last, label %leave [i8 1, label %cleanup]
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define void @creator(ptr addrspace(5) %given) {
  %h = call ptr @body(i32 1, ptr addrspace(5) byval([4 x i32]) %given)
  call void @llvm.coro.resume(ptr %h)
  call void @llvm.coro.destroy(ptr %h)
  ret void
}

define i1 @finish(ptr %h) {
  call void @llvm.coro.resume(ptr %h)
  %done = call i1 @llvm.coro.done(ptr %h)
  call void @llvm.coro.destroy(ptr %h)
  ret i1 %done
}
