cmake_minimum_required(VERSION 3.16)
project(client C)

find_package(Corolith REQUIRED COMPONENTS library)

add_executable(client client.c)
target_link_libraries(client PRIVATE Corolith::library)
