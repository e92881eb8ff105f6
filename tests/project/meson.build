project('numbers', 'cpp', default_options: ['cpp_std=c++20'])

executable('app', 'count.cpp', 'main.cpp', 'squares.cpp', dependencies: dependency('corolith'))
