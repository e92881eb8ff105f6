"""Shows the coroutines of a program that Corolith has compiled, in gdb and in lldb.

Each module imports only those below it here.

gdb_adapter, lldb_adapter  answer the questions of `debugger`, and register the commands
commands                   what each command prints
chains                     groups equal chains of awaiters
links                      who awaits whom
census                     which frames in memory are alive
stacks                     what the threads' stacks say of frames
frames                     one frame, and the search for headers
kinds                      what the debug information says of one coroutine function
elf, names                 the symbols of a file, and how they are shown
progress, debugger         signs of progress, and what is asked of a debugger
"""
