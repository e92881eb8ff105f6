; The constructor that turns the cache on, if the program cannot tell. It goes with `lists.ll`.
;
; It reads the loader's list of objects, and calls nothing until it knows where each function lies. It stops at the
; loader's own entry. `dlopen` adds objects behind that, so those before it came with the program: they are never
; unloaded, and their thread-locals are at one distance from every thread's pointer.
;
; Every symbol is weak, and a missing one leaves the cache off.

@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 101, ptr @.start, ptr @.distance}]

; What must be found. Each has a bit, and the first has the lowest. They are in writable data: code that is not
; position-independent would get the addresses of stubs.
@.sought = linkonce_odr hidden global [10 x ptr] [
  ptr @_Znwm, ptr @_ZdlPv, ptr @_ZdlPvm,
  ptr @malloc, ptr @calloc, ptr @free, ptr @getenv,
  ptr @pthread_key_create, ptr @pthread_setspecific,
  ptr @.start
], comdat($.group), align 8

; How the name of a file begins, and the bits of what it may hold. Every file holds the bit 0x400, so one that may
; not, Valgrind's, leaves the cache off. The last row is for any other file.
%.library = type {[8 x i8], i32}
@.libraries = linkonce_odr hidden constant [7 x %.library] [
  %.library {[8 x i8] c"libstdc+", i32 u0x407},
  %.library {[8 x i8] c"libc++.s", i32 u0x407},
  %.library {[8 x i8] c"libc++ab", i32 u0x407},
  %.library {[8 x i8] c"libc.so.", i32 u0x5f8},
  %.library {[8 x i8] c"libpthre", i32 u0x580},
  %.library {[8 x i8] c"vgpreloa", i32 0},
  %.library {[8 x i8] zeroinitializer, i32 u0x600}
], comdat($.group), align 4

@.perturb = linkonce_odr hidden constant [16 x i8] c"MALLOC_PERTURB_\00", comdat($.group), align 1

declare extern_weak ptr @malloc(i64) nounwind
declare extern_weak ptr @getenv(ptr) nounwind
declare extern_weak i32 @pthread_key_create(ptr, ptr) nounwind

; `struct r_debug` and `struct link_map` of <link.h>. A namespace of `dlmopen` is not in this list.
%.debug = type {i32, ptr, i64, i32, i64}
%.object = type {i64, ptr, i64, ptr}
@_r_debug = extern_weak global %.debug

define linkonce_odr hidden void @.start() nounwind minsize optsize comdat($.group) {
entry:
  %has_list = icmp ne ptr @_r_debug, null
  br i1 %has_list, label %begin, label %done
begin:
  %loader = load i64, ptr getelementptr (%.debug, ptr @_r_debug, i64 0, i32 4), align 8
  br label %follow
follow:
  %link = phi ptr [getelementptr (%.debug, ptr @_r_debug, i64 0, i32 1), %begin], [%next_link, %accept]
  %found = phi i32 [0, %begin], [%found_now, %accept]
  %object = load ptr, ptr %link, align 8
  %is_past = icmp eq ptr %object, null
  br i1 %is_past, label %done, label %visit
visit:
  %base = load i64, ptr %object, align 8
  %is_loader = icmp eq i64 %base, %loader
  br i1 %is_loader, label %conclude, label %read_path
read_path:
  %path_place = getelementptr %.object, ptr %object, i64 0, i32 1
  %path = load ptr, ptr %path_place, align 8
  br label %scan
scan:
  %at = phi ptr [%path, %read_path], [%after, %scan]
  %name_so_far = phi ptr [%path, %read_path], [%name, %scan]
  %letter = load i8, ptr %at, align 1
  %after = getelementptr i8, ptr %at, i64 1
  %is_slash = icmp eq i8 %letter, 47
  %name = select i1 %is_slash, ptr %after, ptr %name_so_far
  %is_end = icmp eq i8 %letter, 0
  br i1 %is_end, label %measure, label %scan
measure:
  %past_start = getelementptr i8, ptr %name, i64 8
  %is_long = icmp ult ptr %past_start, %after
  br i1 %is_long, label %read_name, label %named
read_name:
  %letters = load i64, ptr %name, align 1
  br label %named
named:
  %start = phi i64 [0, %measure], [%letters, %read_name]
  br label %look_up
look_up:
  %library = phi ptr [@.libraries, %named], [%next_library, %look_up]
  %next_library = getelementptr %.library, ptr %library, i64 1
  %known = load volatile i64, ptr %library, align 4
  %is_same = icmp eq i64 %known, %start
  %is_any = icmp eq i64 %known, 0
  %is_row = or i1 %is_same, %is_any
  br i1 %is_row, label %bound, label %look_up
bound:
  ; Linkers put the code before the dynamic section. What lies elsewhere is not found.
  %dynamic_place = getelementptr %.object, ptr %object, i64 0, i32 2
  %dynamic = load i64, ptr %dynamic_place, align 8
  %length = sub i64 %dynamic, %base
  br label %locate
locate:
  %left = phi i64 [10, %bound], [%index, %locate]
  %held_so_far = phi i32 [1, %bound], [%held, %locate]
  %index = sub i64 %left, 1
  %place = getelementptr ptr, ptr @.sought, i64 %index
  %function = load volatile i64, ptr %place, align 8
  %depth = sub i64 %function, %base
  %is_inside = icmp ult i64 %depth, %length
  %bit = zext i1 %is_inside to i32
  %shifted = shl i32 %held_so_far, 1
  %held = add i32 %shifted, %bit
  %is_last = icmp eq i64 %index, 0
  br i1 %is_last, label %judge, label %locate
judge:
  %allowed_place = getelementptr %.library, ptr %library, i64 0, i32 1
  %allowed = load i32, ptr %allowed_place, align 4
  %rightful = and i32 %held, %allowed
  %is_rightful = icmp eq i32 %rightful, %held
  br i1 %is_rightful, label %accept, label %done
accept:
  %found_now = or i32 %found, %held
  %next_link = getelementptr %.object, ptr %object, i64 0, i32 3
  br label %follow
conclude:
  %has_all = icmp eq i32 %found, u0x7ff
  br i1 %has_all, label %environment, label %done
environment:
  ; Whoever sets this wants glibc to overwrite each freed block.
  %perturb = call ptr @getenv(ptr @.perturb)
  %is_plain = icmp eq ptr %perturb, null
  ; A linker may list the constructor once for each file that it has compiled itself.
  %earlier = load i64, ptr @.distance, align 8
  %is_off = icmp eq i64 %earlier, 0
  %is_due = and i1 %is_plain, %is_off
  br i1 %is_due, label %register, label %done
register:
  %error = call i32 @pthread_key_create(ptr @.key, ptr @.close)
  %has_key = icmp eq i32 %error, 0
  br i1 %has_key, label %turn_on, label %done
turn_on:
  %distance = {DEFINE_SLOT}(ptr @.empty) nounwind noduplicate
  store atomic volatile i64 %distance, ptr @.distance release, align 8
  br label %done
done:
  ret void
}
