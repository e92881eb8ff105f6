# The project as Conan and vcpkg see a dependency: it knows nothing of Corolith.
cmake_minimum_required(VERSION 3.16)
project(numbers CXX)

add_executable(app ../count.cpp ../main.cpp ../squares.cpp)
target_compile_features(app PRIVATE cxx_std_20)
install(TARGETS app DESTINATION tools)
