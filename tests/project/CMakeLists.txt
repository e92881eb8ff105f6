cmake_minimum_required(VERSION 3.16)
project(numbers CXX)

find_package(Corolith 0.1 REQUIRED)

add_executable(app count.cpp main.cpp squares.cpp)
target_compile_features(app PRIVATE cxx_std_20)
target_link_libraries(app PRIVATE Corolith::plugin)
