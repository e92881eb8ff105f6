; The constructor that turns the cache on, if the program cannot tell. It goes with `lists.ll`.
;
; It asks once, as the executable or shared object starts, so no coroutine ever waits for the loader's lock.
; Every symbol is weak, and a missing one leaves the cache off.

@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 101, ptr @.start, ptr @.distance}]

; Three functions of the C++ library, then three of the C library. They are in writable data: code that is not
; position-independent would get the addresses of stubs.
@.allocators = linkonce_odr hidden global [6 x ptr]
  [ptr @_Znwm, ptr @_ZdlPv, ptr @_ZdlPvm, ptr @malloc, ptr @calloc, ptr @free], comdat($.group), align 8

@.libstdcxx = linkonce_odr hidden constant [14 x i8] c"/libstdc++.so\00", comdat($.group), align 1
@.libcxx = linkonce_odr hidden constant [11 x i8] c"/libc++.so\00", comdat($.group), align 1
@.libcxxabi = linkonce_odr hidden constant [14 x i8] c"/libc++abi.so\00", comdat($.group), align 1
@.libc = linkonce_odr hidden constant [11 x i8] c"/libc.so.6\00", comdat($.group), align 1
@.valgrind = linkonce_odr hidden constant [12 x i8] c"/vgpreload_\00", comdat($.group), align 1
@.perturb = linkonce_odr hidden constant [16 x i8] c"MALLOC_PERTURB_\00", comdat($.group), align 1

declare extern_weak ptr @malloc(i64) nounwind
declare extern_weak ptr @getenv(ptr) nounwind
declare extern_weak ptr @strstr(ptr, ptr) nounwind
declare extern_weak i32 @dl_iterate_phdr(ptr, ptr) nounwind
declare extern_weak i32 @pthread_key_create(ptr, ptr) nounwind
declare extern_weak i64 @getauxval(i64) nounwind

; The back end may call this for a thread-local, also in a link without a C library. No code may take its address:
; a static link leaves it undefined, though other files refer to it strongly.
declare extern_weak ptr @__tls_get_addr(ptr) nounwind
@llvm.compiler.used = appending global [1 x ptr] [ptr @__tls_get_addr], section "llvm.metadata"

; `struct dl_phdr_info` and `Elf64_Phdr`.
%.object = type {i64, ptr, ptr, i16, i64, i64, i64, i64}
%.segment = type {i32, i32, i64, i64, i64, i64, i64, i64}
; The address that is sought, how many objects have been seen, and the path of the last.
%.search = type {i64, i32, ptr}

define linkonce_odr hidden void @.start() nounwind minsize optsize comdat($.group) {
entry:
  %search = alloca %.search, align 8
  %has_getenv = icmp ne ptr @getenv, null
  %has_strstr = icmp ne ptr @strstr, null
  %has_walk = icmp ne ptr @dl_iterate_phdr, null
  %has_create = icmp ne ptr @pthread_key_create, null
  %has_set = icmp ne ptr @pthread_setspecific, null
  %has_strings = and i1 %has_getenv, %has_strstr
  %has_keys = and i1 %has_create, %has_set
  %has_library = and i1 %has_strings, %has_keys
  %has_auxiliary = icmp ne ptr @getauxval, null
  %has_loader = and i1 %has_walk, %has_auxiliary
  %has_all = and i1 %has_library, %has_loader
  ; A linker may list the constructor once for each file that it has compiled itself.
  %earlier = load volatile i64, ptr @.distance, align 8
  %is_off = icmp eq i64 %earlier, 0
  %may_begin = and i1 %has_all, %is_off
  br i1 %may_begin, label %locate, label %done
locate:
  %index = phi i64 [0, %entry], [%following, %accept]
  %place = getelementptr ptr, ptr @.allocators, i64 %index
  %function = load volatile ptr, ptr %place, align 8
  %position = call i32 @.find(ptr %search, ptr %function)
  %is_found = icmp sgt i32 %position, 0
  br i1 %is_found, label %name, label %done
name:
  %path_place = getelementptr %.search, ptr %search, i64 0, i32 2
  %path = load ptr, ptr %path_place, align 8
  %is_operator = icmp ult i64 %index, 3
  %library = select i1 %is_operator, ptr @.libstdcxx, ptr @.libc
  %usual = call ptr @strstr(ptr %path, ptr %library)
  %is_usual = icmp ne ptr %usual, null
  br i1 %is_usual, label %accept, label %name_libcxx
name_libcxx:
  %libcxx = call ptr @strstr(ptr %path, ptr @.libcxx)
  %is_libcxx = icmp ne ptr %libcxx, null
  br i1 %is_libcxx, label %accept, label %name_libcxxabi
name_libcxxabi:
  %libcxxabi = call ptr @strstr(ptr %path, ptr @.libcxxabi)
  %is_libcxxabi = icmp ne ptr %libcxxabi, null
  br i1 %is_libcxxabi, label %accept, label %done
accept:
  %following = add i64 %index, 1
  %is_last = icmp eq i64 %following, 6
  br i1 %is_last, label %environment, label %locate
environment:
  ; Whoever sets this wants glibc to overwrite each freed block.
  %perturb = call ptr @getenv(ptr @.perturb)
  %is_debugged = icmp ne ptr %perturb, null
  br i1 %is_debugged, label %done, label %order
order:
  ; `dlopen` adds objects at the end of the list, so one that comes before the loader itself came with the
  ; program. It is never unloaded, and its thread-locals are at one distance from every thread's pointer.
  ; An emulated thread-local lies in no object. `AT_BASE` is 7.
  %base = call i64 @getauxval(i64 7)
  %in_loader = inttoptr i64 %base to ptr
  %loader = call i32 @.find(ptr %search, ptr %in_loader)
  %slot = call ptr @llvm.threadlocal.address.p0(ptr @.table)
  %own = call i32 @.find(ptr %search, ptr %slot)
  %is_native = icmp sgt i32 %own, 0
  %is_early = icmp slt i32 %own, %loader
  %stays = and i1 %is_native, %is_early
  br i1 %stays, label %register, label %done
register:
  %error = call i32 @pthread_key_create(ptr @.key, ptr @.close)
  %has_key = icmp eq i32 %error, 0
  br i1 %has_key, label %turn_on, label %done
turn_on:
  %thread = call ptr @llvm.thread.pointer.p0()
  %from = ptrtoint ptr %thread to i64
  %to = ptrtoint ptr %slot to i64
  %distance = sub i64 %to, %from
  store atomic volatile i64 %distance, ptr @.distance release, align 8
  br label %done
done:
  ret void
}

; The position, from 1 on, of the loaded object that holds `address`. It is 0 or less if there is none, or a doubt.
define linkonce_odr hidden i32 @.find(ptr %search, ptr %address) noinline nounwind minsize optsize comdat($.group) {
  %number = ptrtoint ptr %address to i64
  store i64 %number, ptr %search, align 8
  %counter = getelementptr %.search, ptr %search, i64 0, i32 1
  store i32 0, ptr %counter, align 8
  %position = tail call i32 @dl_iterate_phdr(ptr @.visit, ptr %search)
  ret i32 %position
}

; Looks at one object. Any result but 0 ends the walk.
define linkonce_odr hidden i32 @.visit(ptr %object, i64 %size, ptr %search) nounwind minsize optsize comdat($.group) {
entry:
  %counter = getelementptr %.search, ptr %search, i64 0, i32 1
  %before = load i32, ptr %counter, align 8
  %position = add i32 %before, 1
  store i32 %position, ptr %counter, align 8
  %name_place = getelementptr %.object, ptr %object, i64 0, i32 1
  %path = load ptr, ptr %name_place, align 8
  %path_place = getelementptr %.search, ptr %search, i64 0, i32 2
  store ptr %path, ptr %path_place, align 8
  ; Valgrind's library comes before all others. The first object is the program, which has no name, unless this is
  ; a namespace of `dlmopen`.
  %valgrind = call ptr @strstr(ptr %path, ptr @.valgrind)
  %is_valgrind = icmp ne ptr %valgrind, null
  %letter = load i8, ptr %path, align 1
  %is_named = icmp ne i8 %letter, 0
  %is_first = icmp eq i32 %before, 0
  %is_apart = and i1 %is_first, %is_named
  %is_doubtful = or i1 %is_valgrind, %is_apart
  br i1 %is_doubtful, label %doubt, label %begin
begin:
  %segments_place = getelementptr %.object, ptr %object, i64 0, i32 2
  %segments = load ptr, ptr %segments_place, align 8
  %count_place = getelementptr %.object, ptr %object, i64 0, i32 3
  %count = load i16, ptr %count_place, align 8
  br label %next
next:
  %segment = phi ptr [%segments, %begin], [%further, %look], [%further, %compare]
  %left = phi i16 [%count, %begin], [%fewer, %look], [%fewer, %compare]
  %is_last = icmp eq i16 %left, 0
  br i1 %is_last, label %absent, label %look
look:
  %further = getelementptr %.segment, ptr %segment, i64 1
  %fewer = sub i16 %left, 1
  %kind = load i32, ptr %segment, align 8
  switch i32 %kind, label %next [i32 1, label %loaded  i32 7, label %thread_local]
loaded:
  %bias = load i64, ptr %object, align 8
  %offset_place = getelementptr %.segment, ptr %segment, i64 0, i32 3
  %offset = load i64, ptr %offset_place, align 8
  %mapped = add i64 %bias, %offset
  br label %compare
thread_local:
  %copy_place = getelementptr %.object, ptr %object, i64 0, i32 7
  %copy = load i64, ptr %copy_place, align 8
  br label %compare
compare:
  %start = phi i64 [%mapped, %loaded], [%copy, %thread_local]
  %address = load i64, ptr %search, align 8
  %depth = sub i64 %address, %start
  %length_place = getelementptr %.segment, ptr %segment, i64 0, i32 6
  %length = load i64, ptr %length_place, align 8
  %is_inside = icmp ult i64 %depth, %length
  %is_real = icmp ne i64 %address, 0
  %is_held = and i1 %is_inside, %is_real
  br i1 %is_held, label %found, label %next
found:
  ret i32 %position
absent:
  ret i32 0
doubt:
  ret i32 -1
}
